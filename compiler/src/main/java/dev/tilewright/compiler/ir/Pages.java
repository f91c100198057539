package dev.tilewright.compiler.ir;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The pages of a table, each for one run of {@link Numbered} keys. */
final class Pages<P> {
  private static final long SPREAD = 0x9E3779B97F4A7C15L;

  private final Supplier<P> blank;

  // An open hash table from the number of a run, which is never 0, to its page.
  private long[] runs = new long[16];
  private @Nullable Object[] pages = new Object[16];
  private int size;

  Pages(Supplier<P> blank) {
    this.blank = blank;
  }

  /** A key's place on its page. */
  static int offset(Numbered key) {
    return (int) key.number & (Numbered.PAGE - 1);
  }

  @SuppressWarnings("unchecked") // Only blank pages are stored.
  @Nullable P find(Numbered key) {
    return (P) pages[slot(key.number / Numbered.PAGE)];
  }

  /** A key's page, which is added if there is none yet. */
  P claim(Numbered key) {
    P page = find(key);
    return page != null ? page : add(key.number / Numbered.PAGE);
  }

  private P add(long run) {
    if (4 * ++size > runs.length) {
      long[] oldRuns = runs;
      @Nullable Object[] oldPages = pages;
      runs = new long[4 * oldRuns.length];
      pages = new Object[runs.length];
      for (int i = 0; i < oldRuns.length; i++) {
        if (oldRuns[i] != 0) {
          store(oldRuns[i], oldPages[i]);
        }
      }
    }
    P page = blank.get();
    store(run, page);
    return page;
  }

  private void store(long run, @Nullable Object page) {
    int slot = slot(run);
    runs[slot] = run;
    pages[slot] = page;
  }

  private int slot(long run) {
    int slot = (int) ((run * SPREAD) >>> Integer.SIZE) & (runs.length - 1);
    while (runs[slot] != run && runs[slot] != 0) {
      slot = (slot + 1) & (runs.length - 1);
    }
    return slot;
  }
}
