package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Normalisations;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Normalisations. In float32 they are decomposed, so that any ONNX runtime can check the export. A
 * variance overflows float16, so there they go to PopART's GroupNormalization, which keeps its
 * statistics in float32.
 */
final class NormExports {

  private NormExports() {}

  static void register(Rules rules) {
    rules.onnx("LayerNormalization", NormExports::layer);
    rules.onnx("GroupNormalization", r -> r.isHalf(r.input(0)) ? group(r) : r.decompose());
    rules.onnx("BatchNormalization", NormExports::batch);
  }

  private static List<Term> layer(Rewrite r) {
    Term x = r.input(0);
    Shape normalised = x.shape().slice(r.axis(-1), x.rank());
    Term bias = r.optional(2).orElseGet(() -> x.number(0));
    if (!r.isHalf(x) || Math.max(r.input(1).rank(), bias.rank()) > normalised.rank()) {
      return r.decompose();
    }
    long width = normalised.elements();
    Term rows = x.reshape(x.info().elements() / width, width);
    Term scale = r.input(1).expand(normalised).reshape(width);
    List<Term> all =
        new ArrayList<>(grouped(r, rows, 1, scale, bias.expand(normalised).reshape(width)));
    IntStream.range(0, r.outputCount())
        .filter(r::writes)
        .forEach(i -> all.set(i, all.get(i).reshape(r.result(i).shape()).cast(r.resultType(i))));
    return all;
  }

  private static List<Term> group(Rewrite r) {
    Term x = r.input(0);
    Term scale = perChannel(r.input(1), x.dim(1));
    return grouped(r, x, r.integer("num_groups"), scale, perChannel(r.input(2), x.dim(1)));
  }

  private static List<Term> grouped(Rewrite r, Term x, long groups, Term scale, Term bias) {
    Attributes attributes =
        Attributes.EMPTY.with("num_groups", groups).with("epsilon", Normalisations.epsilon(r));
    return r.graphcore("GroupNormalization", attributes, 3, List.of(x, scale, bias));
  }

  /** Before opset 21 there was one scale and bias for each group. */
  private static Term perChannel(Term given, long channels) {
    long count = given.dim(0);
    return count == channels
        ? given
        : given.reshape(count, 1).expand(Shape.of(count, channels / count)).reshape(channels);
  }

  /** At opset 11 a node trains when it has all five outputs. */
  private static List<Term> batch(Rewrite r) {
    List<Term> operands = r.inputs().stream().map(x -> x.cast(r.input(0).type())).toList();
    if (r.trains() && !r.flag("training_mode") && !r.writes(1)) {
      return List.of(frozen(r, operands));
    }
    Attributes attributes = r.attributes().without("training_mode");
    return r.flag("training_mode")
        ? r.node(r.type(), attributes, 5, operands)
        : r.keep(attributes, operands);
  }

  /** PopART has no gradient for a node that uses its stored statistics (op/batchnorm.cpp). */
  private static Term frozen(Rewrite r, List<Term> operands) {
    Term x = operands.getFirst();
    Shape perChannel = Broadcast.along(0, x.shape().slice(1, x.rank()));
    UnaryOperator<Term> fixed =
        statistic ->
            Rewrite.operand(statistic).literal().isPresent()
                ? statistic
                : r.graphcore("Detach", Attributes.EMPTY, 1, List.of(statistic)).getFirst();
    Term variance = fixed.apply(operands.get(4));
    Term gain = operands.get(1).over(variance.plus(r.setting("epsilon")).sqrt());
    Term centred = x.minus(fixed.apply(operands.get(3)).reshape(perChannel));
    return centred.times(gain.reshape(perChannel)).plus(operands.get(2).reshape(perChannel));
  }
}
