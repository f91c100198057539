package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Call.check;
import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.proto.AttributeProto;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.Optional;

/** Element-wise arithmetic, comparisons, casts and generators. */
final class Arithmetic {
  private Arithmetic() {}

  static void define(Definitions ops) {
    ops.add("Add Sub Mul Div Pow Mod And Or Max Min Mean Sum Where", ShapeRule::broadcast)
        .is(POINTWISE);
    ops.add("Equal Greater GreaterOrEqual Less LessOrEqual", ShapeRule::broadcast).is(POINTWISE);
    ops.add("Xor", ShapeRule::broadcast).is(POINTWISE).as(f -> either(f.input(0), f.input(1)));
    ops.add("BitShift BitwiseAnd BitwiseOr BitwiseXor StringConcat", ShapeRule::broadcast);
    ops.add("BitwiseNot CastLike RegexFullMatch", ShapeRule::likeInput);
    ops.add("BitCast", ShapeRule::likeInput).is(VIEW);
    ops.pointwise("Cast Ceil Floor IsInf IsNaN Neg Not Round Sign");
    functions(ops);

    ops.add("Bernoulli EyeLike RandomNormalLike RandomUniformLike", ShapeRule::likeInput);
    ops.add("Constant", Arithmetic::constant);
    ops.shaped("ConstantOfShape", call -> call.entries(0));
    ops.shaped("RandomNormal RandomUniform", call -> Dims.of(call.ints("shape")));
    ops.shaped(
        "Multinomial",
        call -> List.of(call.dims(0, 2, 2).get(0), Dim.of(call.integer("sample_size"))));
    ops.shaped("Range", call -> List.of(rangeLength(call)));
  }

  private static Term either(Term a, Term b) {
    return a.apply("Or", b).apply("And", a.apply("And", b).apply("Not"));
  }

  private static void functions(Definitions ops) {
    ops.pointwise("Exp").slopeFromOutput(y -> y);
    ops.pointwise("Sqrt").slopeFromOutput(y -> y.inverse().times(0.5));
    ops.pointwise("Reciprocal").slopeFromOutput(y -> y.squared().times(-1));
    ops.pointwise("Tan").slopeFromOutput(y -> y.squared().plus(1));
    ops.pointwise("Abs").slope((x, _) -> x.apply("Sign"));
    ops.pointwise("Log").slope((x, _) -> x.inverse());
    ops.pointwise("Sin").slope((x, _) -> x.apply("Cos"));
    ops.pointwise("Cos").slope((x, _) -> x.apply("Sin").times(-1));
    ops.pointwise("Sinh").slope((x, _) -> x.apply("Cosh"));
    ops.pointwise("Cosh").slope((x, _) -> x.apply("Sinh"));
    ops.pointwise("Asin").slope((x, _) -> x.squared().from(1).sqrt().inverse());
    ops.pointwise("Acos").slope((x, _) -> x.squared().from(1).sqrt().inverse().times(-1));
    ops.pointwise("Atan").slope((x, _) -> x.squared().plus(1).inverse());
    ops.pointwise("Asinh").slope((x, _) -> x.squared().plus(1).sqrt().inverse());
    ops.pointwise("Acosh").slope((x, _) -> x.squared().plus(-1).sqrt().inverse());
    ops.pointwise("Atanh").slope((x, _) -> x.squared().from(1).inverse());
    ops.pointwise("Erf")
        .slope((x, _) -> x.squared().times(-1).apply("Exp").times(2 / Math.sqrt(Math.PI)));
  }

  private static List<Value> constant(Call call) {
    if (call.attributes().get("sparse_value").orElse(null)
        instanceof Attribute.Opaque(AttributeProto proto)) {
      return List.of(Value.of(Constants.infoOf(proto.getSparseTensor())));
    }
    Optional<Initializer> value = Constants.of(call.attributes());
    check(value.isPresent(), "it has no value");
    return List.of(NodeInference.valueOf(value.orElseThrow()));
  }

  private static Dim rangeLength(Call call) {
    if (call.constant(0).isEmpty() || call.constant(1).isEmpty() || call.constant(2).isEmpty()) {
      return call.type(0).type().isInteger() && call.scalar(0).is(0) && call.scalar(2).is(1)
          ? call.scalar(1)
          : Dim.unknown();
    }
    NdArray start = call.array(0);
    NdArray limit = call.array(1);
    NdArray delta = call.array(2);
    check(delta.getDouble(0) != 0, "delta is 0");
    long length =
        start.type().isFloat()
            ? (long) Math.ceil((limit.getDouble(0) - start.getDouble(0)) / delta.getDouble(0))
            : Math.ceilDiv(
                Math.subtractExact(limit.getLong(0), start.getLong(0)), delta.getLong(0));
    return Dim.of(Math.max(0, length));
  }
}
