package dev.tilewright.compiler.lower;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.cost.Cost;
import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.cost.Layout;
import dev.tilewright.compiler.cost.OpCall;
import dev.tilewright.compiler.cost.Operand;
import dev.tilewright.compiler.cost.View;
import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.UpdateOptions;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.Work;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Costs the compute ops in program order, which settles layouts, views, in-place reuse and fusion
 * along the way.
 */
final class ComputeCosts {
  private static final int MAX_READABLE_ELEMENTS = 16;

  private final Uses uses;
  private final Layouts layouts;
  private final Aliases aliases;
  private final Shortcuts shortcuts;
  private final Libraries libraries;
  private final boolean tiedInPlace;
  private final KnownCosts byCall;
  private final Map<Op, Work> works = new HashMap<>();

  /** The op just before, if it ends in an element-wise loop that the next could join. */
  private @Nullable Op openLoop;

  ComputeCosts(Uses uses, Layouts layouts, Aliases aliases, Settings settings, KnownCosts known) {
    byCall = known;
    shortcuts = new Shortcuts(uses.leaves());
    libraries = new Libraries(settings);
    tiedInPlace = settings.get(UpdateOptions.TIED_GATHER);
    this.uses = uses;
    this.layouts = layouts;
    this.aliases = aliases;
    planAhead();
    List<Op> leaves = uses.leaves();
    for (int position = 0; position < leaves.size(); position++) {
      Cancellation.check();
      visit(leaves.get(position), position);
    }
  }

  /** The work of an op that has a cost rule and is not a view. */
  Optional<Work> workOf(Op op) {
    return Optional.ofNullable(works.get(op));
  }

  /** Plans do not depend on layouts, so all cores can fill the planner's cache beforehand. */
  private void planAhead() {
    Map<OpCall, Op> planned = new HashMap<>();
    for (Op op : uses.leaves()) {
      Operator operator = op.operator();
      if (operator != null
          && !Code.RERUN.equals(op.context().code())
          && CostRules.isPlanned(operator)) {
        planned.putIfAbsent(call(op, operator, false), op);
      }
    }
    Thread owner = Thread.currentThread();
    planned.keySet().removeIf(byCall::has);
    List.copyOf(planned.entrySet()).parallelStream()
        .filter(_ -> !owner.isInterrupted())
        .forEach(entry -> byCall.of(entry.getKey(), call -> cost(call, entry.getValue())));
  }

  private static Cost cost(OpCall call, Op op) {
    try {
      return CostRules.cost(call);
    } catch (ArithmeticException e) {
      if (!String.valueOf(e.getMessage()).contains("overflow")) {
        throw e;
      }
      Origin origin = op.origin();
      throw new ModelException(
          origin.type() + " '" + origin.label() + "' is too large: its work exceeds 64-bit counts",
          "Check its shapes.",
          Stream.ofNullable(origin.node()).toArray(NodeId[]::new));
    }
  }

  private void visit(Op op, int position) {
    Operator operator = op.operator();
    if (op.action() instanceof Action.Copy) {
      for (int i = 0; i < op.inputs().size(); i++) {
        layouts.link(op.input(i), op.output(i), View.RESHAPE);
      }
    }
    if (operator == null || !CostRules.covers(operator)) {
      openLoop = null;
      return;
    }
    Optional<View> view = viewOf(op, operator);
    if (view.isPresent()) {
      layouts.link(op.input(0), op.output(0), view.get());
      if (layouts.home(op.input(0)).equals(layouts.home(op.output(0)))) {
        aliases.tryView(op.input(0), op.output(0), position);
      }
    } else if (shortcuts.regroupsWeights(op)) {
      works.put(op, Work.NONE);
      if (op.reads().stream()
          .allMatch(
              tensor ->
                  aliases.ownerOf(tensor).role().isPersistent() || aliases.hasNoBytes(tensor))) {
        op.writes().stream().filter(uses::isLocal).forEach(aliases::dropBytes);
      }
    } else if (shortcuts.isIntoAccumulator(op)) {
      accumulateSparsely(op, operator);
    } else {
      compute(op, operator, position);
    }
  }

  private static Optional<View> viewOf(Op op, Operator operator) {
    Tensor input = op.optionalInput(0);
    Tensor output = op.optionalOutput(0);
    return input == null || output == null
        ? Optional.empty()
        : View.of(operator, input.info(), output.info());
  }

