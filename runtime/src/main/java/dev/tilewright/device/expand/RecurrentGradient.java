package dev.tilewright.device.expand;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Back-propagation through time for LSTM, GRU and RNN: the cells are written out on a {@link Tape},
 * which is then unwound.
 */
final class RecurrentGradient {
  private static final int X = 0;
  private static final int W = 1;
  private static final int R = 2;
  private static final int BIAS = 3;
  private static final int LENGTHS = 4;
  private static final int H0 = 5;
  private static final int C0 = 6;
  private static final int PEEPHOLES = 7;
  private static final int DY = 9;
  private static final int DH = 10;
  private static final int DC = 11;
  private static final Attributes TRANSPOSED = Attributes.EMPTY.with("transB", 1);
  private static final Set<String> TAKE_ALPHA =
      Set.of("Affine", "LeakyRelu", "ThresholdedRelu", "ScaledTanh", "HardSigmoid", "Elu");
  private static final Set<String> TAKE_BETA = Set.of("Affine", "ScaledTanh", "HardSigmoid");

  private final Formula r;
  private final Tape tape;
  private final int gates;
  private final int steps;
  private final long samples;
  private final long hidden;
  private final int directions;
  private final List<UnaryOperator<Term>> activations;

  /** Each input as matrices on the tape: by step, or by direction and then by gate. */
  private final Map<Integer, List<Term>> pieces = new HashMap<>();

  private int direction;
  private Term h;
  private Term c;

  RecurrentGradient(Formula r) {
    this.r = r;
    tape = new Tape(r);
    steps = (int) timeFirst(r.input(X)).dim(0);
    samples = timeFirst(r.input(X)).dim(1);
    hidden = r.input(R).dim(2);
    gates = (int) (r.input(R).dim(1) / hidden);
    directions = (int) r.input(R).dim(0);
    activations = activations();
    h = r.absent();
    c = r.absent();
  }

  List<Term> expand() {
    cut(X, samples, r.input(X).dim(2), steps);
    cut(W, hidden, r.input(W).dim(2), directions * gates);
    cut(R, hidden, hidden, directions * gates);
    cut(BIAS, 1, hidden, directions * 2 * gates);
    cut(PEEPHOLES, 1, hidden, directions * 3);
    IntStream.of(H0, C0, DH, DC).forEach(state -> cut(state, samples, hidden, directions));
    cut(DY, samples, hidden, steps * directions);
    for (direction = 0; direction < directions; direction++) {
      walk();
    }
    tape.unwind();
    return IntStream.of(X, W, R, BIAS, H0, C0, PEEPHOLES).mapToObj(this::gradient).toList();
  }

  /** An input that is omitted is all zeros. */
  private void cut(int input, long rows, long columns, int count) {
    Term all = r.has(input) ? arranged(input, r.input(input)) : r.zeros(count * rows, columns);
    long[] sizes = LongStream.generate(() -> rows).limit(count).toArray();
    pieces.put(
        input, all.reshape(-1, columns).split(0, sizes).stream().map(x -> x.in(tape)).toList());
  }

  private Term gradient(int input) {
    if (!r.has(input)) {
      return r.absent();
    }
    Term joined =
        r.concat(0, requireNonNull(pieces.get(input)).stream().map(tape::gradient).toList());
    return arranged(input, joined.reshape(arranged(input, r.input(input)).shape()));
  }

  /** Puts the batch after the time and the direction. For all but DY, that undoes itself. */
  private Term arranged(int input, Term x) {
    return switch (input) {
      case W, R, BIAS, PEEPHOLES -> x;
      case DY -> r.flag("layout") ? x.transpose(1, 2, 0, 3) : x;
      default -> timeFirst(x);
    };
  }

  private Term timeFirst(Term x) {
    return r.flag("layout") ? x.swap(0, 1) : x;
  }

  /** One of the present direction's pieces of an input. */
  private Term own(int input, int index) {
    List<Term> all = requireNonNull(pieces.get(input));
    return all.get(direction * all.size() / directions + index);
  }

