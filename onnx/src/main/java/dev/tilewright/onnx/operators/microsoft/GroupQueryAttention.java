package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Heads;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The attention of onnxruntime-genai's decoders. Each sample's new keys and values go into the
 * cache after its valid ones. The cache grows only if it is too short for the total length, and one
 * that holds a window drops its oldest positions instead.
 */
final class GroupQueryAttention {
  private static final int PAST_KEY = 3;
  private static final int LAST_POSITIONS = 5;
  private static final int TOTAL_LENGTH = 6;
  private static final int COS = 7;
  private static final int POSITIONS = 9;
  private static final int BIAS = 10;
  private static final int SINK = 11;
  private static final int KEY_SCALE = 12;
  private static final int QUERY_NORM = 14;

  private GroupQueryAttention() {}

  static void define(Definitions ops) {
    ops.add("GroupQueryAttention", call -> shapes(call, TOTAL_LENGTH))
        .is(Trait.MATMUL)
        .asSeveral(GroupQueryAttention::decompose);
  }

  /** The output, the two caches and the scores, given the input that has the total length. */
  static List<Value> shapes(Call call, int totalLength) {
    List<Dim> query = call.dims(0, 3, 3);
    Attributes attributes = call.attributes();
    Dim heads = Dim.of(attributes.getLong("num_heads"));
    Dim depth = GroupedHeads.depth(call);
    ElementType stored =
        storedType(attributes, call.type(call.has(PAST_KEY) ? PAST_KEY : 0).type());
    Dim past = call.has(PAST_KEY) ? call.dims(PAST_KEY, 4, 4).get(2) : Dim.of(0);
    List<Dim> cache =
        List.of(
            query.get(0),
            Dim.of(attributes.getLong("kv_num_heads")),
            past,
            stored == ElementType.UINT8 ? depth.dividedBy(Dim.of(2)) : depth);
    call.expect(PAST_KEY, cache);
    Dim total = call.scalar(totalLength);
    if (total.isFixed()
        && query.get(1).isFixed()
        && total.size() < query.get(1).size()
        && (!past.isFixed() || past.size() < query.get(1).size())) {
      throw new IllegalArgumentException(
          "the total length " + total + " is less than the " + query.get(1) + " new tokens");
    }
    Dim length = length(attributes, query.get(1), past, total);
    Value present = Value.of(TensorType.of(stored, Dims.replace(cache, 2, length)));
    return Stream.of(
            call.output(0, Dims.replace(query, 2, depth.times(heads))),
            present,
            present,
            call.output(
                0,
                List.of(
                    query.get(0),
                    heads,
                    query.get(1),
                    total instanceof Dim.Unknown ? length : total)))
        .limit(call.outputCount())
        .toList();
  }

  /** A length that only arrives at run time cannot size a buffer, so it must fit the one given. */
  private static Dim length(Attributes attributes, Dim tokens, Dim past, Dim total) {
    if (attributes.getBoolean("sliding_window_cache", false)
        && (!past.isFixed() || past.size() >= attributes.getLong("local_window_size", -1))) {
      return past;
    }
    if (total.isFixed() && past.isFixed()) {
      return Dim.of(Math.max(total.size(), past.size()));
    }
    return total instanceof Dim.Unknown && past.isFixed() ? (past.is(0) ? tokens : past) : total;
  }

  private static ElementType storedType(Attributes attributes, ElementType given) {
    if (attributes.getString("k_quant_type", "NONE").equals("NONE") || given.bits() == Byte.SIZE) {
      return given;
    }
    return attributes.getLong("kv_cache_bit_width", Byte.SIZE) == Byte.SIZE
        ? ElementType.INT8
        : ElementType.UINT8;
  }

  /** Where each sample's new tokens start, as a column, given its length with them. */
  static Term starts(GroupedHeads fresh, Term ends) {
    return ends.plus((double) -fresh.queries().dim(2)).apply("Max", fresh.f().index(0));
  }

