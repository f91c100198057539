package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Folds a batch normalisation with fixed statistics into the weights of the convolution before it.
 */
final class BatchNormFolding {
  private final Operands in;

  BatchNormFolding(Operands in) {
    this.in = in;
  }

  Optional<Fusion> endingAt(Node norm) {
    if (!norm.is("BatchNormalization")
        || norm.outputs().size() > 1
        || norm.attributes().getBoolean("training_mode", false)
        || !norm.attributes().getBoolean("spatial", true)
        || !in.isPrivate(norm.input(0))) {
      return Optional.empty();
    }
    return in.graph()
        .producer(norm.input(0))
        .filter(node -> node.is("Conv") || node.is("ConvTranspose"))
        .filter(
            conv ->
                Stream.concat(conv.reads().stream().skip(1), norm.inputs().stream().skip(1))
                    .allMatch(name -> in.stored(name).isPresent()))
        .map(
            conv ->
                new Fusion(
                    "BatchNormalization into " + conv.opType(), 1, out -> folded(conv, norm, out)));
  }

  private NdArray load(String tensor) {
    return in.stored(tensor).orElseThrow().load();
  }

  private Node folded(Node conv, Node norm, Fusion.Output out) {
    NdArray kernel = load(conv.input(1));
    double[] scale = load(norm.input(1)).toDoubles();
    double[] shift = load(norm.input(2)).toDoubles();
    double[] mean = load(norm.input(3)).toDoubles();
    double[] variance = load(norm.input(4)).toDoubles();
    double[] bias =
        conv.input(2).isEmpty() ? new double[scale.length] : load(conv.input(2)).toDoubles();
    for (int channel = 0; channel < scale.length; channel++) {
      scale[channel] /= Math.sqrt(variance[channel] + norm.attributes().getFloat("epsilon", 1e-5f));
      bias[channel] = (bias[channel] - mean[channel]) * scale[channel] + shift[channel];
    }
    long[] strides = kernel.shape().strides();
    long inputsPerGroup = kernel.shape().dim(0) / conv.attributes().getLong("group", 1);
    NdArray scaled = NdArray.zeros(kernel.info());
    for (long i = 0; i < kernel.size(); i++) {
      // A transposed convolution has its input channels first.
      long channel =
          conv.is("Conv")
              ? i / strides[0]
              : i / strides[0] / inputsPerGroup * kernel.shape().dim(1)
                  + i % strides[0] / strides[1];
      scaled.setDouble(i, kernel.getDouble(i) * scale[(int) channel]);
      if (Double.isInfinite(scaled.getDouble(i))) {
        throw new ModelException("the folded weights would overflow " + kernel.type().label(), "");
      }
    }
    return Fusion.node(
        conv.opType(),
        conv.attributes(),
        List.of(
            conv.input(0),
            out.weight().apply(conv.input(1), scaled),
            out.weight()
                .apply(
                    norm.input(2), NdArray.ofDoubles(kernel.type(), Shape.of(bias.length), bias))));
  }
}
