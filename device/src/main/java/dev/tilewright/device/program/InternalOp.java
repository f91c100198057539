package dev.tilewright.device.program;

import dev.tilewright.onnx.model.Attributes;

/**
 * The operators that the compiler adds. Each is one op with a cost rule of its own; only the
 * executor expands it into standard nodes. Inputs and outputs are given in order, and optional ones
 * may be absent.
 */
public enum InternalOp {
  /**
   * (x or y, dy) to dx, element by element. Has the forward op's attributes, and its type as {@code
   * of}.
   */
  UNARY_GRAD("UnaryGrad"),
  /**
   * (a, b) to their product, for operands of equal rank whose leading axes broadcast. {@code
   * transA} and {@code transB} swap the last two axes first. {@code operand} is 0 in the gradient
   * of the left operand and 1 in that of the right.
   */
  MATMUL_GRAD("MatMulGrad"),
  /**
   * (dy, w) to dx, with the forward Conv's {@code strides, pads, dilations, group, kernel_shape},
   * all explicit.
   */
  CONV_DATA_GRAD("ConvDataGrad"),
  /** (x, dy) to dw, with the attributes of {@link #CONV_DATA_GRAD}. */
  CONV_WEIGHTS_GRAD("ConvWeightsGrad"),
  /**
   * (x, y, dy) to dx, with explicit {@code kernel_shape, strides, pads, dilations} and {@code
   * ceil_mode}.
   */
  MAX_POOL_GRAD("MaxPoolGrad"),
  /** (dy) to dx, with the attributes of {@link #MAX_POOL_GRAD} and {@code count_include_pad}. */
  AVERAGE_POOL_GRAD("AveragePoolGrad"),
  /** (y, dy) to dx over {@code axes}; {@code log} is 1 for LogSoftmax. */
  SOFTMAX_GRAD("SoftmaxGrad"),
  /**
   * (x, scale, dy) to (dx, dscale, dbias), for statistics over {@code axes} with {@code epsilon};
   * {@code centred} is 0 where the mean is not subtracted. The scale has x's rank and broadcasts,
   * and its two gradients have its shape.
   */
  NORM_GRAD("NormGrad"),
  /**
   * (indices, dy) to the gradient of a Gather's table along {@code axis}: a scatter-add into zeros.
   */
  GATHER_GRAD("GatherGrad"),
  /**
   * (dy) to dx, with the forward Resize's attributes and a {@code scales} or {@code sizes} entry
   * for every axis.
   */
  RESIZE_GRAD("ResizeGrad"),
  /** (probabilities, labels, dy) to the gradient of ai.graphcore's Nll, with its attributes. */
  NLL_GRAD("NllGrad"),
  /**
   * (X, W, R, B, lengths, h0, c0, P, Y, dY, dYh, dYc) to (dX, dW, dR, dB, dh0, dc0, dP), for the
   * ONNX operator {@code of} (LSTM, GRU or RNN) with its attributes. All but X, W and R are
   * optional.
   */
  RECURRENT_GRAD("RecurrentGrad"),
  /**
   * (sum, x) to sum + {@code scale} × x, written over the sum. With {@code sparse}, x is padding or
   * a lookup's gradient whose zeros need never exist.
   */
  ACCUMULATE("Accumulate"),
  /**
   * (state, new, [starts], [full]) to the state, written over it. Its first {@code dropped}
   * positions along {@code axis} go, or only in the samples that are full; the new ones come last
   * if {@code append} is 1, and else at each sample's start.
   */
  WRITE_STATE("WriteState"),
  /** (x, scale, zero point) to x, quantised and dequantised. */
  FAKE_QUANTISE("FakeQuantise"),
  /** (bytes) to their four-bit fields, low bits first. */
  UNPACK("Unpack"),
  /** (x) to x, as every rank of a tensor-parallel group reads it. Its gradient is their sum. */
  SHARE("Share"),
  /** (sum) to zeros, written over it. */
  ZERO("Zero"),
  /** (w, g, [velocity]) to (w, [velocity]), written over them. */
  SGD_UPDATE("SgdUpdate"),
  /**
   * (w, g, m, v, [step]) to (w, m, v, [step]), written over them. For Lamb the first output is the
   * direction instead.
   */
  ADAM_UPDATE("AdamUpdate"),
  /** (w, direction, w's sum of squares, the direction's sum of squares) to w, written over it. */
  LAMB_UPDATE("LambUpdate"),
  /** (w, g, a1, [a2], [a3]) to (w, a1, [a2], [a3]), written over them. */
  ADAPTIVE_UPDATE("AdaptiveUpdate"),
  /**
   * (seed, [p]) to random elements that depend only on the seed and {@code site}. {@code
   * distribution} is {@code uniform} or {@code normal}, with {@code offset} and {@code scale}, or
   * {@code mask}: true with the probability 1 - p.
   */
  RANDOM("Random");

  private final String type;

  InternalOp(String type) {
    this.type = type;
  }

  public String type() {
    return type;
  }

  public Operator with(Attributes attributes) {
    return new Operator(Operator.INTERNAL, type, 1, attributes);
  }
}
