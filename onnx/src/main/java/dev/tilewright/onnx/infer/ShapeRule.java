package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Dim;
import java.util.List;

/** Gives an operator's outputs. Throws {@link IllegalArgumentException} on a mismatch. */
@FunctionalInterface
public interface ShapeRule {
  List<Value> apply(Call call);

  /** The rule of the many operators whose outputs are shaped like their first input. */
  static List<Value> likeInput(Call call) {
    return call.gives(call.dims(0));
  }

  /** The rule of the operators whose inputs all broadcast to one shape. */
  static List<Value> broadcast(Call call) {
    List<Dim> result = call.dims(0);
    // Before opset 7 the second operand was stretched to the first, on request.
    if (call.opset() < 7 && call.attributes().getBoolean("broadcast", false)) {
      return call.gives(result);
    }
    for (int i = 1; i < Math.max(call.inputs().size(), call.schema().inputs().size()); i++) {
      result = Broadcast.of(result, call.dims(i));
    }
    return call.gives(result);
  }
}
