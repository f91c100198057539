package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.Profile;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A design as compiled. Its figures are estimates of the IPU model.
 *
 * @param number its place in the search, from 0
 * @param overflowBytes how far the fullest tile is over what it may hold; 0 when it fits
 * @param totalOverflowBytes the same for each IPU of a replica, summed
 * @param capacityBytes what a tile may hold
 * @param tileBytes what a tile can hold
 * @param cyclesPerBatch the time that one micro-batch takes from its input to its result
 * @param withinTile whether it would fit with no margin at all
 */
public record Trial(
    int number,
    String title,
    Design design,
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
    Profile profile = at.profile();
    long[] over =
        IntStream.range(0, at.ipus())
            .mapToLong(ipu -> Math.max(profile.excessCodeBytes(), -at.room(ipu)))
            .toArray();
    double each = (double) profile.cycles().total() / profile.run().microBatches();
    long stages =
        Math.max(
            1,
            profile.firstReplicaOps().stream()
                    .flatMapToInt(op -> op.stage().stream())
                    .max()
                    .orElse(0)
                + 1);
    // In a full pipeline a micro-batch spends one of the slowest stage's turns in every stage.
    return new Trial(
        number,
        title,
        at.design(),
        LongStream.of(over).max().orElse(0),
        LongStream.of(over).sum(),
        profile.memory().maxTileBytes(),
        at.capacity(),
        profile.target().bytesPerTile(),
        profile.target().clockHz() / profile.samplesPerSecond(),
        each * stages,
        profile.samplesPerSecond(),
        profile.fits(),
        profile.marginal());
  }

  public boolean fits() {
    return overflowBytes == 0;
  }

  /** The time that one micro-batch takes from its input to its result. */
  public double latencySeconds() {
    return cyclesPerBatch / cyclesPerSample / samplesPerSecond;
  }
}
