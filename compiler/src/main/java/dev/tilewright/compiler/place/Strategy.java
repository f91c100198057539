package dev.tilewright.compiler.place;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.Circumstances;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.TargetFile;
import dev.tilewright.onnx.model.Annotations;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/**
 * How a model is spread over IPUs and time, once the annotations have filled in what the settings
 * leave open.
 *
 * @param phases the number of forward phases; 0 without phases
 * @param phaseStages 2 when even and odd IPUs take turns
 */
public record Strategy(
    VirtualGraphMode mode,
    Machine machine,
    int phases,
    int phaseStages,
    boolean pipelined,
    int batchesPerStep,
    int accumulationFactor) {

  static Strategy of(Ir ir, Set<Annotations> all) {
    Settings settings = ir.settings();

    boolean pipelined = settings.get(PlacementOptions.PIPELINING);
    int annotatedIpus = count(all, Annotations::ipu);
    int neededIpus =
        annotatedIpus == 0 && pipelined ? count(all, Annotations::pipelineStage) : annotatedIpus;
    int wantedPhases =
        settings.find(PhaseOptions.PHASES).orElse(count(all, Annotations::executionPhase));
    VirtualGraphMode mode =
        settings
            .find(PlacementOptions.VIRTUAL_GRAPH_MODE)
            .orElse(
                wantedPhases > 1 && !pipelined
                    ? VirtualGraphMode.EXECUTION_PHASES
                    : neededIpus > 0 ? VirtualGraphMode.MANUAL : VirtualGraphMode.OFF);
    int phases = mode == VirtualGraphMode.EXECUTION_PHASES && wantedPhases > 1 ? wantedPhases : 0;
    int replicas =
        settings.get(PlacementOptions.REPLICATION) ? settings.get(PlacementOptions.REPLICAS) : 1;
    int copies = replicas * ir.tensorParallel();
    int perReplica =
        switch (mode) {
          case OFF -> 1;
          case AUTO -> settings.get(PlacementOptions.SPLIT_RATIOS).size();
          case MANUAL -> neededIpus;
          case EXECUTION_PHASES ->
              Math.max(
                  neededIpus, phases > 0 ? settings.find(PhaseOptions.PHASE_STAGES).orElse(1) : 1);
        };
    int ipus =
        settings
            .find(DeviceOptions.IPUS)
            .orElse(
                copies * Math.clamp(perReplica, 1, Math.max(1, DeviceOptions.MOST_IPUS / copies)));
    if (ir.tensorParallel() > 1 && (ipus % copies != 0 || ipus > DeviceOptions.MOST_IPUS)) {
      throw new SettingsException(
          ipus
              + " IPUs cannot be divided into groups of tensorParallel = "
              + ir.tensorParallel()
              + (replicas > 1 ? " for each of " + replicas + " replicas" : "")
              + "; make ipus a multiple of "
              + copies
              + ", up to "
              + DeviceOptions.MOST_IPUS);
    }
    boolean alternating =
        ipus / copies > 1
            && all.stream()
                .allMatch(
                    a ->
                        a.ipu().isEmpty()
                            || (a.executionPhase().isPresent()
                                && a.executionPhase().getAsInt() % 2 == a.ipu().getAsInt() % 2));
    return new Strategy(
        mode,
        new Machine(
            target(settings),
            ipus,
            replicas,
            settings.get(DeviceOptions.IO_TILES),
            ir.tensorParallel()),
        phases,
        settings.find(PhaseOptions.PHASE_STAGES).orElse(alternating ? 2 : 1),
        pipelined,
        settings.get(FlowOptions.BATCHES_PER_STEP),
        settings.get(TrainingOptions.GRADIENT_ACCUMULATION)
            ? settings.get(TrainingOptions.ACCUMULATION_FACTOR)
            : 1);
  }

  /**
   * The target that some settings choose.
   *
   * @throws SettingsException when there is no such target
   */
  public static Target target(Settings settings) {
    Target target = TargetFile.resolve(settings.get(DeviceOptions.TARGET));
    return settings.find(DeviceOptions.TILES_PER_IPU).map(target::withTiles).orElse(target);
  }

  /** What decides which of the settings apply. */
  public Circumstances circumstances(Settings settings) {
    return new Circumstances(settings, mode, phased(), machine.ipusPerReplica());
  }

  public boolean phased() {
    return phases > 1;
  }

  public int replicas() {
    return machine.replicas();
  }

  public boolean accumulates() {
    return accumulationFactor > 1;
  }

  /** The number of micro-batches in the innermost loop, which is the depth of a pipeline. */
  public int depth() {
    return accumulates() ? accumulationFactor : batchesPerStep;
  }

  private static int count(Set<Annotations> all, Function<Annotations, OptionalInt> index) {
    return all.stream().map(index).flatMapToInt(OptionalInt::stream).max().orElse(-1) + 1;
  }
}
