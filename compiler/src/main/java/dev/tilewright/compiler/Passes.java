package dev.tilewright.compiler;

import dev.tilewright.compiler.autodiff.Autodiff;
import dev.tilewright.compiler.front.DenseAttention;
import dev.tilewright.compiler.front.HalfPrecision;
import dev.tilewright.compiler.front.HoistConstants;
import dev.tilewright.compiler.front.ImportModel;
import dev.tilewright.compiler.front.Prune;
import dev.tilewright.compiler.front.QuantisedTensors;
import dev.tilewright.compiler.front.Schedule;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Scheduled;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.outline.Outline;
import dev.tilewright.compiler.parallel.SplitTensors;
import dev.tilewright.compiler.pipeline.CarryBetweenStages;
import dev.tilewright.compiler.pipeline.MainLoops;
import dev.tilewright.compiler.place.Place;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.compiler.serialise.SerialiseBatch;
import dev.tilewright.compiler.serialise.SerialiseMatMuls;
import dev.tilewright.compiler.state.CarryState;
import dev.tilewright.compiler.streaming.HostStreams;
import dev.tilewright.compiler.streaming.InsertCopies;
import dev.tilewright.compiler.streaming.Locations;
import dev.tilewright.compiler.streaming.OrderOps;
import dev.tilewright.compiler.streaming.OrderUpdate;
import dev.tilewright.compiler.streaming.Shards;
import dev.tilewright.compiler.streaming.StreamTensors;
import dev.tilewright.compiler.streaming.TieWeights;
import dev.tilewright.compiler.training.AddOptimizer;
import dev.tilewright.compiler.training.GradientSums;
import dev.tilewright.compiler.training.Recompute;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The compiler's passes, in the order in which they run. With assertions on, as in every test, the
 * {@link Invariants} are checked after each.
 */
final class Passes {
  private static final boolean CHECKED = Passes.class.desiredAssertionStatus();

  private final Ir ir;
  private @Nullable Strategy placed;
  private boolean homed;

  private Passes(Ir ir) {
    this.ir = ir;
    check("import");
  }

  /** The forward ops in the order in which they run, before they are placed. */
  static Ir forward(Model model, Settings settings, Map<String, NdArray> pinned) {
    return forward(model, settings, pinned, HalfPrecision.Reading.SMALL_WEIGHTS);
  }

  static Ir forward(
      Model model, Settings settings, Map<String, NdArray> pinned, HalfPrecision.Reading reading) {
    Ir ir = ImportModel.run(model, settings, pinned);
    Passes passes = new Passes(ir);
    passes.pass("carry state", () -> CarryState.run(ir));
    passes.pass("prune", () -> Prune.run(ir));
    DenseAttention.warn(ir);
    passes.pass("half precision", () -> HalfPrecision.run(ir, reading));
    passes.pass("split tensors", () -> SplitTensors.run(ir));
    passes.pass("hoist constants", () -> HoistConstants.run(ir));
    passes.pass("quantised tensors", () -> QuantisedTensors.run(ir));
    passes.pass("schedule", () -> Schedule.run(ir));
    return ir;
  }

  /** Runs the other passes on the forward ops. */
  static Scheduled rest(Ir forward, Reuse reuse) {
    return new Passes(forward).rest(reuse);
  }

  private Scheduled rest(Reuse reuse) {
    Strategy strategy = yielding("place", () -> placed = Place.run(ir));
    Locations locations = new Locations(ir, strategy.machine());
    Shards shards = new Shards(locations, strategy.replicas());
    pass("serialise the batch", () -> SerialiseBatch.run(ir));
    if (ir.settings().get(PlanningOptions.SERIALIZED_MATMULS)) {
      pass("serialise matmuls", () -> SerialiseMatMuls.run(ir, reuse.pieces()));
    }
    if (ir.settings().isTraining()) {
      Map<Tensor, Tensor> gradients =
          yielding("differentiate", () -> Autodiff.run(ir, strategy, reuse.derivations()));
      pass("sum gradients", () -> GradientSums.run(ir));

      pass("recompute", () -> Recompute.run(ir, strategy));
      pass("add the optimiser", () -> AddOptimizer.run(ir, strategy, locations, shards, gradients));
      pass("prune gradients", () -> Prune.run(ir));
    }
    pass("tie weights", () -> TieWeights.run(ir, strategy, locations));
    pass("order compute", () -> OrderOps.run(ir, strategy));
    DataFlow dataFlow =
        yielding("host streams", () -> HostStreams.run(ir, strategy, locations, shards));
    pass("stream tensors", () -> StreamTensors.run(ir, strategy, locations, shards));
    pass("carry between stages", () -> CarryBetweenStages.run(ir, strategy));
    homed = true;
    pass("insert copies", () -> InsertCopies.run(ir, strategy));
    pass("order transfers", () -> OrderOps.run(ir, strategy));
    pass("order the update", () -> OrderUpdate.run(ir, strategy));
    pass("outline", () -> Outline.run(ir));
    List<Op> run = yielding("main loops", () -> MainLoops.build(ir, strategy));
    return new Scheduled(ir, strategy.machine(), dataFlow, run);
  }

  private void pass(String name, Runnable pass) {
    Cancellation.check();
    pass.run();
    check(name);
  }

  private <T> T yielding(String name, Supplier<T> pass) {
    Cancellation.check();
    T result = pass.get();
    check(name);
    return result;
  }

  private void check(String pass) {
    List<String> broken = CHECKED ? Invariants.check(ir, placed, homed) : List.of();
    if (!broken.isEmpty()) {
      throw new IllegalStateException("After the pass '" + pass + "': " + broken);
    }
  }
}
