package dev.tilewright.compiler.place;

import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Limits;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Choices.Recomputation;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The rules that placed ops must keep. Every broken one is reported, with its nodes. */
final class PlacementRules {
  private static final String SAME_IPU = "Give them a later stage on that node's IPU.";

  private final Ir ir;
  private final Strategy strategy;
  private final List<Problem> problems = new ArrayList<>();

  private PlacementRules(Ir ir, Strategy strategy) {
    this.ir = ir;
    this.strategy = strategy;
  }

  static List<Problem> check(Ir ir, Strategy strategy) {
    PlacementRules rules = new PlacementRules(ir, strategy);
    int ipus = strategy.machine().ipusPerReplica();
    rules.forbid(
        "A replica has "
            + ipus
            + (ipus == 1 ? " IPU" : " IPUs")
            + ", but these nodes are on a higher one",
        op -> op.placement().ipu() >= ipus,
        "Raise ipus, or move them.");
    if (strategy.phased()) {
      rules.forbid(
          "There are "
              + strategy.phases()
              + " execution phases, but these nodes are in a later one",
          op -> op.placement().phase() >= strategy.phases(),
          "Raise executionPhaseSettings.phases, or move them.");
      rules.forbid(
          "With two stages, even phases belong on even IPUs and odd phases on odd ones",
          op ->
              op.placement().phase() % strategy.phaseStages()
                  != op.placement().ipu() % strategy.phaseStages(),
          "Move them, or set executionPhaseSettings.stages = 1.");
    } else if (ir.settings().isTraining()
        && ir.settings().get(CodeOptions.AUTO_RECOMPUTATION) != Recomputation.NONE) {
      rules.forbid(
          "autoRecomputation cannot be combined with recompute annotations",
          PlacementRules::hasRecomputeMark,
          "Clear them, or set autoRecomputation = \"None\".");
    }
    if (strategy.pipelined() && strategy.mode() != VirtualGraphMode.OFF) {
      rules.pipeline();
    }
    return rules.problems;
  }

  private void pipeline() {
    if (!ir.settings().all(InputOptions.CARRIED_STATE).isEmpty()) {
      ir.warnOfEstimate(
          "With carriedState, the pipeline overlaps successive steps of one sequence, so its"
              + " samples/s hold only if no input depends on an earlier result",
          "A generated token takes the whole latency. Turn enablePipelining off to see that rate.");
    }
    Table<Tensor, Op> producers = ir.producers();
    forbid(
        "These nodes are in an earlier pipeline stage than one of their inputs",
        op ->
            op.readsAny(
                tensor ->
                    producers.getOrDefault(tensor, op).placement().stage()
                        > op.placement().stage()),
        "Stages must rise along the data flow.");
    forbid(
        "The limit is " + Limits.STAGES + " pipeline stages",
        op -> op.placement().stage() >= Limits.STAGES,
        "Number the stages from 0.");
    Map<Integer, Integer> ipuOfStage = new HashMap<>();
    forbid(
        "A pipeline stage must be on one IPU, but these nodes are apart from the start of theirs",
        op ->
            ipuOfStage.computeIfAbsent(op.placement().stage(), _ -> op.placement().ipu())
                != op.placement().ipu(),
        "Give them that IPU, or a stage of their own.");
    if (ir.settings().isTraining()) {
      tiedAcrossIpus(ir)
          .ifPresent(
              problem ->
                  ir.warn(
                      problem.message(),
                      "The export refuses this. " + SAME_IPU,
                      problem.nodes().toArray(NodeId[]::new)));
      if (!ir.settings().get(FlowOptions.EXPLICIT_MAIN_LOOPS)) {
        forbid(
            "Implicit pipelining does not take recompute annotations",
            PlacementRules::hasRecomputeMark,
            "Clear them and use autoRecomputation = \"Pipeline\".");
      }
    }
    int last = ir.ops().stream().mapToInt(op -> op.placement().stage()).max().orElse(0);
    int stages = (ir.settings().isTraining() ? 2 : 1) * Math.max(0, last) + 1;
    if (strategy.depth() < stages) {
      String key =
          strategy.accumulates()
              ? TrainingOptions.ACCUMULATION_FACTOR.key()
              : FlowOptions.BATCHES_PER_STEP.key();
      problems.add(
          Problem.error(
              "A pipeline of "
                  + stages
                  + " stages needs "
                  + key
                  + " of at least "
                  + stages
                  + ", but it is "
                  + strategy.depth(),
              "Set " + key + " = " + 4 * stages + "."));
    }
  }

  /**
   * The error that PopART would give for placed ops that share a weight between a pipeline's IPUs.
   */
  private static Optional<Problem> tiedAcrossIpus(Ir ir) {
    Table<Tensor, Integer> ipuOfWeight = new Table<>();
    List<Op> culprits =
        ir.opsWhere(
            op ->
                op.placement().stage() != Placement.NONE
                    && op.readsAny(
                        t ->
                            t.role() == Role.WEIGHT
                                && ipuOfWeight.keepFirst(t, op.placement().ipu())
                                    != op.placement().ipu()));
    return culprits.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Culprits.error(
                "In a pipeline PopART keeps a weight on one IPU, but these nodes read one that an earlier node has on another",
                culprits,
                SAME_IPU));
  }

  private static boolean hasRecomputeMark(Op op) {
    return op.context().annotations().recompute().orElse(false);
  }

  private void forbid(String rule, Predicate<Op> broken, String remedy) {
    List<Op> culprits = ir.opsWhere(broken);
    if (!culprits.isEmpty()) {
      problems.add(Culprits.error(rule, culprits, remedy));
    }
  }
}
