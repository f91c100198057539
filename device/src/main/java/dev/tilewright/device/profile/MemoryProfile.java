package dev.tilewright.device.profile;

import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The memory of every tile.
 *
 * @param ipus one entry for each IPU of each replica
 * @param variables the on-chip tensors of one replica
 * @param liveness the program of one replica laid out in a line, with loops taken once
 * @param remoteBytes streaming memory used by all replicas
 * @param totals the sums, from a source that has no figures for each tile and so no {@code ipus}
 */
public record MemoryProfile(
    List<Ipu> ipus,
    List<Variable> variables,
    List<Point> liveness,
    long remoteBytes,
    Optional<Totals> totals) {

  /**
   * How far an estimate of a tile's bytes is taken to be from Poplar's: the share of a tile by
   * which it missed the one real profile whose largest tile is published. Every wrong verdict in
   * docs/accuracy.md is nearer than that.
   */
  public static final double RELATIVE_ERROR = 0.07;

  public MemoryProfile {
    ipus = List.copyOf(ipus);
    variables = List.copyOf(variables);
    liveness = List.copyOf(liveness);
  }

  /** The memory of tiles that are known one by one. */
  public MemoryProfile(
      List<Ipu> ipus, List<Variable> variables, List<Point> liveness, long remoteBytes) {
    this(ipus, variables, liveness, remoteBytes, Optional.empty());
  }

  /** The memory of all tiles together, and of the largest. */
  public record Totals(
      long bytes,
      Map<MemoryCategory, Long> byCategory,
      long maxTileBytes,
      long maxTileBytesWithGaps) {
    public Totals {
      byCategory = Collections.unmodifiableMap(new TreeMap<>(byCategory));
    }
  }

  /**
   * The tiles of one IPU, each at its own peak.
   *
   * @param bytes always-live bytes plus the peak of the rest; the sum of {@code byCategory}
   * @param alwaysLive the part of {@code bytes} that is never freed
   * @param gaps further bytes that alignment and the memory's regions leave unusable
   * @param peakPoint one more than the index in {@link #liveness} at which a tile peaks, or 0 if it
   *     only holds always-live bytes
   */
  public record Ipu(
      TileRuns bytes,
      Map<MemoryCategory, TileRuns> byCategory,
      TileRuns alwaysLive,
      TileRuns gaps,
      TileRuns peakPoint) {
    public Ipu {
      byCategory = Collections.unmodifiableMap(new TreeMap<>(byCategory));
    }

    /**
     * The most instructions on a tile, or a quick bound if that is no more than {@code harmless}.
     */
    long instructionBytes(long harmless) {
      List<TileRuns> parts =
          Stream.of(
                  MemoryCategory.CONTROL_CODE,
                  MemoryCategory.VERTEX_CODE,
                  MemoryCategory.EXCHANGE_CODE)
              .map(category -> byCategory.getOrDefault(category, TileRuns.ZERO))
              .toList();
      long bound = parts.stream().mapToLong(TileRuns::max).sum();
      return bound <= harmless ? bound : parts.stream().reduce(TileRuns.ZERO, TileRuns::plus).max();
    }
  }

  /**
   * A tensor in tile memory.
   *
   * @param op the index in {@link Profile#ops()} of the op that writes it, or else first reads it
   * @param firstTile the tile that is tile 0 of its mapping: above 0 for one on the IO tiles
   * @param from the first index in {@link #liveness} at which it is live
   * @param to the last such index; neither matters for a variable that is always live
   */
  public record Variable(
      String name,
      int op,
      MemoryCategory category,
      int ipu,
      int firstTile,
      TileMapping mapping,
      boolean alwaysLive,
      int from,
      int to) {

    /** Its bytes on each tile of its IPU. */
    public TileRuns bytes() {
      return mapping.bytes().shifted(firstTile);
    }

    public boolean isLiveAt(int point) {
      return alwaysLive || (from <= point && point <= to);
    }
  }

  /**
   * The bytes that are not always live while one step runs, on that step's IPU. They are the
   * variables that are live at this point plus the step's own temporary bytes.
   *
   * @param step its index in {@link Profile#steps()}
   * @param totalBytes over all tiles
   * @param maxTileBytes on the tile that has the most
   */
  public record Point(int step, long totalBytes, long maxTileBytes) {}

  /** The sum over all tiles. */
  public long totalBytes() {
    if (totals.isPresent()) {
      return totals.get().bytes();
    }
    return ipus.stream().mapToLong(ipu -> ipu.bytes().sum()).reduce(0, Math::addExact);
  }

  /** The sum of one category over all tiles. */
  public long totalBytes(MemoryCategory category) {
    if (totals.isPresent()) {
      return totals.get().byCategory().getOrDefault(category, 0L);
    }
    return ipus.stream()
        .mapToLong(ipu -> ipu.byCategory().getOrDefault(category, TileRuns.ZERO).sum())
        .sum();
  }

  public long maxTileBytes() {
    return totals
        .map(Totals::maxTileBytes)
        .orElseGet(() -> ipus.stream().mapToLong(ipu -> ipu.bytes().max()).max().orElse(0));
  }

  public long maxTileBytesWithGaps() {
    if (totals.isPresent()) {
      return totals.get().maxTileBytesWithGaps();
    }
    return ipus.stream().mapToLong(ipu -> ipu.bytes().plus(ipu.gaps()).max()).max().orElse(0);
  }

  /** The first IPU that has the largest tile. */
  public int fullestIpu() {
    int fullest = 0;
    for (int i = 1; i < ipus.size(); i++) {
      fullest = ipus.get(i).bytes().max() > ipus.get(fullest).bytes().max() ? i : fullest;
    }
    return fullest;
  }

  /** The index in {@link Profile#steps()} of the step at which a tile peaks, if there is one. */
  public OptionalInt peakStep(int ipu, int tile) {
    int point = (int) ipus.get(ipu).peakPoint().get(tile) - 1;
    return point < 0 ? OptionalInt.empty() : OptionalInt.of(liveness.get(point).step());
  }
}
