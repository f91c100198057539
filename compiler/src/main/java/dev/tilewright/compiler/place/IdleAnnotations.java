package dev.tilewright.compiler.place;

import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.ValueKind;
import dev.tilewright.onnx.model.Annotations;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Warns of annotations that change nothing under the settings in force. */
final class IdleAnnotations {
  private final Ir ir;
  private final Set<Annotations> present;

  private IdleAnnotations(Ir ir, Set<Annotations> present) {
    this.ir = ir;
    this.present = present;
  }

  /** Takes the different annotations that the ops have. */
  static void report(Ir ir, Strategy strategy, Set<Annotations> present) {
    new IdleAnnotations(ir, present).report(strategy);
  }

  private void report(Strategy strategy) {
    boolean automatic = strategy.mode() == VirtualGraphMode.AUTO;
    if (automatic || strategy.mode() == VirtualGraphMode.OFF) {
      warn(
          on -> on.ipu().isPresent(),
          "The IPU has no effect under virtualGraphMode = " + ValueKind.spell(strategy.mode()),
          "Set virtualGraphMode = \"Manual\" to follow the annotations.");
    }
    if (!strategy.pipelined() || automatic) {
      warn(
          on -> on.pipelineStage().isPresent(),
          "The pipeline stage has no effect "
              + (strategy.pipelined() ? "under virtualGraphMode = Auto" : "without pipelining"),
          "");
    }
    if (!strategy.phased()) {
      warn(
          on -> on.executionPhase().orElse(0) > 0,
          "The execution phase has no effect unless virtualGraphMode is ExecutionPhases",
          "");
    }
    if (!ir.settings().isTraining()) {
      warn(on -> on.recompute().orElse(false), "Recomputation has no effect without a loss", "");
    }
    if (ir.settings().get(PlanningOptions.PRECISION) != Choices.Precision.HALF) {
      warn(Annotations::keepsFloat, "Keeping float32 has no effect unless precision is half", "");
    }
    unread();
    if (strategy.machine().ioTiles() == 0) {
      warn(
          on ->
              on.onIoTiles()
                  || on.outputLocation()
                      .filter(at -> at.loadOnIoTiles() || at.storeOnIoTiles())
                      .isPresent(),
          "The tile set has no effect without IO tiles",
          "Set numIOTiles.");
    }
  }

  /** Annotations that PopART's op does not read. */
  private void unread() {
    warn(
        Set.of("GRU", "RNN")::contains,
        on -> on.availableMemoryProportion().isPresent(),
        "The memory proportion has no effect on a GRU or an RNN",
        "A GRU takes that of lstmOptions.");
    warn(
        Set.of("LSTM", "GRU", "RNN")::contains,
        on -> on.partialsType().isPresent(),
        "The partials type has no effect on a recurrent layer",
        "An LSTM or a GRU takes that of lstmOptions.");
    warn(
        "Gemm"::equals,
        on -> on.matMulSerialization().isPresent() || on.outputType().isPresent(),
        "Serialisation and the output type have no effect on a Gemm",
        "Use a MatMul and an Add.");
  }

  private void warn(Predicate<Annotations> annotated, String why, String remedy) {
    warn(_ -> true, annotated, why, remedy);
  }

  private void warn(
      Predicate<String> types, Predicate<Annotations> annotated, String why, String remedy) {
    if (present.stream().noneMatch(annotated)) {
      return;
    }
    List<Op> ops =
        ir.opsWhere(
            op -> types.test(op.origin().type()) && annotated.test(op.context().annotations()));
    if (!ops.isEmpty()) {
      ir.warn(why + ": " + Culprits.describe(ops), remedy, Culprits.nodes(ops));
    }
  }
}
