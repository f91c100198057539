package dev.tilewright.compiler.cost;

import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.tensor.Shape;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How a tensor lies in tile memory: which tiles hold it, and which of its axes is contiguous there.
 * A consumer that wants other tiles pays for an exchange, and one that wants another contiguous
 * axis for a transposition.
 */
public final class Layout {
  private final TileMapping mapping;
  private final long innerStride;
  private final TileRuns bytes;
  private final int mappingHash;

  private Layout(TileMapping mapping, long innerStride, TileRuns bytes, int mappingHash) {
    this.mapping = mapping;
    this.innerStride = innerStride;
    this.bytes = bytes;
    this.mappingHash = mappingHash;
  }

  /** See {@link #innerStride()}. */
  public static Layout of(TileMapping mapping, long innerStride) {
    return new Layout(mapping, innerStride, mapping.bytes(), mapping.hashCode());
  }

  /** Row-major, and spread evenly over the tiles of {@code target}. */
  public static Layout linear(long elements, int elementBytes, Target target) {
    return of(
        TileMapping.linear(
            elements, elementBytes, target.tilesPerIpu(), target.memory().minBytesPerTile()),
        1);
  }

  public TileMapping mapping() {
    return mapping;
  }

  /**
   * Names the contiguous axis by its row-major stride, 1 for the last axis. Unlike an axis number,
   * that survives a reshape.
   */
  public long innerStride() {
    return innerStride;
  }

  public TileRuns bytes() {
    return bytes;
  }

  public int elementBytes() {
    return mapping.elementBytes();
  }

  public Layout withInnerStride(long stride) {
    return stride == innerStride ? this : new Layout(mapping, stride, bytes, mappingHash);
  }

  public Layout withElementBytes(int size) {
    return size == elementBytes() ? this : of(mapping.withElementBytes(size), innerStride);
  }

  /** Whether every element is on the same tile as the corresponding one of {@code other}. */
  public boolean isAlignedWith(Layout other) {
    return innerStride == other.innerStride
        && mapping.equals(other.mapping.withElementBytes(elementBytes()));
  }

  /** A figure for each tile from the number of elements that it holds. */
  TileRuns perTile(LongUnaryOperator ofElements) {
    int size = elementBytes();
    return bytes.map(held -> ofElements.applyAsLong(held / size));
  }

  /** The elements on the fullest tile. */
  long maxElements() {
    return bytes.max() / elementBytes();
  }

  /** How many elements along the contiguous axis of {@code shape} the fullest tile holds. */
  long innerRun(Shape shape) {
    long run =
        Math.max(1, Math.min(shape.rank() == 0 ? 1 : shape.dim(innerAxis(shape)), maxElements()));
    if (mapping instanceof TileMapping.Blocked blocked) {
      TileMapping.Axis last = blocked.axes().getLast();
      return Math.min(run, Math.max(last.grain(), Math.ceilDiv(last.extent(), last.parts())));
    }
    return run;
  }

  /** How many of those elements are next to each other in memory. */
  long piece(Shape shape) {
    int grain =
        mapping instanceof TileMapping.Blocked blocked ? blocked.axes().getLast().grain() : 1;
    return grain * elementBytes() >= Long.BYTES
        ? Math.min(grain, innerRun(shape))
        : innerRun(shape);
  }

  /** The axis of {@code shape}, which has at least one, that is contiguous. */
  int innerAxis(Shape shape) {
    return axisOf(shape, innerStride);
  }

  /** The axis of {@code shape} along which a row-major step of {@code stride} moves. */
  static int axisOf(Shape shape, long stride) {
    long span = 1;
    for (int axis = shape.rank() - 1; axis > 0; axis--) {
      span *= shape.dim(axis);
      if (stride < span) {
        return axis;
      }
    }
    return 0;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Layout layout
        && innerStride == layout.innerStride
        && mappingHash == layout.mappingHash
        && mapping.equals(layout.mapping);
  }

  @Override
  public int hashCode() {
    return 31 * mappingHash + Long.hashCode(innerStride);
  }
}
