package dev.tilewright.compiler.lower;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.cost.Cost;
import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.cost.Layout;
import dev.tilewright.compiler.cost.OpCall;
import dev.tilewright.compiler.cost.Operand;
import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.target.Target;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NodeId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks the cost rules about ops, once for each kind of op and layout of its inputs. */
final class Pricing {
  private final Ir ir;
  private final Layouts layouts;
  private final Libraries libraries;
  private final KnownCosts known;

  Pricing(Ir ir, Layouts layouts, Libraries libraries, KnownCosts known) {
    this.ir = ir;
    this.layouts = layouts;
    this.libraries = libraries;
    this.known = known;
  }

  /** The conduct of an op that has an operator. */
  Conduct conduct(Op op) {
    return known.conduct(op, ir.kindOf(op));
  }

  /** The layouts that an op's inputs have so far, in a list that may be changed. */
  List<@Nullable Layout> inputLayouts(Op op) {
    @Nullable Layout[] found = new Layout[op.inputs().size()];
    for (int i = 0; i < found.length; i++) {
      Tensor input = op.inputs().get(i);
      found[i] = input == null ? null : layouts.find(input);
    }
    return Arrays.asList(found);
  }

  /** Plans do not depend on layouts, so all cores can fill the planner's cache beforehand. */
  void planAhead(List<Op> ops, List<@Nullable Conduct> conducts) {
    record Ahead(KnownCosts.OnTiles tiles, KnownCosts.Situated op) {}
    Map<Ahead, Op> unknown = new HashMap<>();
    for (int i = 0; i < ops.size(); i++) {
      Op op = ops.get(i);
      Conduct conduct = conducts.get(i);
      if (conduct != null && conduct.planned() && !Code.RERUN.equals(op.context().code())) {
        KnownCosts.OnTiles tiles = libraries.forOp(op, conduct);
        var situated = new KnownCosts.Situated(conduct.kind(), inputLayouts(op), op.hints(), false);
        if (tiles.find(situated) == null) {
          unknown.putIfAbsent(new Ahead(tiles, situated), op);
        }
      }
    }
    Thread owner = Thread.currentThread();
    List.copyOf(unknown.entrySet()).parallelStream()
        .filter(_ -> !owner.isInterrupted())
        .forEach(entry -> learn(entry.getValue(), entry.getKey().op, entry.getKey().tiles));
  }

  /**
   * The cost of an op whose inputs lie so.
   *
   * @param fused whether it can continue the element-wise loop of the op before it
   */
  KnownCosts.Priced price(Op op, Conduct conduct, List<@Nullable Layout> inputs, boolean fused) {
    KnownCosts.OnTiles tiles = libraries.forOp(op, conduct);
    var situated = new KnownCosts.Situated(conduct.kind(), inputs, op.hints(), fused);
    KnownCosts.Priced priced = tiles.find(situated);
    return priced != null ? priced : learn(op, situated, tiles);
  }

  private KnownCosts.Priced learn(Op op, KnownCosts.Situated situated, KnownCosts.OnTiles tiles) {
    OpCall call =
        new OpCall(
            requireNonNull(op.operator()),
            operands(op.inputs(), situated.inputs()),
            operands(op.outputs(), Collections.nCopies(op.outputs().size(), null)),
            op.hints(),
            tiles.tiles(),
            libraries.choices(),
            situated.fused());
    Cost cost = known.of(call, _ -> cost(call, op.origin()));
    List<@Nullable Layout> outputs = new ArrayList<>();
    for (Tensor output : op.outputs()) {
      Layout chosen = cost.outputs().get(outputs.size());
      outputs.add(chosen != null || output == null ? chosen : linear(output, tiles.tiles()));
    }
    return tiles.keep(situated, new KnownCosts.Priced(cost, outputs));
  }

  static Layout linear(Tensor tensor, Target tiles) {
    return Layout.linear(tensor.info().elements(), Operand.deviceBytes(tensor.type()), tiles);
  }

  private static List<Optional<Operand>> operands(
      List<@Nullable Tensor> tensors, List<@Nullable Layout> layouts) {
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
                      tensor.type().isSignedInteger() && tensor.known() == null,
                      layouts.get(operands.size()),
                      tensor.immediateValues())));
    }
    return operands;
  }

  private static Cost cost(OpCall call, Origin origin) {
    try {
      return CostRules.cost(call);
    } catch (ArithmeticException e) {
      if (!String.valueOf(e.getMessage()).contains("overflow")) {
        throw e;
      }
      throw new ModelException(
          origin.type() + " '" + origin.label() + "' is too large: its work exceeds 64-bit counts",
          "Check its shapes.",
          Stream.ofNullable(origin.node()).toArray(NodeId[]::new));
    }
  }
}
