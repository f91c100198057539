package dev.tilewright.app.calibrate;

import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.hipparchus.linear.ArrayRealVector;
import org.hipparchus.linear.DiagonalMatrix;
import org.hipparchus.linear.MatrixUtils;
import org.hipparchus.linear.RealMatrix;
import org.hipparchus.linear.RealVector;

/**
 * Least squares with a prior that each unknown is near 0, and with Huber's weights, so that a few
 * ops which the IPU model gets wrong for other reasons do not decide a rate.
 *
 * @param slopes how much each figure's relative error changes with each unknown
 */
record Regression(RealMatrix slopes, RealVector errors) {
  /** How far, as a share, a constant is taken to be off before any measurement. */
  static final double PRIOR = 0.5;

  /** No figure is taken to be more exact than this, however well the few that there are agree. */
  private static final double LEAST_NOISE = 0.02;

  private static final double MAD_TO_DEVIATION = 1.48;
  private static final double HUBER = 1.5;
  private static final int ROUNDS = 6;

  /** The unknowns, each with its standard deviation. */
  record Solution(RealVector values, RealVector deviations) {}

  Solution solve() {
    int unknowns = slopes.getColumnDimension();
    RealVector values = new ArrayRealVector(unknowns);
    RealMatrix covariance = MatrixUtils.createRealIdentityMatrix(unknowns);
    for (int round = 0; round < ROUNDS; round++) {
      RealVector misses = errors.subtract(slopes.operate(values)).map(Math::abs);
      double[] sorted = DoubleStream.of(misses.toArray()).sorted().toArray();
      double noise = Math.max(LEAST_NOISE, MAD_TO_DEVIATION * sorted[sorted.length / 2]);
      RealMatrix weighted =
          new DiagonalMatrix(
                  misses.map(miss -> Math.min(1, HUBER * noise / miss) / (noise * noise)).toArray())
              .multiply(slopes)
              .transpose();
      covariance =
          MatrixUtils.inverse(
              weighted
                  .multiply(slopes)
                  .add(
                      MatrixUtils.createRealIdentityMatrix(unknowns)
                          .scalarMultiply(1 / (PRIOR * PRIOR))));
      values = covariance.operate(weighted.operate(errors));
    }
    RealMatrix last = covariance;
    return new Solution(
        values,
        new ArrayRealVector(
            IntStream.range(0, unknowns)
                .mapToDouble(i -> Math.sqrt(last.getEntry(i, i)))
                .toArray()));
  }
}
