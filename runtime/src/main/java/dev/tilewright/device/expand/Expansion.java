package dev.tilewright.device.expand;

import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.Map;

/**
 * An operator as a graph of standard nodes at {@link Operator#OPSET}. It takes floats as float32.
 *
 * @param results the tensor that holds each of the operator's outputs
 */
public record Expansion(List<Node> nodes, Map<String, NdArray> constants, List<String> results) {

  /** One standard node. An omitted input has the empty name. */
  public record Node(Operator operator, List<String> inputs, List<String> outputs) {}

  /** The name under which the nodes read an input. */
  public static String inputName(int index) {
    return "operand" + index;
  }
}
