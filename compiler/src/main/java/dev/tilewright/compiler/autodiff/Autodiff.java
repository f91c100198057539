package dev.tilewright.compiler.autodiff;

import dev.tilewright.compiler.gradient.Backward;
import dev.tilewright.compiler.gradient.GradientRules;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Appends the backward pass. A gradient op inherits its forward op's node, IPU and hints, and
 * mirrors its phase and stage.
 */
public final class Autodiff {
  private static final Operator ADD = Operator.standard("Add", Attributes.EMPTY);

  private final Ir ir;
  private final Strategy strategy;
  private final List<Op> ops;
  private final int lastStage;
  private final Set<Tensor> varying = new HashSet<>();
  private final Map<Tensor, Tensor> gradients = new HashMap<>();
  private final List<Op> withoutRule = new ArrayList<>();

  private Autodiff(Ir ir, Strategy strategy) {
    this.ir = ir;
    this.strategy = strategy;
    ops = new ArrayList<>();
    lastStage = ir.ops().stream().mapToInt(op -> op.placement().stage()).max().orElse(0);
  }

  /**
   * Differentiates the loss and returns the gradient of each weight that has one.
   *
   * @throws ModelException naming every op on the way that has no gradient rule
   */
  public static Map<Tensor, Tensor> run(Ir ir, Strategy strategy) {
    Autodiff pass = new Autodiff(ir, strategy);
    pass.findVarying();
    ir.ops().forEach(pass::addForward);
    Tensor loss = ir.loss().orElseThrow();
    pass.gradients.put(
        loss,
        Tensor.constant(
            Ir.GRADIENT_PREFIX + loss.name(),
            NdArray.scalar(loss.type(), ir.settings().get(TrainingOptions.LOSS_SCALING))
                .reshape(loss.shape())));
    ir.ops().reversed().forEach(pass::differentiate);
    if (!pass.withoutRule.isEmpty()) {
      throw new ModelException(
          Culprits.error(
              "The loss depends on ops that have no gradient rule",
              pass.withoutRule,
              "Put an ai.graphcore Detach after them, or replace them."));
    }
    ir.setOps(pass.ops);
    return pass.publish();
  }

  /** The tensors that depend on a weight or on a tensor whose gradient is anchored. */
  private void findVarying() {
    ir.anchors().keySet().stream()
        .filter(name -> name.startsWith(Ir.GRADIENT_PREFIX))
        .flatMap(name -> Stream.ofNullable(ir.named().get(Ir.withoutPrefix(name))))
        .filter(tensor -> tensor.type().isFloat())
        .forEach(varying::add);
    for (Op op : ir.ops()) {
      op.reads().stream().filter(tensor -> tensor.role() == Role.WEIGHT).forEach(varying::add);
      if (op.reads().stream().anyMatch(varying::contains)) {
        op.writes().stream().filter(tensor -> tensor.type().isFloat()).forEach(varying::add);
      }
    }
  }

  /**
   * Keeps a forward op; a batch normalisation in training mode also moves its running statistics.
   */
  private void addForward(Op op) {
    ops.add(op);
    Operator operator = op.operator();
    for (int i = 1; i <= 2 && operator != null && operator.is("BatchNormalization"); i++) {
      Tensor updated = op.optionalOutput(i);
      Tensor running = op.input(i + 2);
      if (updated != null && running.role() == Role.WEIGHT) {
        ops.add(
            Op.copy(
                updated,
                running,
                op.context()
                    .with(
                        new Origin(
                            op.origin().node(), running.name(), op.origin().type(), Pass.UPDATE))));
      }
    }
  }

  private void differentiate(Op op) {
    if (op.writes().stream().noneMatch(gradients::containsKey)
        || op.reads().stream().noneMatch(varying::contains)) {
      return;
    }
    Cancellation.check();
    Optional<Consumer<Backward>> rule = GradientRules.find(op);
    Emitter emit =
        new Emitter(
            ops,
            op.context().with(op.origin().in(Pass.BACKWARD)).with(mirrored(op.placement())),
            Ir.GRADIENT_PREFIX + op.writes().getFirst().name());
    if (rule.isEmpty()) {
      withoutRule.add(op);
      // Going on with stand-ins finds the other ops that lack a rule.
      op.reads().stream()
          .filter(varying::contains)
          .forEach(input -> gradients.putIfAbsent(input, input));
      return;
    }
    rule.get()
        .accept(
            new Backward(
                op,
                emit,
                gradients::get,
                varying::contains,
                (input, part) ->
                    gradients.merge(
                        input,
                        part,
                        (a, b) -> emit.named(Ir.GRADIENT_PREFIX + input.name()).op(ADD, a, b))));
  }

  private Placement mirrored(Placement forward) {
    Placement phased =
        strategy.phased() ? forward.inPhase(2 * strategy.phases() - 2 - forward.phase()) : forward;
    return strategy.pipelined() ? phased.inStage(2 * lastStage - forward.stage()) : phased;
  }

  private Map<Tensor, Tensor> publish() {
    Map<Tensor, Tensor> ofWeights = new LinkedHashMap<>();
    for (Map.Entry<String, Tensor> entry : List.copyOf(ir.named().entrySet())) {
      Tensor gradient = gradients.get(entry.getValue());
      String name = Ir.GRADIENT_PREFIX + entry.getKey();
      if (gradient != null) {
        ir.name(name, gradient);
        if (entry.getValue().role() == Role.WEIGHT) {
          ofWeights.put(entry.getValue(), gradient);
        }
      } else if (ir.anchors().containsKey(name)) {
        throw new SettingsException(
            FlowOptions.ANCHORS.keyFor(name)
                + ": '"
                + entry.getKey()
                + "' has no gradient, because the loss does not depend on it smoothly");
      }
    }
    if (ofWeights.isEmpty()) {
      ir.warn(
          "The loss depends on no weight, so nothing is trained",
          "Weights must be float initialisers, not Constant nodes.");
    }
    return ofWeights;
  }
}
