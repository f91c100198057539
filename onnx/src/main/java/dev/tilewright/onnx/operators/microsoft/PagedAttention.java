package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * Attention for the packed tokens of several sequences, whose caches lie in pages. Each sequence's
 * pages are gathered, and its tokens are padded to a row of fixed length.
 */
final class PagedAttention {
  private static final int KEY_CACHE = 3;
  private static final int BOUNDS = 5;
  private static final int PAST_LENGTHS = 6;
  private static final int PAGE_TABLE = 7;
  private static final int COS = 8;
  private static final int SLOTS = 10;
  private static final int SINK = 11;
  private static final int QUERY_NORM = 12;
  private static final int KEY_SCALE = 14;

  private PagedAttention() {}

  static void define(Definitions ops) {
    ops.add("PagedAttention", PagedAttention::shapes)
        .is(Trait.MATMUL)
        .asSeveral(PagedAttention::decompose);
  }

  private static List<Value> shapes(Call call) {
    long narrow = call.attributes().getLong("v_head_size", 0);
    Dim depth = narrow > 0 ? Dim.of(narrow) : GroupedHeads.depth(call);
    List<Dim> cache = call.dims(KEY_CACHE, 4, 4);
    return call.givesEach(
        List.of(
            Dims.replace(
                call.dims(0, 2, 2), 1, depth.times(Dim.of(call.attributes().getLong("num_heads")))),
            cache,
            cache));
  }

  private static List<Term> decompose(Formula f) {
    f.require(f.input(KEY_CACHE).type() != ElementType.UINT8, "pages of 4-bit numbers");
    long tokens = f.input(0).dim(0);
    long batch = f.input(PAGE_TABLE).dim(0);
    long page = f.input(KEY_CACHE).dim(1);
    Term bounds = f.input(BOUNDS).asIndex();
    Term past = f.input(PAST_LENGTHS).asIndex();
    // The sequence of each token, its place among that sequence's new ones, and its position.
    Term owners =
        f.range(tokens)
            .unsqueeze(1)
            .apply("GreaterOrEqual", bounds.slice(0, 1, batch + 1))
            .asIndex()
            .sum(1)
            .reshape(tokens)
            .apply("Min", f.index(batch - 1));
    Term places = f.range(tokens).minus(bounds.gather(0, owners));
    Term positions = past.gather(0, owners).plus(places);
    // Entries past a sequence's end may hold anything.
    Term table =
        f.input(PAGE_TABLE)
            .asIndex()
            .apply("Max", f.index(0))
            .apply("Min", f.index(f.input(KEY_CACHE).dim(0) - 1));
    Term slots = table.times((double) page).unsqueeze(2).plus(f.range(page));
    long length = table.dim(1) * page;
    Term written =
        f.has(SLOTS)
            ? f.input(SLOTS).asIndex()
            : slots.reshape(-1).gather(0, owners.times((double) length).plus(positions));

    // When decoding each token is a row. Otherwise each sequence is, and might have all the tokens.
    boolean decodes = tokens <= batch;
    Term sequences = decodes ? owners : f.range(batch);
    Term rows =
        decodes
            ? f.range(tokens).unsqueeze(1)
            : bounds
                .slice(0, 0, batch)
                .unsqueeze(1)
                .plus(f.range(tokens))
                .apply("Min", f.index(tokens - 1));

    GroupedHeads fresh =
        GroupedHeads.of(f).normalised(QUERY_NORM).rotated(COS, positions.unsqueeze(0));
    List<Term> caches = new ArrayList<>();
    List<Term> read = new ArrayList<>();
    for (int i = 0; i < 2 && f.has(KEY_CACHE + i); i++) {
      Term pages = f.input(KEY_CACHE + i);
      Caches.Format format = new Caches.Format(pages.type(), f.optional(KEY_SCALE + i));
      Term all = stored(f, pages, format.stored(i == 0 ? fresh.keys() : fresh.values()), written);
      caches.add(all);
      Term own = all.gather(0, table.gather(0, sequences));
      read.add(format.loaded(own.regroup(1, length, all.dim(2), all.dim(3)).swap(1, 2)));
    }
    long narrow = f.attributes().getLong("v_head_size", 0);
    Term values = narrow > 0 ? read.getLast().slice(3, 0, narrow) : read.getLast();

    Term own = positions.gather(0, rows).unsqueeze(1, 3);
    Term last = past.plus(bounds.slice(0, 1, batch + 1)).minus(bounds.slice(0, 0, batch)).plus(-1);
    Term latest =
        f.attributes().getBoolean("is_causal", true)
            ? own
            : last.gather(0, owners).gather(0, rows).unsqueeze(1, 3);
    Term output =
        new GroupedHeads(f, Caches.rows(fresh.queries(), rows), read.getFirst(), values)
            .attend(
                GroupedHeads.visible(f, f.range(length), own, latest, length),
                f.optional(SINK),
                false)
            .getFirst();
    Term flat = Heads.together(output).reshape(-1, output.dim(1) * output.dim(3));
    caches.addFirst(decodes ? flat : flat.gather(0, owners.times((double) tokens).plus(places)));
    return caches;
  }

  /** The pages with the new positions written at their slots, unless that is -1. */
  private static Term stored(Formula f, Term pages, Term fresh, Term slots) {
    long count = pages.dim(0);
    long page = pages.dim(1);
    long spare = f.has(SLOTS) ? 1 : 0;
    Term slot =
        (spare == 0 ? slots : slots.below(0).choose(f.index(count * page), slots)).unsqueeze(1);
    Term number = slot.over(f.index(page));
    return pages
        .pad(0, 0, spare)
        .apply(
            "ScatterND",
            f.concat(1, List.of(number, slot.minus(number.times((double) page)))),
            fresh.swap(1, 2).reshape(-1, pages.dim(2), pages.dim(3)))
        .slice(0, 0, count);
  }
}
