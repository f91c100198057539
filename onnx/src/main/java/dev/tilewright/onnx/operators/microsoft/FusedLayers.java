package dev.tilewright.onnx.operators.microsoft;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.stream.LongStream;

/** Activations, products and convolutions with a bias, a residual or an activation folded in. */
final class FusedLayers {
  static final Attributes BY_TANH = Attributes.EMPTY.with("approximate", "tanh");

  private FusedLayers() {}

  static void define(Definitions ops) {
    ops.pointwise("Gelu BiasGelu").as(f -> biased(f, f.input(0), 1).apply("Gelu"));
    ops.pointwise("FastGelu").as(f -> biased(f, f.input(0), 1).apply("Gelu", BY_TANH));
    ops.pointwise("QuickGelu")
        .as(
            f ->
                f.input(0)
                    .apply(
                        "Swish",
                        Attributes.EMPTY.with("alpha", f.attributes().getFloat("alpha", 1.702f))));
    ops.pointwise("BiasAdd").as(f -> f.input(0).plus(f.input(1)).plus(f.input(2)));
    ops.pointwise("GatedAdd").as(f -> f.input(0).plus(f.input(1).times(f.input(2))));
    ops.add("BiasDropout", ShapeRule::likeInput)
        .asSeveral(
            f -> {
              List<Term> dropped =
                  f.node(
                      "Dropout",
                      f.attributes(),
                      f.writes(1) ? 2 : 1,
                      List.of(biased(f, f.input(0), 1), f.orAbsent(3), f.orAbsent(4)));
              return List.of(biased(f, dropped.getFirst(), 2), dropped.getLast());
            });
    ops.add("BiasSplitGelu")
        .as(
            f -> {
              Term x = biased(f, f.input(0), 1);
              long half = x.dim(-1) / 2;
              return x.slice(-1, 0, half).times(x.slice(-1, half, 2 * half).apply("Gelu"));
            });
    ops.add("BiasSoftmax", ShapeRule::likeInput).as(FusedLayers::biasSoftmax);

    ops.add("FusedMatMul TransposeMatMul FusedMatMulActivation")
        .is(MATMUL)
        .as(
            f ->
                activated(
                    f,
                    operand(f, 0, "A")
                        .matMul(operand(f, 1, "B"))
                        .times(f.attributes().getFloat("alpha", 1))));
    ops.add("GemmFastGelu")
        .is(MATMUL)
        .as(f -> biased(f, f.input(0).matMul(f.input(1)), 2).apply("Gelu", BY_TANH));
    ops.add("FusedGemm")
        .is(MATMUL)
        .as(
            f ->
                activated(
                    f,
                    f.input(0)
                        .apply(
                            "Gemm",
                            withoutActivation(f),
                            f.input(1),
                            f.optional(2).orElse(f.absent()))));
    ops.add("FusedConv")
        .is(CONVOLUTION)
        .as(f -> activated(f, biased(f, convolved(f, f.input(0), f.input(1)), 3)));
    ops.add("NhwcConv NhwcFusedConv")
        .is(CONVOLUTION)
        .as(
            f ->
                activated(
                    f,
                    biased(
                        f,
                        channelsLast(
                            convolved(
                                f,
                                channelsFirst(f.input(0)),
                                // Only the unfused one has the channels of its weights last too.
                                f.type().equals("NhwcConv")
                                    ? channelsFirst(f.input(1))
                                    : f.input(1))),
                        3)));
    ops.add("NhwcMaxPool")
        .as(f -> channelsLast(channelsFirst(f.input(0)).apply("MaxPool", f.attributes())));
  }

  /** Plus an optional input. */
  static Term biased(Formula f, Term x, int bias) {
    return f.optional(bias).map(x::plus).orElse(x);
  }

  /** The bias has fewer rows than the input. Each serves a run of them, or they serve in turn. */
  private static Term biasSoftmax(Formula f) {
    Term x = f.input(0);
    long width = x.shape().slice(f.axis(1), x.rank()).elements();
    long rows = f.input(1).shape().elements() / width;
    Shape bias = Shape.of(1, 1, width).withDim(f.flag("is_inner_broadcast") ? 0 : 1, rows);
    return x.reshape(
            f.flag("is_inner_broadcast")
                ? new long[] {rows, -1, width}
                : new long[] {-1, rows, width})
        .plus(f.input(1).reshape(bias))
        .apply("Softmax")
        .reshape(x.shape());
  }

  /** Over all axes from one on, as before opset 13. */
  static Term softmaxFrom(Term x, int axis) {
    return x.regroup(axis, -1).apply("Softmax").apply("Reshape", x.apply("Shape"));
  }

  static Term channelsFirst(Term x) {
    return x.transpose(
        LongStream.range(0, x.rank())
            .map(i -> i == 0 ? 0 : i == 1 ? x.rank() - 1 : i - 1)
            .toArray());
  }

  static Term channelsLast(Term x) {
    return x.transpose(
        LongStream.range(0, x.rank())
            .map(i -> i == 0 ? 0 : i == x.rank() - 1 ? 1 : i + 1)
            .toArray());
  }

  /** With transBatch, the first axis is the matrix's rows and the batch axes follow it. */
  private static Term operand(Formula f, int input, String side) {
    Term x = f.input(input);
    int rank = x.rank();
    if (f.flag("transBatch" + side)) {
      x =
          x.transpose(
              LongStream.range(0, rank)
                  .map(i -> i == rank - 1 ? i : i == rank - 2 ? 0 : i + 1)
                  .toArray());
    }
    return rank > 1 && f.flag("trans" + side) ? x.swap(-2, -1) : x;
  }

  private static Term convolved(Formula f, Term x, Term weights) {
    return x.apply("Conv", withoutActivation(f), weights, f.optional(2).orElse(f.absent()));
  }

  private static Attributes withoutActivation(Formula f) {
    return f.attributes().filter(name -> !name.startsWith("activation"));
  }

  private static Term activated(Formula f, Term x) {
    String name = f.attributes().getString("activation", "");
    float[] listed = f.attributes().getFloats("activation_params");
    if (name.isEmpty()) {
      return x;
    }
    if (name.equals("Clip") && listed.length == 2) {
      return x.clip(listed[0], listed[1]);
    }
    if (name.equals("Softmax")) {
      return x.apply(
          name, Attributes.EMPTY.with("axis", f.attributes().getInt("activation_axis", -1)));
    }
    f.require(Definition.of(Domains.ONNX, name).slope().isPresent(), "the activation " + name);
    OpSchema schema = Schemas.versions(Domains.ONNX, name).getLast();
    Attributes own = Attributes.EMPTY;
    List<String> parameters = List.of("alpha", "beta", "gamma");
    for (int i = 0; i < parameters.size(); i++) {
      String parameter = parameters.get(i);
      if (schema.attribute(parameter).isPresent()
          && (i < listed.length || f.attributes().has("activation_" + parameter))) {
        own =
            own.with(
                parameter,
                i < listed.length ? listed[i] : f.attributes().getFloat("activation_" + parameter));
      }
    }
    return x.apply(name, own);
  }
}
