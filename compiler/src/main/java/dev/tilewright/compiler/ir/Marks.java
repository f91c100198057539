package dev.tilewright.compiler.ir;

import java.util.Collection;
import java.util.List;

/** A set of ops or tensors that, like a {@link Table}, cannot list them. */
public final class Marks<K extends Numbered> {
  private final Pages<boolean[]> pages = new Pages<>(() -> new boolean[Numbered.PAGE]);
  private boolean empty = true;

  public static <K extends Numbered> Marks<K> of(Collection<K> keys) {
    Marks<K> marks = new Marks<>();
    keys.forEach(marks::add);
    return marks;
  }

  public boolean isEmpty() {
    return empty;
  }

  public boolean contains(K key) {
    boolean[] page = pages.find(key);
    return page != null && page[Pages.offset(key)];
  }

  public boolean containsAny(List<K> keys) {
    for (int i = 0; !empty && i < keys.size(); i++) {
      if (contains(keys.get(i))) {
        return true;
      }
    }
    return false;
  }

  /** Marks a key, and returns whether it was unmarked. */
  public boolean add(K key) {
    boolean[] page = pages.claim(key);
    boolean unmarked = !page[Pages.offset(key)];
    page[Pages.offset(key)] = true;
    empty = false;
    return unmarked;
  }

  public void addAll(List<K> keys) {
    for (int i = 0; i < keys.size(); i++) {
      add(keys.get(i));
    }
  }
}
