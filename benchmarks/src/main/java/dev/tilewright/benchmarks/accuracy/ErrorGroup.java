package dev.tilewright.benchmarks.accuracy;

import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Comparisons of one kind. */
record ErrorGroup(String title, List<Comparison> comparisons) {
  /** Of the absolute errors. */
  double percentile(double share) {
    return percentile(comparisons.stream().mapToDouble(c -> Math.abs(c.error())).toArray(), share);
  }

  /** Interpolates between ranks; {@code share} is from 0 to 1. */
  static double percentile(double[] values, double share) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    double rank = share * (sorted.length - 1);
    int below = (int) rank;
    return sorted[below] + (rank - below) * (sorted[(int) Math.ceil(rank)] - sorted[below]);
  }

  Comparison worst() {
    return Collections.max(comparisons, Comparator.comparingDouble(c -> Math.abs(c.error())));
  }

  /** The mean signed error. */
  double bias() {
    return comparisons.stream().mapToDouble(Comparison::error).average().orElse(0);
  }
}
