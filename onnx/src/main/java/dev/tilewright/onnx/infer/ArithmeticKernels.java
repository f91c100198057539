package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.schema.RuleTable;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Optional;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/** The foldable element-wise arithmetic, comparisons, reductions and generators. */
final class ArithmeticKernels {
  private ArithmeticKernels() {}

  static void register(RuleTable<Folding.Kernel> kernels) {
    kernels.onnx("Add Sum", combine(Long::sum, Double::sum));
    kernels.onnx("Sub", combine((a, b) -> a - b, (a, b) -> a - b));
    kernels.onnx("Mul And", combine((a, b) -> a * b, (a, b) -> a * b));
    kernels.onnx("Div", combine((a, b) -> a / nonZero(b), (a, b) -> a / b));
    kernels.onnx("Max Or", combine(Math::max, Math::max));
    kernels.onnx("Min", combine(Math::min, Math::min));
    kernels.onnx("Pow", combine((a, b) -> (long) Math.pow((double) a, (double) b), Math::pow));
    kernels.onnx("Mod", ArithmeticKernels::mod);
    kernels.onnx("Equal", compare((a, b) -> a == b ? 1 : 0, (a, b) -> a == b ? 1 : 0));
    kernels.onnx("Xor", compare((a, b) -> a != b ? 1 : 0, (a, b) -> a != b ? 1 : 0));
    kernels.onnx("Less", compare((a, b) -> a < b ? 1 : 0, (a, b) -> a < b ? 1 : 0));
    kernels.onnx("LessOrEqual", compare((a, b) -> a <= b ? 1 : 0, (a, b) -> a <= b ? 1 : 0));
    kernels.onnx("Greater", compare((a, b) -> a > b ? 1 : 0, (a, b) -> a > b ? 1 : 0));
    kernels.onnx("GreaterOrEqual", compare((a, b) -> a >= b ? 1 : 0, (a, b) -> a >= b ? 1 : 0));
    kernels.onnx("Neg", map(a -> -a, a -> -a));
    kernels.onnx("Abs", map(Math::abs, Math::abs));
    kernels.onnx("Sign", map(Long::signum, Math::signum));
    kernels.onnx("Not", map(a -> a == 0 ? 1 : 0, a -> a == 0 ? 1 : 0));
    kernels.onnx("Relu", map(a -> Math.max(a, 0), a -> Math.max(a, 0)));
    kernels.onnx("Floor", map(a -> a, Math::floor));
    kernels.onnx("Ceil", map(a -> a, Math::ceil));
    kernels.onnx("Round", map(a -> a, Math::rint));
    kernels.onnx("Sqrt", real(Math::sqrt));
    kernels.onnx("Reciprocal", real(a -> 1 / a));
    kernels.onnx("Exp", real(Math::exp));
    kernels.onnx("Log", real(Math::log));
    kernels.onnx(
        "Cast CastLike",
        (call, output) -> output.data().copyFrom(call.array(0).cast(output.type()).data()));
    kernels.onnx("Clip", ArithmeticKernels::clip);
    kernels.onnx("ReduceSum", reduce(Long::sum, Double::sum));
    kernels.onnx("ReduceProd", reduce((a, b) -> a * b, (a, b) -> a * b));
    kernels.onnx("ReduceMax", reduce(Math::max, Math::max));
    kernels.onnx("ReduceMin", reduce(Math::min, Math::min));
    kernels.onnx("Range", ArithmeticKernels::range);
  }

  private static long nonZero(long divisor) {
    Call.needs(divisor != 0);
    return divisor;
  }

  private static Folding.Kernel map(LongUnaryOperator integer, DoubleUnaryOperator real) {
    return (call, output) -> {
      NdArray input = call.array(0);
      for (long i = 0; i < output.size(); i++) {
        if (input.type().isFloat()) {
          output.setDouble(i, real.applyAsDouble(input.getDouble(i)));
        } else {
          output.setLong(i, integer.applyAsLong(input.getLong(i)));
        }
      }
    };
  }

  private static Folding.Kernel real(DoubleUnaryOperator function) {
    return map(a -> (long) function.applyAsDouble((double) a), function);
  }

