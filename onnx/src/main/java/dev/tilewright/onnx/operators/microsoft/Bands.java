package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import java.util.Optional;

/**
 * Causal attention over a window of a longer cache. The queries go in bands, and each band looks up
 * only the rows that it can see, whose number is fixed although their place is not.
 *
 * @param count the bands of each sample
 * @param size the queries of a band
 * @param span the rows that a band can see
 */
record Bands(long count, long size, long span) {
  /**
   * To look a row up and lay it out again costs about as much as to score it for this many queries
   * where it lies. That is the ratio of the IPU model's Gather to its Attention, for heads of 128
   * halves on a Mk2, rounded up to a power of two.
   */
  private static final long LOOKUP = 512;

  /** Empty where there is no window, or bands would not pay. */
  static Optional<Bands> of(Formula f, long tokens, long length) {
    long window = f.attributes().getLong("local_window_size", -1);
    if (window < 1 || tokens < 1 || !f.attributes().getBoolean("causal", true)) {
      return Optional.empty();
    }
    long count = Math.ceilDiv(tokens, window);
    long size = Math.ceilDiv(tokens, count);
    long sharing =
        size * f.attributes().getLong("num_heads") / f.attributes().getLong("kv_num_heads");
    return Optional.of(new Bands(count, size, size + window - 1))
        .filter(bands -> bands.span * (sharing + LOOKUP) < length * sharing);
  }

  /**
   * The attention's output.
   *
   * @param cached the queries, with the caches as they are stored
   * @param starts the position of each sample's first query, as a column
   */
  Term attend(
      GroupedHeads cached,
      Caches.Format keys,
      Caches.Format values,
      Term starts,
      Optional<Term> sink) {
    Formula f = cached.f();
    Term queries = cached.queries();
    long batch = queries.dim(0);
    long heads = queries.dim(1);
    long length = cached.keys().dim(2);
    Term firsts = starts.plus(f.range(count).times((double) size)).unsqueeze(2);
    Term seen =
        firsts
            .plus((double) (size - span))
            .apply("Max", f.index(0))
            .apply("Min", f.index(length - span))
            .plus(f.range(span));
    Term rows = seen.plus(f.range(batch).times((double) length).unsqueeze(1, 2)).reshape(-1, span);
    // The queries that fill up the last band repeat the last position, so that they see a key.
    Term own =
        firsts
            .plus(f.range(size))
            .apply("Min", starts.plus((double) (queries.dim(2) - 1)).unsqueeze(2))
            .reshape(-1, 1, size, 1);
    Term output =
        new GroupedHeads(
                f,
                queries
                    .pad(2, 0, count * size - queries.dim(2))
                    .regroup(2, count, size, queries.dim(3))
                    .swap(1, 2)
                    .reshape(batch * count, heads, size, queries.dim(3)),
                keys.loaded(Caches.rows(cached.keys(), rows)),
                values.loaded(Caches.rows(cached.values(), rows)))
            .attend(
                GroupedHeads.visible(f, seen.reshape(-1, 1, 1, span), own, own, length),
                sink,
                false)
            .getFirst();
    return output
        .reshape(batch, count, heads, size, output.dim(3))
        .swap(1, 2)
        .regroup(2, count * size, output.dim(3))
        .slice(2, 0, queries.dim(2));
  }
}
