package dev.tilewright.compiler.place;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.Choices.Device;
import dev.tilewright.device.settings.Choices.Recomputation;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.Circumstances;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Condition;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Problem;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The rules that settings must keep among themselves. */
final class SettingsRules {
  private static final int FEWEST_IO_TILES = 32;

  private final Ir ir;
  private final Settings settings;
  private final Strategy strategy;
  private final List<Problem> problems = new ArrayList<>();

  private SettingsRules(Ir ir, Strategy strategy) {
    this.ir = ir;
    this.settings = ir.settings();
    this.strategy = strategy;
  }

  /** Returns the broken rules, and warns of settings that have no effect. */
  static List<Problem> check(Ir ir, Strategy strategy) {
    SettingsRules rules = new SettingsRules(ir, strategy);
    rules.device();
    rules.dataFlow();
    rules.transforms();
    rules.idleSettings();

    return rules.problems;
  }

  private void device() {
    Machine machine = strategy.machine();
    if (settings.get(DeviceOptions.DEVICE) != Device.MODEL) {
      ir.warnOfEstimate(
          "Runs go to Poplar (device = "
              + settings.get(DeviceOptions.DEVICE)
              + "), but this profile is an estimate from the IPU model",
          "To compare, use 'tilewright measure' or IPU › Measure with Poplar.");
    }
    forbid(
        machine.ipus() % machine.replicas() != 0,
        machine.ipus() + " IPUs cannot be divided among " + machine.replicas() + " replicas",
        "Make ipus a multiple of replicatedGraphCount.");
    forbid(
        !settings.get(PlacementOptions.REPLICATION) && settings.get(PlacementOptions.REPLICAS) > 1,
        "replicatedGraphCount is above 1, but replication is off",
        "Set enableReplicatedGraphs = true.");
    int io = machine.ioTiles();
    forbid(
        io != 0 && (io % 2 != 0 || io < FEWEST_IO_TILES || io >= machine.target().tilesPerIpu()),
        "numIOTiles must be 0, or an even number from 32 to below the "
            + machine.target().tilesPerIpu()
            + " tiles of an IPU, but is "
            + io,
        "");
    forbid(
        io != 0 && strategy.mode() == VirtualGraphMode.OFF,
        "IO tiles need virtual graphs",
        "Set virtualGraphMode to Auto, Manual or ExecutionPhases.");
    List<Double> ratios = settings.get(PlacementOptions.SPLIT_RATIOS);
    forbid(
        !ratios.isEmpty()
            && strategy.mode() == VirtualGraphMode.AUTO
            && (ratios.size() != machine.ipusPerReplica()
                || Math.abs(ratios.stream().mapToDouble(x -> x).sum() - 1) > 1e-3),
        "virtualGraphSplitRatios must hold one share for each of the "
            + machine.ipusPerReplica()
            + " IPUs and sum to 1, but is "
            + ratios,
        "");
  }

  private void dataFlow() {
    forbid(
        settings.get(TrainingOptions.GRADIENT_ACCUMULATION) && !settings.isTraining(),
        "Gradient accumulation needs training",
        "Set a loss, or turn enableGradientAccumulation off.");
    forbid(
        !settings.get(TrainingOptions.GRADIENT_ACCUMULATION)
            && settings.get(TrainingOptions.ACCUMULATION_FACTOR) > 1,
        "accumulationFactor is above 1, but gradient accumulation is off",
        "Set enableGradientAccumulation = true.");
    forbid(
        !settings.isTraining() && settings.find(TrainingOptions.OPTIMIZER_TYPE).isPresent(),
        "An optimiser is set, but no loss",
        "Set loss to the scalar tensor to minimise.");
    settings
        .find(TrainingOptions.OPTIMIZER_MODE)
        .ifPresent(
            mode ->
                forbid(
                    mode.type() != settings.get(TrainingOptions.OPTIMIZER_TYPE),
                    "optimizer.mode "
                        + settings.entries().get(TrainingOptions.OPTIMIZER_MODE.key())
                        + " belongs to another optimizer.type",
                    "Set the two together."));
    forbid(
        settings.get(TrainingOptions.NESTEROV) && settings.get(TrainingOptions.DAMPENING) != 0,
        "Nesterov momentum cannot be dampened",
        "Set optimizer.defaultDampening = 0.");
    ir.anchors()
        .forEach(
            (name, type) -> {
              forbid(
                  strategy.batchesPerStep() % type.period() != 0,
                  "The anchor '"
                      + name
                      + "' is "
                      + type
                      + ", which does not divide batchesPerStep = "
                      + strategy.batchesPerStep(),
                  "");
              forbid(
                  type.kind() == AnchorType.Kind.EVERY_N && strategy.pipelined() && explicitLoops(),
                  "Explicit pipelining does not support the EveryN anchor '" + name + "'",
                  "Anchor it as All.");
            });
  }

