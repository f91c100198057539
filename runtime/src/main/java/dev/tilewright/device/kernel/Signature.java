package dev.tilewright.device.kernel;

import dev.tilewright.device.program.HostNode;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a kernel computes.
 *
 * @param body an {@link Operator} or a {@link HostNode}
 * @param inputs null where an optional input is absent
 * @param outputs null where an output is absent or its shape depends on data
 */
record Signature(
    Object body, List<@Nullable TensorInfo> inputs, List<@Nullable TensorInfo> outputs) {

  static String inputName(int index) {
    return "input" + index;
  }

  static String outputName(int index) {
    return "output" + index;
  }

  boolean hasOutput(int index) {
    return body instanceof HostNode host
        ? !host.node().output(index).isEmpty()
        : outputs.get(index) != null;
  }
}
