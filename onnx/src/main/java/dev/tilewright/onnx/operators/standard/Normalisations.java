package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;
import static dev.tilewright.onnx.infer.Trait.NORMALISES;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;

/**
 * The normalisations. Their decompositions keep statistics in float32, since a variance overflows
 * float16.
 */
public final class Normalisations {
  /** MeanVarianceNormalization adds 1e-9 to the deviation; this is its square. */
  public static final float TINY_VARIANCE = 1e-18f;

  private Normalisations() {}

  static void define(Definitions ops) {
    ops.add("Dropout", ShapeRule::likeInput).is(PARAMETERISED);
    ops.add("LRN", ShapeRule::likeInput).is(PER_SAMPLE);
    ops.add("InstanceNormalization", ShapeRule::likeInput).is(NORMALISES, PER_SAMPLE);
    ops.add("BatchNormalization", Normalisations::batchShapes).is(NORMALISES, PER_SAMPLE);
    ops.add("GroupNormalization", ShapeRule::likeInput)
        .is(NORMALISES, PER_SAMPLE)
        .as(Normalisations::group);
    ops.add("LayerNormalization", Normalisations::layerShapes)
        .is(NORMALISES)
        .asSeveral(Normalisations::layer);
    ops.add("RMSNormalization", ShapeRule::likeInput)
        .is(NORMALISES)
        .as(Normalisations::rootMeanSquare);
    ops.add("SimplifiedLayerNormalization").asSeveral(Normalisations::simplified);
    ops.add("MeanVarianceNormalization", ShapeRule::likeInput)
        .is(NORMALISES)
        .asFunction((x, a) -> standardise(x, TINY_VARIANCE, a.ints("axes")).getFirst());
    ops.add("LpNormalization", ShapeRule::likeInput).is(NORMALISES).as(Normalisations::byNorm);
  }

  private static Term rootMeanSquare(Formula f) {
    Term wide = f.input(0).cast(ElementType.FLOAT32);
    Term plain = wide.times(inverseRoot(wide, epsilon(f), trailingAxes(f)));
    return plain.cast(f.input(1).type()).times(f.input(1));
  }

  private static List<Term> simplified(Formula f) {
    return List.of(
        f.input(0).cast(f.input(1).type()).apply("RMSNormalization", f.attributes(), f.input(1)),
        inverseRoot(f.input(0).cast(ElementType.FLOAT32), epsilon(f), trailingAxes(f)));
  }

  private static Term byNorm(Formula f) {
    Term norm = f.input(0).reduce("ReduceL" + f.integer("p"), f.axis(-1));
    return f.input(0).over(norm.above(0).choose(norm, f.number(1)));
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
    List<Dim> statistics = Dims.onesFrom(x, call.axis(-1));
    call.expectWithin(1, x, "the scale %s is larger than the data %s");
    return call.givesEach(List.of(x, statistics, statistics));
  }

  private static List<Term> layer(Formula f) {
    List<Term> plain = standardise(f.input(0), epsilon(f), trailingAxes(f));
    Term scaled = plain.getFirst().times(f.input(1));
    ElementType stash = ElementType.fromOnnxCode(f.integer("stash_type"));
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
    long groups = f.integer("num_groups");
    Term plain =
        standardise(x.regroup(1, groups, x.dim(1) / groups, -1), epsilon(f), 2, 3).getFirst();
    return plain
        .times(f.input(1).reshape(groups, -1, 1))
        .plus(f.input(2).reshape(groups, -1, 1))
        .apply("Reshape", x.apply("Shape"));
  }

  /** The standardised values, the mean and the inverse deviation. */
  public static List<Term> standardise(Term x, double epsilon, long... axes) {
    Term wide = x.cast(ElementType.FLOAT32);
    Term mean = wide.mean(axes);
    Term centred = wide.minus(mean);
    Term inverse = inverseRoot(centred, epsilon, axes);
    return List.of(centred.times(inverse).cast(x.type()), mean, inverse);
  }

  public static Term inverseRoot(Term x, double epsilon, long... axes) {
    return x.squared().mean(axes).plus(epsilon).sqrt().inverse();
  }

  private static long[] trailingAxes(Formula f) {
    return f.input(0).axesFrom(f.axis(-1));
  }

  public static float epsilon(Formula f) {
    return (float) f.setting("epsilon");
  }
}
