package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Limits;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Makes the tensors of nodes' results, and remembers what is known of those with open shapes. */
final class ResultTensors {
  private final Map<Tensor, Value> dynamicFacts = new HashMap<>();

  List<@Nullable Tensor> of(Node node, List<Value> values) {
    List<@Nullable Tensor> outputs = new ArrayList<>();
    for (int i = 0; i < node.outputs().size(); i++) {
      outputs.add(node.output(i).isEmpty() ? null : tensorOf(node.output(i), values.get(i)));
    }
    return outputs;
  }

  private Tensor tensorOf(String name, Value value) {
    Optional<TensorInfo> info = value.info();
    if (info.isPresent()) {
      requireCountable(name, info.get());
      return Tensor.activation(name, info.get());
    }
    TensorType type = value.tensorType();
    long[] dims =
        type.hasRank()
            ? type.dims().stream().mapToLong(dim -> dim.isFixed() ? dim.size() : 1).toArray()
            : new long[0];
    Tensor tensor =
        Tensor.dynamic(
            name,
            TensorInfo.of(
                type.type() == ElementType.UNDEFINED ? ElementType.FLOAT32 : type.type(), dims));
    dynamicFacts.put(tensor, value);
    return tensor;
  }

  /** Refuses sizes that the sums over tiles and steps could not hold. */
  static void requireCountable(String name, TensorInfo info) {
    double bytes =
        LongStream.of(info.shape().dims())
            .asDoubleStream()
            .reduce(info.type().bits() / 8.0, (a, b) -> a * b);
    if (bytes > Limits.TENSOR_BYTES) {
      throw new ModelException(
          "Tensor '" + name + "' of " + info + " is too large: the limit is 1 PiB",
          "Check its dimensions.");
    }
  }

  Value facts(Tensor tensor) {
    return tensor.isDynamic()
        ? dynamicFacts.getOrDefault(tensor, Value.UNKNOWN)
        : Emitter.facts(tensor);
  }
}
