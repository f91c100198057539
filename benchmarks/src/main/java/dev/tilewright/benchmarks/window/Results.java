package dev.tilewright.benchmarks.window;

import java.util.Arrays;
import java.util.Locale;

/**
 * Prints timings as the rows of a Markdown table, and remembers whether all kept to their budgets.
 */
final class Results {
  private boolean allMet = true;

  static void printHeader() {
    System.out.println("| Work | First or slowest | Median |\n|---|--:|--:|");
  }

  boolean allMet() {
    return allMet;
  }

  /** Returns the median, which is what the budget applies to. */
  double report(String work, double extreme, double[] times, double budget) {
    double median = Arrays.stream(times).sorted().toArray()[times.length / 2];
    allMet &= median <= budget;
    System.out.printf(Locale.ROOT, "| %s | %,.0f ms | %,.1f ms |%n", work, extreme, median);
    if (median > budget) {
      System.err.printf(Locale.ROOT, "%s is over its budget of %,.0f ms%n", work, budget);
    }
    return median;
  }
}
