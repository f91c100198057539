package dev.tilewright.compiler.streaming;

import dev.tilewright.device.settings.Choices.LoadSchedule;
import dev.tilewright.device.settings.Choices.TileSet;

/**
 * Where a tensor rests between its uses.
 *
 * @param loadTiles the tiles that load, store and gather it
 * @param storageTiles the tiles that hold it when it is on chip, and that update it
 */
public record Location(
    boolean offChip,
    TileSet loadTiles,
    TileSet storageTiles,
    boolean sharded,
    LoadSchedule schedule) {
  static final Location ON_CHIP =
      new Location(false, TileSet.COMPUTE, TileSet.COMPUTE, false, LoadSchedule.ON_DEMAND);

  Location unsharded() {
    return new Location(offChip, loadTiles, storageTiles, false, schedule);
  }
}