  /** Padding costs the adding of its piece, and a lookup's gradient its scatter. */
  private void accumulateSparsely(Op op, Operator operator) {
    openLoop = null;
    if (Shortcuts.isSparseAccumulation(op)) {
      works.put(op, Work.NONE);
      return;
    }
    aliases.dropBytes(op.output(0));
    Op added =
        operator.is("Pad")
            ? new Op(
                new Action.Compute(InternalOp.ACCUMULATE.with(Attributes.EMPTY)),
                List.of(op.input(0)),
                List.of(op.input(0)),
                op.context())
            : op;
    works.put(
        op,
        byCall
            .of(call(added, requireNonNull(added.operator()), false), call -> cost(call, op))
            .work());
  }

  private void compute(Op op, Operator operator, int position) {
    Cost cost = byCall.of(call(op, operator, continuesLoop(op)), call -> cost(call, op));
    works.put(op, cost.work());
    if (!shortcuts.isTiedLookup(op)) {
      cost.inputs().forEach((index, layout) -> layouts.decide(op.input(index), layout));
    }
    Target tiles = layouts.tiles(op.placement().tiles());
    for (int index = 0; index < op.outputs().size(); index++) {
      Tensor output = op.optionalOutput(index);
      if (output != null && !operator.is(InternalOp.WRITE_STATE)) {
        Layout layout = cost.outputs().get(index);
        int bytes = Operand.deviceBytes(output.type());
        layouts.decide(
            output,
            layout != null ? layout : Layout.linear(output.info().elements(), bytes, tiles));
      }
    }
    if (cost.elementwise()) {
      reuseAnInput(op, position);
    }
    openLoop = cost.endsElementwise() ? op : null;
  }

  /** PopART fuses nothing across nodes, and within one only what no other op reads. */
  private boolean continuesLoop(Op op) {
    Tensor carried = openLoop == null ? null : openLoop.optionalOutput(0);
    Tensor output = op.optionalOutput(0);
    return openLoop != null
        && carried != null
        && output != null
        && op.origin().equals(openLoop.origin())
        && op.reads().contains(carried)
        && uses.isLocal(carried)
        && uses.readers(carried) == 1
        && carried.info().elements() == output.info().elements()
        && op.placement().equals(openLoop.placement());
  }

  private void reuseAnInput(Op op, int position) {
    Tensor output = op.optionalOutput(0);
    if (output == null || !uses.isLocal(output)) {
      return;
    }
    Layout layout = layouts.settle(output);
    for (Tensor input : op.reads()) {
      if (layout.equals(layouts.find(input))
          && layouts.home(input).equals(layouts.home(output))
          && aliases.tryOverwrite(op, input, position)) {
        return;
      }
    }
  }

  private OpCall call(Op op, Operator operator, boolean fused) {
    Target tiles = layouts.tiles(op.placement().tiles());
    List<Optional<Operand>> inputs = operands(op.inputs(), true);
    if (shortcuts.isTiedLookup(op)) {
      // The table is wherever the matmul wants it. Only the TiedGather pattern reads it there.
      Operand table = inputs.getFirst().orElseThrow();
      Layout layout =
          tiedInPlace ? null : Layout.linear(table.shape().elements(), table.elementBytes(), tiles);
      inputs.set(
          0,
          Optional.of(
              new Operand(
                  table.shape(), table.elementBytes(), table.integer(), layout, table.values())));
    }
    return new OpCall(
        operator,
        inputs,
        operands(op.outputs(), false),
        op.hints(),
        libraries.tilesFor(operator, tiles),
        libraries.choices(),
        fused);
  }

  private List<Optional<Operand>> operands(List<@Nullable Tensor> tensors, boolean read) {
    List<Optional<Operand>> operands = new ArrayList<>(tensors.size());
    for (Tensor tensor : tensors) {
      operands.add(
          tensor == null
              ? Optional.empty()
              : Optional.of(
                  new Operand(
                      tensor.shape(),
                      Operand.deviceBytes(tensor.type()),
                      !tensor.type().isFloat(),
                      read ? layouts.find(tensor) : null,
                      isImmediate(tensor) ? values(tensor) : List.of())));
    }
    return operands;
  }

  /** Scalars, shapes and axes that the compiler knows become part of the code that uses them. */
  static boolean isImmediate(Tensor tensor) {
    long elements = tensor.info().elements();
    return tensor.known() != null
        && tensor.type().isNumeric()
        && elements <= (tensor.type().isFloat() ? 1 : MAX_READABLE_ELEMENTS);
  }

  private static List<Double> values(Tensor tensor) {
    return Arrays.stream(requireNonNull(tensor.known()).toDoubles()).boxed().toList();
  }
}
