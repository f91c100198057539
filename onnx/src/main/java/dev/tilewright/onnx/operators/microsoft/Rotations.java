package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.ShapeRule;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Rotary embeddings, which turn pairs of features by angles that depend on the position. */
final class Rotations {
  /** The base of the wavelengths in GPT-NeoX, which kernels without a table assume. */
  private static final double BASE = 10_000;

  private Rotations() {}

  static void define(Definitions ops) {
    ops.add("RotaryEmbedding", ShapeRule::likeInput).as(f -> byTables(f, Rotations::lookedUp));
    ops.add("MRotaryEmbedding", ShapeRule::likeInput).as(f -> byTables(f, Rotations::inSections));
    ops.add("GemmaRotaryEmbedding")
        .asSeveral(
            f -> {
              Term cos = f.input(0).apply("Cos").cast(f.input(1).type()).unsqueeze(1);
              Term sin = f.input(0).apply("Sin").cast(f.input(1).type()).unsqueeze(1);
              return Stream.of(1, 3)
                  .map(i -> f.input(i).times(cos).plus(f.input(i + 1).times(sin)))
                  .toList();
            });
  }

  /** Heads, turned by a cosine and a sine for each sample, position and pair. */
  static Term rotated(Term heads, Term cos, Term sin, boolean interleaved) {
    return heads.apply(
        "RotaryEmbedding",
        Attributes.EMPTY
            .with("interleaved", interleaved ? 1 : 0)
            .with("rotary_embedding_dim", 2 * cos.dim(2)),
        cos,
        sin);
  }

  /** The first {@code width} features of each head, for positions that count from {@code start}. */
  static Term byWavelength(Formula f, Term heads, Term start, long width) {
    Term angles =
        following(f, heads, start)
            .cast(ElementType.FLOAT32)
            .unsqueeze(2)
            .times(
                f.table(
                    TensorInfo.of(ElementType.FLOAT32, width / 2),
                    pair -> Math.pow(BASE, -2.0 * (double) pair / (double) width)));
    return rotated(
        heads,
        angles.apply("Cos").cast(heads.type()),
        angles.apply("Sin").cast(heads.type()),
        false);
  }

  /** The position of each sample's tokens, when they all start at the same one. */
  private static Term following(Formula f, Term heads, Term start) {
    return heads
        .positions(2)
        .plus(start)
        .apply("Expand", f.concat(0, List.of(heads.size(0).reshape(1), f.longs(1))));
  }

  /** How an operator reads a table of cosines or sines for some heads. */
  private interface Lookup {
    Term rows(Formula f, Term table, Term heads);
  }

  private static Term byTables(Formula f, Lookup lookup) {
    Term x = f.input(0);
    long count = f.attributes().getLong("num_heads", 0);
    Term heads =
        x.rank() == 4 ? x : Heads.apart(x, count > 0 ? count : x.dim(2) / (2 * f.input(2).dim(1)));
    long asked = f.attributes().getLong("rotary_embedding_dim", 0);
    long half = asked > 0 ? asked / 2 : Math.min(heads.dim(3) / 2, f.input(2).dim(1));
    Term turned =
        rotated(
            heads,
            lookup.rows(f, f.input(2), heads).slice(2, 0, half),
            lookup.rows(f, f.input(3), heads).slice(2, 0, half),
            f.flag("interleaved"));
    return x.rank() == 4 ? turned : Heads.together(turned);
  }

  /** One number is the position of the first token. */
  private static Term lookedUp(Formula f, Term table, Term heads) {
    return table.gather(0, f.input(1).rank() == 2 ? f.input(1) : following(f, heads, f.input(1)));
  }

  /** A token has positions in time, height and width, and each pair is turned by one of them. */
  private static Term inSections(Formula f, Term table, Term heads) {
    long[] sections = f.ints("mrope_section");
    boolean dealt = f.flag("mrope_layout");
    Term all = table.gather(0, f.input(1));
    Term rows = all.gather(0, f.index(0));
    for (int i = 1; i < sections.length; i++) {
      int axis = i;
      long first = LongStream.of(sections).limit(axis).sum();
      Term taken =
          f.table(
              TensorInfo.of(ElementType.BOOL, table.dim(1)),
              pair ->
                  (dealt ? pair % 3 == axis && pair < 3 * sections[axis] : pair >= first) ? 1 : 0);
      rows = taken.choose(all.gather(0, f.index(axis)), rows);
    }
    return rows.times(f.attributes().getFloat("scale", 1));
  }
}
