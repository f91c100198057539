package dev.tilewright.device.timing;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The memory of one IPU's tiles as the program goes by, and each tile's peak so far. */
@SuppressWarnings("EnumOrdinal") // Arrays by category keep map look-ups out of the loop over tiles.
final class TileLedger {
  private static final MemoryCategory[] CATEGORIES = MemoryCategory.values();

  private final Target target;
  private final int tiles;
  private final long[][] alwaysLive;
  private final LiveBytes live;

  /** By how much each tile's code differs from that of the tile before. */
  private final long[][] codeChanges;

  private final Map<String, long[]> vertexCode = new HashMap<>();

  TileLedger(Target target) {
    this.target = target;
    tiles = target.tilesPerIpu();
    alwaysLive = new long[CATEGORIES.length][tiles];
    live = new LiveBytes(tiles);
    codeChanges = new long[CATEGORIES.length][tiles + 1];

    Arrays.fill(alwaysLive[MemoryCategory.STACK.ordinal()], target.code().stackBytes());
    Arrays.fill(alwaysLive[MemoryCategory.CONTROL_CODE.ordinal()], target.code().runtimeBytes());
  }

  void addAlwaysLive(MemoryCategory category, TileRuns bytes, int firstTile, long times) {
    bytes.addTo(alwaysLive[category.ordinal()], firstTile, times);
  }

  /** Adds code that is turned cyclically within the {@code count} tiles from {@code firstTile}. */
  void addCode(MemoryCategory category, TileRuns bytes, int firstTile, int count, int turn) {
    long[] changes = codeChanges[category.ordinal()];
    for (TileRuns.Run run : bytes.runs()) {
      int from = (run.from() + turn) % count;
      int to = from + run.to() - run.from();
      changes[firstTile + from] += run.value();
      changes[firstTile + Math.min(to, count)] -= run.value();
      if (to > count) {
        changes[firstTile] += run.value();
        changes[firstTile + to - count] -= run.value();
      }
    }
  }

  /** A tile holds one copy of a vertex type, however many steps use it. */
  void addVertex(Work.Vertex vertex, int firstTile) {
    long[] code = vertexCode.computeIfAbsent(vertex.name(), _ -> new long[tiles]);
    for (TileRuns.Run run : vertex.codeBytes().runs()) {
      for (int tile = firstTile + run.from(); tile < firstTile + run.to(); tile++) {
        code[tile] = Math.max(code[tile], run.value());
      }
    }
  }

  LiveBytes live() {
    return live;
  }

  /** The profile of the IPU. The ledger must not be used afterwards. */
  MemoryProfile.Ipu close() {
    vertexCode
        .values()
        .forEach(code -> add(code, alwaysLive[MemoryCategory.VERTEX_CODE.ordinal()]));
    Map<MemoryCategory, TileRuns> byCategory = new EnumMap<>(MemoryCategory.class);
    long[] always = new long[tiles];
    for (MemoryCategory category : CATEGORIES) {
      long code = 0;
      for (int tile = 0; tile < tiles; tile++) {
        code += codeChanges[category.ordinal()][tile];
        alwaysLive[category.ordinal()][tile] += code;
      }
      add(alwaysLive[category.ordinal()], always);
    }
    TileRuns alwaysRuns = TileRuns.of(always);
    TileRuns gaps = gaps();
    live.addPeakTo(category -> alwaysLive[category.ordinal()]);
    Stream.of(CATEGORIES)
        .forEach(category -> byCategory.put(category, TileRuns.of(alwaysLive[category.ordinal()])));
    return new MemoryProfile.Ipu(
        alwaysRuns.plus(live.peak()), byCategory, alwaysRuns, gaps, live.peakPoint());
  }

  /**
   * Code has memory elements to itself, so the rest of its last one is lost. A tile that computes
   * also keeps its partial sums in another element than their operands, which on average wastes
   * half of one more.
   */
  private TileRuns gaps() {
    long element = target.memory().elementBytes();
    long[] gaps = new long[tiles];
    for (int tile = 0; tile < tiles; tile++) {
      long code =
          alwaysLive[MemoryCategory.CONTROL_CODE.ordinal()][tile]
              + alwaysLive[MemoryCategory.VERTEX_CODE.ordinal()][tile]
              + alwaysLive[MemoryCategory.EXCHANGE_CODE.ordinal()][tile];
      boolean computes = alwaysLive[MemoryCategory.VERTEX_CODE.ordinal()][tile] > 0;
      gaps[tile] = Math.floorMod(-code, element) + (computes ? element / 2 : 0);
    }
    return TileRuns.of(gaps);
  }

  private static void add(long[] values, long[] into) {
    for (int tile = 0; tile < values.length; tile++) {
      into[tile] += values[tile];
    }
  }
}
