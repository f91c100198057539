package dev.tilewright.device.profile;

/** Where the throughput of real IPUs is likely to lie, in samples a second. */
public record LikelyRange(double low, double high) {
  /**
   * The 5th and 95th percentile of the real throughput over the estimate, for the whole systems in
   * docs/accuracy.md.
   */
  public static final LikelyRange OF_ESTIMATE = new LikelyRange(0.74, 1.14);

  public LikelyRange times(double factor) {
    return new LikelyRange(low * factor, high * factor);
  }
}
