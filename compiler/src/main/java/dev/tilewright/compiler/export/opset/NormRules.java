package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Normalisations. In float32 they are decomposed, so that any ONNX runtime can check the export. A
 * variance overflows float16, so there they go to PopART's GroupNormalization, which keeps its
 * statistics in float32.
 */
final class NormRules {

  private NormRules() {}

  static void register(Rules rules) {
    rules.onnx("LayerNormalization", NormRules::layer);
    rules.onnx(
        "GroupNormalization",
        r ->
            r.isHalf(r.input(0))
                ? grouped(
                    r,
                    r.input(0),
                    r.attributes().getLong("num_groups"),
                    perChannel(r, r.input(1), r.input(0).dim(1)),
                    perChannel(r, r.input(2), r.input(0).dim(1)))
                : r.decompose());
    rules.onnx("BatchNormalization", NormRules::batch);
  }

  private static List<Operand> layer(Rewrite r) {
    Operand x = r.input(0);
    Shape normalised = x.shape().slice(r.axis(-1), x.rank());
    Operand bias = r.optional(2).orElseGet(() -> r.number(x, 0));
    if (!r.isHalf(x) || Math.max(r.input(1).rank(), bias.rank()) > normalised.rank()) {
      return r.decompose();
    }
    long width = normalised.elements();
    List<Operand> all =
        grouped(
            r,
            r.reshape(x, x.info().elements() / width, width),
            1,
            r.reshape(r.expand(r.input(1), normalised), width),
            r.reshape(r.expand(bias, normalised), width));
    return IntStream.range(0, r.outputCount())
        .mapToObj(i -> r.cast(r.reshape(all.get(i), r.result(i).shape()), r.result(i).type()))
        .toList();
  }

  private static List<Operand> grouped(
      Rewrite r, Operand x, long groups, Operand scale, Operand bias) {
    Attributes attributes =
        Attributes.EMPTY
            .with("num_groups", groups)
            .with("epsilon", r.attributes().getFloat("epsilon", 1e-5f));
    return r.emit(Domains.GRAPHCORE, "GroupNormalization", attributes, 3, List.of(x, scale, bias));
  }

  /** Before opset 21 there was one scale and bias for each group. */
  private static Operand perChannel(Rewrite r, Operand given, long channels) {
    long count = given.dim(0);
    return count == channels
        ? given
        : r.reshape(
            r.expand(r.reshape(given, count, 1), Shape.of(count, channels / count)), channels);
  }

  /** At opset 11 a node trains when it has all five outputs. */
  private static List<Operand> batch(Rewrite r) {
    List<Operand> operands =
        IntStream.range(0, 5).mapToObj(i -> r.cast(r.input(i), r.input(0).type())).toList();
    if (r.trains() && !r.attributes().getBoolean("training_mode", false) && !r.writes(1)) {
      return List.of(frozen(r, operands));
    }
    Attributes attributes = r.attributes().without("training_mode");
    return r.attributes().getBoolean("training_mode", false)
        ? r.emit("", r.type(), attributes, 5, operands)
        : r.keep(attributes, operands);
  }

  /** PopART has no gradient for a node that uses its stored statistics (op/batchnorm.cpp). */
  private static Operand frozen(Rewrite r, List<Operand> operands) {
    Operand x = operands.getFirst();
    long[] perChannel =
        IntStream.range(1, x.rank()).mapToLong(axis -> axis == 1 ? x.dim(1) : 1).toArray();
    UnaryOperator<Operand> fixed =
        statistic ->
            statistic.literal().isPresent()
                ? statistic
                : r.emit(Domains.GRAPHCORE, "Detach", Attributes.EMPTY, 1, List.of(statistic))
                    .getFirst();
    Operand variance = fixed.apply(operands.get(4));
    Operand gain =
        r.op(
            "Div",
            operands.get(1),
            r.op(
                "Sqrt",
                r.op(
                    "Add",
                    variance,
                    r.number(variance, r.attributes().getFloat("epsilon", 1e-5f)))));
    Operand centred = r.op("Sub", x, r.reshape(fixed.apply(operands.get(3)), perChannel));
    return r.op(
        "Add",
        r.op("Mul", centred, r.reshape(gain, perChannel)),
        r.reshape(operands.get(2), perChannel));
  }
}
