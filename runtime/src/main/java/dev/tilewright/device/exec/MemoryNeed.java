package dev.tilewright.device.exec;

import com.sun.management.OperatingSystemMXBean;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.program.Step;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.lang.management.ManagementFactory;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

/** The least memory of this computer that executing a program takes, found without allocating. */
public final class MemoryNeed {
  private final Map<Step, List<Buffer>> lastUses;
  private final Set<Step> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Set<Buffer> live = new HashSet<>();
  private double bytes;
  private double peak;

  private MemoryNeed(Program program) {
    lastUses = Lifetimes.lastUses(program);
  }

  /**
   * Refuses a program that cannot run here.
   *
   * @throws ModelException if it needs more than the computer's memory and swap
   */
  public static void require(Program program) {
    var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    require(program, system.getTotalMemorySize() + system.getTotalSwapSpaceSize());
  }

  static void require(Program program, long available) {
    DataFlow flow = program.dataFlow();
    double weights =
        program.buffers().stream()
            .filter(buffer -> buffer.role().isPersistent() && buffer.role() != Role.STASH)
            .mapToDouble(
                buffer ->
                    (double) buffer.info().bytes()
                        * (buffer.initial() == null
                                || buffer.initial().splitAxis() == Buffer.Initial.UNSPLIT
                            ? 1
                            : program.machine().tensorParallel()))
            .sum();
    double streams =
        flow.inputs().stream().mapToDouble(input -> size(input.info(), flow.shapeOf(input))).sum()
            + flow.anchors().stream()
                .mapToDouble(
                    anchor ->
                        size(anchor.info(), flow.shapeOf(anchor.type(), anchor.info().shape())))
                .sum();
    var need = new MemoryNeed(program);
    need.visit(program.steps());
    double activations = need.peak * program.machine().copies();
    if (weights + streams + activations > available) {
      throw new ModelException(
          "A run needs at least %s of this computer's memory, which has %s: %s of weights, %s of inputs and results, and %s of activations"
              .formatted(
                  Units.bytes(weights + streams + activations),
                  Units.bytes(available),
                  Units.bytes(weights),
                  Units.bytes(streams),
                  Units.bytes(activations)),
          "Lower the batch, batchesPerStep or the replicas, or anchor fewer tensors. Profiling needs none of this memory.");
    }
  }

  private static double size(TensorInfo each, Shape all) {
    return LongStream.of(all.dims())
        .asDoubleStream()
        .reduce(each.type().bits() / 8.0, (a, b) -> a * b);
  }

  /** Only computed results have memory of their own: copies and views share it. */
  private void visit(List<Step> steps) {
    for (Step step : steps) {
      if (!seen.add(step)) {
        continue;
      }
      if (step instanceof Step.Compute compute) {
        compute.writes().stream()
            .filter(
                result ->
                    result.role() == Role.ACTIVATION && result.alias() instanceof Buffer.Alias.None)
            .filter(live::add)
            .forEach(result -> bytes += (double) result.info().bytes());
        peak = Math.max(peak, bytes);
      }
      step.bodies().forEach(this::visit);
      lastUses.getOrDefault(step, List.of()).stream()
          .filter(live::remove)
          .forEach(dead -> bytes -= (double) dead.info().bytes());
    }
  }
}
