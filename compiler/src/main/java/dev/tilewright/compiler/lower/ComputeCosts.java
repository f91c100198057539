package dev.tilewright.compiler.lower;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.cost.Cost;
import dev.tilewright.compiler.cost.Layout;
import dev.tilewright.compiler.cost.View;
import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.UpdateOptions;
import dev.tilewright.device.tile.Work;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Costs the compute ops in program order, which settles layouts, views, in-place reuse and fusion
 * along the way.
 */
final class ComputeCosts {
  private final Uses uses;
  private final Layouts layouts;
  private final Aliases aliases;
  private final Pricing pricing;
  private final Shortcuts shortcuts;
  private final boolean tiedInPlace;
  private final Table<Op, Work> works = new Table<>();

  /** The op just before, if it ends in an element-wise loop that the next could join. */
  private @Nullable Op openLoop;

  ComputeCosts(Uses uses, Layouts layouts, Aliases aliases, Pricing pricing, Settings settings) {
    this.uses = uses;
    this.layouts = layouts;
    this.aliases = aliases;
    this.pricing = pricing;
    tiedInPlace = settings.get(UpdateOptions.TIED_GATHER);
    List<Op> leaves = uses.leaves();
    List<@Nullable Conduct> conducts = new ArrayList<>(leaves.size());
    for (Op op : leaves) {
      conducts.add(op.operator() == null ? null : pricing.conduct(op));
    }
    shortcuts = new Shortcuts(leaves, conducts);
    pricing.planAhead(leaves, conducts);
    for (int position = 0; position < leaves.size(); position++) {
      Cancellation.check();
      visit(leaves.get(position), conducts.get(position), position);
    }
  }

  /** The work of an op that has a cost rule and is not a view. */
  @Nullable Work workOf(Op op) {
    return works.get(op);
  }

  private void visit(Op op, @Nullable Conduct conduct, int position) {
    if (op.action() instanceof Action.Copy) {
      for (int i = 0; i < op.inputs().size(); i++) {
        layouts.link(op.input(i), op.output(i), View.RESHAPE);
      }
    }
    if (conduct == null || !conduct.covered()) {
      openLoop = null;
      return;
    }
    View view = conduct.view();
    if (view != null) {
      layouts.link(op.input(0), op.output(0), view);
      if (layouts.home(op.input(0)).equals(layouts.home(op.output(0)))) {
        aliases.tryView(op.input(0), op.output(0), position);
      }
    } else if (conduct.regroups() && shortcuts.regroupsWeights(op)) {
      works.put(op, Work.NONE);
      if (!op.readsAny(
          tensor ->
              !aliases.ownerOf(tensor).role().isPersistent() && !aliases.hasNoBytes(tensor))) {
        op.writes().stream().filter(uses::isLocal).forEach(aliases::dropBytes);
      }
    } else if (shortcuts.isIntoAccumulator(op)) {
      accumulateSparsely(op);
    } else {
      compute(op, conduct, position);
    }
  }

  /** Padding costs the adding of its piece, and a lookup's gradient its scatter. */
  private void accumulateSparsely(Op op) {
    openLoop = null;
    if (Shortcuts.isSparseAccumulation(op)) {
      works.put(op, Work.NONE);
      return;
    }
    aliases.dropBytes(op.output(0));
    Op added =
        requireNonNull(op.operator()).is("Pad")
            ? new Op(
                new Action.Compute(InternalOp.ACCUMULATE.with(Attributes.EMPTY)),
                List.of(op.input(0)),
                List.of(op.input(0)),
                op.context())
            : op;
    works.put(
        op,
        pricing
            .price(added, pricing.conduct(added), pricing.inputLayouts(added), false)
            .cost()
            .work());
  }

  private void compute(Op op, Conduct conduct, int position) {
    List<@Nullable Layout> inputs = pricing.inputLayouts(op);
    boolean tied = conduct.planned() && shortcuts.isTiedLookup(op);
    if (tied) {
      // The table is wherever the matmul wants it. Only the TiedGather pattern reads it there.
      inputs.set(
          0,
          tiedInPlace ? null : Pricing.linear(op.input(0), layouts.tiles(op.placement().tiles())));
    }
    KnownCosts.Priced priced = pricing.price(op, conduct, inputs, continuesLoop(op));
    Cost cost = priced.cost();
    works.put(op, cost.work());
    if (!tied && !cost.inputs().isEmpty()) {
      cost.inputs().forEach((index, layout) -> layouts.decide(op.input(index), layout));
    }
    if (!requireNonNull(op.operator()).is(InternalOp.WRITE_STATE)) {
      for (int index = 0; index < op.outputs().size(); index++) {
        Tensor output = op.outputs().get(index);
        if (output != null) {
          layouts.decide(output, requireNonNull(priced.outputs().get(index)));
        }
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
        && op.reads().contains(carried)
        && op.origin().equals(openLoop.origin())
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
}
