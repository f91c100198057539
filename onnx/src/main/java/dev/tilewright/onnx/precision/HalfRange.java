package dev.tilewright.onnx.precision;

import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.Locale;

/**
 * How the values of a float32 tensor lie against what float16 can hold.
 *
 * @param largest the greatest finite magnitude
 * @param smallest the least magnitude above zero
 * @param looksLikeMask whether every value past float16's range is negative or vast, as those that
 *     stand for minus infinity are
 */
public record HalfRange(double largest, double smallest, boolean looksLikeMask) {
  public static final double LARGEST = 65504;
  private static final double SMALLEST = 0x1p-24;

  /** Below ten of float16's smallest steps, rounding can change a value by more than 5%. */
  private static final double SMALLEST_HELD = 10 * SMALLEST;

  private static final double VAST = 1e9;
  private static final int MOST_ON_HEAP = 4096;

  public static HalfRange of(NdArray values) {
    double largest = 0;
    double smallest = Double.POSITIVE_INFINITY;
    boolean looksLikeMask = true;
    for (long i = 0; i < values.size(); i++) {
      double value = values.getDouble(i);
      if (value != 0 && Double.isFinite(value)) {
        largest = Math.max(largest, Math.abs(value));
        smallest = Math.min(smallest, Math.abs(value));
        looksLikeMask &= value <= LARGEST || value >= VAST;
      }
    }
    return new HalfRange(largest, smallest, looksLikeMask);
  }

  public boolean overflows() {
    return largest > LARGEST;
  }

  /** Whether even the greatest value is too small, as an epsilon is. */
  public boolean vanishes() {
    return largest > 0 && largest < SMALLEST_HELD;
  }

  /** Whether any value is too small, which matters to a divisor. */
  boolean losesSome() {
    return smallest < SMALLEST_HELD;
  }

  /** The value that float16 cannot hold, for a message. */
  public String culprit() {
    return String.format(Locale.ROOT, "%.3g", overflows() ? largest : smallest);
  }

  /** The values in float16. Finite ones stay finite, and only zero becomes zero. */
  public static NdArray halved(NdArray values) {
    TensorInfo info = values.info().withType(ElementType.FLOAT16);
    NdArray half =
        info.elements() <= MOST_ON_HEAP ? NdArray.zerosOnHeap(info) : NdArray.zeros(info);
    for (long i = 0; i < values.size(); i++) {
      double value = values.getDouble(i);
      half.setDouble(
          i,
          value == 0 || !Double.isFinite(value)
              ? value
              : Math.copySign(Math.clamp(Math.abs(value), SMALLEST, LARGEST), value));
    }
    return half;
  }
}
