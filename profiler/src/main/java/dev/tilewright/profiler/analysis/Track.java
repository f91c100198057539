package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Span;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One lane of one IPU, indexed by time. Loops stay counts, so a question takes a few binary
 * searches however long the run is.
 */
public final class Track {
  private final int ipu;
  private final Span.Lane lane;
  private final Sequence all;

  /** An event, or with a body a loop, of which {@code end} is the last event's on this lane. */
  private record Item(Span span, @Nullable Sequence body, long end, long busy) {}

  private record Place(int ipu, Span.Lane lane) {}

  private Track(Place place, Sequence all) {
    this.ipu = place.ipu();
    this.lane = place.lane();
    this.all = all;
  }

  /** The lanes on which anything runs, by IPU. */
  public static List<Track> of(Profile profile) {
    return of(profile.timeline());
  }

  /** The same for a part of a timeline. */
  public static List<Track> of(List<Span> spans) {
    return split(spans).entrySet().stream()
        .map(lane -> new Track(lane.getKey(), lane.getValue()))
        .sorted(Comparator.comparingInt(Track::ipu).thenComparing(Track::lane))
        .toList();
  }

  private static Map<Place, Sequence> split(List<Span> spans) {
    Map<Place, List<Item>> items = new HashMap<>();
    BiConsumer<Place, Item> add =
        (place, item) -> items.computeIfAbsent(place, _ -> new ArrayList<>()).add(item);
    for (Span span : spans) {
      switch (span) {
        case Span.Event event ->
            add.accept(
                new Place(event.ipu(), event.lane()),
                new Item(event, null, event.end(), event.end() - event.start()));
        case Span.Loop loop ->
            split(loop.body())
                .forEach(
                    (place, body) ->
                        add.accept(
                            place,
                            new Item(
                                loop,
                                body,
                                body.end() + (loop.count() - 1) * loop.period(),
                                body.busy() * loop.count())));
      }
    }
    Map<Place, Sequence> sequences = new HashMap<>();
    items.forEach((place, list) -> sequences.put(place, new Sequence(list)));
    return sequences;
  }

  public int ipu() {
    return ipu;
  }

  public Span.Lane lane() {
    return lane;
  }

  /** Such as "IPU 0 compute". */
  public String label() {
    return "IPU " + ipu + " " + laneLabel(lane);
  }

  public static String laneLabel(Span.Lane lane) {
    return switch (lane) {
      case COMPUTE_TILES -> "compute tiles";
      case IO_TILES -> "IO tiles";
      case LINKS -> "links";
    };
  }

  public long end() {
    return all.end();
  }

  /** The cycles in which something runs, between two times. */
  public long busy(long from, long to) {
    return all.busyUntil(to) - all.busyUntil(from);
  }

  /** The event that runs at this time, or else the next one. */
  public Optional<Span.Event> atOrAfter(long time) {
    return all.firstEndingAfter(time);
  }

  /** The last event that has ended by this time. */
  public Optional<Span.Event> before(long time) {
    long busy =
        all.busyUntil(atOrAfter(time).map(event -> Math.min(time, event.start())).orElse(time));
    if (busy == 0) {
      return Optional.empty();
    }
    // The event sought is the one in which the last of those busy cycles falls.
    long low = 0;
    long high = time;
    while (high - low > 1) {
      long middle = low + (high - low) / 2;
      if (all.busyUntil(middle) < busy) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return atOrAfter(low);
  }

  private static final class Sequence {
    private final List<Item> items;
    private final long[] ends;
    private final long[] busyBefore;

    Sequence(List<Item> unsorted) {
      items = unsorted.stream().sorted(Comparator.comparingLong(Item::end)).toList();
      ends = items.stream().mapToLong(Item::end).toArray();
      busyBefore = new long[ends.length + 1];
      for (int i = 0; i < ends.length; i++) {
        busyBefore[i + 1] = busyBefore[i] + items.get(i).busy();
      }
    }

    long end() {
      return ends[ends.length - 1];
    }

    long busy() {
      return busyBefore[ends.length];
    }

    Optional<Span.Event> firstEndingAfter(long time) {
      int index = indexAfter(time);
      if (index == ends.length) {
        return Optional.empty();
      }
      Item item = items.get(index);
      if (!(item.span() instanceof Span.Loop loop) || item.body() == null) {
        return Optional.of((Span.Event) item.span());
      }
      long done = iterationsDone(loop, item.body(), time);
      long shift = done * loop.period();
      return item.body()
          .firstEndingAfter(time - shift)
          .map(
              event ->
                  new Span.Event(
                      event.step(),
                      event.ipu(),
                      event.lane(),
                      event.start() + shift,
                      event.end() + shift,
                      event.microBatch() + done * loop.microBatchStride()));
    }

    long busyUntil(long time) {
      int index = indexAfter(time);
      if (index == ends.length) {
        return busy();
      }
      Item item = items.get(index);
      if (!(item.span() instanceof Span.Loop loop) || item.body() == null) {
        return busyBefore[index] + Math.max(0, time - item.span().start());
      }
      long done = iterationsDone(loop, item.body(), time);
      return busyBefore[index]
          + done * item.body().busy()
          + item.body().busyUntil(time - done * loop.period());
    }

    private static long iterationsDone(Span.Loop loop, Sequence body, long time) {
      return time < body.end() ? 0 : (time - body.end()) / loop.period() + 1;
    }

    private int indexAfter(long time) {
      int found = Arrays.binarySearch(ends, time);
      int index = found >= 0 ? found : -found - 1;
      while (index < ends.length && ends[index] <= time) {
        index++;
      }
      return index;
    }
  }

  /** The cycles for which the compute tiles of each IPU of a replica work in the whole run. */
  static long[] busyByIpu(Profile profile) {
    long[] busy = new long[profile.run().ipusPerReplica()];
    addBusy(profile.timeline(), 1, busy);
    return busy;
  }

  /** The summary waits for this, and sorting the events into tracks takes many times as long. */
  private static void addBusy(List<Span> spans, long times, long[] busy) {
    for (Span span : spans) {
      if (span instanceof Span.Loop loop) {
        addBusy(loop.body(), times * loop.count(), busy);
      } else if (span instanceof Span.Event event
          && event.lane() == Span.Lane.COMPUTE_TILES
          && event.ipu() < busy.length) {
        busy[event.ipu()] += times * (event.end() - event.start());
      }
    }
  }
}
