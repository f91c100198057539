package dev.tilewright.device.tile;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Which slice of a tensor each tile of a tile set holds. */
public sealed interface TileMapping {
  /** The mapping of a tensor that takes no tile memory: an empty one, or one fused away. */
  TileMapping NONE = new Linear(0, 1, 1, 0, 1);

  /** The bytes on each tile. */
  TileRuns bytes();

  /** The size of one element. */
  int elementBytes();

  /** The same slices of a tensor whose elements have another size. */
  TileMapping withElementBytes(int bytes);

  /** What {@code tile} holds, if anything. */
  Optional<Slice> slice(int tile);

  /**
   * Part of a tensor.
   *
   * @param block one range for each axis of the mapping
   * @param elements which of the block's elements, counted in row-major order
   */
  record Slice(List<Range> block, Range elements) {}

  /**
   * Spreads a flattened tensor evenly from tile 0 upward, in whole 64-bit vectors and in pieces of
   * at least {@code minBytesPerTile}.
   */
  static Linear linear(long elements, int elementBytes, int tiles, int minBytesPerTile) {
    long bytes = Math.multiplyExact(elements, (long) elementBytes);
    int used = Math.clamp(Math.ceilDiv(bytes, (long) minBytesPerTile), 1, tiles);
    return new Linear(elements, elementBytes, Math.max(1, Long.BYTES / elementBytes), 0, used);
  }

  /** The flattened tensor in near-equal runs of whole grains, on consecutive tiles. */
  record Linear(long elements, int elementBytes, int grain, int firstTile, int tiles)
      implements TileMapping {

    @Override
    public Linear withElementBytes(int bytes) {
      return new Linear(elements, bytes, grain, firstTile, tiles);
    }

    /** The same pieces, starting on another tile. */
    public Linear startingAt(int tile) {
      return new Linear(elements, elementBytes, grain, tile, tiles);
    }

    @Override
    public TileRuns bytes() {
      TileRuns.Builder builder = new TileRuns.Builder().add(firstTile, 0);
      spread(builder, elements, grain, tiles, elementBytes);
      return builder.build();
    }

    @Override
    public Optional<Slice> slice(int tile) {
      if (tile < firstTile || tile >= firstTile + tiles) {
        return Optional.empty();
      }
      Range held = Range.part(elements, grain, tiles, tile - firstTile);
      return held.size() == 0
          ? Optional.empty()
          : Optional.of(new Slice(List.of(held), new Range(0, held.size())));
    }
  }

  /** One axis of a {@link Blocked} mapping, cut into {@code parts} runs of whole grains. */
  record Axis(String name, long extent, int grain, int parts) {
    /** The name of a product's columns. Stored profiles hold it, so it cannot be reworded. */
    public static final String COLUMNS = "columns";

    public boolean isColumns() {
      return name.equals(COLUMNS);
    }
  }

  /**
   * The layout that a planner chooses: the tensor is cut into a grid of blocks, and each block is
   * spread over the {@code sharers} consecutive tiles that need it.
   */
  record Blocked(List<Axis> axes, int sharers, int elementBytes) implements TileMapping {
    public Blocked {
      axes = List.copyOf(axes);
    }

    @Override
    public TileRuns bytes() {
      return blocks(0, 1);
    }

    @Override
    public Blocked withElementBytes(int bytes) {
      return new Blocked(axes, sharers, bytes);
    }

    /** Neighbouring parts of an axis mostly have one size, and then lie alike. */
    private TileRuns blocks(int depth, long elements) {
      TileRuns.Builder builder = new TileRuns.Builder();
      if (depth == axes.size()) {
        spread(builder, elements, 1, sharers, elementBytes);
        return builder.build();
      }
      int tiles = sharers;
      for (Axis inner : axes.subList(depth + 1, axes.size())) {
        tiles *= inner.parts();
      }
      Axis axis = axes.get(depth);
      long previous = -1;
      TileRuns block = TileRuns.ZERO;
      for (int part = 0; part < axis.parts(); part++) {
        long size = Range.part(axis.extent(), axis.grain(), axis.parts(), part).size();
        block = size == previous ? block : blocks(depth + 1, elements * size);
        previous = size;
        builder.add(block).add(tiles - block.extent(), 0);
      }
      return builder.build();
    }

    @Override
    public Optional<Slice> slice(int tile) {
      List<Range> block = new ArrayList<>();
      int rest = tile / sharers;
      long elements = 1;
      for (Axis axis : axes.reversed()) {
        Range range = Range.part(axis.extent(), axis.grain(), axis.parts(), rest % axis.parts());
        block.addFirst(range);
        elements *= range.size();
        rest /= axis.parts();
      }
      Range held = Range.part(elements, 1, sharers, tile % sharers);
      return rest > 0 || held.size() == 0
          ? Optional.empty()
          : Optional.of(new Slice(List.copyOf(block), held));
    }
  }

  /** Appends the sizes that {@link Range#part} gives, without visiting every tile. */
  private static void spread(
      TileRuns.Builder builder, long elements, int grain, int tiles, int elementBytes) {
    long grains = Math.ceilDiv(elements, (long) grain);
    long each = grains / tiles;
    int longer = (int) (grains % tiles);
    int used = each > 0 ? tiles : longer;
    long grainBytes = (long) grain * elementBytes;
    if (used > 0) {
      int full = Math.min(longer, used - 1);
      builder.add(full, (each + 1) * grainBytes).add(used - 1 - full, each * grainBytes);
      builder.add(1, Range.part(elements, grain, tiles, used - 1).size() * elementBytes);
    }
    builder.add(tiles - used, 0);
  }
}
