package dev.tilewright.onnx.operators.graphcore;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.DefinedDomain;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** PopART's own operators. */
public final class GraphcoreDomain implements DefinedDomain {
  /** PopART's DataType, in the order of its codes. */
  private static final List<String> DATA_TYPES =
      List.of(
          "uint8",
          "int8",
          "float8e4m3fnuz",
          "float8e5m2fnuz",
          "uint16",
          "int16",
          "int32",
          "int64",
          "uint32",
          "uint64",
          "bool",
          "float32",
          "float16");

  @Override
  public String name() {
    return Domains.GRAPHCORE;
  }

  @Override
  public void define(Definitions ops) {
    elementwise(ops);
    ops.pointwise("Detach").is(VIEW).as(f -> f.input(0));
    ops.pointwise("Nop").is(VIEW, NO_GRADIENT).as(f -> f.input(0));
    ops.add("PrintTensor", ShapeRule::likeInput).is(SIDE_EFFECT).as(f -> f.input(0));
    ops.add("TensorRemap").as(f -> f.input(0));
    ops.add("Reshape").as(f -> f.input(0).apply("Reshape", f.longs(f.ints("shape"))));
    ops.add("DepthToSpace").as(f -> f.input(0).apply("DepthToSpace", f.attributes()));
    ops.add("Init")
        .as(
            f ->
                f.constant(
                        NdArray.scalar(
                            ElementType.fromLabel(
                                    DATA_TYPES.get(f.attributes().getInt("data_type")))
                                .orElseThrow(),
                            0))
                    .expand(f.ints("shape")));
    ops.add("Sort")
        .asSeveral(
            f ->
                f
                    .node(
                        "TopK",
                        Attributes.EMPTY
                            .with("axis", f.axis(-1))
                            .with("largest", f.flag("descending") ? 1 : 0),
                        2,
                        List.of(f.input(0), f.longs(f.input(0).dim(f.axis(-1)))))
                    .stream()
                    .map(x -> x.type() == ElementType.INT64 ? x.cast(ElementType.INT32) : x)
                    .toList());
    ops.add("GroupNormalization", GraphcoreDomain::groupNormalization)
        .is(PER_SAMPLE)
        .asSeveral(GraphcoreDomain::groupNorm);
    ops.add("BatchNormalization").asSeveral(GraphcoreDomain::batchNorm);
    Regions.define(ops);
    Losses.define(ops);
    Layers.define(ops);
  }

  private static void elementwise(Definitions ops) {
    ops.pointwise("Gelu")
        .as(f -> f.input(0).apply("Gelu", Attributes.EMPTY.with("approximate", "tanh")));
    ops.pointwise("GeluErf").as(f -> f.input(0).apply("Gelu"));
    ops.pointwise("Swish").as(f -> f.input(0).apply("Swish"));
    ops.pointwise("Scale").as(f -> f.input(0).times(f.attributes().getFloat("scale", 1)));
    ops.pointwise("ScaledAdd").as(f -> scaled(f, 0).plus(scaled(f, 1)));
    // Near zero the first terms of the series are exact where the subtraction is not.
    ops.pointwise("Expm1").as(f -> nearZero(f.input(0), 0.5, f.input(0).apply("Exp").plus(-1)));
    ops.pointwise("Log1p").as(f -> nearZero(f.input(0), -0.5, f.input(0).plus(1).apply("Log")));
    ops.pointwise("NearbyInt").as(f -> f.input(0).apply("Round"));
    ops.pointwise("Round")
        .as(f -> f.input(0).apply("Abs").plus(0.5).apply("Floor").times(f.input(0).apply("Sign")));
    ops.pointwise("BitwiseNot").as(f -> f.input(0).apply("BitwiseNot"));
    ops.add("BitwiseAnd BitwiseOr BitwiseXor")
        .is(POINTWISE)
        .as(f -> f.input(0).apply(f.type(), f.input(1)));
    ops.add("BitwiseXnor")
        .is(POINTWISE)
        .as(f -> f.input(0).apply("BitwiseXor", f.input(1)).apply("BitwiseNot"));
    ops.add("Fmod").is(POINTWISE).as(f -> fmod(f.input(0), f.input(1)));
    ops.add("Remainder")
        .is(POINTWISE)
        .as(f -> fmod(fmod(f.input(0), f.input(1)).plus(f.input(1)), f.input(1)));
    ops.add("Atan2").is(POINTWISE).as(f -> angle(f.input(0), f.input(1)));
  }

