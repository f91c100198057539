package dev.tilewright.compiler.parallel;

import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.onnx.model.ModelException;
import java.util.List;

/** What the setting and the annotations ask of a tensor-parallel group. */
final class Group {
  private Group() {}

  /** The IPUs in a group, on which the setting and every annotation must agree. */
  static int size(Ir ir) {
    List<Op> annotated =
        ir.ops().stream()
            .filter(op -> op.context().annotations().tensorParallel().orElse(1) > 1)
            .toList();
    int setting = ir.settings().find(PlacementOptions.TENSOR_PARALLEL).orElse(1);
    int count =
        setting > 1 || annotated.isEmpty()
            ? setting
            : annotated.getFirst().context().annotations().tensorParallel().orElse(1);
    List<Op> others =
        annotated.stream()
            .filter(op -> op.context().annotations().tensorParallel().orElse(1) != count)
            .toList();
    if (!others.isEmpty()) {
      throw new ModelException(
          Culprits.error(
              "A tensor-parallel group has "
                  + count
                  + " IPUs, but these nodes ask for another number",
              others,
              "Annotate them with " + count + " to split them, or with 1 to keep them whole."));
    }
    return count;
  }

  /** By its annotation, or else by the setting. */
  static boolean maySplit(Op op, Ir ir) {
    return op.context()
            .annotations()
            .tensorParallel()
            .orElseGet(() -> ir.settings().find(PlacementOptions.TENSOR_PARALLEL).orElse(1))
        > 1;
  }
}
