package dev.tilewright.compiler.ir;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Equal only to itself, and numbered by when it was made. Passes visit ops and tensors in about
 * that order, so a {@link Table} finds them by number and is walked through from end to end.
 */
public abstract sealed class Numbered permits Op, Tensor {
  /** A thread takes so many numbers at a time, and a table keeps them in one page. */
  static final int PAGE = 256;

  private static final AtomicLong TAKEN = new AtomicLong();

  final long number;

  Numbered(Sequence sequence) {
    number = sequence.next();
  }

  /** Hands out the numbers of one class, in runs that no other class or thread interrupts. */
  static final class Sequence {
    private final ThreadLocal<long[]> next = ThreadLocal.withInitial(() -> new long[1]);

    private long next() {
      long[] own = next.get();
      if (own[0] % PAGE == 0) {
        own[0] = TAKEN.addAndGet(PAGE);
      }
      return own[0]++;
    }
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public final int hashCode() {
    return (int) number;
  }
}
