package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.device.target.Vertices;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Arrays;
import java.util.function.IntPredicate;

/**
 * Combining a tensor along some axes: first what each tile holds, then across the tiles that hold
 * parts of the same result.
 *
 * @param kept the shape of the result, with 1 for each reduced axis
 */
record Reduction(Shape shape, Shape kept, Layout layout) {

  /** More partial results than this are combined in two stages. */
  private static final int MAX_SINGLE_STAGE = 32;

  /** How elements are combined. */
  enum Kind {
    SUM,
    EXTREME,
    /** Also keeps the index of the extreme. */
    ARG_EXTREME
  }

  /** A reduction of an operand in {@code layout} over the axes that {@code reduced} accepts. */
  static Reduction over(Operand operand, Layout layout, IntPredicate reduced) {
    long[] dims = operand.shape().dims();
    Arrays.setAll(dims, axis -> reduced.test(axis) ? 1 : dims[axis]);
    return new Reduction(operand.shape(), Shape.of(dims), layout);
  }

  /** Charges the reduction and returns where its result is. */
  Layout run(Costing op, String name, Kind kind) {
    Layout result = op.linear(kept.elements(), layout.elementBytes());
    if (shape.elements() == 0) {
      op.loop(name, result, Rate.CAST);
      return result;
    }
    TileRuns cycles =
        layout
            .perTile(count -> cycles(op, kind, count, layout.elementBytes()))
            .plus(perPiece(op, op.target().vertices().reduce().piece()));
    op.work().compute(name, "Reduce", cycles);
    // Sums of halves are carried as floats between the stages.
    int partialBytes = kind == Kind.SUM ? Float.BYTES : layout.elementBytes();
    long partials = op.broadcastBytes(kept, 1, shape, layout).sum();
    long depth = Math.max(1, Math.ceilDiv(partials, kept.elements()));
    long first = depth > MAX_SINGLE_STAGE ? (long) Math.ceil(Math.sqrt((double) depth)) : depth;
    for (long stage : new long[] {first, Math.ceilDiv(depth, first)}) {
      if (stage > 1) {
        partials = Math.ceilDiv(partials, stage);
        combine(op, name, kind, partials, stage, partialBytes);
      }
    }
    return result;
  }

  private static void combine(
      Costing op, String name, Kind kind, long outputs, long depth, int elementBytes) {
    int tiles = Math.clamp(Math.ceilDiv(outputs, 2), 1, op.target().tilesPerIpu());
    long inputs = Math.ceilDiv(outputs, tiles) * depth;
    op.work()
        .step(
            name + " across tiles",
            TileRuns.uniform(tiles, inputs * elementBytes),
            "Reduce",
            TileRuns.uniform(tiles, cycles(op, kind, inputs, elementBytes)));
  }

  private static long cycles(Costing op, Kind kind, long elements, int elementBytes) {
    Vertices.Reduce counts = op.target().vertices().reduce();
    int width = (kind == Kind.SUM ? 2 : 1) * Precision.ofBytes(elementBytes).vectorWidth();
    int perVector =
        switch (kind) {
          case SUM -> counts.sum();
          case EXTREME -> counts.extreme();
          case ARG_EXTREME -> counts.argExtreme();
        };
    return (long) counts.start() * op.target().workers()
        + op.vertices().perWorker(elements, width, perVector);
  }

  /**
   * Sends {@code count} results back to the tiles that they came from, and loops over the input.
   */
  void applyBack(Costing op, String name, int count, Rate rate) {
    TileRuns cycles =
        op.loopCycles(layout, rate)
            .plus(perPiece(op, op.target().vertices().reduce().broadcastPiece()));
    op.work().step(name, op.broadcastBytes(kept, count * Float.BYTES, shape, layout), name, cycles);
  }

  /**
   * A reduction along the contiguous axis meets each row in pieces, which after a matmul are only
   * one channel group long. Along another axis it strides through whole regions.
   */
  private TileRuns perPiece(Costing op, int workerCycles) {
    if (shape.rank() == 0
        || kept.rank() != shape.rank()
        || shape.elements() == 0
        || kept.dim(layout.innerAxis(shape)) > 1
        || kept.elements() == 1) {
      return TileRuns.ZERO;
    }
    long piece = layout.piece(shape);
    return layout.perTile(
        count -> op.vertices().perWorker(Math.ceilDiv(count, piece), 1, workerCycles));
  }
}
