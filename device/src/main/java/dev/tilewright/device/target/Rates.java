package dev.tilewright.device.target;

/**
 * The tile cycles that an element-wise loop takes for each element, its load and store included.
 * Unless noted, each is the worker cycles per vector in PopLibs' popopsCycleEstimators over the
 * vector's width.
 *
 * @param add also subtracting, multiplying, Relu and a multiply-add
 * @param negate also squaring
 * @param power measured: what Pow adds to BERT in PopRT's published runs on a C600 with and without
 *     its fused GELU. It is assumed to be the same in float, in which the routine works
 * @param gelu the tanh form; with {@code geluByErf} and {@code swish}, from popnn's estimators
 * @param cast between float and half; with {@code castInteger}, from popops' PerformanceEstimation
 * @param random assumed to equal {@code add}: the generator gives a vector per instruction
 */
public record Rates(
    Rate add,
    Rate negate,
    Rate max,
    Rate divide,
    Rate compare,
    Rate power,
    Rate remainder,
    Rate round,
    Rate exp,
    Rate log,
    Rate sqrt,
    Rate inverseSqrt,
    Rate reciprocal,
    Rate tanh,
    Rate sigmoid,
    Rate erf,
    Rate sine,
    Rate gelu,
    Rate geluByErf,
    Rate swish,
    Rate cast,
    Rate castInteger,
    Rate random) {

  /** Cycles for an element of 32 bits, and for a narrower one. */
  public record Rate(double perFloat, double perHalf) {}

  static final Rates POPLIBS =
      new Rates(
          /* add= */ new Rate(3 / 2.0, 3 / 4.0),
          /* negate= */ new Rate(2 / 2.0, 2 / 4.0),
          /* max= */ new Rate(3 / 2.0, 4 / 4.0),
          /* divide= */ new Rate(10 / 2.0, 21 / 4.0),
          /* compare= */ new Rate(14 / 4.0, 9 / 4.0),
          /* power= */ new Rate(40, 40),
          /* remainder= */ new Rate(133 / 2.0, 300 / 4.0),
          /* round= */ new Rate(6 / 2.0, 6 / 4.0),
          /* exp= */ new Rate(6 / 2.0, 4 / 4.0),
          /* log= */ new Rate(12 / 2.0, 4 / 4.0),
          /* sqrt= */ new Rate(10 / 2.0, 23 / 4.0),
          /* inverseSqrt= */ new Rate(8 / 2.0, 19 / 4.0),
          /* reciprocal= */ new Rate(6 / 2.0, 15 / 4.0),
          /* tanh= */ new Rate(12 / 2.0, 4 / 4.0),
          /* sigmoid= */ new Rate(12 / 2.0, 6 / 4.0),
          /* erf= */ new Rate(41, 13),
          /* sine= */ new Rate(2304, 25),
          /* gelu= */ new Rate(10 / 2.0, 5 / 4.0),
          /* geluByErf= */ new Rate(30 / 2.0, 15 / 4.0),
          /* swish= */ new Rate(11 / 2.0, 5 / 4.0),
          /* cast= */ new Rate(1 / 2.0, 1 / 2.0),
          /* castInteger= */ new Rate(2, 2),
          /* random= */ new Rate(3 / 2.0, 3 / 4.0));
}
