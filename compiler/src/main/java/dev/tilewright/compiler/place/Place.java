package dev.tilewright.compiler.place;

import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Gives every forward op its IPU, tile set, phase and stage, and sorts the ops by them. */
public final class Place {
  private Place() {}

  /**
   * Places the ops and returns the strategy that the later passes follow.
   *
   * @throws ModelException with every broken rule, when one of them concerns nodes
   * @throws SettingsException with every broken rule, when they all concern settings alone
   */
  public static Strategy run(Ir ir) {
    Set<Annotations> annotations = ir.annotations();
    Strategy strategy = Strategy.of(ir, annotations);
    List<Problem> problems = new ArrayList<>(SettingsRules.check(ir, strategy));
    IdleAnnotations.report(ir, strategy, annotations);
    int[] phases = strategy.phased() ? phases(ir, strategy) : every(ir, Placement.NONE);
    int[] ipus = ipus(ir, strategy, phases, problems);
    int[] stages =
        !strategy.pipelined()
            ? every(ir, Placement.NONE)
            : Assignment.anyAnnotated(ir, Annotations::pipelineStage)
                    && strategy.mode() != VirtualGraphMode.AUTO
                ? Assignment.inherit(ir, Annotations::pipelineStage, "pipeline stage")
                : ipus;
    boolean hasIoTiles = strategy.machine().ioTiles() > 0;
    List<Op> placed = new ArrayList<>(ipus.length);
    Placement last = Placement.FIRST_IPU;
    for (Op op : ir.ops()) {
      int i = placed.size();
      TileSet tiles =
          hasIoTiles && op.context().annotations().onIoTiles() ? TileSet.IO : TileSet.COMPUTE;
      Placement own = new Placement(ipus[i], tiles, phases[i], stages[i]);
      last = own.equals(last) ? last : own;
      placed.add(op.at(last));
    }
    ir.setOps(placed);
    problems.addAll(PlacementRules.check(ir, strategy));
    if (problems.stream().anyMatch(problem -> !problem.nodes().isEmpty())) {
      throw new ModelException(problems);
    }
    if (!problems.isEmpty()) {
      throw new SettingsException(
          problems.stream().map(Problem::toString).collect(Collectors.joining("\n")));
    }
    // The rules have shown that no op precedes its producer's phase or stage, so a stable sort
    // keeps the order valid.
    ir.setOps(
        ir.ops().stream()
            .sorted(
                Comparator.<Op>comparingInt(op -> op.placement().phase())
                    .thenComparingInt(op -> op.placement().stage()))
            .toList());
    return strategy;
  }

  private static int[] every(Ir ir, int number) {
    int[] numbers = new int[ir.ops().size()];
    Arrays.fill(numbers, number);
    return numbers;
  }

  private static int[] ipus(Ir ir, Strategy strategy, int[] phases, List<Problem> problems) {
    boolean annotated = Assignment.anyAnnotated(ir, Annotations::ipu);
    if (strategy.phased() && (strategy.phaseStages() == 2 || !annotated)) {
      return IntStream.range(0, phases.length)
          .map(
              i ->
                  ir.ops()
                      .get(i)
                      .context()
                      .annotations()
                      .ipu()
                      .orElse(phases[i] % strategy.phaseStages()))
          .toArray();
    }
    if (strategy.mode() == VirtualGraphMode.AUTO) {
      return AutoVirtualGraphs.assign(ir, strategy, problems);
    }
    if (strategy.mode() == VirtualGraphMode.OFF) {
      return every(ir, 0);
    }
    if (annotated) {
      return Assignment.inherit(ir, Annotations::ipu, "IPU");
    }
    if (strategy.pipelined() && Assignment.anyAnnotated(ir, Annotations::pipelineStage)) {
      return Assignment.inherit(ir, Annotations::pipelineStage, "pipeline stage");
    }
    if (strategy.mode() == VirtualGraphMode.MANUAL) {
      problems.add(
          Problem.error(
              "virtualGraphMode is Manual, but no node has an IPU",
              "Annotate the nodes, or use Auto."));
    }
    return every(ir, 0);
  }

  private static int[] phases(Ir ir, Strategy strategy) {
    int[] phases =
        Assignment.anyAnnotated(ir, Annotations::executionPhase)
            ? Assignment.inherit(ir, Annotations::executionPhase, "execution phase")
            : phasesByWeight(ir.ops(), strategy.phases());
    Tally<Tensor> written = new Tally<>(Assignment.NONE);
    List<Op> raised = new ArrayList<>();
    for (int i = 0; i < phases.length; i++) {
      Op op = ir.ops().get(i);
      int earliest = Assignment.highest(op.reads(), written);
      if (earliest > phases[i]) {
        phases[i] = earliest;
        raised.add(op);
      }
      Assignment.note(op.writes(), phases[i], written);
    }
    if (!raised.isEmpty()) {
      ir.warn(
          "Nodes annotated with a phase before their producer's are moved to that phase: "
              + Culprits.describe(raised),
          "",
          Culprits.nodes(raised));
    }
    return phases;
  }

  /** Starts a new phase whenever the weights of a non-empty one would pass its share. */
  private static int[] phasesByWeight(List<Op> ops, int count) {
    long[] bytes = Assignment.weightBytes(ops);
    double remaining = LongStream.of(bytes).sum();
    int[] phases = new int[bytes.length];
    int phase = 0;
    long held = 0;
    for (int i = 0; i < bytes.length; i++) {
      // Taking the share of what is left keeps the last phase from collecting everything that the
      // others fell short by.
      if (held > 0
          && bytes[i] > 0
          && held + bytes[i] > remaining / (count - phase)
          && phase < count - 1) {
        phase++;
        remaining -= held;
        held = 0;
      }
      held += bytes[i];
      phases[i] = phase;
    }
    return phases;
  }
}
