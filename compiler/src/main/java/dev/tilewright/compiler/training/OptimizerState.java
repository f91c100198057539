package dev.tilewright.compiler.training;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Makes the state tensors of the optimiser. */
record OptimizerState(Ir ir, Optimizer optimizer) {
  /** A weight's state in the order of the update's operands, with null for each that is absent. */
  List<@Nullable Tensor> of(Tensor weight) {
    List<@Nullable Tensor> state = new ArrayList<>();
    optimizer
        .statePrefixes()
        .forEach(prefix -> state.add(prefix.isEmpty() ? null : state(prefix, weight)));
    return state;
  }

  static boolean isStep(Tensor state) {
    return state.name().startsWith(Optimizer.STEP);
  }

  /** A state tensor, which resumes from the initialiser of its name if the model has one. */
  private Tensor state(String prefix, Tensor weight) {
    String name = prefix + weight.name();
    TensorInfo own = optimizer.stateInfo(prefix, weight);
    // The state of a weight that is split over a tensor-parallel group is split with it.
    Buffer.Initial split =
        Optional.ofNullable(weight.initial())
            .filter(
                initial ->
                    initial.splitAxis() != Buffer.Initial.UNSPLIT
                        && own.shape().equals(weight.shape()))
            .orElse(null);
    TensorInfo info = split == null ? own : own.withShape(split.whole().shape());
    Optional<Initializer> saved = ir.model().graph().initializer(name);
    if (saved.isPresent() && saved.get().info().elements() != info.elements()) {
      throw new ModelException(
          "The optimiser state '"
              + name
              + "' should be "
              + info
              + ", but the model holds "
              + saved.get().info(),
          "Remove it to start afresh.");
    }
    double share = optimizer.initialShare(prefix);
    Supplier<NdArray> data =
        saved
            .<Supplier<NdArray>>map(initializer -> () -> initializer.load().reshape(info.shape()))
            .orElse(() -> multiple(weight, info, share));
    Tensor tensor =
        Tensor.stored(
            name,
            own,
            Role.OPTIMIZER_STATE,
            new Buffer.Initial(
                name,
                info,
                false,
                data,
                split == null ? Buffer.Initial.UNSPLIT : split.splitAxis()));
    ir.name(name, tensor);
    return tensor;
  }

  private static NdArray multiple(Tensor weight, TensorInfo info, double share) {
    NdArray result = NdArray.zeros(info);
    if (share != 0) {
      NdArray values = requireNonNull(weight.initial()).data().get();
      LongStream.range(0, result.size())
          .forEach(i -> result.setDouble(i, share * values.getDouble(i)));
    }
    return result;
  }
}
