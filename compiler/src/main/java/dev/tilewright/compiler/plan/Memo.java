package dev.tilewright.compiler.plan;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** A thread-safe cache of a pure function. When full it starts again, which bounds its memory. */
final class Memo<K, V> {
  private static final int CAPACITY = 8_192;

  private final Map<K, V> values = new ConcurrentHashMap<>();

  /** Computes outside any lock: two threads may repeat a search, but neither waits. */
  V get(K key, Function<K, V> compute) {
    V value = values.get(key);
    if (value == null) {
      value = compute.apply(key);
      if (values.size() >= CAPACITY) {
        values.clear();
      }
      values.put(key, value);
    }
    return value;
  }

  void clear() {
    values.clear();
  }
}
