package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** LSTM, GRU and RNN, as forward layers with time first: PopART's LSTM runs no other way. */
final class RecurrentExports {
  private static final int LENGTHS = 4;
  private static final Set<Integer> STATES = Set.of(5, 6);

  private RecurrentExports() {}

  static void register(Rules rules) {
    rules.onnx("LSTM GRU RNN", RecurrentExports::recurrent);
  }

  private static List<Term> recurrent(Rewrite r) {
    if (r.flag("input_forget") || r.attributes().has("clip") || r.has(7)) {
      throw new Unsupported("PopART's recurrent layers have no input_forget, clip or peepholes");
    }
    String direction = r.text("direction");
    boolean batchFirst = r.flag("layout");
    List<List<Term>> passes =
        direction.equals("bidirectional")
            ? List.of(pass(r, 0, false, batchFirst), pass(r, 1, true, batchFirst))
            : List.of(pass(r, 0, direction.equals("reverse"), batchFirst));
    List<Term> results = new ArrayList<>();
    for (int i = 0; i < r.outputCount(); i++) {
      int output = i;
      Term joined =
          r.concat(i == 0 ? 1 : 0, passes.stream().map(pass -> pass.get(output)).toList());
      results.add(!batchFirst ? joined : i == 0 ? joined.transpose(2, 0, 1, 3) : joined.swap(0, 1));
    }
    return results;
  }

  private static List<Term> pass(Rewrite r, int index, boolean backwards, boolean batchFirst) {
    Term x = batchFirst ? r.input(0).swap(0, 1) : r.input(0);
    List<Term> operands = new ArrayList<>();
    operands.add(backwards ? x.reverse(0) : x);
    for (int i = 1; i < r.inputCount(); i++) {
      boolean swapped = batchFirst && STATES.contains(i);
      Optional<Term> operand =
          i == LENGTHS
              ? lengths(r, x.dim(0), backwards)
              : r.optional(i)
                  .map(given -> (swapped ? given.swap(0, 1) : given).slice(0, index, index + 1L));
      operands.add(operand.orElse(r.absent()));
    }
    List<Term> outputs =
        new ArrayList<>(r.node(r.type(), attributes(r, index), r.outputCount(), operands));
    if (backwards) {
      outputs.set(0, outputs.getFirst().reverse(0));
    }
    return outputs;
  }

  private static Optional<Term> lengths(Rewrite r, long steps, boolean backwards) {
    Optional<Term> lengths =
        r.optional(LENGTHS).filter(given -> !given.allKnown(length -> length == steps));
    if (lengths.isPresent() && (backwards || !r.type().equals("LSTM"))) {
      throw new Unsupported(
          backwards
              ? "PopART cannot run backwards over sequences of different lengths"
              : "PopART's " + r.type() + " ignores sequence_lens",
          "Pad the sequences and leave sequence_lens out.");
    }
    return lengths;
  }

  private static Attributes attributes(Rewrite r, int index) {
    Attributes all =
        r.attributes().without("direction").without("layout").without("output_sequence");
    if (all.has("activation_alpha") || all.has("activation_beta")) {
      throw new Unsupported(
          "PopART's recurrent layers have no activation_alpha or activation_beta");
    }
    if (!all.has("activations")) {
      return all;
    }
    int each = r.type().equals("LSTM") ? 3 : r.type().equals("GRU") ? 2 : 1;
    List<String> own =
        all.getStrings("activations").stream().skip((long) index * each).limit(each).toList();
    if (r.type().equals("GRU")) {
      if (!own.equals(List.of("Sigmoid", "Tanh"))) {
        throw new Unsupported("PopART's GRU has no activations but Sigmoid and Tanh");
      }
      return all.without("activations");
    }
    if (own.size() == 3 && !own.get(1).equals(own.get(2))) {
      throw new Unsupported("PopART's LSTM needs its last two activations to be the same");
    }
    return all.with("activations", new Attribute.Texts(own));
  }
}
