package dev.tilewright.compiler.cost;

import static dev.tilewright.compiler.cost.Rate.ADD;
import static dev.tilewright.compiler.cost.Rate.TANH;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.tile.TileRuns;
import java.util.List;

/**
 * LSTM, GRU and RNN as a loop over time. Each step multiplies the input and the state, side by
 * side, by the weights of the gates, and then applies the gates element by element.
 */
final class RecurrentRules {
  private RecurrentRules() {}

  /**
   * One kind of cell.
   *
   * @param products the gates in each of a step's matmuls: a GRU needs its reset gate before it can
   *     compute its candidate
   * @param loops the element-wise loops of one step, each over [batch, hidden]
   */
  private record Cell(List<Integer> products, List<Rate> loops) {
    static Cell of(String type) {
      Rate gate = ADD.then(Rate.SIGMOID);
      Rate candidate = ADD.then(TANH);
      return switch (type) {
        case "LSTM" ->
            new Cell(List.of(4), List.of(gate.times(3), candidate, ADD, ADD, ADD, TANH, ADD));
        case "GRU" ->
            new Cell(List.of(2, 1), List.of(gate.times(2), ADD, candidate, ADD, ADD, ADD));
        default -> new Cell(List.of(1), List.of(candidate));
      };
    }
  }

  /** The sizes of a layer; {@code steps} counts both directions. */
  private record Layer(Cell cell, long steps, long batch, long inputs, long hidden) {
    static Layer of(Costing op, String type) {
      Operand x = op.input(0);
      int time = op.attributes().getInt("layout", 0);
      long steps = x.dim(time) * op.input(1).dim(0);
      long hidden = op.input(2).dim(op.input(2).integer() ? 1 : -1);
      return new Layer(Cell.of(type), steps, x.dim(1 - time), x.dim(2), hidden);
    }

    long width() {
      return inputs + hidden;
    }

    Layout state(Costing op) {
      return op.linear(batch * hidden, op.input(0).elementBytes());
    }
  }

  static void register(CostTable rules) {
    rules.onnx("LSTM GRU RNN", op -> forward(op, op.type()));

    rules.internal(InternalOp.RECURRENT_GRAD, RecurrentRules::backward);
  }

  static void forward(Costing op, String type) {
    Layer layer = Layer.of(op, type);
    Costing step = op.body();
    Layout state = layer.state(op);
    step.loop("slice input", state, Rate.CAST, state.bytes());
    for (int gates : layer.cell.products) {
      multiply(step, layer.batch, layer.width(), gates * layer.hidden);
      step.work().exchange("gather gates", state.bytes().times(gates));
    }
    layer.cell.loops.forEach(rate -> step.loop("gates", state, rate));
    step.loop("store output", state, Rate.CAST, state.bytes());
    op.work().repeat(step.finish().work(), layer.steps).hold(state.bytes().times(2));
  }

  /** The weights are transposed once; their gradient is accumulated at every step. */
  private static void backward(Costing op) {
    Layer layer = Layer.of(op, op.attributes().getString("of"));
    Costing step = op.body();
    Layout state = layer.state(op);
    int allGates = layer.cell.products.stream().mapToInt(Integer::intValue).sum();
    for (int weights = 1; weights <= 2; weights++) {
      op.transpose("weights", op.place(weights));
      op.work().hold(op.place(weights).bytes());
    }
    step.loop("slice saved gates", state, Rate.CAST.times(allGates + 2), state.bytes());
    layer.cell.loops.forEach(_ -> step.loop("gate gradients", state, ADD.times(3)));
    for (int gates : layer.cell.products) {
      long columns = gates * layer.hidden;
      multiply(step, layer.batch, columns, layer.width());
      step.work().exchange("gather gradients", state.bytes().times(2));
      step.transpose("gradients", state);
      Layout gradient = multiply(step, layer.width(), layer.batch, columns);
      step.loop("accumulate", gradient, ADD);
      step.work().scratch(TileRuns.ZERO, gradient.bytes());
    }
    // The gates of every step are kept from the forward pass.
    long saved = layer.steps * layer.batch * layer.hidden * (allGates + 2);
    op.work().hold(op.linear(saved, state.elementBytes()).bytes());
    op.work().repeat(step.finish().work(), layer.steps);
  }

  private static Layout multiply(Costing step, long m, long k, long n) {
    return Contraction.matmul(step, 1, m, k, n).run(m * k * n, 1);
  }
}