  private static List<Term> decompose(Formula f) {
    GroupedHeads given = GroupedHeads.of(f);
    Term ends = f.input(LAST_POSITIONS).reshape(-1, 1).asIndex().plus(1);
    Term starts = starts(given, ends);
    Term positions = starts.plus(given.queries().positions(2));
    GroupedHeads fresh =
        given.normalised(QUERY_NORM).rotated(COS, f.optional(POSITIONS).orElse(positions));

    Dim total =
        f.input(TOTAL_LENGTH)
            .value()
            .constant()
            .map(n -> Dim.of(n.getLong(0)))
            .orElse(Dim.unknown());
    long past = f.has(PAST_KEY) ? f.input(PAST_KEY).dim(2) : 0;
    long length = length(f.attributes(), Dim.of(positions.dim(1)), Dim.of(past), total).size();
    boolean slides =
        f.flag("sliding_window_cache")
            && length == past
            && past >= f.attributes().getLong("local_window_size", -1)
            && !(total.isFixed() && total.size() <= past);
    f.require(!slides || !(f.has(BIAS) || f.writes(3)), "a bias or scores with a sliding cache");
    SlidingCache window = new SlidingCache(f, past, starts, ends, positions);
    List<Caches.Format> formats = new ArrayList<>();
    List<Term> read = new ArrayList<>();
    List<Term> kept = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      Caches.Format format =
          new Caches.Format(
              storedType(f.attributes(), f.input(f.has(PAST_KEY) ? PAST_KEY : 0).type()),
              f.optional(KEY_SCALE + i));
      Term added = format.stored(i == 0 ? fresh.keys() : fresh.values());
      Term all =
          slides
              ? window.seen(f.input(PAST_KEY + i), added)
              : cached(f, PAST_KEY + i, added, starts, length);
      formats.add(format);
      read.add(all);
      kept.add(slides ? window.kept(all) : all);
    }

    Optional<Term> sink =
        f.optional(SINK)
            .or(
                () ->
                    Optional.of(f.number(0))
                        .filter(_ -> f.attributes().getInt("smooth_softmax", -1) == 1));
    Optional<Bands> bands =
        Bands.of(f, positions.dim(1), length).filter(_ -> !slides && !f.has(BIAS) && !f.writes(3));
    if (bands.isPresent()) {
      GroupedHeads cached = new GroupedHeads(f, fresh.queries(), read.getFirst(), read.getLast());
      Term output = bands.get().attend(cached, formats.getFirst(), formats.getLast(), starts, sink);
      return List.of(Heads.together(output), kept.getFirst(), kept.getLast());
    }

    Term own = positions.unsqueeze(1, 3);
    Term visible =
        GroupedHeads.visible(
            f,
            slides ? window.keyPositions() : read.getFirst().positions(2),
            own,
            f.attributes().getBoolean("causal", true)
                ? own
                : ends.plus(-1).expand(positions.shape()).unsqueeze(1, 3),
            slides ? Long.MAX_VALUE : length);
    List<Term> results =
        new GroupedHeads(
                f,
                fresh.queries(),
                formats.getFirst().loaded(read.getFirst()),
                formats.getLast().loaded(read.getLast()))
            .attend(
                Heads.masked(f.optional(BIAS).map(bias -> Caches.sized(bias, 3, length)), visible),
                sink,
                f.writes(3));
    List<Term> outputs = new ArrayList<>(List.of(Heads.together(results.getFirst())));
    outputs.addAll(kept);
    if (f.writes(3)) {
      Term shown =
          f.attributes().getInt("qk_output", 0) == 2
              ? results.get(2)
              : visible.select(results.get(1));
      outputs.add(shown.slice(3, 0, f.result(3).shape().dim(3)));
    }
    return outputs;
  }

  /** A cache of some length with the new positions written. With none, it is another layer's. */
  static Term cached(Formula f, int past, Term fresh, Term starts, long length) {
    if (length == fresh.dim(2)) {
      return fresh;
    }
    Term before =
        f.optional(past)
            .filter(x -> x.dim(2) > 0)
            .map(x -> x.pad(2, 0, length - x.dim(2)))
            .orElseGet(() -> fresh.number(0).expand(fresh.shape().withDim(2, length).dims()));
    return fresh.dim(2) == 0 ? before : before.apply("TensorScatter", fresh, starts.reshape(-1));
  }
}
