package dev.tilewright.device.timing;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.AlikeWarnings;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Estimates what a program costs on the IPU model. It needs shapes only, never any data. */
public final class ProfileBuilder {
  private final Program program;
  private final StepTable steps;
  private final Demands demands;
  private final MemoryAnalysis memory;

  private ProfileBuilder(Program program) {
    this.program = program;
    steps = new StepTable(program);
    demands = new Demands(steps, program.machine().ipusPerReplica());
    memory = new MemoryAnalysis(program, steps);
  }

  /**
   * Does the work that a program's estimate and its profile share.
   *
   * @throws ModelException here or later, if the run is so long that its cycles cannot be counted
   */
  public static ProfileBuilder of(Program program) {
    return counting(() -> new ProfileBuilder(program));
  }

  /** Profiles one run. */
  public Profile profile() {
    return counting(() -> build(true));
  }

  /** The same but for the timeline and the overlapped cycles, which take long in a pipeline. */
  public Profile profileWithoutTimeline() {
    return counting(() -> build(false));
  }

  /** The main figures of the profile, without the rest. */
  public Estimate estimate() {
    int lastStage = 0;
    long[] busy = new long[program.machine().ipusPerReplica()];
    for (StepTable.Entry step : steps.leaves()) {
      Placement at = step.leaf().placement();
      lastStage = Math.max(lastStage, at.stage());
      if (demands.of(step).serial() && at.tiles() == Choices.TileSet.COMPUTE) {
        busy[at.ipu()] +=
            demands.of(step).cycles().total()
                * (step.executions / program.dataFlow().microBatches());
      }
    }
    Timing timing = counting(() -> new Timing(program, steps, demands, false));
    return new Estimate(
        program.machine().target(),
        run(program),
        timing.cycles().total(),
        timing.latency(),
        lastStage + 1,
        memory.fullest(),
        LongStream.of(busy).boxed().toList());
  }

  private static <T> T counting(Supplier<T> figures) {
    try {
      return figures.get();
    } catch (ArithmeticException e) {
      if (!String.valueOf(e.getMessage()).contains("overflow")) {
        throw e;
      }
      throw new ModelException(
          "The run is too large: its cycles exceed 64-bit counts",
          "Lower batchesPerStep, accumulationFactor or the trip counts of its loops.",
          e);
    }
  }

  private Profile build(boolean withTimeline) {
    Machine machine = program.machine();

    OpTable ops = new OpTable(steps, program.dataFlow().microBatches());
    Timing timing = new Timing(program, steps, demands, withTimeline);
    Profile oneRank =
        new Profile(
            Profile.Source.ESTIMATED,
            machine.target(),
            run(program),
            timing.cycles(),
            memory.profile(ops),
            ops.ops(machine),
            steps.leaves().stream()
                .map(step -> describe(step.leaf(), ops.opOf(step.index)))
                .toList(),
            ProgramTree.of(steps),
            timing.timeline(),
            hostOperators(steps, false),
            hostOperators(steps, true),
            List.of(),
            warnings(program),
            withTimeline ? Set.of() : Set.of(ProfilePart.TIMELINE));
    return AllRanks.of(oneRank, machine);
  }

  private static Profile.Run run(Program program) {
    Machine machine = program.machine();
    DataFlow flow = program.dataFlow();
    return new Profile.Run(
        machine.ipus(), machine.replicas(), machine.ioTiles(), flow.microBatches(), flow.samples());
  }

  private static StepProfile describe(Step.Leaf leaf, int op) {
    Placement placement = leaf.placement();
    return new StepProfile(
        StepTable.kindOf(leaf),
        name(leaf),
        op,
        placement.ipu(),
        placement.tiles() == Choices.TileSet.IO,
        leaf.work());
  }

  private static String name(Step.Leaf leaf) {
    return switch (leaf) {
      case Step.Compute compute -> compute.operator().type();
      case Step.OnHost _ -> leaf.origin().type() + " on the host";
      case Step.Copy copy -> several(copy.reads(), buffer -> "copy " + buffer.name());
      case Step.Transfer transfer -> several(transfer.moves(), ProfileBuilder::name);
      case Step.Collective collective ->
          collective.kind().name().toLowerCase(Locale.ROOT).replace('_', '-')
              + " "
              + collective.input().name();
      case Step.Stash stash -> "stash " + stash.value().name();
      case Step.Restore restore -> "restore " + restore.value().name();
    };
  }

  private static String name(Move<Buffer> move) {
    return switch (move) {
      case Move.FromHost<Buffer> input -> "input " + input.stream();
      case Move.ToHost<Buffer> anchor -> "output " + anchor.stream();
      case Move.Load<Buffer> load -> "load " + load.remote().name();
      case Move.Store<Buffer> store -> "store " + store.remote().name();
    };
  }

  private static <T> String several(List<T> parts, Function<T, String> name) {
    return parts.isEmpty()
        ? "nothing"
        : name.apply(parts.getFirst())
            + (parts.size() > 1 ? " and " + (parts.size() - 1) + " more" : "");
  }

  /** The types of the operators on the host that Tilewright knows, or of those that it does not. */
  private static List<String> hostOperators(StepTable steps, boolean known) {
    return steps.leaves().stream()
        .map(StepTable.Entry::leaf)
        .filter(leaf -> leaf instanceof Step.OnHost host && host.node().known() == known)
        .map(leaf -> ((Step.OnHost) leaf).node().node().opType())
        .distinct()
        .toList();
  }

  private static List<String> warnings(Program program) {
    return AlikeWarnings.merged(program.warnings()).stream().map(Problem::message).toList();
  }
}
