package dev.tilewright.device.kernel;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.HostNode;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates operators on arrays in native memory, building each kernel the first time that it is
 * needed.
 */
public final class KernelLibrary implements AutoCloseable {

  /** Shapes that depend on data can ask for kernels without end. */
  private static final int MOST_KERNELS = 20_000;

  private final Map<Key, Kernel> kernels = new HashMap<>();

  /** A signature, with the addresses of the constant inputs that are built into the kernel. */
  private record Key(Signature signature, Map<Integer, Long> fixed) {}

  /**
   * Evaluates an operator into the given outputs.
   *
   * @param constant tells the inputs whose memory and contents stay the same while this library is
   *     open
   */
  public void run(
      Operator operator,
      List<@Nullable NdArray> inputs,
      IntPredicate constant,
      List<@Nullable NdArray> outputs) {
    if (outputs.stream().allMatch(output -> output == null || output.size() == 0)) {
      return;
    }
    if (operator.is(InternalOp.RANDOM)) {
      RandomKernel.run(operator.attributes(), inputs, requireNonNull(outputs.getFirst()));
      return;
    }
    // Products run faster once they have laid out their constant weights in their own way.
    boolean packs = operator.is(Trait.MATMUL) || operator.is(Trait.CONVOLUTION);
    // MatMulNBits takes up the offer to round its input to bytes only if its weights are built in.
    boolean roundsInput = packs && operator.attributes().getLong("accuracy_level", 0) == 4;
    Map<Integer, NdArray> fixed = new HashMap<>();
    for (int i = 1; i < inputs.size() && packs; i++) {
      NdArray input = inputs.get(i);
      if (input != null
          && constant.test(i)
          && (input.type().isFloat() || roundsInput)
          && Carriers.isFree(input.type())) {
        fixed.put(i, input);
      }
    }
    kernel(operator, inputs, outputs, fixed).run(inputs, outputs);
  }

  /** Evaluates a host node. Outputs whose shape depends on data are given as null and filled in. */
  public void run(HostNode node, List<@Nullable NdArray> inputs, List<@Nullable NdArray> outputs) {
    kernel(node, inputs, outputs, Map.of()).run(inputs, outputs);
  }

  private Kernel kernel(
      Object body,
      List<@Nullable NdArray> inputs,
      List<@Nullable NdArray> outputs,
      Map<Integer, NdArray> fixed) {
    if (kernels.size() >= MOST_KERNELS) {
      close();
    }
    Map<Integer, Long> addresses = new HashMap<>();
    fixed.forEach((index, array) -> addresses.put(index, array.data().address()));
    return kernels.computeIfAbsent(
        new Key(new Signature(body, infos(inputs), infos(outputs)), addresses),
        key -> Kernel.build(key.signature(), fixed));
  }

  private static List<@Nullable TensorInfo> infos(List<@Nullable NdArray> arrays) {
    List<@Nullable TensorInfo> infos = new ArrayList<>(arrays.size());
    for (NdArray array : arrays) {
      infos.add(array == null ? null : array.info());
    }
    return infos;
  }

  @Override
  public void close() {
    kernels.values().forEach(Kernel::close);
    kernels.clear();
  }
}
