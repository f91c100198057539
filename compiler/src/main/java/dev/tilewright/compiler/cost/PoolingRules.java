package dev.tilewright.compiler.cost;

import static java.lang.Math.ceilDiv;

import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.tile.TileRuns;
import java.util.stream.IntStream;

/** Operators that slide a window over an image, channel by channel, and those that resample one. */
final class PoolingRules {
  /** Worker cycles to set up one row of one window position. */
  private static final int ROW_OVERHEAD = 30;

  private static final int VERTEX_OVERHEAD = 60;

  private PoolingRules() {}

  static void register(CostTable rules) {
    rules.onnx("MaxPool AveragePool", op -> slide(op, 0, 1, 3));
    rules.onnx("LpPool", op -> slide(op, 0, 1, 5));
    rules.internal(InternalOp.AVERAGE_POOL_GRAD, op -> slide(op, 0, 1, 3));
    rules.internal(InternalOp.MAX_POOL_GRAD, op -> slide(op, 2, 2, 5));
    rules.onnx("Resize Upsample", PoolingRules::resize);
    rules.internal(InternalOp.RESIZE_GRAD, PoolingRules::resize);
    rules.onnx("Col2Im", op -> resample(op, 1));
  }

  /**
   * A tile takes a few vectors of channels and a patch of the result's positions, with the patch's
   * halo.
   *
   * @param source the input whose windows each tile needs
   * @param tensorsRead how many tensors of that size it reads
   * @param cyclesPerVector worker cycles for one vector of channels at one window position
   */
  private static void slide(Costing op, int source, int tensorsRead, int cyclesPerVector) {
    Operand written = op.output();
    Operand read = op.input(source);
    boolean backward = !op.call().operator().isStandard();
    int axes = written.rank() - 2;
    long[] kernel = op.ints("kernel_shape");
    int width = Precision.ofBytes(written.elementBytes()).vectorWidth();
    long vectors = Math.min(2, ceilDiv(written.dim(1), width));
    long planes = written.dim(0) * ceilDiv(written.dim(1), vectors * width);
    int available = op.target().tilesPerIpu();
    long planesPerTile = ceilDiv(planes, available);
    long tiles = ceilDiv(planes, planesPerTile);
    long rows = planesPerTile;
    long positions = planesPerTile;
    long halo = planesPerTile;
    long taps = 1;
    for (int axis = 0; axis < axes; axis++) {
      long extent = written.dim(axis + 2);
      // Near-square patches have the smallest halo.
      long split =
          Math.clamp((long) Math.pow((double) available / tiles, 1.0 / (axes - axis)), 1, extent);
      long size = ceilDiv(extent, split);
      tiles *= ceilDiv(extent, size);
      rows = positions;
      positions *= size;
      halo *=
          Math.min(
              read.dim(axis + 2), ceilDiv(size * read.dim(axis + 2), extent) + kernel[axis] - 1);
      taps *= kernel[axis];
    }
    Layout layout = op.linear(written).withInnerStride(written.stride(1));
    Layout from = op.place(source, op.linear(read).withInnerStride(read.stride(1)));
    if (from.innerStride() != read.stride(1) && read.dim(1) > 1) {
      op.transpose("to channels", from);
    }
    // Going backward through a strided window, a position meets only some of the taps.
    double density = backward ? Math.min(1, (double) read.elements() / written.elements()) : 1;
    long perTap = (long) Math.ceil(positions * density);
    rows = (long) Math.ceil(rows * Math.pow(density, (axes - 1.0) / axes));
    int workers = op.target().workers();
    long perWorker =
        ROW_OVERHEAD * ceilDiv(rows, workers) + cyclesPerVector * ceilDiv(perTap, workers);
    long positionBytes = vectors * Long.BYTES;
    long received = (halo * tensorsRead + (tensorsRead - 1) * positions) * positionBytes;
    long cycles =
        op.vertices().copy(positions * positionBytes)
            + workers * (VERTEX_OVERHEAD + vectors * taps * perWorker);
    TileRuns each = TileRuns.uniform((int) tiles, 1);
    op.work().step(op.type(), each.times(received), op.type(), each.times(cycles));
    op.result(0, layout);
  }

  private static void resize(Costing op) {
    Operand input = op.input(0);
    Operand output = op.output();
    long resized =
        IntStream.range(0, input.rank()).filter(a -> input.dim(a) != output.dim(a)).count();
    int neighbours =
        switch (op.text("mode")) {
          case "linear", "bilinear" -> 2;
          case "cubic" -> 4;
          default -> 0;
        };
    resample(op, neighbours * resized);
  }

  /** The positions are fixed, so the exchange does the picking; axes are blended one by one. */
  private static void resample(Costing op, long taps) {
    Layout layout = MovementRules.resultLayout(op, op.output());
    long gathered = Math.max(1, ceilDiv(op.input(0).elements(), op.output().elements()));
    Rate rate =
        taps == 0 && gathered == 1 ? Rate.CAST : Rate.SCALED_ADD.times(Math.max(taps, gathered));
    long copies = taps == 0 ? gathered : Math.max(2, gathered);
    op.loop(op.type(), layout, rate, layout.bytes().times(copies));
    op.result(0, layout);
  }
}
