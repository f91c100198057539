package dev.tilewright.device.exec;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.kernel.KernelLibrary;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Step;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Gives the results of one step on one replica, by calling the kernels. */
final class Evaluation implements AutoCloseable {
  /** Past the operands of every optimiser, some of which may be left out. */
  private static final int RATE_FACTOR_OPERAND = 8;

  private static final System.Logger LOG = System.getLogger(Executor.class.getName());

  private static final Operator ADD = Operator.standard("Add", Attributes.EMPTY);

  private final Pool pool;
  private final KernelLibrary kernels = new KernelLibrary();
  private double rateFactor = 1;
  private boolean packsWeights = true;

  Evaluation(Pool pool) {
    this.pool = pool;
  }

  void scaleLearningRate(double factor) {
    rateFactor = factor;
  }

  /**
   * Whether kernels may keep constants in a form of their own, which is faster but takes memory.
   */
  void packWeights(boolean packs) {
    packsWeights = packs;
  }

  List<@Nullable Cell> onHost(Step.OnHost step, Replica replica) {
    return evaluate(
        step.inputs(), step.outputs(), replica, (in, out) -> kernels.run(step.node(), in, out));
  }

  Cell sum(NdArray a, NdArray b) {
    Cell sum = pool.allocate(b.info());
    kernels.run(
        ADD,
        Arrays.<@Nullable NdArray>asList(a, b),
        _ -> false,
        Arrays.<@Nullable NdArray>asList(sum.array));
    return sum;
  }

  List<@Nullable Cell> compute(Step.Compute step, Replica replica) {
    Operator operator = step.operator();
    if (operator.is(Trait.RESHAPE)) {
      return new ArrayList<>(
          List.of(
              replica
                  .read(step.reads().getFirst())
                  .shareAs(step.writes().getFirst().info().shape())));
    }
    if (rateFactor != 1
        && operator.attributes().has("learningRate")
        && operator.domain().equals(Operator.INTERNAL)) {
      return evaluate(
          step.inputs(),
          step.outputs(),
          replica,
          (in, out) -> updateAtScaledRate(operator, in, out));
    }
    if (operator.type().equals("PrintTensor")) {
      Buffer printed = step.reads().getFirst();
      LOG.log(
          System.Logger.Level.WARNING,
          "{0}: {1}",
          operator.attributes().getString("title", printed.name()),
          TensorText.of(replica.read(printed).array, operator.attributes()));
    }
    return evaluate(
        step.inputs(),
        step.outputs(),
        replica,
        (in, out) ->
            kernels.run(
                operator,
                in,
                i ->
                    packsWeights && replica.read(requireNonNull(step.inputs().get(i))).isConstant(),
                out));
  }

  private void updateAtScaledRate(
      Operator update, List<@Nullable NdArray> inputs, List<@Nullable NdArray> outputs) {
    List<@Nullable NdArray> operands = new ArrayList<>(inputs);
    while (operands.size() < RATE_FACTOR_OPERAND) {
      operands.add(null);
    }
    Attributes scheduled = update.attributes().with("rateFactorOperand", operands.size());
    operands.add(NdArray.scalar(ElementType.FLOAT32, rateFactor).toNative());
    kernels.run(update.with(scheduled), operands, _ -> false, outputs);
  }

  private List<@Nullable Cell> evaluate(
      List<@Nullable Buffer> inputs,
      List<@Nullable Buffer> outputs,
      Replica replica,
      BiConsumer<List<@Nullable NdArray>, List<@Nullable NdArray>> kernel) {
    List<@Nullable NdArray> operands = new ArrayList<>(inputs.size());
    for (Buffer input : inputs) {
      operands.add(input == null ? null : replica.read(input).array);
    }
    List<@Nullable Cell> cells = new ArrayList<>(outputs.size());
    List<@Nullable NdArray> results = new ArrayList<>(outputs.size());
    for (Buffer output : outputs) {
      Cell cell = output == null || output.dynamic() ? null : pool.allocate(output.info());
      cells.add(cell);
      results.add(cell == null ? null : cell.array);
    }
    kernel.accept(operands, results);
    for (int i = 0; i < cells.size(); i++) {
      NdArray result = results.get(i);
      if (cells.get(i) == null && result != null) {
        cells.set(i, new Cell(result, () -> {}));
      }
    }
    return cells;
  }

  @Override
  public void close() {
    kernels.close();
  }
}
