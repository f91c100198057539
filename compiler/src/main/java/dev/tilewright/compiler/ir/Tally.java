package dev.tilewright.compiler.ir;

/** A {@link Table} of whole numbers. */
public final class Tally<K extends Numbered> {
  /** Each number is stored less the fallback, so that a blank page holds that. */
  private final Pages<int[]> pages = new Pages<>(() -> new int[Numbered.PAGE]);

  private final int fallback;

  /** A tally that gives {@code fallback} for any key until it is given another number. */
  public Tally(int fallback) {
    this.fallback = fallback;
  }

  public int get(K key) {
    int[] page = pages.find(key);
    return page == null ? fallback : page[Pages.offset(key)] + fallback;
  }

  public void put(K key, int number) {
    pages.claim(key)[Pages.offset(key)] = number - fallback;
  }

  public void increment(K key) {
    pages.claim(key)[Pages.offset(key)]++;
  }
}
