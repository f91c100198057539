package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.Collections;
import java.util.List;

/**
 * The normalisations. Their decompositions keep statistics in float32, since a variance overflows
 * float16.
 */
public final class Normalisations {
  private Normalisations() {}

  static void define(Definitions ops) {
    ops.add("Dropout", ShapeRule::likeInput).is(PARAMETERISED);
    ops.add("InstanceNormalization LRN", ShapeRule::likeInput).is(PER_SAMPLE);
    ops.add("BatchNormalization", Normalisations::batchShapes).is(PER_SAMPLE);
    ops.add("GroupNormalization", ShapeRule::likeInput).is(PER_SAMPLE).as(Normalisations::group);
    ops.add("LayerNormalization", Normalisations::layerShapes).asSeveral(Normalisations::layer);
    ops.add("RMSNormalization", ShapeRule::likeInput)
        .as(
            f -> {
              Term wide = f.input(0).cast(ElementType.FLOAT32);
              return wide.times(inverseRoot(wide, epsilon(f), trailingAxes(f)))
                  .cast(f.input(1).type())
                  .times(f.input(1));
            });
    ops.add("SimplifiedLayerNormalization")
        .asSeveral(
            f ->
                List.of(
                    f.input(0)
                        .cast(f.input(1).type())
                        .apply("RMSNormalization", f.attributes(), f.input(1)),
                    inverseRoot(
                        f.input(0).cast(ElementType.FLOAT32), epsilon(f), trailingAxes(f))));
    ops.add("MeanVarianceNormalization", ShapeRule::likeInput)
        .as(
            f ->
                standardise(f.input(0), 1e-18, f.attributes().getLongs("axes", 0, 2, 3))
                    .getFirst());
    ops.add("LpNormalization", ShapeRule::likeInput)
        .as(
            f -> {
              Term norm = f.input(0).reduce("ReduceL" + f.attributes().getInt("p", 2), f.axis(-1));
              return f.input(0).over(norm.above(0).choose(norm, f.number(1)));
            });
  }

  private static List<Value> batchShapes(Call call) {
    List<Dim> x = call.dimsAtLeast(0, 1);
    List<Dim> statistics =
        x.size() == 1
            ? Dims.of(1)
            : call.attributes().getBoolean("spatial", true) ? List.of(x.get(1)) : Dims.from(x, 1);
    for (int parameter = 1; parameter <= 4; parameter++) {
      call.expect(parameter, statistics);
    }
    return call.givesEach(List.of(x, statistics, statistics, statistics, statistics));
  }

  private static List<Value> layerShapes(Call call) {
    List<Dim> x = call.dims(0);
    int axis = call.axis(-1, x.size());
    List<Dim> statistics =
        Dims.join(x.subList(0, axis), Collections.nCopies(x.size() - axis, Dim.of(1)));
    if (call.type(1).hasRank() && Dims.conflict(Broadcast.of(x, call.dims(1)), x)) {
      throw new IllegalArgumentException(
          "the scale " + call.dims(1) + " is larger than the data " + x);
    }
    return call.givesEach(List.of(x, statistics, statistics));
  }

  private static List<Term> layer(Formula f) {
    List<Term> plain = standardise(f.input(0), epsilon(f), trailingAxes(f));
    Term scaled = plain.getFirst().times(f.input(1));
    ElementType stash = ElementType.fromOnnxCode(f.attributes().getLong("stash_type", 1));
    return List.of(
        f.optional(2).map(scaled::plus).orElse(scaled),
        plain.get(1).cast(stash),
        plain.get(2).cast(stash));
  }

  /**
   * Before opset 21 there was one scale and bias for each group, and later one for each channel.
   */
  private static Term group(Formula f) {
    Term x = f.input(0);
    long groups = f.attributes().getLong("num_groups");
    Term plain =
        standardise(x.regroup(1, groups, x.dim(1) / groups, -1), epsilon(f), 2, 3).getFirst();
    return plain
        .times(f.input(1).reshape(groups, -1, 1))
        .plus(f.input(2).reshape(groups, -1, 1))
        .apply("Reshape", x.apply("Shape"));
  }

  /** The standardised values, the mean and the inverse deviation. */
  private static List<Term> standardise(Term x, double epsilon, long... axes) {
    Term wide = x.cast(ElementType.FLOAT32);
    Term mean = wide.mean(axes);
    Term centred = wide.minus(mean);
    Term inverse = inverseRoot(centred, epsilon, axes);
    return List.of(centred.times(inverse).cast(x.type()), mean, inverse);
  }

  private static Term inverseRoot(Term x, double epsilon, long... axes) {
    return x.squared().mean(axes).plus(epsilon).sqrt().inverse();
  }

  private static long[] trailingAxes(Formula f) {
    return f.input(0).axesFrom(f.axis(-1));
  }

  public static float epsilon(Formula f) {
    return f.attributes().getFloat("epsilon", 1e-5f);
  }
}
