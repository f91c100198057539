package dev.tilewright.compiler.plan;

import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.PlanReport.Limit;
import dev.tilewright.device.tile.Work;
import dev.tilewright.onnx.report.Units;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/**
 * Finds the fastest plan whose temporary bytes stay within floor(proportion × bytes per tile).
 * Answers are cached for the whole process, and every method may be called from any thread.
 */
public final class Planner {
  private static final System.Logger LOG = System.getLogger(Planner.class.getName());
  static final String CONVOLUTION = "convolution";
  private static final String SLICE = "slice";

  private static final Memo<Question, ConvPlan> FASTEST = new Memo<>();
  private static final Memo<Question, Planned> ANSWERS = new Memo<>();

  private record Question(Record problem, Target target, double proportion) {}

  private record Choice<P extends Plan>(P plan, Limit limit, long relaxedTo) {}

  private Planner() {}

  /** The temporary bytes per tile that {@code proportion} allows. */
  public static long limitBytes(double proportion, Target target) {
    return (long) Math.floor(proportion * target.bytesPerTile());
  }

  /** Plans a convolution or matmul over all tiles of {@code target}. */
  public static Planned plan(ConvProblem problem, Target target, double proportion) {
    LOG.log(
        Level.DEBUG,
        () ->
            "Planning convolution with a per-tile memory limit of "
                + limitBytes(proportion, target)
                + " bytes across "
                + target.tilesPerIpu()
                + " tiles");
    return problem.isEmpty()
        ? Planned.EMPTY
        : ANSWERS.get(
            new Question(problem, target, proportion),
            _ -> planConvolution(supported(problem, target), target, proportion));
  }

  /** Plans a gather or scatter over all tiles of {@code target}. */
  public static Planned plan(SliceProblem problem, Target target, double proportion) {
    LOG.log(
        Level.DEBUG,
        () -> "Planning " + problem.describe() + " with availableMemoryProportion=" + proportion);
    return problem.isEmpty()
        ? Planned.EMPTY
        : ANSWERS.get(
            new Question(problem, target, proportion), _ -> planSlice(problem, target, proportion));
  }

  /**
   * The plans of a reported problem that no other beats on both cycles and temporary bytes, the
   * smallest first. A proportion only picks a point on this staircase.
   */
  public static List<Plan> frontier(PlanReport.Problem problem, Target chip) {
    Target target = chip.withTiles(problem.tiles());
    if (problem.kind().equals(SLICE)) {
      Goal.Frontier<SlicePlan> goal = new Goal.Frontier<>();
      SlicePlan.search(SliceProblem.decode(problem.parameters()), target, goal);
      return List.copyOf(goal.plans());
    }
    ConvProblem convolution = ConvProblem.decode(problem.parameters());
    ConvPlan fastest = fastest(convolution, target);
    Goal.Frontier<ConvPlan> goal = new Goal.Frontier<>();
    goal.take(fastest);
    ConvSearch.run(convolution, target, true, goal);
    return goal.plans().stream()
        .filter(plan -> plan.tempBytes() <= fastest.tempBytes())
        .map(Plan.class::cast)
        .toList();
  }

  /** What a report is of, unless that is a gather or a scatter. */
  public static Optional<ConvProblem> convolutionOf(PlanReport.Problem problem) {
    return problem.kind().equals(CONVOLUTION)
        ? Optional.of(ConvProblem.decode(problem.parameters()))
        : Optional.empty();
  }

  /** Forgets all plans, so that a benchmark can time the search. */
  public static void clearCache() {
    FASTEST.clear();
    ANSWERS.clear();
  }

  /** FP8 is computed as half where the matrix unit lacks it, and always into half partials. */
  private static ConvProblem supported(ConvProblem p, Target target) {
    if (p.operands() != Precision.QUARTER) {
      return p;
    }
    boolean hardware = target.matrixUnit().quarterUnits() > 0;
    return new ConvProblem(
        p.groups(),
        p.batch(),
        p.inChannels(),
        p.outChannels(),
        p.axes(),
        hardware ? Precision.QUARTER : Precision.HALF,
        hardware ? Precision.HALF : p.partials());
  }

