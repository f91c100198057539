package dev.tilewright.compiler.tune;

import dev.tilewright.compiler.plan.ConvProblem;
import dev.tilewright.compiler.plan.Planner;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.model.Annotations;
import java.util.Locale;
import java.util.Optional;

/** What a profiled MatMul must cost under other annotations, by asking the planner alone. */
final class Replanning {
  private Replanning() {}

  /** The cycles of its new plans, without rearranging or joining anything; 0 if not known. */
  static long leastCycles(OpProfile op, Annotations before, Annotations after, Target chip) {
    PlanReport report = op.plan().filter(_ -> op.type().equals("MatMul")).orElse(null);
    if (report == null
        || !before.partialsType().equals(after.partialsType())
        || (before.availableMemoryProportion().isPresent()
            && after.availableMemoryProportion().isEmpty())) {
      return 0;
    }
    boolean recut = !before.matMulSerialization().equals(after.matMulSerialization());
    // The report is then of a piece already, or of a gradient, whose axes are in another order.
    if (recut && (before.matMulSerialization().isPresent() || op.pass() == Pass.BACKWARD)) {
      return 0;
    }
    Optional<Annotations.MatMulSerialization> cut = after.matMulSerialization().filter(_ -> recut);
    Target target = chip.withTiles(report.problem().tiles());
    double proportion = after.availableMemoryProportion().orElse(report.proportion());
    return Planner.convolutionOf(report.problem())
            .flatMap(whole -> cut.isPresent() ? piece(whole, cut.get()) : Optional.of(whole))
            .map(problem -> Planner.plan(problem, target, proportion).work().cycles())
            .orElse(0L)
        * cut.map(Annotations.MatMulSerialization::factor).orElse(1);
  }

  /** One of the pieces, if they are equal. */
  private static Optional<ConvProblem> piece(
      ConvProblem whole, Annotations.MatMulSerialization how) {
    String mode = how.mode().toLowerCase(Locale.ROOT);
    int rows = mode.equals("input_channels") ? how.factor() : 1;
    int terms = mode.equals("reducing_dim") ? how.factor() : 1;
    int columns = mode.equals("output_channels") ? how.factor() : 1;
    boolean equal =
        rows * terms * columns > 1
            && whole.batch() % rows == 0
            && whole.inChannels() % terms == 0
            && whole.outChannels() % columns == 0;
    return equal
        ? Optional.of(
            ConvProblem.matmul(
                whole.groups(),
                whole.batch() / rows,
                whole.inChannels() / terms,
                whole.outChannels() / columns,
                whole.operands(),
                whole.partials()))
        : Optional.empty();
  }
}
