package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * Encoders that work on a batch's real tokens alone. Their number depends on data, so here the
 * padding keeps its rows, after the real ones, and is marked by offsets that count from the end.
 */
final class PackedSequences {
  private PackedSequences() {}

  static void define(Definitions ops) {
    ops.add(
            "RemovePadding",
            call -> {
              List<Dim> x = call.dims(0, 3, 3);
              return call.givesEach(
                  List.of(
                      List.of(x.get(0).times(x.get(1)), x.get(2)),
                      x.subList(0, 2),
                      List.of(x.get(0).plus(Dim.of(1))),
                      Dims.of(1)));
            })
        .asSeveral(PackedSequences::removed);
    ops.add(
            "RestorePadding",
            call -> call.gives(Dims.join(call.dims(1, 2, 2), Dims.from(call.dims(0, 2, 2), 1))))
        .as(f -> restored(f, f.input(0), f.input(1)));
    ops.add(
            "PackedAttention",
            call -> {
              long[] sizes = call.attributes().getLongs("qkv_hidden_sizes");
              return call.gives(
                  call.dims(0, 2, 2).getFirst(),
                  sizes.length > 0
                      ? Dim.of(sizes[2])
                      : call.dims(1, 2, 2).get(1).dividedBy(Dim.of(3)));
            })
        .is(Trait.MATMUL)
        .as(
            f -> {
              Term all = padded(f, FusedAttention.projection(f), 3);
              return attend(f, FusedAttention.thirds(f, all), 3);
            });
    ops.add(
            "PackedMultiHeadAttention",
            call -> {
              List<Dim> query = call.dims(0, 2, 4);
              return call.gives(
                  call.has(2)
                      ? call.dims(2, 2, 2)
                      : List.of(query.getFirst(), query.get(1).times(query.getLast())));
            })
        .is(Trait.MATMUL)
        .as(PackedSequences::multiHead);
  }

  private static List<Term> removed(Formula f) {
    Term x = f.input(0);
    long batch = x.dim(0);
    long all = batch * x.dim(1);
    Term lengths = f.input(1).asIndex();
    Term bounds = f.concat(0, List.of(f.longs(0), lengths.apply("CumSum", f.index(0))));
    Term before = bounds.slice(0, 0, batch).unsqueeze(1);
    Term total = bounds.slice(0, batch, batch + 1);
    Term own = f.range(all).reshape(batch, -1);
    Term real = x.positions(1).apply("Less", lengths.unsqueeze(1));
    Term rows =
        real.choose(
            before.plus(x.positions(1)), total.plus(own).minus(before).minus(lengths.unsqueeze(1)));
    Term offsets = f.range(all).apply("ScatterElements", rows.reshape(all), f.range(all));
    Term isReal = f.range(all).apply("Less", total);
    return List.of(
        isReal.unsqueeze(1).select(x.reshape(all, -1).gather(0, offsets)),
        isReal
            .choose(offsets, offsets.plus((double) -all))
            .reshape(batch, -1)
            .cast(ElementType.INT32),
        bounds.cast(ElementType.INT32),
        f.input(1).reduce("ReduceMax", 0));
  }

  /** Where in the padded batch each of so many rows belongs. */
  private static Term homes(Term offsets, long rows) {
    Term own = offsets.reshape(-1).slice(0, 0, rows).asIndex();
    return own.below(0).choose(own.plus((double) offsets.shape().elements()), own);
  }

  /** Packed rows as [batch, position, feature], with zeros for the padding. */
  static Term restored(Formula f, Term x, Term offsets) {
    Term real = offsets.reshape(-1, 1).slice(0, 0, x.dim(0)).above(-1);
    return f.zeros(offsets.shape().elements(), x.dim(1))
        .apply("ScatterND", homes(offsets, x.dim(0)).unsqueeze(1), real.select(x))
        .reshape(offsets.dim(0), offsets.dim(1), x.dim(1));
  }

  /**
   * As {@link #restored}, by the sequences' bounds that follow the offsets; the padding repeats
   * rows.
   */
  private static Term padded(Formula f, Term x, int offsets) {
    Term firsts = f.input(offsets + 1).asIndex().slice(0, 0, f.input(offsets).dim(0)).unsqueeze(1);
    return x.gather(
        0, firsts.plus(f.input(offsets).positions(1)).apply("Min", f.index(x.dim(0) - 1)));
  }

  private static Term multiHead(Formula f) {
    long heads = f.attributes().getLong("num_heads");
    List<Term> parts = new ArrayList<>();
    long offset = 0;
    for (int i = 0; i < 3; i++) {
      Term x = f.has(1) ? f.input(i) : f.input(0).gather(2, f.index(i)).regroup(1, -1);
      x = f.has(3) ? x.plus(f.input(3).slice(0, offset, offset + x.dim(1))) : x;
      offset += x.dim(1);
      parts.add(Heads.apart(padded(f, x, 4), heads));
    }
    return attend(f, parts, 4);
  }

  /** The sequences' bounds and the bias of the scores follow the input with the offsets. */
  private static Term attend(Formula f, List<Term> parts, int offsets) {
    Term queries = parts.getFirst();
    long batch = queries.dim(0);
    Term bounds = f.input(offsets + 1).asIndex();
    // An empty sequence sees one key, so that its unused rows stay finite.
    Term lengths =
        bounds.slice(0, 1, batch + 1).minus(bounds.slice(0, 0, batch)).apply("Max", f.index(1));
    Term visible =
        queries.positions(2).apply("Less", lengths.unsqueeze(1, 2, 3)).expand(queries.dim(2), 1);
    Term output =
        Heads.together(
            queries.apply(
                "Attention",
                FusedAttention.scale(f),
                parts.get(1),
                parts.get(2),
                Heads.masked(f.optional(offsets + 2), visible)));
    return output.reshape(-1, output.dim(2)).gather(0, homes(f.input(offsets), f.input(0).dim(0)));
  }
}