  /** Loops only save memory, so the search without a limit leaves them out. */
  static ConvPlan fastest(ConvProblem problem, Target target) {
    return FASTEST.get(
        new Question(problem, target, 0),
        _ -> searchConvolution(problem, target, Long.MAX_VALUE).orElseThrow());
  }

  static Optional<ConvPlan> searchConvolution(ConvProblem problem, Target target, long limit) {
    Goal.Fastest<ConvPlan> goal = new Goal.Fastest<>(limit);
    ConvSearch.run(problem, target, limit != Long.MAX_VALUE, goal);
    return goal.plan();
  }

  private static Planned planConvolution(ConvProblem problem, Target target, double proportion) {
    Choice<ConvPlan> choice =
        choose(
            fastest(problem, target),
            limitBytes(proportion, target),
            2 * target.bytesPerTile(),
            limit -> searchConvolution(problem, target, limit));
    ConvPlan plan = choice.plan;
    var identity = new PlanReport.Problem(CONVOLUTION, target.tilesPerIpu(), problem.encode());
    List<String> details = new ConvPlanText(plan).details();
    int peak = ConvMethod.peakMacs(problem, target);
    Work work =
        reported(plan.work(), target, report(choice, proportion, target, details, identity, peak));
    return new Planned(work, plan.inputMapping(), plan.weightMapping(), plan.outputMapping());
  }

  private static Planned planSlice(SliceProblem problem, Target target, double proportion) {
    LongFunction<Optional<SlicePlan>> search =
        limit -> {
          Goal.Fastest<SlicePlan> goal = new Goal.Fastest<>(limit);
          SlicePlan.search(problem, target, goal);
          return goal.plan();
        };
    // The slice planner does not double its limit: it goes straight to none.
    Choice<SlicePlan> choice =
        choose(
            search.apply(Long.MAX_VALUE).orElseThrow(), limitBytes(proportion, target), 0, search);
    SlicePlan plan = choice.plan;
    var identity = new PlanReport.Problem(SLICE, target.tilesPerIpu(), problem.encode());
    PlanReport report = report(choice, proportion, target, plan.details(), identity, 0);
    return new Planned(
        reported(plan.work(), target, report),
        plan.rowsMapping(),
        plan.tableMapping(),
        problem.scatter() ? plan.tableMapping() : plan.rowsMapping());
  }

  /** Doubles a limit that no plan meets until it reaches {@code ceiling}, then gives it up. */
  private static <P extends Plan> Choice<P> choose(
      P fastest, long requested, long ceiling, LongFunction<Optional<P>> search) {
    long limit = Math.max(1, requested);
    while (true) {
      boolean slack = fastest.tempBytes() <= limit;
      Optional<P> found = slack ? Optional.of(fastest) : search.apply(limit);
      if (found.isPresent()) {
        Limit effect = limit > requested ? Limit.RELAXED : slack ? Limit.SLACK : Limit.BINDING;
        return new Choice<>(found.get(), effect, limit);
      }
      if (limit >= ceiling) {
        return new Choice<>(fastest, Limit.DROPPED, limit);
      }
      limit *= 2;
    }
  }

  private static PlanReport report(
      Choice<?> choice,
      double proportion,
      Target target,
      List<String> details,
      PlanReport.Problem identity,
      int peakMacs) {
    long limit = limitBytes(proportion, target);
    String allowed = Units.bytes(limit) + " per tile";
    List<String> lines = new ArrayList<>(details);
    lines.add(
        switch (choice.limit) {
          case SLACK -> "This is the fastest plan; a higher proportion would change nothing.";
          case BINDING -> "A faster plan exists, but needs more than " + allowed + ".";
          case RELAXED ->
              "No plan fits in "
                  + allowed
                  + ", so the limit was raised to "
                  + Units.bytes(choice.relaxedTo)
                  + ".";
          case DROPPED -> "No plan fits in " + allowed + ", so the limit was dropped.";
        });
    Plan plan = choice.plan;
    return new PlanReport(
        proportion,
        limit,
        plan.tempBytes(),
        choice.limit,
        plan.summary(),
        lines,
        Optional.of(plan.layout()),
        identity,
        peakMacs);
  }

  private static Work reported(Work work, Target target, PlanReport report) {
    return new WorkBuilder(target).then(work).plan(report).build();
  }
}
