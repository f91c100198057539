package dev.tilewright.compiler.compare;

import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Locale;

/**
 * How far a tensor is from its reference.
 *
 * @param largest the greatest difference of one element; infinite if the shapes differ, or only one
 *     side is finite
 * @param scale the reference's greatest magnitude; 1 for whole numbers
 * @param isExact whether the tensors hold whole numbers, which must be equal
 */
public record Deviation(double largest, double scale, boolean isExact) {
  /** A mask of this size stands for minus infinity, and float16 has its own value for that. */
  private static final double MASK = -1e9;

  private static final double HALF_MASK = -6e4;

  public static Deviation of(NdArray reference, NdArray other) {
    boolean isExact = !reference.type().isFloat();
    if (!reference.shape().equals(other.shape())) {
      return new Deviation(Double.POSITIVE_INFINITY, 1, isExact);
    }
    double largest = 0;
    double scale = 0;
    for (long i = 0; i < reference.size(); i++) {
      double a = reference.getDouble(i);
      double b = other.getDouble(i);
      if (!areMasked(a, b)) {
        largest = Math.max(largest, difference(a, b));
        scale = Double.isFinite(a) ? Math.max(scale, Math.abs(a)) : scale;
      }
    }
    return new Deviation(largest, isExact ? 1 : scale, isExact);
  }

  /** The distance between two elements, as it counts here. */
  public static double difference(double a, double b) {
    return Double.compare(a, b) == 0 || areMasked(a, b)
        ? 0
        : Double.isFinite(a) && Double.isFinite(b) ? Math.abs(a - b) : Double.POSITIVE_INFINITY;
  }

  private static boolean areMasked(double a, double b) {
    return Math.min(a, b) <= MASK && Math.max(a, b) <= HALF_MASK;
  }

  /** The greatest difference as a share of the scale. */
  public double error() {
    return largest == 0 ? 0 : largest / (scale > 0 ? scale : 1);
  }

  @Override
  public String toString() {
    return error() == 0
        ? "0"
        : Double.isFinite(error()) ? String.format(Locale.ROOT, "%.1e", error()) : "infinite";
  }

  /** The scale stands in for each element, or rounding near zero would always count as a fault. */
  public boolean exceeds(Tolerance tolerance) {
    return largest > (isExact ? 0 : tolerance.absolute() + tolerance.relative() * scale);
  }
}
