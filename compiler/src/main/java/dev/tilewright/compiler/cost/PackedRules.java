package dev.tilewright.compiler.cost;

import dev.tilewright.onnx.model.Domains;
import java.util.function.IntToLongFunction;

/**
 * Products by weights that are packed several to a byte, and mixtures of experts. The matrix unit
 * takes only floats, so weights are unpacked at every use, a slice at a time.
 */
final class PackedRules {
  /** Shift and mask, convert, then subtract the zero point and scale. */
  private static final Rate UNPACK = Rate.ADD.times(2).then(Rate.CAST_INTEGER, Rate.SCALED_ADD);

  /**
   * Of the planner's share of memory, the part that an unpacked slice may take; the plan exchanges
   * a copy of it and needs partials too.
   */
  private static final double SLICE_SHARE = 0.25;

  private PackedRules() {}

  static void register(CostTable rules) {
    rules.add(
        Domains.MICROSOFT,
        "MatMulNBits MatMulBnb4 MatMulBlockQuantizedFp4Weight",
        op -> product(op, 5));
    rules.add(Domains.MICROSOFT, "MatMulBlockQuantizedFp8Weight", op -> product(op, 4));
    rules.add(Domains.MICROSOFT, "DynamicQuantizeLSTM", PackedRules::lstm);
    rules.add(Domains.MICROSOFT, "MoE", op -> experts(op, 2, false));
    rules.add(Domains.MICROSOFT, "QMoE", op -> experts(op, 3, true));
  }

  private static void lstm(Costing op) {
    for (int weights = 1; weights <= 2; weights++) {
      Layout floats = op.place(weights).withElementBytes(op.input(0).elementBytes());
      op.loop("dequantise", floats, Rate.CAST_INTEGER.then(Rate.SCALED_ADD));
      op.work().hold(floats.bytes());
    }
    RecurrentRules.forward(op, "LSTM");
  }

  private static void product(Costing op, int biasInput) {
    Operand a = op.input(0);
    Layout result = unpacking(op, 1, a.span(0, a.rank() - 1), a.dim(-1), op.output().dim(-1), true);
    op.work().macs(Math.multiplyExact(a.elements(), op.output().dim(-1)));
    op.place(1);
    op.result(0, result);
    op.optionalInput(biasInput).ifPresent(bias -> Contraction.addBias(op, bias.shape(), result));
  }

  /** Charges the cycles of {@code groups} products, and returns where their result is. */
  private static Layout unpacking(Costing op, long groups, long m, long k, long n, boolean packed) {
    int bytes = op.input(0).elementBytes();
    double room =
        SLICE_SHARE
            * op.call().hints().proportion()
            * op.target().bytesPerTile()
            * op.target().tilesPerIpu();
    long slices =
        packed ? Math.clamp((long) Math.ceil((double) groups * k * n * bytes / room), 1, n) : 1;
    long columns = Math.ceilDiv(n, slices);
    Costing slice = op.body();
    if (packed) {
      Layout weights = Layout.linear(groups * k * columns, bytes, op.target());
      slice.loop("unpack", weights, UNPACK);
      slice.work().hold(weights.bytes());
    }
    Layout result = Contraction.matmul(slice, groups, m, k, columns).run(0, 1);
    op.work().repeat(slice.finish().work(), slices);
    return slices == 1 ? result : Layout.linear(groups * m * n, bytes, op.target());
  }

  /**
   * Weights stay on their tiles and tokens go to them. Shapes are fixed, so every expert works on
   * an equal share of the routed tokens, and on one at least.
   */
  private static void experts(Costing op, int inputsPerLayer, boolean packed) {
    Operand x = op.input(0);
    long width = x.dim(-1);
    long experts = op.input(1).dim(-1);
    long routed = x.elements() / width * op.attributes().getLong("k", 1);
    long each = Math.ceilDiv(routed, experts);
    long perByte =
        packed && !op.attributes().getString("quant_type", "").equals("fp8")
            ? Byte.SIZE / op.attributes().getLong("expert_weight_bits", 4)
            : 1;
    IntToLongFunction features =
        layer ->
            op.optionalInput(2 + inputsPerLayer * layer)
                .map(weights -> weights.elements() * perByte / experts / width)
                .orElse(0L);
    long up = features.applyAsLong(0) + features.applyAsLong(2);
    long down = features.applyAsLong(1);

    Reduction scores =
        Reduction.over(op.input(1), op.place(1), axis -> axis == op.input(1).rank() - 1);
    NormalizationRules.softmax(op, scores);
    for (long choice = 0; choice < op.attributes().getLong("k", 1); choice++) {
      scores.run(op, "choose expert", Reduction.Kind.ARG_EXTREME);
    }
    Layout dealt = Layout.linear(experts * each * width, x.elementBytes(), op.target());
    op.loop("deal tokens", dealt, Rate.CAST, dealt.bytes());
    Layout hidden = unpacking(op, experts, each, width, up, packed);
    op.loop("activation", hidden, Rate.SWISH.then(Rate.ADD));
    op.work().hold(dealt.bytes().plus(hidden.bytes()));
    unpacking(op, experts, each, down, width, packed);
    Layout result = op.linear(op.output());
    op.loop("mix", result, Rate.SCALED_ADD.times(op.attributes().getLong("k", 1)), dealt.bytes());
    op.work().macs(Math.multiplyExact(routed, width * (up + down)));
    op.result(0, result);
  }
}
