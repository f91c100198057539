package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntFunction;

/**
 * The operators on signed bytes without zero points that ONNX Runtime's optimiser fuses for a GPU.
 * It lays activations out by rows and weights by columns; cuBLAS's tiled orders are not covered.
 */
final class OrderedQuantised {
  private static final int BY_COLUMNS = 0;
  private static final int BY_ROWS = 1;

  private OrderedQuantised() {}

  static void define(Definitions ops) {
    ops.add("QuantizeWithOrder", ShapeRule::likeInput)
        .as(f -> quantised(f, byRows(f, "order_input", "order_output"), 1));
    ops.add("DequantizeWithOrder", ShapeRule::likeInput)
        .as(f -> real(f, byRows(f, "order_input", "order_output"), 1).cast(f.resultType(0)));
    ops.add("QOrderedGelu", ShapeRule::likeInput)
        .as(f -> quantised(f, real(f, f.input(0), 1).apply("Gelu"), 2));
    ops.add("QOrderedLayerNormalization", ShapeRule::likeInput)
        .as(
            f -> {
              Term x = real(f, byRows(f, "order_X", "order_Y"), 1);
              return quantised(
                  f,
                  x.apply(
                      "LayerNormalization",
                      f.attributes().filter(name -> !name.startsWith("order")),
                      f.input(2).cast(x.type()),
                      f.optional(3).map(bias -> bias.cast(x.type())).orElse(f.absent())),
                  4);
            });
    ops.add(
            "QOrderedMatMul",
            call -> call.gives(withColumns(call, call.dimsAtLeast(2, 2).getLast())))
        .is(Trait.MATMUL)
        .as(
            f -> {
              Term a = byRows(f, "order_A", "order_Y");
              Term y = FusedLayers.biased(f, product(f, a, 2, 3, "order_B"), 5);
              return quantised(f, f.has(6) ? y.plus(real(f, f.input(6), 7)) : y, 4);
            });
    ops.add(
            "QOrderedAttention",
            call -> call.gives(withColumns(call, call.dims(7, 2, 2).getLast())))
        .is(Trait.MATMUL)
        .as(OrderedQuantised::attention);
  }

  private static List<Dim> withColumns(Call call, Dim columns) {
    return Dims.replace(call.dimsAtLeast(0, 2), call.dims(0).size() - 1, columns);
  }

  /** The first input, which with the result must be in the usual order. */
  private static Term byRows(Formula f, String... orders) {
    for (String order : orders) {
      f.require(f.attributes().getInt(order, BY_ROWS) == BY_ROWS, "that " + order);
    }
    return f.input(0);
  }

  private static Term real(Formula f, Term x, int scale) {
    return x.apply("DequantizeLinear", f.input(scale));
  }

  private static Term quantised(Formula f, Term x, int scale) {
    return x.cast(f.input(scale).type())
        .apply("QuantizeLinear", f.input(scale), f.number(ElementType.INT8, 0));
  }

  /** Weights in the order of columns keep the shape that they had by rows. */
  private static Term product(Formula f, Term a, int weights, int scale, String order) {
    int layout = f.attributes().getInt(order);
    f.require(layout == BY_COLUMNS || layout == BY_ROWS, "that " + order);
    Term b = f.input(weights);
    Term upright =
        layout == BY_ROWS ? b : b.regroup(b.rank() - 2, b.dim(-1), b.dim(-2)).swap(-2, -1);
    return LinearQuantised.product(
        f, a, Optional.empty(), upright, Optional.empty(), f.input(1).times(f.input(scale)));
  }

  /** Each product's result, and the softmax, is rounded to bytes by a scale of its own. */
  private static Term attention(Formula f) {
    f.require(
        !f.flag("unidirectional") && !f.has(18) && !f.has(19), "a causal mask, a cache or a bias");
    f.require(!f.has(17) || f.input(17).rank() == 2, "a mask that is not a flag for each key");
    Term x = byRows(f, "order_input", "order_output");
    BiFunction<Term, Integer, Term> rounded =
        (y, scale) -> f.has(scale) ? real(f, quantised(f, y, scale), scale) : y;
    IntFunction<Term> heads =
        i ->
            Heads.apart(
                rounded.apply(
                    product(f, x, 5 + i, 8 + i, "order_weight").plus(f.input(11 + i)), 2 + i),
                f.attributes().getLong("num_heads"));
    Term queries = heads.apply(0);
    Term scores =
        rounded
            .apply(queries.matMul(heads.apply(1).swap(2, 3)), 14)
            .times(1 / Math.sqrt((double) queries.dim(3)));
    if (f.has(17)) {
      scores = f.input(17).above(0).unsqueeze(1, 2).choose(scores, scores.number(-10_000));
    }
    return quantised(
        f, Heads.together(rounded.apply(scores.apply("Softmax"), 15).matMul(heads.apply(2))), 16);
  }
}
