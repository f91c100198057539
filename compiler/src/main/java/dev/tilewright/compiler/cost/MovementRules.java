package dev.tilewright.compiler.cost;

import dev.tilewright.device.tile.TileRuns;

/** Operators that copy elements to places that are known at compile time. */
final class MovementRules {
  private MovementRules() {}

  static void register(CostTable rules) {
    rules.onnx(
        "Slice Split Concat Pad Expand Tile CenterCropPad DepthToSpace SpaceToDepth",
        MovementRules::copy);
    rules.graphcore("Subsample TensorRemap", MovementRules::copy);
    rules.graphcore("DynamicSlice", MovementRules::dynamicSlice);
    rules.graphcore("DynamicUpdate DynamicAdd DynamicZero", MovementRules::dynamicUpdate);
    rules.graphcore(
        "PrintTensor",
        op -> {
          op.work().transfer(Transfers.toHost(op.input(0).bytes(), op.target()));
          copy(op);
        });
  }

  /** Spread evenly, and contiguous along the same axis as the first input if that one survives. */
  static Layout resultLayout(Costing op, Operand output) {
    Operand input = op.input(0);
    Layout linear = op.linear(output);
    if (input.rank() != output.rank() || input.rank() == 0 || input.elements() == 0) {
      return linear;
    }
    int axis = op.place(0).innerAxis(input.shape());
    return output.dim(axis) > 1 ? linear.withInnerStride(output.stride(axis)) : linear;
  }

  /** The exchange writes straight into the result, unless the pieces are smaller than its words. */
  static void copy(Costing op) {
    TileRuns bytes = TileRuns.ZERO;
    long piece = Long.BYTES;
    for (int index = 0; index < op.call().outputs().size(); index++) {
      Operand output = op.optionalOutput(index).orElse(null);
      if (output != null && output.elements() > 0) {
        Layout layout = resultLayout(op, output);
        bytes = bytes.plus(layout.bytes());
        piece = Math.min(piece, layout.innerRun(output.shape()) * output.elementBytes());
        op.result(index, layout);
      }
    }
    if (piece >= op.target().exchange().bytesPerCycle()) {
      op.work().exchange(op.type(), bytes);
    } else {
      long small = piece;
      TileRuns cycles = bytes.map(size -> op.vertices().rearrange(size, small));
      op.work().step(op.type(), bytes, "Rearrange", cycles);
    }
  }

  /** Each tile copies from its own part of the source, once it has been told the offset. */
  private static void dynamicSlice(Costing op) {
    Layout layout = resultLayout(op, op.output());
    op.loop(op.type(), layout, Rate.CAST, layout.perTile(_ -> Integer.BYTES));
    op.result(0, layout);
  }

  private static void dynamicUpdate(Costing op) {
    Layout layout = op.place(0);
    Layout slice = op.optionalInput(2).map(op::linear).orElse(layout);
    op.loop(op.type(), slice, op.type().equals("DynamicAdd") ? Rate.ADD : Rate.CAST, slice.bytes());
    op.result(0, layout);
    op.markElementwise();
  }
}
