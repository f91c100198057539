package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Heads;
import java.util.List;
import java.util.Optional;

/**
 * Attention that sees only some blocks of keys. Which blocks depends on a position that arrives at
 * run time, so a program of fixed shapes scores them all and hides the others.
 */
final class SparseAttention {
  private static final int PAST_KEY = 3;
  private static final int ROW_STARTS = 5;
  private static final int COLUMNS = 6;
  private static final int TOTAL_LENGTH = 7;
  private static final int LENGTHS = 8;
  private static final int COS = 9;

  private SparseAttention() {}

  static void define(Definitions ops) {
    ops.add("SparseAttention", call -> GroupQueryAttention.shapes(call, TOTAL_LENGTH))
        .is(Trait.MATMUL)
        .asSeveral(SparseAttention::decompose);
  }

  private static List<Term> decompose(Formula f) {
    GroupedHeads given = GroupedHeads.of(f);
    Term starts = GroupQueryAttention.starts(given, f.input(LENGTHS).reshape(-1, 1).asIndex());
    Term positions = starts.plus(given.queries().positions(2));
    GroupedHeads fresh = given.rotated(COS, positions);
    long length = f.writes(1) ? f.result(1).shape().dim(2) : f.input(PAST_KEY).dim(2);
    Term keys = GroupQueryAttention.cached(f, PAST_KEY, fresh.keys(), starts, length);
    Term values = GroupQueryAttention.cached(f, PAST_KEY + 1, fresh.values(), starts, length);

    long size = f.attributes().getLong("sparse_block_size");
    long layouts = f.input(ROW_STARTS).dim(0);
    long count = Math.ceilDiv(length, size);
    long heads = layouts == 1 ? 1 : fresh.queries().dim(1);
    f.require(heads % layouts == 0, "layouts that do not divide the heads");
    Term allowed =
        blocks(f, count)
            .slice(2, 0, count)
            .gather(1, positions.over(f.index(size)))
            .swap(0, 1)
            .above(0)
            .unsqueeze(1, 5)
            .expand(positions.dim(0), heads / layouts, layouts, positions.dim(1), count, size)
            .reshape(positions.dim(0), heads, positions.dim(1), count * size)
            .slice(3, 0, length);
    Term visible =
        allowed.apply("And", keys.positions(2).apply("LessOrEqual", positions.unsqueeze(1, 3)));
    Term output =
        new GroupedHeads(f, fresh.queries(), keys, values)
            .attend(visible, Optional.empty(), false)
            .getFirst();
    return List.of(Heads.together(output), keys, values);
  }

  /** The first rows and columns of each layout, from its compressed rows, as ones and zeros. */
  private static Term blocks(Formula f, long count) {
    Term bounds = f.input(ROW_STARTS).asIndex().unsqueeze(2);
    if (bounds.dim(1) <= count) {
      throw new IllegalArgumentException("the cache is longer than the layout of blocks");
    }
    long layouts = bounds.dim(0);
    long entries = f.input(COLUMNS).dim(1);
    Term places = bounds.slice(1, 0, count).plus(f.range(count));
    Term columns =
        f.input(COLUMNS)
            .asIndex()
            .reshape(-1)
            .gather(
                0,
                places
                    .apply("Min", f.index(entries - 1))
                    .plus(f.range(layouts).times((double) entries).unsqueeze(1, 2)));
    // What lies past the end of a row goes to a spare column.
    Term targets =
        places
            .apply("Less", bounds.slice(1, 1, count + 1))
            .choose(columns.apply("Min", f.index(count)), f.index(count));
    return f.zeros(layouts, count, count + 1)
        .apply(
            "ScatterElements",
            Attributes.EMPTY.with("axis", 2),
            targets,
            f.ones(layouts, count, count));
  }
}
