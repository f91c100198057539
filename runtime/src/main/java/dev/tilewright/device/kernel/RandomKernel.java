package dev.tilewright.device.kernel;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates {@link InternalOp#RANDOM}, which ONNX Runtime cannot: its generators keep a state
 * instead of taking a seed.
 */
final class RandomKernel {
  private RandomKernel() {}

  static void run(Attributes attributes, List<@Nullable NdArray> inputs, NdArray output) {
    NdArray seed = requireNonNull(inputs.getFirst());
    long site = new SplittableRandom(attributes.getLong("site")).nextLong();
    SplittableRandom random =
        new SplittableRandom(site ^ ((seed.getLong(0) << 32) + seed.getLong(1)));
    String distribution = attributes.getString("distribution");
    double dropped = distribution.equals("mask") ? requireNonNull(inputs.get(1)).getDouble(0) : 0;
    double offset = attributes.getFloat("offset", 0);
    double scale = attributes.getFloat("scale", 1);
    for (long i = 0; i < output.size(); i++) {
      output.setDouble(
          i,
          switch (distribution) {
            case "mask" -> random.nextDouble() >= dropped ? 1 : 0;
            case "normal" -> offset + scale * random.nextGaussian();
            default -> offset + scale * random.nextDouble();
          });
    }
  }
}