  /** Folds any number of operands from the left. */
  private static Folding.Kernel combine(LongBinaryOperator integer, DoubleBinaryOperator real) {
    return (call, output) -> {
      refuseLegacyBroadcast(call);
      MovementKernels.expand(call, output);
      for (int i = 1; i < call.inputs().size(); i++) {
        apply(output, call.array(i), output, integer, real);
      }
    };
  }

  private static Folding.Kernel compare(LongBinaryOperator integer, DoubleBinaryOperator real) {
    return (call, output) -> {
      refuseLegacyBroadcast(call);
      apply(call.array(0), call.array(1), output, integer, real);
    };
  }

  /** Before opset 7 an axis could align the operands differently. */
  private static void refuseLegacyBroadcast(Call call) {
    Call.needs(!call.attributes().has("axis"));
  }

  private static void apply(
      NdArray a, NdArray b, NdArray output, LongBinaryOperator integer, DoubleBinaryOperator real) {
    long[] left = Broadcast.positions(a.shape(), output.shape());
    long[] right = Broadcast.positions(b.shape(), output.shape());
    boolean isReal = a.type().isFloat() || b.type().isFloat();
    for (int i = 0; i < left.length; i++) {
      if (isReal) {
        output.setDouble(i, real.applyAsDouble(a.getDouble(left[i]), b.getDouble(right[i])));
      } else {
        output.setLong(i, integer.applyAsLong(a.getLong(left[i]), b.getLong(right[i])));
      }
    }
  }

  private static void mod(Call call, NdArray output) {
    boolean likeC = call.flag("fmod");
    combine((a, b) -> likeC ? a % nonZero(b) : Math.floorMod(a, nonZero(b)), (a, b) -> a % b)
        .run(call, output);
  }

  private static void clip(Call call, NdArray output) {
    output.data().copyFrom(call.array(0).data());
    bound(call, 1, "min").ifPresent(least -> apply(output, least, output, Math::max, Math::max));
    bound(call, 2, "max").ifPresent(most -> apply(output, most, output, Math::min, Math::min));
  }

  private static Optional<NdArray> bound(Call call, int index, String attribute) {
    return call.attributes().has(attribute)
        ? Optional.of(NdArray.ofFloats(Shape.SCALAR, call.attributes().getFloat(attribute)))
        : call.constant(index).map(limit -> limit.reshape(Shape.SCALAR));
  }

  private static Folding.Kernel reduce(LongBinaryOperator integer, DoubleBinaryOperator real) {
    return (call, output) -> {
      NdArray input = call.array(0);
      Call.needs(input.size() > 0 && input.size() <= Folding.MAX_ELEMENTS);
      Shape kept = input.shape();
      for (int axis : Axes.reduced(call.attributes(), call.constant(1), kept.rank())) {
        kept = kept.withDim(axis, 1);
      }
      long[] targets = Broadcast.positions(kept, input.shape());
      ElementType wide = input.type().isFloat() ? ElementType.FLOAT64 : ElementType.INT64;
      NdArray totals = NdArray.zerosOnHeap(output.info().withType(wide));
      boolean[] started = new boolean[(int) output.size()];
      for (int i = 0; i < targets.length; i++) {
        int at = (int) targets[i];
        if (wide.isFloat()) {
          double next = input.getDouble(i);
          totals.setDouble(at, started[at] ? real.applyAsDouble(totals.getDouble(at), next) : next);
        } else {
          long next = input.getLong(i);
          totals.setLong(at, started[at] ? integer.applyAsLong(totals.getLong(at), next) : next);
        }
        started[at] = true;
      }
      output.data().copyFrom(totals.cast(output.type()).data());
    };
  }

  private static void range(Call call, NdArray output) {
    NdArray start = call.array(0);
    NdArray delta = call.array(2);
    for (int i = 0; i < output.size(); i++) {
      if (output.type().isFloat()) {
        output.setDouble(i, start.getDouble(0) + i * delta.getDouble(0));
      } else {
        output.setLong(i, start.getLong(0) + i * delta.getLong(0));
      }
    }
  }
}
