package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Optional;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;

/** The evaluator's element-wise arithmetic, comparisons, reductions and generators. */
final class ArithmeticKernels {
  private ArithmeticKernels() {}

  static void register(Evaluator.Kernels kernels) {
    kernels.add("Add Sum", combine(Long::sum, Double::sum));
    kernels.add("Sub", combine((a, b) -> a - b, (a, b) -> a - b));
    kernels.add("Mul And", combine((a, b) -> a * b, (a, b) -> a * b));
    kernels.add("Div", combine((a, b) -> a / nonZero(b), (a, b) -> a / b));
    kernels.add("Max Or", combine(Math::max, Math::max));
    kernels.add("Min", combine(Math::min, Math::min));
    kernels.add("Pow", combine((a, b) -> (long) Math.pow((double) a, (double) b), Math::pow));
    kernels.add("Mod", ArithmeticKernels::mod);
    kernels.add("Equal", compare((a, b) -> a == b ? 1 : 0, (a, b) -> a == b ? 1 : 0));
    kernels.add("Xor", compare((a, b) -> a != b ? 1 : 0, (a, b) -> a != b ? 1 : 0));
    kernels.add("Less", compare((a, b) -> a < b ? 1 : 0, (a, b) -> a < b ? 1 : 0));
    kernels.add("LessOrEqual", compare((a, b) -> a <= b ? 1 : 0, (a, b) -> a <= b ? 1 : 0));
    kernels.add("Greater", compare((a, b) -> a > b ? 1 : 0, (a, b) -> a > b ? 1 : 0));
    kernels.add("GreaterOrEqual", compare((a, b) -> a >= b ? 1 : 0, (a, b) -> a >= b ? 1 : 0));
    kernels.add("Neg", map(a -> -a, a -> -a));
    kernels.add("Abs", map(Math::abs, Math::abs));
    kernels.add("Sign", map(Long::signum, Math::signum));
    kernels.add("Not", map(a -> a == 0 ? 1 : 0, a -> a == 0 ? 1 : 0));
    kernels.add("Relu", map(a -> Math.max(a, 0), a -> Math.max(a, 0)));
    kernels.add("Floor", map(a -> a, Math::floor));
    kernels.add("Ceil", map(a -> a, Math::ceil));
    kernels.add("Round", map(a -> a, Math::rint));
    kernels.add("Sqrt", real(Math::sqrt));
    kernels.add("Reciprocal", real(a -> 1 / a));
    kernels.add("Exp", real(Math::exp));
    kernels.add("Log", real(Math::log));
    kernels.add(
        "Cast CastLike",
        (call, output) -> output.data().copyFrom(call.array(0).cast(output.type()).data()));
    kernels.add("Clip", ArithmeticKernels::clip);
    kernels.add("ReduceSum", reduce(Long::sum, Double::sum));
    kernels.add("ReduceProd", reduce((a, b) -> a * b, (a, b) -> a * b));
    kernels.add("ReduceMax", reduce(Math::max, Math::max));
    kernels.add("ReduceMin", reduce(Math::min, Math::min));
    kernels.add("Range", ArithmeticKernels::range);
  }

  private static long nonZero(long divisor) {
    if (divisor == 0) {
      throw new Call.Undecidable();
    }
    return divisor;
  }

  private static Evaluator.Kernel map(LongUnaryOperator integer, DoubleUnaryOperator real) {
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

  private static Evaluator.Kernel real(DoubleUnaryOperator function) {
    return map(a -> (long) function.applyAsDouble((double) a), function);
  }

  /** Folds any number of operands from the left. */
  private static Evaluator.Kernel combine(LongBinaryOperator integer, DoubleBinaryOperator real) {
    return (call, output) -> {
      refuseLegacyBroadcast(call);
      MovementKernels.take(
          call.array(0), Broadcast.positions(call.array(0).shape(), output.shape()), output);
      for (int i = 1; i < call.inputs().size(); i++) {
        apply(output, call.array(i), output, integer, real);
      }
    };
  }

  private static Evaluator.Kernel compare(LongBinaryOperator integer, DoubleBinaryOperator real) {
    return (call, output) -> {
      refuseLegacyBroadcast(call);
      apply(call.array(0), call.array(1), output, integer, real);
    };
  }

  /** Before opset 7 an axis could align the operands differently. */
  private static void refuseLegacyBroadcast(Call call) {
    if (call.attributes().has("axis")) {
      throw new Call.Undecidable();
    }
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
    boolean likeC = call.attributes().getBoolean("fmod", false);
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

  private static Evaluator.Kernel reduce(LongBinaryOperator integer, DoubleBinaryOperator real) {
    return (call, output) -> {
      NdArray input = call.array(0);
      if (input.size() == 0 || input.size() > Evaluator.MAX_ELEMENTS) {
        throw new Call.Undecidable();
      }
      Shape kept = input.shape();
      for (int axis : Axes.reduced(call.attributes(), call.constant(1), kept.rank())) {
        kept = kept.withDim(axis, 1);
      }
      long[] targets = Broadcast.positions(kept, input.shape());
      boolean isReal = input.type().isFloat();
      NdArray totals =
          NdArray.zerosOnHeap(
              output.info().withType(isReal ? ElementType.FLOAT64 : ElementType.INT64));
      boolean[] started = new boolean[(int) output.size()];
      for (int i = 0; i < targets.length; i++) {
        int at = (int) targets[i];
        if (isReal) {
          totals.setDouble(
              at,
              started[at]
                  ? real.applyAsDouble(totals.getDouble(at), input.getDouble(i))
                  : input.getDouble(i));
        } else {
          totals.setLong(
              at,
              started[at]
                  ? integer.applyAsLong(totals.getLong(at), input.getLong(i))
                  : input.getLong(i));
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
