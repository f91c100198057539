package dev.tilewright.compiler.tune;

import dev.tilewright.device.profile.Profile;
import java.util.OptionalDouble;

/**
 * A design as compiled. Its figures are estimates of the IPU model.
 *
 * @param number its place in the search, from 0
 * @param overflowBytes how far each IPU's fullest tile is over what it may hold, summed; 0 when it
 *     fits
 * @param withinTile whether it would fit with no margin at all
 * @param cyclesPerBatch the time that one micro-batch takes from its input to its result
 */
public record Trial(
    int number,
    String title,
    Design design,
    long overflowBytes,
    long maxTileBytes,
    long capacityBytes,
    double cyclesPerSample,
    double cyclesPerBatch,
    double samplesPerSecond,
    boolean withinTile,
    boolean marginal) {

  static Trial of(
      int number, String title, Design design, Profile profile, OptionalDouble headroom) {
    long capacity =
        headroom.isEmpty()
            ? profile.safeTileBytes()
            : (long) (profile.target().bytesPerTile() * (1 - headroom.getAsDouble()));
    long overflow =
        profile.memory().ipus().stream()
            .map(ipu -> headroom.isEmpty() ? ipu.bytes().plus(ipu.gaps()) : ipu.bytes())
            .mapToLong(bytes -> Math.max(0, bytes.max() - capacity))
            .sum();
    double each = (double) profile.cycles().total() / profile.run().microBatches();
    long stages =
        Math.max(
            1, profile.ops().stream().flatMapToInt(op -> op.stage().stream()).distinct().count());
    // In a full pipeline a micro-batch spends one of the slowest stage's turns in every stage.
    return new Trial(
        number,
        title,
        design,
        overflow,
        profile.memory().maxTileBytes(),
        capacity,
        profile.target().clockHz() / profile.samplesPerSecond(),
        each * stages,
        profile.samplesPerSecond(),
        profile.fits(),
        profile.marginal());
  }

  public boolean fits() {
    return overflowBytes == 0;
  }
}
