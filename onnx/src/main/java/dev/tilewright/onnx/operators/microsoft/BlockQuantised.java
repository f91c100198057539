package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Algebra;
import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** Weights that are packed several to a byte, with a scale for each block of them. */
final class BlockQuantised {
  static final String GPU_LAYOUT =
      "weights that were shuffled for a GPU's kernels; build the model for the CPU instead";

  /** What bitsandbytes' codes stand for: FP4's, then NormalFloat4's. */
  private static final double[][] CODES = {
    {
      0,
      1 / 192.0,
      2 / 3.0,
      1,
      1 / 3.0,
      0.5,
      1 / 6.0,
      0.25,
      -0.0,
      -1 / 192.0,
      -2 / 3.0,
      -1,
      -1 / 3.0,
      -0.5,
      -1 / 6.0,
      -0.25
    },
    {
      -1,
      -0.69619280,
      -0.52507305,
      -0.39491749,
      -0.28444138,
      -0.18477343,
      -0.09105004,
      0,
      0.07958030,
      0.16093020,
      0.24611230,
      0.33791524,
      0.44070983,
      0.56261700,
      0.72295684,
      1
    }
  };

  private BlockQuantised() {}

  static void define(Definitions ops) {
    ops.add("MatMulNBits", BlockQuantised::productShapes)
        .is(Trait.MATMUL, Trait.PARAMETERISED)
        .as(f -> FusedLayers.biased(f, f.input(0).matMul(weights(f).swap(0, 1)), 5));
    ops.add("MatMulBnb4", BlockQuantised::productShapes)
        .is(Trait.MATMUL, Trait.PARAMETERISED)
        .as(BlockQuantised::byCodes);
    ops.add("GatherBlockQuantized")
        .is(Trait.SLICING, Trait.PARAMETERISED)
        .as(BlockQuantised::gather);
  }

  private static List<Value> productShapes(Call call) {
    List<Dim> a = call.dimsAtLeast(0, 1);
    boolean transposed = call.attributes().getBoolean("transB", true);
    Dim inner = Dim.of(call.attributes().getLong(transposed ? "K" : "N"));
    if (Dims.conflict(a.getLast(), inner)) {
      throw new IllegalArgumentException(
          "the input " + a + " does not end in the " + inner + " features of the weights");
    }
    return call.gives(
        Dims.replace(a, a.size() - 1, Dim.of(call.attributes().getLong(transposed ? "N" : "K"))));
  }

  /**
   * The fields of each byte along the last axis, low bits first, as floats. PopART has no shifts.
   */
  static Term unpacked(Term bytes, int bits) {
    Algebra f = bytes.algebra();
    f.require(bits > 0 && Byte.SIZE % bits == 0, bits + " bits");
    int fields = Byte.SIZE / bits;
    if (fields == 1) {
      return bytes.asFloat();
    }
    Term shifted =
        bytes
            .asFloat()
            .unsqueeze(-1)
            .times(
                f.table(
                    TensorInfo.of(f.floatType(), fields), i -> Math.scalb(1.0, (int) -i * bits)))
            .apply("Floor");
    return shifted
        .plus(-Math.scalb(1.0, bits), shifted.times(Math.scalb(1.0, -bits)).apply("Floor"))
        .regroup(bytes.rank() - 1, bytes.dim(-1) * fields);
  }

  /**
   * Fields less their zero points, times their scales, each of which serves a block along an axis.
   */
  static Term scaled(Term fields, Term zeros, Term scales, int axis, long block) {

    UnaryOperator<Term> spread =
        x ->
            x.rank() == 0 || x.dim(axis) == 1
                ? x
                : x.pick(axis, LongStream.range(0, fields.dim(axis)).map(i -> i / block));
    if (axis != fields.rank() - 1 || fields.dim(axis) % block != 0) {
      return fields.minus(spread.apply(zeros)).times(spread.apply(scales));
    }
    Term blocks = fields.regroup(axis, fields.dim(axis) / block, block);
    return blocks
        .minus(zeros.unsqueeze(-1))
        .times(scales.unsqueeze(-1))
        .regroup(axis, fields.dim(axis));
  }

  /** Packed zero points, or else the middle of the range. */
  static Term zeroPoints(Formula f, Optional<Term> given, int bits, long count) {
    return given
        .map(
            zeros ->
                zeros.type() == ElementType.UINT8
                    ? unpacked(zeros, bits).slice(-1, 0, count)
                    : zeros.asFloat())
        .orElse(f.number(Math.scalb(1.0, bits - 1)));
  }

  /** As [N, K]. */
  private static Term weights(Formula f) {
    f.require(!f.flag("weight_prepacked"), GPU_LAYOUT);
    long columns = f.attributes().getLong("N");
    int bits = f.attributes().getInt("bits", 4);
    Term scales = f.input(2).reshape(columns, -1);
    Term zeros =
        zeroPoints(f, f.optional(3).map(given -> given.reshape(columns, -1)), bits, scales.dim(1));
    Term fields =
        unpacked(f.input(1).reshape(columns, -1), bits).slice(1, 0, f.attributes().getLong("K"));
    if (f.has(4)) {
      Term groups = f.input(4).slice(0, 0, fields.dim(1));
      return fields
          .minus(zeros.rank() == 0 ? zeros : zeros.gather(1, groups))
          .times(scales.gather(1, groups));
    }
    return scaled(fields, zeros, scales, 1, f.attributes().getLong("block_size"));
  }

  private static Term byCodes(Formula f) {
    long columns = f.attributes().getLong("N");
    long inner = f.attributes().getLong("K");
    // Here the high bits come first.
    Term codes =
        unpacked(f.input(1).reshape(-1, 1), 4)
            .reverse(1)
            .reshape(-1)
            .slice(0, 0, columns * inner)
            .cast(ElementType.INT32);
    Term fields =
        f.constant(
                NdArray.ofDoubles(
                    f.floatType(), Shape.of(16), CODES[f.attributes().getInt("quant_type")]))
            .gather(0, codes);
    Term weights =
        scaled(fields, f.number(0), f.input(2), 0, f.attributes().getLong("block_size"))
            .reshape(columns, inner);
    return f.input(0)
        .matMul(f.attributes().getBoolean("transB", true) ? weights.swap(0, 1) : weights);
  }

  /** Only the rows that are picked are unpacked. */
  private static Term gather(Formula f) {
    Term data = f.input(0);
    int along = Axes.normalize(f.attributes().getInt("gather_axis", 0), data.rank());
    int blocked = Axes.normalize(f.attributes().getInt("quantize_axis", 1), data.rank());
    UnaryOperator<Term> picked = x -> along == blocked ? x : x.gather(along, f.input(1));
    int bits = f.attributes().getInt("bits", 4);
    boolean packed = data.type() == ElementType.UINT8;
    Term fields = packed ? unpacked(picked.apply(data), bits) : picked.apply(data).asFloat();
    Term zeros =
        packed || f.has(3)
            ? zeroPoints(f, f.optional(3).map(picked), bits, f.input(2).dim(-1))
            : f.number(0);
    Term rows =
        scaled(
            fields,
            zeros,
            picked.apply(f.input(2)),
            blocked > along ? blocked + f.input(1).rank() - 1 : blocked,
            f.attributes().getLong("block_size", 128));
    return along == blocked ? rows.gather(along, f.input(1)) : rows;
  }
}
