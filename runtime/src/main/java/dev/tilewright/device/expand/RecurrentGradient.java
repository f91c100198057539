package dev.tilewright.device.expand;

import dev.tilewright.device.expand.Tape.Variable;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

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

  private static final Set<String> TAKE_ALPHA =
      Set.of("Affine", "LeakyRelu", "ThresholdedRelu", "ScaledTanh", "HardSigmoid", "Elu");
  private static final Set<String> TAKE_BETA = Set.of("Affine", "ScaledTanh", "HardSigmoid");

  private final Formula r;
  private final Tape tape;
  private final String kind;
  private final boolean batchFirst;
  private final int gates;
  private final int steps;
  private final long samples;
  private final long hidden;
  private final int directions;

  RecurrentGradient(Formula r) {
    this.r = r;
    tape = new Tape(r);
    kind = r.attributes().getString("of", "");
    batchFirst = r.flag("layout");
    steps = (int) r.input(X).shape().dim(batchFirst ? 1 : 0);
    samples = r.input(X).shape().dim(batchFirst ? 0 : 1);
    hidden = r.input(R).shape().dim(2);
    gates = (int) (r.input(R).shape().dim(1) / hidden);
    directions = (int) r.input(R).shape().dim(0);
  }

  List<Term> expand() {
    List<Variable> xs =
        IntStream.range(0, steps)
            .mapToObj(t -> tape.variable(at(timeFirst(r.input(X)), t)))
            .toList();
    List<UnaryOperator<Variable>> activations = activations();
    int each = activations.size() / directions;
    List<Direction> layers =
        IntStream.range(0, directions)
            .mapToObj(d -> new Direction(d, activations.subList(d * each, (d + 1) * each)))
            .toList();
    layers.forEach(layer -> layer.run(xs));
    tape.unwind();
    return List.of(
        timeFirst(gradients(0, xs).reshape(steps, samples, -1)),
        stacked(layers, layer -> gradients(0, layer.w)).reshape(r.input(W).shape().dims()),
        stacked(layers, layer -> gradients(0, layer.u)).reshape(r.input(R).shape().dims()),
        stacked(layers, layer -> gradients(1, layer.bias)),
        timeFirst(
            stacked(layers, layer -> layer.h0.gradient()).reshape(directions, samples, hidden)),
        timeFirst(
            stacked(layers, layer -> layer.c0.gradient()).reshape(directions, samples, hidden)),
        stacked(layers, layer -> gradients(1, layer.peepholes)));
  }

  /** One direction's weights, gate by gate, and its walk through time. */
  private final class Direction {
    private final int index;
    private final List<UnaryOperator<Variable>> activations;
    private final List<Variable> w;
    private final List<Variable> u;
    private final List<Variable> bias;
    private final List<Variable> peepholes;
    private final Variable h0;
    private final Variable c0;

    Direction(int index, List<UnaryOperator<Variable>> activations) {
      this.index = index;
      this.activations = activations;
      w = byGate(at(r.input(W), index), 0, gates);
      u = byGate(at(r.input(R), index), 0, gates);
      bias =
          byGate(
              r.optional(BIAS)
                  .orElse(r.zeros(directions, 2 * hidden * gates))
                  .slice(0, index, index + 1),
              1,
              2 * gates);
      peepholes =
          byGate(
              r.optional(PEEPHOLES)
                  .orElse(r.zeros(directions, 3 * hidden))
                  .slice(0, index, index + 1),
              1,
              3);
      h0 = tape.variable(state(H0));
      c0 = tape.variable(state(C0));
    }

    void run(List<Variable> xs) {
      boolean reversed =
          index == 1 || r.attributes().getString("direction", "forward").equals("reverse");
      State state = new State(h0, c0);
      for (int i = 0; i < steps; i++) {
        int t = reversed ? steps - 1 - i : i;
        State next =
            switch (kind) {
              case "LSTM" -> lstm(xs.get(t), state);
              case "GRU" -> new State(gru(xs.get(t), state.h()), c0);
              default -> new State(activate(0, gate(0, xs.get(t), state.h())), c0);
            };
        Variable output = next.h();
        if (r.has(LENGTHS)) {
          // Past its length a sample keeps its state and puts out zeros.
          Term active = r.input(LENGTHS).asFloat().reshape(samples, 1).above(t).asFloat();
          output = output.times(active);
          next =
              new State(
                  output.plus(state.h().times(active.from(1))),
                  next.c().times(active).plus(state.c().times(active.from(1))));
        }
        if (r.has(DY)) {
          output.receive(
              at(at(batchFirst ? r.input(DY).transpose(1, 2, 0, 3) : r.input(DY), t), index));
        }
        state = next;
      }
      state.h().receive(state(DH));
      state.c().receive(state(DC));
    }

    private State lstm(Variable x, State before) {
      Variable input = activate(0, peep(0, gate(0, x, before.h()), before.c()));
      Variable forget =
          r.flag("input_forget")
              ? input.complement()
              : activate(0, peep(2, gate(2, x, before.h()), before.c()));
      Variable cell =
          forget.times(before.c()).plus(input.times(activate(1, gate(3, x, before.h()))));
      Variable output = activate(0, peep(1, gate(1, x, before.h()), cell));
      return new State(output.times(activations.get(2).apply(cell)), cell);
    }

    private Variable gru(Variable x, Variable h) {
      Variable update = activate(0, gate(0, x, h));
      Variable reset = activate(0, gate(1, x, h));
      Variable recurrent =
          r.flag("linear_before_reset")
              ? reset.times(fromState(2, h))
              : fromState(2, reset.times(h));
      return update
          .complement()
          .times(activate(1, fromInput(2, x).plus(recurrent)))
          .plus(update.times(h));
    }

    private Variable gate(int gate, Variable x, Variable h) {
      return fromInput(gate, x).plus(fromState(gate, h));
    }

    private Variable fromInput(int gate, Variable x) {
      return x.project(w.get(gate)).plus(bias.get(gate).repeated(samples));
    }

    private Variable fromState(int gate, Variable h) {
      return h.project(u.get(gate)).plus(bias.get(gates + gate).repeated(samples));
    }

    private Variable peep(int gate, Variable sum, Variable cell) {
      return r.has(PEEPHOLES) ? sum.plus(cell.times(peepholes.get(gate).repeated(samples))) : sum;
    }

    private Variable activate(int which, Variable sum) {
      return activations
          .get(which)
          .apply(r.attributes().has("clip") ? sum.clip(r.setting("clip")) : sum);
    }

    private Term state(int input) {
      return r.has(input) ? at(timeFirst(r.input(input)), index) : r.zeros(samples, hidden);
    }
  }

  private record State(Variable h, Variable c) {}

  /** The activations of all directions, each with the alpha and beta that fall to it. */
  private List<UnaryOperator<Variable>> activations() {
    List<String> usual =
        switch (kind) {
          case "LSTM" -> List.of("Sigmoid", "Tanh", "Tanh");
          case "GRU" -> List.of("Sigmoid", "Tanh");
          default -> List.of("Tanh");
        };
    List<String> names =
        r.attributes().has("activations")
            ? r.attributes().getStrings("activations")
            : Collections.nCopies(directions, usual).stream().flatMap(List::stream).toList();
    float[] alphas = r.attributes().getFloats("activation_alpha");
    float[] betas = r.attributes().getFloats("activation_beta");
    List<UnaryOperator<Variable>> activations = new ArrayList<>();
    int alpha = 0;
    int beta = 0;
    for (String name : names.subList(0, directions * usual.size())) {
      Attributes own = Attributes.EMPTY;
      if (TAKE_ALPHA.contains(name) && alpha < alphas.length) {
        own = own.with("alpha", alphas[alpha++]);
      }
      if (TAKE_BETA.contains(name) && beta < betas.length) {
        own = own.with("beta", betas[beta++]);
      }
      activations.add(activation(name, own));
    }
    return activations;
  }

  private static UnaryOperator<Variable> activation(String name, Attributes own) {
    return switch (name) {
      case "Affine" -> x -> x.affine(own.getFloat("alpha", 1), own.getFloat("beta", 0));
      case "ScaledTanh" ->
          x ->
              x.affine(own.getFloat("beta", 1), 0)
                  .activate("Tanh", Attributes.EMPTY)
                  .affine(own.getFloat("alpha", 1), 0);
      default -> x -> x.activate(name, own);
    };
  }

  private List<Variable> byGate(Term all, int axis, int count) {
    return IntStream.range(0, count)
        .mapToObj(gate -> tape.variable(all.slice(axis, gate * hidden, (gate + 1) * hidden)))
        .toList();
  }

  private Term gradients(int axis, List<Variable> parts) {
    return r.concat(axis, parts.stream().map(Variable::gradient).toList());
  }

  private Term stacked(List<Direction> layers, Function<Direction, Term> part) {
    return r.concat(0, layers.stream().map(part).toList());
  }

  /** Moves the batch of a rank-3 tensor between the layouts, either way. */
  private Term timeFirst(Term tensor) {
    return batchFirst ? tensor.transpose(1, 0, 2) : tensor;
  }

  private Term at(Term tensor, int index) {
    return tensor.apply("Gather", r.index(index));
  }
}
