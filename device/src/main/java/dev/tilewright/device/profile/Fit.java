package dev.tilewright.device.profile;

import dev.tilewright.device.target.Target;

/**
 * A program's fullest tile, set against the chip.
 *
 * @param relativeError how far the bytes are taken to be from Poplar's
 * @param tileBytes the most on any tile, gaps excluded
 * @param instructionBytes the most instructions on any tile
 */
public record Fit(Target target, double relativeError, long tileBytes, long instructionBytes) {
  public boolean overflows() {
    return tileBytes > target.bytesPerTile() || excessCodeBytes() > 0;
  }

  /** By how much the instructions pass the only region of memory that they can run from. */
  public long excessCodeBytes() {
    return excessCodeBytes(1);
  }

  private long excessCodeBytes(double factor) {
    return Math.max(0, (long) (factor * instructionBytes) - target.memory().nonInterleavedBytes());
  }

  /** Whether gaps or the error could change the verdict. */
  public boolean marginal(long tileBytesWithGaps) {
    return tileBytes * (1 - relativeError) <= target.bytesPerTile()
        && excessCodeBytes(1 - relativeError) == 0
        && (tileBytesWithGaps > safeTileBytes() || excessCodeBytes(1 + relativeError) > 0);
  }

  /** The most that a tile may hold, gaps included, for a fit not to be marginal. */
  public long safeTileBytes() {
    return (long) (target.bytesPerTile() / (1 + relativeError));
  }
}