  private static Term scaled(Formula f, int operand) {
    Term x = f.input(operand);
    return f.has(operand + 2)
        ? x.times(f.input(operand + 2).cast(x.type()))
        : x.times(f.attributes().getFloat("scale" + operand, 1));
  }

  private static Term nearZero(Term x, double quadratic, Term otherwise) {
    return x.apply("Abs").below(3e-3).choose(x.plus(quadratic, x.squared()), otherwise);
  }

  private static Term fmod(Term a, Term b) {
    return a.apply("Mod", Attributes.EMPTY.with("fmod", 1), b);
  }

  private static Term angle(Term y, Term x) {
    Term atOrigin = x.apply("Equal", x.number(0)).apply("And", y.apply("Equal", y.number(0)));
    Term acute = y.over(atOrigin.choose(x.number(1), x)).apply("Atan");
    return x.below(0)
        .choose(acute.plus(y.below(0).choose(y.number(-Math.PI), y.number(Math.PI))), acute);
  }

  private static List<Term> groupNorm(Formula f) {
    Term x = f.input(0).regroup(1, f.attributes().getInt("num_groups", 1), -1);
    Term mean = x.mean(2);
    Term centred = x.minus(mean);
    Term inverseDeviation =
        centred.squared().mean(2).plus(f.attributes().getFloat("epsilon", 1e-5f)).sqrt().inverse();
    Term y =
        centred
            .times(inverseDeviation)
            .regroup(1, f.input(0).dim(1), -1)
            .times(f.input(1).reshape(-1, 1))
            .plus(f.input(2).reshape(-1, 1));
    return List.of(
        y.apply("Reshape", f.input(0).apply("Shape")),
        mean.reshape(-1),
        inverseDeviation.reshape(-1));
  }

  /** It trains when it has more than one output. */
  private static List<Term> batchNorm(Formula f) {
    f.require(!f.flag("unbiased_variance"), "unbiased_variance");
    Attributes attributes = f.attributes().without("unbiased_variance");
    List<Term> operands = IntStream.range(0, 5).mapToObj(f::input).toList();
    if (!f.writes(1)) {
      return f.node("BatchNormalization", attributes, 1, operands);
    }
    long[] axes = LongStream.range(0, f.input(0).rank()).filter(axis -> axis != 1).toArray();
    Term mean = f.input(0).mean(axes);
    Term inverseDeviation =
        f.input(0)
            .minus(mean)
            .squared()
            .mean(axes)
            .plus(attributes.getFloat("epsilon", 1e-5f))
            .sqrt()
            .inverse();
    return Stream.concat(
            f.node("BatchNormalization", attributes.with("training_mode", 1), 3, operands).stream(),
            Stream.of(mean.reshape(-1), inverseDeviation.reshape(-1)))
        .toList();
  }

  private static List<Value> groupNormalization(Call call) {
    List<Dim> x = call.dimsAtLeast(0, 2);
    Dim groups = Dim.of(call.attributes().getLong("num_groups"));
    if (x.get(1).isFixed() && !x.get(1).dividedBy(groups).isFixed()) {
      throw new IllegalArgumentException(
          x.get(1) + " channels do not divide into " + groups + " groups");
    }
    List<Dim> statistics = List.of(x.get(0).times(groups));
    return call.givesEach(List.of(x, statistics, statistics));
  }
}
