package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.function.LongBinaryOperator;

/**
 * Attention over a window on either side of each token, and between global tokens and all others.
 * As in ONNX Runtime's kernel, only the first window's tokens can be global.
 */
final class LongformerAttention {
  private static final int MASK = 3;
  private static final int GLOBAL_WEIGHTS = 4;
  private static final int GLOBAL = 6;

  private LongformerAttention() {}

  static void define(Definitions ops) {
    ops.add("LongformerAttention", ShapeRule::likeInput)
        .is(Trait.MATMUL)
        .as(LongformerAttention::decompose);
  }

  private static Term decompose(Formula f) {
    long window = f.attributes().getLong("window");
    long length = f.input(0).dim(1);
    f.require(f.input(1).rank() == 2, "weights that are not a matrix");
    f.require(length % window == 0, "a length that is no multiple of the window");
    Term real = f.input(MASK).below(0).apply("Not");
    Term global = f.input(GLOBAL).above(0).slice(1, 0, window);
    List<Term> wide =
        FusedAttention.thirds(
            f, f.input(0).matMul(f.input(GLOBAL_WEIGHTS)).plus(f.input(GLOBAL_WEIGHTS + 1)));
    Term ofGlobals =
        Heads.together(
            wide.get(0)
                .slice(2, 0, window)
                .apply(
                    "Attention", wide.get(1), wide.get(2), real.unsqueeze(1, 2).expand(window, 1)));
    Term local = local(f, window, real.asFloat(), global.asFloat());
    Term first = global.unsqueeze(2).choose(ofGlobals, local.slice(1, 0, window));
    return real.unsqueeze(2)
        .select(
            length == window ? first : f.concat(1, List.of(first, local.slice(1, window, length))));
  }

  /**
   * Each window of queries is a sample, whose keys are the first window and the three around it.
   */
  private static Term local(Formula f, long window, Term real, Term global) {
    long batch = real.dim(0);
    long length = real.dim(1);
    long blocks = length / window;
    long width = 4 * window;
    // The key in a column of a block; one that is out of range is hidden.
    LongBinaryOperator key =
        (block, column) -> column < window ? column : (block - 2) * window + column;
    Term columns =
        f.table(
            TensorInfo.of(ElementType.INT64, blocks, width),
            i -> (double) Math.clamp(key.applyAsLong(i / width, i % width), 0, length - 1));
    Term inRange =
        f.table(
            TensorInfo.of(f.floatType(), blocks, width),
            i -> {
              long position = key.applyAsLong(i / width, i % width);
              return position >= 0 && position < length ? 1 : 0;
            });
    Term isGlobal = global.pad(1, 0, length - window).gather(1, columns);
    Term usable =
        f.range(width)
            .below((double) window)
            .choose(isGlobal, isGlobal.from(1))
            .times(real.gather(1, columns))
            .times(inRange)
            .reshape(-1, 1, 1, width)
            .above(0);
    Term distance = f.range(width).minus(f.range(window).unsqueeze(1)).plus((double) (-2 * window));
    Term near =
        distance
            .apply("Abs")
            .below((double) (window + 1))
            .apply("Or", f.range(width).below((double) window));
    List<Term> parts = FusedAttention.thirds(f, FusedAttention.projection(f));
    Term samples = f.range(batch).times((double) length).unsqueeze(1, 2);
    Term keyRows = samples.plus(columns).reshape(-1, width);
    // A finite penalty keeps the rows of the padding, which may see no key, finite too.
    Term mask = usable.apply("And", near).choose(f.number(0), f.number(-10_000));
    return Heads.together(
            Caches.rows(parts.get(0), f.range(batch * length).reshape(-1, window))
                .apply(
                    "Attention",
                    Caches.rows(parts.get(1), keyRows),
                    Caches.rows(parts.get(2), keyRows),
                    mask))
        .reshape(batch, length, -1);
  }
}
