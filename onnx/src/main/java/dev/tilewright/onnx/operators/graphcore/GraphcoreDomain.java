package dev.tilewright.onnx.operators.graphcore;

import static dev.tilewright.onnx.infer.Call.check;
import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.DefinedDomain;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.operators.standard.Normalisations;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;

/** PopART's own operators. */
public final class GraphcoreDomain implements DefinedDomain {
  /** PopART's DataType, in the order of its codes. */
  private static final List<String> DATA_TYPES =
      List.of(
          ("uint8 int8 float8e4m3fnuz float8e5m2fnuz uint16 int16 int32 int64 uint32 uint64 bool"
                  + " float32 float16")
              .split(" "));

  @Override
  public String name() {
    return Domains.GRAPHCORE;
  }

  @Override
  public void define(Definitions ops) {
    elementwise(ops);
    ops.pointwise("Detach").is(VIEW, Trait.STOPS_GRADIENT).as(f -> f.input(0));
    ops.pointwise("Nop").is(VIEW, NO_GRADIENT).as(f -> f.input(0));
    ops.add("PrintTensor", ShapeRule::likeInput).is(SIDE_EFFECT).as(f -> f.input(0));
    ops.add("TensorRemap").as(f -> f.input(0));
    ops.add("Reshape").as(f -> f.input(0).apply("Reshape", f.longs(f.ints("shape"))));
    ops.add("DepthToSpace").as(f -> f.input(0).apply("DepthToSpace", f.attributes()));
    ops.add("Init").as(GraphcoreDomain::init);
    ops.add("Sort").asSeveral(GraphcoreDomain::sort);
    ops.add("GroupNormalization", GraphcoreDomain::groupNormalization)
        .is(Trait.NORMALISES, PER_SAMPLE)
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
    ops.pointwise("Scale").as(f -> f.input(0).times(f.setting("scale")));
    ops.pointwise("ScaledAdd").as(f -> scaled(f, 0).plus(scaled(f, 1)));
    // Near zero the first terms of the series are exact where the subtraction is not.
    ops.pointwise("Expm1").as(f -> nearZero(f.input(0), 0.5, f.input(0).apply("Exp").plus(-1)));
    ops.pointwise("Log1p").as(f -> nearZero(f.input(0), -0.5, f.input(0).plus(1).apply("Log")));
    ops.pointwise("NearbyInt").as(f -> f.input(0).apply("Round"));
    ops.pointwise("Round")
        .asFunction((x, _) -> x.apply("Abs").plus(0.5).apply("Floor").times(x.apply("Sign")));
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

  private static Term init(Formula f) {
    String label = DATA_TYPES.get((int) f.integer("data_type"));
    return f.number(ElementType.fromLabel(label).orElseThrow(), 0).expand(f.ints("shape"));
  }

  private static List<Term> sort(Formula f) {
    int axis = f.axis(-1);
    Attributes order = Attributes.EMPTY.with("axis", axis).with("largest", f.integer("descending"));
    return f.node("TopK", order, 2, List.of(f.input(0), f.longs(f.input(0).dim(axis)))).stream()
        .map(x -> x.type() == ElementType.INT64 ? x.cast(ElementType.INT32) : x)
        .toList();
  }

  private static Term scaled(Formula f, int operand) {
    Term x = f.input(operand);
    return f.has(operand + 2)
        ? x.times(f.input(operand + 2).cast(x.type()))
        : x.times(f.setting("scale" + operand));
  }

  private static Term nearZero(Term x, double quadratic, Term otherwise) {
    return x.apply("Abs").below(3e-3).choose(x.plus(quadratic, x.squared()), otherwise);
  }

  private static Term fmod(Term a, Term b) {
    return a.apply("Mod", Attributes.EMPTY.with("fmod", 1), b);
  }

  private static Term angle(Term y, Term x) {
    Term atOrigin = x.equalTo(x.number(0)).apply("And", y.equalTo(y.number(0)));
    Term acute = y.over(atOrigin.choose(x.number(1), x)).apply("Atan");
    return x.below(0)
        .choose(acute.plus(y.below(0).choose(y.number(-Math.PI), y.number(Math.PI))), acute);
  }

  private static List<Term> groupNorm(Formula f) {
    Term x = f.input(0);
    List<Term> plain =
        Normalisations.standardise(
            x.regroup(1, f.integer("num_groups"), -1), f.setting("epsilon"), 2);
    Term scaled = plain.getFirst().regroup(1, x.dim(1), -1).times(f.input(1).reshape(-1, 1));
    Term y = scaled.plus(f.input(2).reshape(-1, 1)).apply("Reshape", x.apply("Shape"));
    return List.of(
        y, plain.get(1).reshape(-1).cast(x.type()), plain.get(2).reshape(-1).cast(x.type()));
  }

  /** It trains when it has more than one output. */
  private static List<Term> batchNorm(Formula f) {
    f.require(!f.flag("unbiased_variance") || !f.writes(1), "an unbiased running variance");
    f.require(f.attributes().getBoolean("spatial", true), "statistics for each position");
    Attributes attributes = f.attributes().without("unbiased_variance").without("spatial");

    if (!f.writes(1)) {
      return f.node("BatchNormalization", attributes, 1, f.inputs());
    }
    long[] axes = f.input(0).axesBut(1);
    Term mean = f.input(0).mean(axes);
    Term inverse = Normalisations.inverseRoot(f.input(0).minus(mean), f.setting("epsilon"), axes);
    List<Term> y = f.node("BatchNormalization", attributes.with("training_mode", 1), 3, f.inputs());
    return List.of(y.get(0), y.get(1), y.get(2), mean.reshape(-1), inverse.reshape(-1));
  }

  private static List<Value> groupNormalization(Call call) {
    List<Dim> x = call.dimsAtLeast(0, 2);
    Dim groups = Dim.of(call.integer("num_groups"));
    check(
        Dims.divides(x.get(1), groups),
        "%s channels do not divide into %s groups",
        x.get(1),
        groups);
    List<Dim> statistics = List.of(x.get(0).times(groups));
    return call.givesEach(List.of(x, statistics, statistics));
  }
}
