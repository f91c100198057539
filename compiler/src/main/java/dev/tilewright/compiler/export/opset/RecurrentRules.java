package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** LSTM, GRU and RNN, as forward layers with time first: PopART's LSTM runs no other way. */
final class RecurrentRules {
  private static final int LENGTHS = 4;
  private static final Set<Integer> STATES = Set.of(5, 6);

  private RecurrentRules() {}

  static void register(Rules rules) {
    rules.onnx("LSTM GRU RNN", RecurrentRules::recurrent);
  }

  private static List<Operand> recurrent(Rewrite r) {
    if (r.attributes().getBoolean("input_forget", false)
        || r.attributes().has("clip")
        || r.optional(7).isPresent()) {
      throw new Unsupported("PopART's recurrent layers have no input_forget, clip or peepholes");
    }
    String direction = r.attributes().getString("direction", "forward");
    boolean batchFirst = r.attributes().getBoolean("layout", false);
    List<List<Operand>> passes =
        direction.equals("bidirectional")
            ? List.of(pass(r, 0, false, batchFirst), pass(r, 1, true, batchFirst))
            : List.of(pass(r, 0, direction.equals("reverse"), batchFirst));
    List<Operand> results = new ArrayList<>();
    for (int i = 0; i < r.outputCount(); i++) {
      int output = i;
      Operand joined =
          r.concat(i == 0 ? 1 : 0, passes.stream().map(pass -> pass.get(output)).toList());
      results.add(
          !batchFirst
              ? joined
              : i == 0 ? r.transpose(joined, 2, 0, 1, 3) : r.swapAxes(joined, 0, 1));
    }
    return results;
  }

  private static List<Operand> pass(Rewrite r, int index, boolean backwards, boolean batchFirst) {
    Operand x = batchFirst ? r.swapAxes(r.input(0), 0, 1) : r.input(0);
    List<@Nullable Operand> operands = new ArrayList<>();
    operands.add(backwards ? r.reverse(x, 0) : x);
    for (int i = 1; i < r.inputs().size(); i++) {
      boolean swapped = batchFirst && STATES.contains(i);
      Optional<Operand> operand =
          i == LENGTHS
              ? lengths(r, x.dim(0), backwards)
              : r.optional(i)
                  .map(
                      given ->
                          r.slice(swapped ? r.swapAxes(given, 0, 1) : given, 0, index, index + 1L));
      operands.add(operand.orElse(null));
    }
    List<Operand> outputs =
        new ArrayList<>(r.emit("", r.type(), attributes(r, index), r.outputCount(), operands));
    if (backwards) {
      outputs.set(0, r.reverse(outputs.getFirst(), 0));
    }
    return outputs;
  }

  private static Optional<Operand> lengths(Rewrite r, long steps, boolean backwards) {
    Optional<Operand> lengths =
        r.optional(LENGTHS)
            .filter(
                given ->
                    given
                        .value()
                        .constant()
                        .filter(known -> LongStream.of(known.toLongs()).allMatch(n -> n == steps))
                        .isEmpty());
    if (backwards && lengths.isPresent()) {
      throw new Unsupported(
          "PopART cannot run backwards over sequences of different lengths",
          "Pad the sequences and leave sequence_lens out.");
    }
    if (lengths.isPresent() && !r.type().equals("LSTM")) {
      throw new Unsupported(
          "PopART's " + r.type() + " ignores sequence_lens",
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
