package dev.tilewright.device.timing;

import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The bytes of one IPU that are not always live: what is allocated and freed, and the points
 * between at which it is to be added up. Repeated layers make the same few allocations again and
 * again, so what is live is a count of each.
 */
final class LiveEvents {
  /** The event at which the bytes are added up. */
  private static final int POINT = 0;

  private final List<Allocation> allocations = new ArrayList<>();
  private final Map<Allocation, Integer> numbers = new HashMap<>();

  /** One more than an allocation's number, negated where it is freed. */
  private int[] events = new int[256];

  private int size;
  private int[] points = new int[64];
  private int pointCount;

  record Allocation(MemoryCategory category, TileRuns bytes, int firstTile) {}

  /** Follows the events. */
  interface Reader {
    /** Allocates for a {@code sign} of 1, and frees for -1. */
    void change(int allocation, int sign);

    void observe(int point);
  }

  List<Allocation> allocations() {
    return allocations;
  }

  /** Allocates some bytes, and returns the number by which to free them. */
  int allocate(MemoryCategory category, TileRuns bytes, int firstTile) {
    Allocation allocation = new Allocation(category, bytes, firstTile);
    Integer number = numbers.get(allocation);
    if (number == null) {
      number = allocations.size();
      numbers.put(allocation, number);
      allocations.add(allocation);
    }
    add(number + 1);
    return number;
  }

  void free(int allocation) {
    add(-allocation - 1);
  }

  void observe(int point) {
    if (pointCount == points.length) {
      points = Arrays.copyOf(points, 2 * pointCount);
    }
    points[pointCount++] = point;
    add(POINT);
  }

  private void add(int event) {
    if (size == events.length) {
      events = Arrays.copyOf(events, 2 * size);
    }
    events[size++] = event;
  }

  void replay(Reader reader) {
    int observed = 0;
    for (int i = 0; i < size; i++) {
      if (events[i] == POINT) {
        reader.observe(points[observed++]);
      } else {
        reader.change(Math.abs(events[i]) - 1, Integer.signum(events[i]));
      }
    }
  }
}
