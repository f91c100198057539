package dev.tilewright.device.kernel;

import static java.util.Objects.requireNonNull;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxTensorLike;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One ONNX Runtime session that evaluates one operator on operands of fixed types and shapes. */
final class Kernel implements AutoCloseable {
  private final Signature signature;
  private final OrtSession session;
  private final Set<Integer> fixed;

  private Kernel(Signature signature, OrtSession session, Set<Integer> fixed) {
    this.signature = signature;
    this.session = session;
    this.fixed = fixed;
  }

  /** Builds a kernel. Inputs that never change may be given now, so that they are packed once. */
  static Kernel build(Signature signature, Map<Integer, NdArray> fixed) {
    OrtException first = null;
    for (Widening widening : Widening.values()) {
      Map<String, OnnxTensorLike> initializers = new HashMap<>();
      try (OrtSession.SessionOptions options = OnnxRuntime.sessionOptions()) {
        for (Map.Entry<Integer, NdArray> input : fixed.entrySet()) {
          initializers.put(Signature.inputName(input.getKey()), Carriers.wrap(input.getValue()));
        }
        if (!fixed.isEmpty()) {
          options.addExternalInitializers(initializers);
          options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.ALL_OPT);
        }
        return new Kernel(
            signature,
            OnnxRuntime.environment()
                .createSession(KernelModel.of(signature, widening, fixed.keySet()), options),
            fixed.keySet());
      } catch (OrtException e) {
        first = first == null ? e : first;
      } finally {
        initializers.values().forEach(OnnxTensorLike::close);
      }
    }
    throw new KernelException(requireNonNull(first));
  }

  /**
   * Evaluates into the given outputs, and fills in those that are null because their shape depends
   * on data.
   */
  void run(List<@Nullable NdArray> inputs, List<@Nullable NdArray> outputs) {
    Map<String, OnnxTensor> feeds = new HashMap<>();
    Map<String, OnnxTensor> pinned = new HashMap<>();
    Map<String, Integer> requested = new HashMap<>();
    Map<NdArray, NdArray> carried = new IdentityHashMap<>(0);
    try {
      for (int i = 0; i < inputs.size(); i++) {
        NdArray input = inputs.get(i);
        if (input != null && !fixed.contains(i)) {
          feeds.put(Signature.inputName(i), Carriers.wrap(inCarrier(input, carried)));
        }
      }
      for (int i = 0; i < outputs.size(); i++) {
        NdArray output = outputs.get(i);
        if (output != null) {
          pinned.put(Signature.outputName(i), Carriers.wrap(inCarrier(output, carried)));
        } else if (signature.hasOutput(i)) {
          requested.put(Signature.outputName(i), i);
        }
      }
      try (OrtSession.Result result = session.run(feeds, requested.keySet(), pinned)) {
        requested.forEach(
            (name, i) -> outputs.set(i, Carriers.unwrap(result.get(name).orElseThrow())));
      }
      for (NdArray output : outputs) {
        NdArray carrier = carried.get(output);
        if (output != null && carrier != null) {
          output.data().copyFrom(carrier.cast(output.type()).data());
        }
      }
    } catch (OrtException e) {
      throw new KernelException(e);
    } finally {
      feeds.values().forEach(OnnxTensor::close);
      pinned.values().forEach(OnnxTensor::close);
    }
  }

  private static NdArray inCarrier(NdArray array, Map<NdArray, NdArray> carried) {
    return Carriers.isFree(array.type())
        ? array
        : carried.computeIfAbsent(array, _ -> array.cast(Carriers.of(array.type())).toNative());
  }

  @Override
  public void close() {
    try {
      session.close();
    } catch (OrtException e) {
      throw new KernelException(e);
    }
  }
}
