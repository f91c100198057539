package dev.tilewright.compiler.autodiff;

import dev.tilewright.compiler.gradient.Backward;
import dev.tilewright.compiler.gradient.GradientRules;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The backward ops of some forward ops. They follow from what the forward ops compute, and not from
 * where they run or how they are annotated, so one derivation serves every placement.
 */
final class Derivation {
  private static final Operator ADD = Operator.standard("Add", Attributes.EMPTY);

  private final Task task;
  private final List<Op> forward;
  private final Marks<Tensor> varying = new Marks<>();
  private final Map<Tensor, Tensor> gradients = new HashMap<>();
  private final List<Op> withoutRule = new ArrayList<>();

  /**
   * For each forward op, the ops that pass its gradient on, in a context that is not yet theirs.
   */
  private final List<List<Op>> backward = new ArrayList<>();

  private final Map<String, Tensor> named = new LinkedHashMap<>();
  private final Map<Tensor, Tensor> ofWeights = new LinkedHashMap<>();

  private record Task(Tensor loss, double scaling, Set<String> anchors) {
    static Task of(Ir ir) {
      return new Task(
          ir.loss().orElseThrow(),
          ir.settings().get(TrainingOptions.LOSS_SCALING),
          Set.copyOf(ir.anchors().keySet()));
    }
  }

  /**
   * Differentiates the loss.
   *
   * @throws ModelException naming every op on the way that has no gradient rule
   */
  Derivation(Ir ir) {
    task = Task.of(ir);
    forward = ir.ops();
    findVarying(ir);
    gradients.put(
        task.loss,
        Tensor.constant(
            Ir.GRADIENT_PREFIX + task.loss.name(),
            NdArray.scalar(task.loss.type(), task.scaling).reshape(task.loss.shape())));
    forward.reversed().forEach(op -> backward.add(differentiate(op)));
    Collections.reverse(backward);
    if (!withoutRule.isEmpty()) {
      throw new ModelException(
          Culprits.error(
              "The loss depends on ops that have no gradient rule",
              withoutRule,
              "Put an ai.graphcore Detach after them, or replace them."));
    }
    // Found now, the kinds pass to every copy.
    backward.forEach(ops -> ops.forEach(ir::kindOf));
    name(ir);
  }

  /** Whether differentiating an IR would give the same. */
  boolean serves(Ir ir) {
    List<Op> ops = ir.ops();
    boolean same = ops.size() == forward.size();
    for (int i = 0; same && i < ops.size(); i++) {
      same = ops.get(i).isCopyOf(forward.get(i));
    }
    return same && task.equals(Task.of(ir));
  }

  List<Op> backwardOf(int position) {
    return backward.get(position);
  }

  /** The gradients of the tensors that have names, by their own. */
  Map<String, Tensor> named() {
    return Collections.unmodifiableMap(named);
  }

  /** The gradient of each weight that has one. */
  Map<Tensor, Tensor> ofWeights() {
    return Collections.unmodifiableMap(ofWeights);
  }

  /** The tensors that depend on a weight or on a tensor whose gradient is anchored. */
  private void findVarying(Ir ir) {
    task.anchors.stream()
        .filter(name -> name.startsWith(Ir.GRADIENT_PREFIX))
        .flatMap(name -> Stream.ofNullable(ir.named().get(Ir.withoutPrefix(name))))
        .filter(tensor -> tensor.type().isFloat())
        .forEach(varying::add);
    for (Op op : forward) {
      op.reads().stream().filter(tensor -> tensor.role() == Role.WEIGHT).forEach(varying::add);
      if (varying.containsAny(op.reads())) {
        op.writes().stream().filter(tensor -> tensor.type().isFloat()).forEach(varying::add);
      }
    }
  }

  private List<Op> differentiate(Op op) {
    if (!op.writesAny(gradients::containsKey) || !varying.containsAny(op.reads())) {
      return List.of();
    }
    Cancellation.check();
    Optional<Consumer<Backward>> rule = GradientRules.find(op);
    if (rule.isEmpty()) {
      withoutRule.add(op);
      // Going on with stand-ins finds the other ops that lack a rule.
      op.reads().stream()
          .filter(varying::contains)
          .forEach(input -> gradients.putIfAbsent(input, input));
      return List.of();
    }
    List<Op> ops = new ArrayList<>();
    Emitter emit =
        new Emitter(
            ops,
            Op.Context.of(op.origin().in(Pass.BACKWARD)),
            Ir.GRADIENT_PREFIX + op.writes().getFirst().name());
    rule.get()
        .accept(
            new Backward(
                op.with(Op.Context.of(op.origin())),
                emit,
                gradients::get,
                varying::contains,
                (input, part) ->
                    gradients.merge(
                        input,
                        part,
                        (a, b) -> emit.named(Ir.GRADIENT_PREFIX + input.name()).op(ADD, a, b))));
    return ops;
  }

  private void name(Ir ir) {
    ir.named()
        .forEach(
            (own, tensor) -> {
              Tensor gradient = gradients.get(tensor);
              String name = Ir.GRADIENT_PREFIX + own;
              if (gradient != null) {
                named.put(name, gradient);
                if (tensor.role() == Role.WEIGHT) {
                  ofWeights.put(tensor, gradient);
                }
              } else if (task.anchors.contains(name)) {
                throw new SettingsException(
                    FlowOptions.ANCHORS.keyFor(name)
                        + ": '"
                        + own
                        + "' has no gradient, because the loss does not depend on it smoothly");
              }
            });
  }
}
