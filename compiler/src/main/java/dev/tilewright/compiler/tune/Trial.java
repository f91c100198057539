package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.Fit;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.timing.Estimate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A design as compiled. Its figures are estimates of the IPU model.
 *
 * @param number its place in the search, from 0
 * @param ipus those of all replicas
 * @param overflowBytes how far the fullest tile is over what it may hold; 0 when it fits
 * @param totalOverflowBytes the same for each IPU of a replica, summed
 * @param capacityBytes what a tile may hold
 * @param tileBytes what a tile can hold
 * @param cyclesPerBatch the time until the first micro-batch has been through the model
 * @param withinTile whether it would fit with no margin at all
 */
public record Trial(
    int number,
    String title,
    Design design,
    int ipus,
    long overflowBytes,
    long totalOverflowBytes,
    long maxTileBytes,
    long capacityBytes,
    long tileBytes,
    double cyclesPerSample,
    double cyclesPerBatch,
    double samplesPerSecond,
    boolean withinTile,
    boolean marginal) {

  static Trial of(int number, String title, Situation at) {
    Estimate estimate = at.estimate();
    Fit fit = estimate.fit();
    boolean counted = at.uncounted().stream().noneMatch(Uncounted::affectsMemory);
    long[] over =
        IntStream.range(0, at.ipus())
            .mapToLong(ipu -> Math.max(fit.excessCodeBytes(), -at.room(ipu)))
            .toArray();
    return new Trial(
        number,
        title,
        at.design(),
        at.run().ipus(),
        LongStream.of(over).max().orElse(0),
        LongStream.of(over).sum(),
        fit.tileBytes(),
        at.capacity(),
        at.target().bytesPerTile(),
        at.target().clockHz() / estimate.samplesPerSecond(),
        (double) estimate.latency(),
        estimate.samplesPerSecond(),
        counted && !fit.overflows(),
        (counted || fit.overflows()) && estimate.marginal());
  }

  public boolean fits() {
    return overflowBytes == 0;
  }

  /** The time until the first micro-batch has been through the model. */
  public double latencySeconds() {
    return cyclesPerBatch / cyclesPerSample / samplesPerSecond;
  }
}
