package dev.tilewright.compiler.streaming;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** The values that stay on the chip in place of the inputs under {@code syntheticDataMode}. */
final class SyntheticInputs {
  private SyntheticInputs() {}

  /** A constant for each input; none when the inputs are streamed. */
  static Map<Tensor, Tensor> of(Ir ir) {
    Choices.SyntheticData mode = ir.settings().get(FlowOptions.SYNTHETIC_DATA);
    long seed = ir.settings().get(FlowOptions.RANDOM_SEED);
    Map<Tensor, Tensor> constants = new HashMap<>();
    ir.inputs()
        .forEach(
            (input, tensor) -> {
              if (mode != Choices.SyntheticData.OFF && !input.name().equals(DataFlow.SEED_STREAM)) {
                TensorInfo info = tensor.info();
                var initial =
                    new Buffer.Initial(
                        input.name(),
                        info,
                        false,
                        () -> values(info, mode, seed + input.name().hashCode()));
                constants.put(tensor, Tensor.stored(input.name(), info, Role.CONSTANT, initial));
              }
            });
    return constants;
  }

  /** Integers are zero in every mode, which is a valid index into any table. */
  private static NdArray values(TensorInfo info, Choices.SyntheticData mode, long seed) {
    NdArray values = NdArray.zeros(info);
    if (mode != Choices.SyntheticData.ZEROS && info.type().isFloat()) {
      SplittableRandom random = new SplittableRandom(seed);
      for (long i = 0; i < values.size(); i++) {
        values.setDouble(
            i,
            mode == Choices.SyntheticData.RANDOM_NORMAL
                ? random.nextGaussian()
                : random.nextDouble(-1, 1));
      }
    }
    return values;
  }
}
