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

  /**
   * One pass over an image.
   *
   * @param written the tensor that is split over the tiles
   * @param read the tensor whose windows each tile needs
   * @param tensorsRead how many tensors of that size it reads
   * @param cyclesPerVector worker cycles for one vector of channels at one window position
   */
  private record Pass(Operand written, Operand read, int tensorsRead, int cyclesPerVector) {}

  static void register(CostTable rules) {
    rules.onnx("MaxPool AveragePool", op -> forward(op, 3));
    rules.onnx("LpPool", op -> forward(op, 5));
    rules.internal(InternalOp.AVERAGE_POOL_GRAD, op -> backward(op, 0, 1, 3));
    rules.internal(InternalOp.MAX_POOL_GRAD, op -> backward(op, 2, 2, 5));
    rules.onnx("Resize Upsample", op -> resample(op, interpolationTaps(op)));
    rules.internal(InternalOp.RESIZE_GRAD, op -> resample(op, interpolationTaps(op)));
    rules.onnx("Col2Im", op -> resample(op, 1));
  }

  private static void forward(Costing op, int cyclesPerVector) {
    slide(op, 0, new Pass(op.output(), op.input(0), 1, cyclesPerVector), false);
  }

  private static void backward(Costing op, int gradient, int tensorsRead, int cyclesPerVector) {
    slide(
        op,
        gradient,
        new Pass(op.output(), op.input(gradient), tensorsRead, cyclesPerVector),
        true);
  }

  /** A tile takes a few vectors of channels and a patch of positions, with the patch's halo. */
  private static void slide(Costing op, int source, Pass pass, boolean backward) {
    Operand written = pass.written;
    Operand read = pass.read;
    int axes = written.rank() - 2;
    long[] kernel = op.attributes().getLongs("kernel_shape");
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
        ROW_OVERHEAD * ceilDiv(rows, workers) + pass.cyclesPerVector * ceilDiv(perTap, workers);
    long positionBytes = vectors * Long.BYTES;
    long received = (halo * pass.tensorsRead + (pass.tensorsRead - 1) * positions) * positionBytes;
    long cycles =
        op.vertices().copy(positions * positionBytes)
            + workers * (VERTEX_OVERHEAD + vectors * taps * perWorker);
    op.work()
        .step(
            op.type(),
            TileRuns.uniform((int) tiles, received),
            op.type(),
            TileRuns.uniform((int) tiles, cycles));
    op.result(0, layout);
  }

  private static long interpolationTaps(Costing op) {
    Operand input = op.input(0);
    Operand output = op.output();
    long resized =
        IntStream.range(0, input.rank()).filter(a -> input.dim(a) != output.dim(a)).count();
    return switch (op.attributes().getString("mode", "nearest")) {
      case "linear", "bilinear" -> 2 * resized;
      case "cubic" -> 4 * resized;
      default -> 0;
    };
  }

  /** The positions are fixed, so the exchange does the picking; axes are blended one by one. */
  private static void resample(Costing op, long taps) {
    Layout layout = MovementRules.resultLayout(op, op.output());
    long gathered = Math.max(1, ceilDiv(op.input(0).elements(), op.output().elements()));
    Rate rate =
        taps == 0 && gathered == 1 ? Rate.CAST : Rate.SCALED_ADD.times(Math.max(taps, gathered));
    op.loop(
        op.type(),
        layout,
        rate,
        layout.bytes().times(taps == 0 ? gathered : Math.max(2, gathered)));
    op.result(0, layout);
  }
}
