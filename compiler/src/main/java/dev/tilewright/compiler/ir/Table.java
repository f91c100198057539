package dev.tilewright.compiler.ir;

import org.jspecify.annotations.Nullable;

/**
 * A value for each of some ops or tensors. It does not keep its keys and so cannot list them, but
 * is several times as fast as a map, which the passes that run for every trial of a search need.
 */
public final class Table<K extends Numbered, V> {
  private final Pages<@Nullable Object[]> pages = new Pages<>(() -> new Object[Numbered.PAGE]);

  @SuppressWarnings("unchecked") // Only values are stored.
  public @Nullable V get(K key) {
    @Nullable Object[] page = pages.find(key);
    return page == null ? null : (V) page[Pages.offset(key)];
  }

  public V getOrDefault(K key, V fallback) {
    V value = get(key);
    return value == null ? fallback : value;
  }

  public boolean containsKey(K key) {
    return get(key) != null;
  }

  public void put(K key, V value) {
    pages.claim(key)[Pages.offset(key)] = value;
  }

  /** Stores a value unless the key has one, and returns the one that it has. */
  public V keepFirst(K key, V value) {
    V first = get(key);
    if (first != null) {
      return first;
    }
    put(key, value);
    return value;
  }

  public void remove(K key) {
    @Nullable Object[] page = pages.find(key);
    if (page != null) {
      page[Pages.offset(key)] = null;
    }
  }
}
