package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/** Normalisations together with the residual or the embeddings that come before them. */
final class FusedNormalisations {
  private FusedNormalisations() {}

  static void define(Definitions ops) {
    ShapeRule skip =
        call -> {
          List<Dim> x = call.dimsAtLeast(0, 1);
          List<Dim> statistics = Dims.replace(x, x.size() - 1, Dim.of(1));
          return call.givesEach(List.of(x, statistics, statistics, x));
        };
    ops.add("SkipLayerNormalization", skip)
        .asSeveral(
            f -> {
              Term sum = FusedLayers.biased(f, f.input(0).plus(f.input(1)), 4);
              Term mean = sum.cast(ElementType.FLOAT32).mean(-1);
              return List.of(
                  sum.apply(
                      "LayerNormalization",
                      epsilon(f),
                      f.input(2),
                      f.optional(3).orElse(f.absent())),
                  mean,
                  inverseRoot(f, sum.cast(mean.type()).minus(mean)),
                  sum);
            });
    ops.add("SkipSimplifiedLayerNormalization", skip)
        .asSeveral(
            f -> {
              Term sum = FusedLayers.biased(f, f.input(0).plus(f.input(1)), 3);
              Term wide = sum.cast(ElementType.FLOAT32);
              return List.of(
                  sum.apply("RMSNormalization", epsilon(f), f.input(2)),
                  wide.mean(-1),
                  inverseRoot(f, wide),
                  sum);
            });
    ops.add("EmbedLayerNormalization").asSeveral(f -> embed(f, (_, x) -> x, f.optional(8)));
    ops.add("QEmbedLayerNormalization")
        .asSeveral(
            f ->
                embed(
                    f,
                    (input, x) -> LinearQuantised.dequantised(f, x, input + 6, input + 11),
                    Optional.empty()));
    ops.add("GatedRMSNorm", ShapeRule::likeInput)
        .as(
            f -> {
              Term x = f.input(0);
              long size = f.input(1).dim(0);
              return x.regroup(x.rank() - 1, x.dim(-1) / size, size)
                  .apply(
                      "RMSNormalization",
                      Attributes.EMPTY.with("epsilon", f.attributes().getFloat("epsilon", 1e-5f)),
                      f.input(1))
                  .regroup(x.rank() - 1, x.dim(-1))
                  .times(f.input(2).apply("Swish"));
            });
    ops.add("GroupNorm", ShapeRule::likeInput).as(f -> group(f, f.input(0)));
    ops.add("SkipGroupNorm", ShapeRule::likeInput)
        .asSeveral(
            f -> {
              f.require(f.attributes().getBoolean("channels_last", true), "channels first");
              Term sum =
                  FusedLayers.biased(
                      f,
                      f.input(0)
                          .plus(f.input(3).rank() == 2 ? f.input(3).unsqueeze(1, 2) : f.input(3)),
                      4);
              return List.of(group(f, sum), sum);
            });
  }

  private static Attributes epsilon(Formula f) {
    return Attributes.EMPTY.with("epsilon", f.attributes().getFloat("epsilon", 1e-12f));
  }

  private static Term inverseRoot(Formula f, Term x) {
    return x.squared().mean(-1).plus(epsilon(f).getFloat("epsilon")).sqrt().inverse();
  }

  /** {@code real} turns what is read from an input into floats. */
  private static List<Term> embed(
      Formula f, BiFunction<Integer, Term, Term> real, Optional<Term> positions) {
    Term ids = f.input(0);
    Term sum =
        real.apply(2, f.input(2).gather(0, ids))
            .plus(real.apply(3, f.input(3).gather(0, positions.orElse(ids.positions(1)))));
    if (f.has(1) && f.has(4)) {
      sum = sum.plus(real.apply(4, f.input(4).gather(0, f.input(1))));
    }
    Term lengths =
        f.optional(7)
            .orElse(ids.times(0))
            .apply("ReduceSum", Attributes.EMPTY.with("keepdims", 0), f.longs(1));
    return List.of(
        sum.apply(
            "LayerNormalization", epsilon(f), real.apply(5, f.input(5)), real.apply(6, f.input(6))),
        lengths,
        sum);
  }

  private static Term group(Formula f, Term x) {
    boolean last = f.attributes().getBoolean("channels_last", true);
    Attributes attributes =
        Attributes.EMPTY
            .with("num_groups", f.attributes().getLong("groups"))
            .with("epsilon", f.attributes().getFloat("epsilon", 1e-5f));
    // From opset 21 on there is a scale for each channel.
    Term y =
        f.node(
                Domains.ONNX,
                "GroupNormalization",
                21,
                attributes,
                1,
                List.of(
                    last ? FusedLayers.channelsFirst(x) : x,
                    f.input(1).cast(x.type()),
                    f.input(2).cast(x.type())))
            .getFirst();
    y = f.flag("activation") ? y.apply("Swish") : y;
    return last ? FusedLayers.channelsLast(y) : y;
  }
}
