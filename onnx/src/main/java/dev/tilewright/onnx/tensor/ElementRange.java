package dev.tilewright.onnx.tensor;

import java.math.BigDecimal;

/** Refuses the numbers that an element type would turn into others. Rounding a real is allowed. */
public final class ElementRange {
  private ElementRange() {}

  /**
   * Stores a number that someone has written.
   *
   * @throws IllegalArgumentException if it would wrap, lose its fraction, or become zero or
   *     infinite
   */
  public static void set(NdArray array, long index, BigDecimal number) {
    ElementType type = array.type();
    if (type.isFloat()) {
      double value = number.doubleValue();
      if (Double.isInfinite(value) || (value == 0 && number.signum() != 0)) {
        throw refusal(type, number.toString());
      }
      set(array, index, value);
      return;
    }
    int bits = type == ElementType.BOOL ? 1 : type.bits() - (type.isSignedInteger() ? 1 : 0);
    BigDecimal limit = BigDecimal.TWO.pow(bits);
    if (number.stripTrailingZeros().scale() > 0
        || number.compareTo(limit) >= 0
        || number.compareTo(type.isSignedInteger() ? limit.negate() : BigDecimal.ZERO) < 0) {
      throw refusal(type, number.toString());
    }
    array.setBits(index, number.longValue());
  }

  /** As {@link #set(NdArray, long, BigDecimal)}; a float type also takes infinities and NaN. */
  public static void set(NdArray array, long index, double value) {
    ElementType type = array.type();
    if (!type.isFloat()) {
      if (!Double.isFinite(value)) {
        throw refusal(type, Double.toString(value));
      }
      set(array, index, new BigDecimal(value));
      return;
    }
    NdArray probe = NdArray.scalar(type, value);
    double stored = probe.getDouble(0);
    // The narrowest formats saturate; no rounding is off by more than half of the result.
    if (Double.isFinite(value)
        && !(Double.isFinite(stored) && Math.abs(stored - value) <= Math.abs(stored) / 2)) {
      throw refusal(type, Double.toString(value));
    }
    array.setBits(index, probe.getBits(0));
  }

  /** A number as the float32 that an attribute holds. */
  public static float toFloat(double value) {
    NdArray one = NdArray.scalar(ElementType.FLOAT32, 0);
    set(one, 0, value);
    return (float) one.getDouble(0);
  }

  private static IllegalArgumentException refusal(ElementType type, String number) {
    return new IllegalArgumentException(type.label() + " cannot hold " + number);
  }
}