  private void walk() {
    boolean reversed = direction == 1 || r.text("direction").equals("reverse");
    h = own(H0, 0);
    c = own(C0, 0);
    for (int i = 0; i < steps; i++) {
      int t = reversed ? steps - 1 - i : i;
      Term x = requireNonNull(pieces.get(X)).get(t);
      Term before = c;
      Term output =
          switch (r.text("of")) {
            case "LSTM" -> lstm(x);
            case "GRU" -> gru(x);
            default -> activate(0, gate(0, x));
          };
      if (r.has(LENGTHS)) {
        // Past its length a sample keeps its state and puts out zeros.
        Term active = r.input(LENGTHS).asFloat().reshape(samples, 1).above(t).asFloat();
        output = output.times(active);
        h = output.plus(h.times(active.from(1)));
        c = c.times(active).plus(before.times(active.from(1)));
      } else {
        h = output;
      }
      tape.receive(output, requireNonNull(pieces.get(DY)).get(t * directions + direction).in(r));
    }
    tape.receive(h, own(DH, 0).in(r));
    tape.receive(c, own(DC, 0).in(r));
  }

  /** The new hidden state. It also moves the cell on. */
  private Term lstm(Term x) {
    Term input = activate(0, peep(0, x));
    Term forget = r.flag("input_forget") ? input.from(1) : activate(0, peep(2, x));
    c = forget.times(c).plus(input.times(activate(1, gate(3, x))));
    return activate(0, peep(1, x)).times(activation(2).apply(c));
  }

  private Term gru(Term x) {
    Term update = activate(0, gate(0, x));
    Term reset = activate(0, gate(1, x));
    Term recurrent =
        r.flag("linear_before_reset") ? reset.times(fromState(2, h)) : fromState(2, reset.times(h));
    return update.from(1).times(activate(1, fromInput(2, x).plus(recurrent))).plus(update.times(h));
  }

  private Term gate(int gate, Term x) {
    return fromInput(gate, x).plus(fromState(gate, h));
  }

  private Term fromInput(int gate, Term x) {
    return x.apply("Gemm", TRANSPOSED, own(W, gate)).plus(own(BIAS, gate));
  }

  private Term fromState(int gate, Term state) {
    return state.apply("Gemm", TRANSPOSED, own(R, gate)).plus(own(BIAS, gates + gate));
  }

  private Term peep(int gate, Term x) {
    return r.has(PEEPHOLES) ? gate(gate, x).plus(c.times(own(PEEPHOLES, gate))) : gate(gate, x);
  }

  private Term activate(int which, Term sum) {
    double bound = r.setting("clip");
    return activation(which).apply(r.attributes().has("clip") ? sum.clip(-bound, bound) : sum);
  }

  private UnaryOperator<Term> activation(int which) {
    return activations.get(direction * activations.size() / directions + which);
  }

  /** The activations of all directions, each with the alpha and beta that fall to it. */
  private List<UnaryOperator<Term>> activations() {
    List<String> usual =
        switch (r.text("of")) {
          case "LSTM" -> List.of("Sigmoid", "Tanh", "Tanh");
          case "GRU" -> List.of("Sigmoid", "Tanh");
          default -> List.of("Tanh");
        };
    List<String> names =
        r.attributes().has("activations") ? r.attributes().getStrings("activations") : usual;
    float[] alphas = r.attributes().getFloats("activation_alpha");
    float[] betas = r.attributes().getFloats("activation_beta");
    List<UnaryOperator<Term>> all = new ArrayList<>();
    int alpha = 0;
    int beta = 0;
    for (int i = 0; i < directions * usual.size(); i++) {
      String name = names.get(i % names.size());
      Attributes own = Attributes.EMPTY;
      if (TAKE_ALPHA.contains(name) && alpha < alphas.length) {
        own = own.with("alpha", alphas[alpha++]);
      }
      if (TAKE_BETA.contains(name) && beta < betas.length) {
        own = own.with("beta", betas[beta++]);
      }
      all.add(activation(name, own));
    }
    return all;
  }

  private static UnaryOperator<Term> activation(String name, Attributes own) {
    float alpha = own.getFloat("alpha", 1);
    return switch (name) {
      case "Affine" -> x -> x.times(alpha).plus(own.getFloat("beta", 0));
      case "ScaledTanh" -> x -> x.times(own.getFloat("beta", 1)).apply("Tanh").times(alpha);
      default -> x -> x.apply(name, own);
    };
  }
}