  private void transforms() {
    boolean explicitRecomputation = settings.get(CodeOptions.EXPLICIT_RECOMPUTATION);
    forbid(
        settings.find(PhaseOptions.PHASES).orElse(0) > 1
            && strategy.mode() != VirtualGraphMode.EXECUTION_PHASES,
        "executionPhaseSettings.phases is above 1, but virtualGraphMode is not ExecutionPhases",
        "");
    forbid(
        strategy.phased() && strategy.phaseStages() > strategy.machine().ipusPerReplica(),
        "Two stages of execution phases need two IPUs in each replica",
        "Raise ipus, or set executionPhaseSettings.stages = 1.");
    forbid(
        settings.get(FlowOptions.EXPLICIT_MAIN_LOOPS) && !settings.get(FlowOptions.HOST_COPY_OPS),
        "enableExplicitMainLoops needs useHostCopyOps",
        "Set useHostCopyOps = true.");
    forbid(
        settings.get(CodeOptions.ALIAS_ZERO_COPY) && !explicitRecomputation,
        "aliasZeroCopy needs explicitRecomputation",
        "Set explicitRecomputation = true.");
    forbid(
        settings.get(CodeOptions.AUTO_RECOMPUTATION) == Recomputation.PIPELINE
            && !strategy.pipelined()
            && !strategy.phased(),
        "autoRecomputation = Pipeline needs pipelining",
        "Set enablePipelining = true, or use Standard.");
    if (strategy.pipelined()) {
      forbid(
          strategy.phased(),
          "Pipelining and execution phases exclude each other",
          "Turn one of them off.");
      forbid(
          explicitLoops() && !explicitRecomputation,
          "Explicit pipelining needs explicitRecomputation",
          "Set explicitRecomputation = true.");
      forbid(
          !explicitLoops() && settings.get(CodeOptions.ALIAS_ZERO_COPY),
          "aliasZeroCopy does not work with implicit pipelining",
          "Set useHostCopyOps and enableExplicitMainLoops.");
      forbid(
          strategy.mode() == VirtualGraphMode.OFF
              || (!explicitLoops() && strategy.machine().ipusPerReplica() < 2),
          "Pipelining needs virtual graphs on at least two IPUs",
          "Annotate IPUs, or set ipus and virtualGraphMode = \"Auto\".");
    }
  }

  /** Of settings that all lack the same condition. */
  private void warnOfIdle(List<Circumstances.Idle> idle) {
    Condition unmet = idle.getFirst().unmet();
    String keys = idle.stream().map(Circumstances.Idle::key).collect(Collectors.joining(", "));
    String message = keys + (idle.size() == 1 ? " has" : " have") + " no effect " + unmet;
    if (unmet.equals(Condition.POPLAR)) {
      ir.warnOfEstimate(message, "");
    } else {
      ir.warn(message, "");
    }
  }

  private void idleSettings() {
    if (strategy.mode() == VirtualGraphMode.EXECUTION_PHASES && !strategy.phased()) {
      ir.warn(
          "There are fewer than two execution phases, so phasing is off",
          "Set executionPhaseSettings.phases, or annotate phases.");
    }
    Map<String, List<Circumstances.Idle>> byReason = new LinkedHashMap<>();
    for (Circumstances.Idle idle : strategy.circumstances(settings).idle()) {
      byReason.computeIfAbsent(idle.unmet().toString(), _ -> new ArrayList<>()).add(idle);
    }
    byReason.values().forEach(this::warnOfIdle);
    if (strategy.mode() == VirtualGraphMode.OFF && strategy.machine().ipusPerReplica() > 1) {
      ir.warn(
          "Without virtual graphs a replica uses only the first of its "
              + strategy.machine().ipusPerReplica()
              + " IPUs",
          "Annotate IPUs, or set virtualGraphMode = \"Auto\".");
    }
  }

  private boolean explicitLoops() {
    return settings.get(FlowOptions.EXPLICIT_MAIN_LOOPS) && settings.get(FlowOptions.HOST_COPY_OPS);
  }

  private void forbid(boolean broken, String message, String remedy) {
    if (broken) {
      problems.add(Problem.error(message, remedy));
    }
  }
}
