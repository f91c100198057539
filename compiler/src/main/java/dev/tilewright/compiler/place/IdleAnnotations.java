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
import java.util.function.Predicate;

/** Warns of annotations that change nothing under the settings in force. */
final class IdleAnnotations {
  private IdleAnnotations() {}

  static void report(Ir ir, Strategy strategy) {
    boolean automatic = strategy.mode() == VirtualGraphMode.AUTO;
    if (automatic || strategy.mode() == VirtualGraphMode.OFF) {
      warn(
          ir,
          on -> on.ipu().isPresent(),
          "The IPU has no effect under virtualGraphMode = " + ValueKind.spell(strategy.mode()),
          "Set virtualGraphMode = \"Manual\" to follow the annotations.");
    }
    if (!strategy.pipelined() || automatic) {
      warn(
          ir,
          on -> on.pipelineStage().isPresent(),
          "The pipeline stage has no effect "
              + (strategy.pipelined() ? "under virtualGraphMode = Auto" : "without pipelining"),
          "");
    }
    if (!strategy.phased()) {
      warn(
          ir,
          on -> on.executionPhase().orElse(0) > 0,
          "The execution phase has no effect unless virtualGraphMode is ExecutionPhases",
          "");
    }
    if (!ir.settings().isTraining()) {
      warn(
          ir, on -> on.recompute().orElse(false), "Recomputation has no effect without a loss", "");
    }
    if (ir.settings().get(PlanningOptions.PRECISION) != Choices.Precision.HALF) {
      warn(
          ir,
          Annotations::keepsFloat,
          "Keeping float32 has no effect unless precision is half",
          "");
    }
    unread(ir);
    if (strategy.machine().ioTiles() == 0) {
      warn(
          ir,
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
  private static void unread(Ir ir) {
    warnOf(
        ir,
        op ->
            (is(op, "GRU") || is(op, "RNN"))
                && op.context().annotations().availableMemoryProportion().isPresent(),
        "The memory proportion has no effect on a GRU or an RNN",
        "A GRU takes that of lstmOptions.");
    warnOf(
        ir,
        op ->
            (is(op, "LSTM") || is(op, "GRU") || is(op, "RNN"))
                && op.context().annotations().partialsType().isPresent(),
        "The partials type has no effect on a recurrent layer",
        "An LSTM or a GRU takes that of lstmOptions.");
    warnOf(
        ir,
        op ->
            is(op, "Gemm")
                && (op.context().annotations().matMulSerialization().isPresent()
                    || op.context().annotations().outputType().isPresent()),
        "Serialisation and the output type have no effect on a Gemm",
        "Use a MatMul and an Add.");
  }

  private static boolean is(Op op, String type) {
    return op.origin().type().equals(type);
  }

  private static void warn(Ir ir, Predicate<Annotations> annotated, String why, String remedy) {
    warnOf(ir, op -> annotated.test(op.context().annotations()), why, remedy);
  }

  private static void warnOf(Ir ir, Predicate<Op> idle, String why, String remedy) {
    List<Op> ops = ir.opsWhere(idle);
    if (!ops.isEmpty()) {
      ir.warn(why + ": " + Culprits.describe(ops), remedy, Culprits.nodes(ops));
    }
  }
}
