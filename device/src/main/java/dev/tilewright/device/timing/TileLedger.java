package dev.tilewright.device.timing;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The memory of one IPU's tiles: what is always live, and what comes and goes. */
final class TileLedger {
  private static final List<MemoryCategory> INSTRUCTIONS =
      List.of(
          MemoryCategory.CONTROL_CODE, MemoryCategory.VERTEX_CODE, MemoryCategory.EXCHANGE_CODE);

  private final Target target;
  private final int tiles;
  private final LiveEvents live = new LiveEvents();

  /** By how much each tile's always-live bytes differ from those of the tile before. */
  private final Map<MemoryCategory, long[]> differences = new EnumMap<>(MemoryCategory.class);

  private final Map<String, TileRuns> vertexCode = new HashMap<>();
  private final Set<Work.Vertex> vertices = new HashSet<>();

  TileLedger(Target target) {
    this.target = target;
    tiles = target.tilesPerIpu();
    add(MemoryCategory.STACK, TileRuns.uniform(tiles, target.code().stackBytes()), 0, tiles, 0);
    add(
        MemoryCategory.CONTROL_CODE,
        TileRuns.uniform(tiles, target.code().runtimeBytes()),
        0,
        tiles,
        0);
  }

  /**
   * Adds always-live bytes, turned cyclically within the {@code count} tiles from {@code
   * firstTile}.
   */
  void add(MemoryCategory category, TileRuns bytes, int firstTile, int count, int turn) {
    bytes.addTurnedDifferencesTo(
        differences.computeIfAbsent(category, _ -> new long[tiles + 1]), firstTile, count, turn);
  }

  /** A tile holds one copy of a vertex type, however many steps use it. */
  void addVertex(Work.Vertex vertex, int firstTile) {
    Work.Vertex placed = new Work.Vertex(vertex.name(), vertex.codeBytes().shifted(firstTile));
    if (vertices.add(placed)) {
      vertexCode.merge(placed.name(), placed.codeBytes(), TileRuns::atLeast);
    }
  }

  /** Counts the vertices' code, once all have been added. */
  void closeVertices() {
    vertexCode.values().forEach(code -> add(MemoryCategory.VERTEX_CODE, code, 0, tiles, 0));
  }

  LiveEvents live() {
    return live;
  }

  /** The profile of the IPU. The listener hears of the live bytes at each point. */
  MemoryProfile.Ipu profile(LiveBytes.Listener listener) {
    LiveBytes peaks = LiveBytes.of(live, tiles, listener);
    Map<MemoryCategory, TileRuns> byCategory = new EnumMap<>(MemoryCategory.class);
    for (MemoryCategory category : MemoryCategory.values()) {
      TileRuns own =
          differences.containsKey(category) ? TileRuns.of(sum(List.of(category))) : TileRuns.ZERO;
      byCategory.put(category, own.plus(peaks.atPeak(category)));
    }
    TileRuns always = TileRuns.of(sum(differences.keySet()));
    return new MemoryProfile.Ipu(
        always.plus(peaks.peak()),
        byCategory,
        always,
        TileRuns.of(gaps(sum(INSTRUCTIONS))),
        peaks.peakPoint());
  }

  /** The largest figures of {@link #profile}, found without it. */
  Estimate.Ipu fullest() {
    long[] instructions = sum(INSTRUCTIONS);
    HighWater most = new HighWater(live, sum(differences.keySet()), gaps(instructions));
    long mostInstructions = 0;
    for (long bytes : instructions) {
      mostInstructions = Math.max(mostInstructions, bytes);
    }
    return new Estimate.Ipu(most.bytes(), most.bytesWithGaps(), mostInstructions);
  }

  /** The always-live bytes of some categories on each tile. */
  private long[] sum(Collection<MemoryCategory> categories) {
    long[] bytes = new long[tiles];
    for (MemoryCategory category : categories) {
      long[] own = differences.get(category);
      for (int tile = 0; own != null && tile < tiles; tile++) {
        bytes[tile] += own[tile];
      }
    }
    for (int tile = 1; tile < tiles; tile++) {
      bytes[tile] += bytes[tile - 1];
    }
    return bytes;
  }

  /**
   * Code has memory elements to itself, so the rest of its last one is lost. A tile that computes
   * also keeps its partial sums in another element than their operands, which on average wastes
   * half of one more.
   */
  private long[] gaps(long[] instructions) {
    long element = target.memory().elementBytes();
    long[] gaps = sum(List.of(MemoryCategory.VERTEX_CODE));
    for (int tile = 0; tile < tiles; tile++) {
      gaps[tile] = Math.floorMod(-instructions[tile], element) + (gaps[tile] > 0 ? element / 2 : 0);
    }
    return gaps;
  }
}
