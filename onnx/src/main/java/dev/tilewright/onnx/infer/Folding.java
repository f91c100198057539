package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.schema.RuleTable;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Computes small constant tensors: the arithmetic that exporters leave in a graph to work out
 * shapes, masks and scales. Anything larger or rarer is left to the kernels.
 */
final class Folding {
  /** The most elements that a folded tensor may have. */
  static final int MAX_ELEMENTS = 4096;

  /** Stored floats larger than this are weights, which never decide a shape. */
  private static final int MAX_STORED_FLOATS = 64;

  /** Fills in the one output of a call whose inputs are all constant. */
  @FunctionalInterface
  interface Kernel {
    void run(Call call, NdArray output);
  }

  private static final RuleTable<Kernel> KERNELS = new RuleTable<>();

  static {
    ArithmeticKernels.register(KERNELS);
    MovementKernels.register(KERNELS);
  }

  private Folding() {}

  /** What inference knows about a stored tensor: its contents too, when they are small. */
  static Value valueOf(Initializer tensor) {
    TensorInfo info = tensor.info();
    boolean wanted =
        isFoldable(info) && (!info.type().isFloat() || info.elements() <= MAX_STORED_FLOATS);
    return wanted && tensor.isAvailable() ? Value.of(tensor.load()) : Value.of(info);
  }

  private static boolean isFoldable(TensorInfo info) {
    ElementType type = info.type();
    // Casts to the narrow types have rounding and saturation modes that the kernels implement.
    return type.isNumeric()
        && type.bits() >= (type.isFloat() ? 16 : 8)
        && type != ElementType.UINT64
        && info.elements() <= MAX_ELEMENTS;
  }

  /** The outputs, with their contents where the inputs decide them. */
  static List<Value> fold(Call call, List<Value> outputs) {
    if (!call.schema().domain().equals(Domains.ONNX) || outputs.getFirst().constant().isPresent()) {
      return outputs;
    }
    boolean allConstant = true;
    boolean anySymbolic = false;
    for (int i = 0; i < call.inputs().size(); i++) {
      // CastLike takes nothing but the type from its second input.
      allConstant &= call.isSettled(i) || (i == 1 && call.schema().name().equals("CastLike"));
      anySymbolic |= call.has(i) && call.value(i).symbolicEntries().isPresent();
    }
    if ((!allConstant && !anySymbolic)
        || !outputs.stream()
            .allMatch(output -> output.info().filter(Folding::isFoldable).isPresent())) {
      return outputs;
    }
    try {
      return allConstant
          ? run(call, outputs).stream().map(Value::of).toList()
          : SymbolicFolding.fold(call, outputs);
    } catch (Call.Undecidable leftToTheKernels) {
      return outputs;
    }
  }

  /** Throws {@link Call.Undecidable} when there is no kernel for the call. */
  static List<NdArray> run(Call call, List<Value> outputs) {
    boolean isSplit = call.schema().name().equals("Split");
    Optional<Kernel> kernel = KERNELS.find(Domains.ONNX, call.schema().name());
    Call.needs(isSplit || kernel.isPresent());
    Stream<ElementType> types =
        call.constants().stream().flatMap(Optional::stream).map(NdArray::type);
    Call.needs(types.allMatch(type -> type.isNumeric() && type != ElementType.UINT64));
    List<NdArray> results =
        outputs.stream().map(output -> NdArray.zerosOnHeap(output.info().orElseThrow())).toList();
    if (isSplit) {
      MovementKernels.split(call, results);
    } else {
      kernel.orElseThrow().run(call, results.getFirst());
    }
    return results;
  }
}
