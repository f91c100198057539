package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import java.util.List;

/**
 * A cache that holds only the latest positions, in order. When it is full it drops all that no
 * later token can see.
 *
 * @param starts each sample's length before the step, as a column
 * @param ends and after it
 * @param positions those of the new tokens
 */
record SlidingCache(Formula f, long capacity, Term starts, Term ends, Term positions) {
  /** A position after every real one. */
  private static final int NEVER = Integer.MAX_VALUE;

  /** The rows that the step attends to. For one token, they are the new cache. */
  Term seen(Term past, Term added) {
    if (!isOneToken()) {
      return f.concat(2, List.of(past, added));
    }
    // Where the cache stays on the device, the compiler knows this as the turning of a ring.
    Term turned =
        f.concat(2, List.of(past.slice(2, dropped(), capacity), past.slice(2, 0, dropped())));
    Term room =
        dropped() == capacity
            ? past
            : oldest(ends).apply("Greater", oldest(starts)).unsqueeze(2, 3).choose(turned, past);
    return room.apply("TensorScatter", added, starts.minus(oldest(ends)).reshape(-1));
  }

  /** The position in each row that is {@link #seen}. */
  Term keyPositions() {
    if (isOneToken()) {
      return oldest(ends).plus(f.range(capacity)).unsqueeze(1, 2);
    }
    Term held = oldest(starts).plus(f.range(capacity));
    return f.concat(1, List.of(held.apply("Less", starts).choose(held, f.index(NEVER)), positions))
        .unsqueeze(1, 2);
  }

  /** The new cache, from the rows that were {@link #seen}. */
  Term kept(Term seen) {
    if (isOneToken()) {
      return seen;
    }
    Term wanted = oldest(ends).plus(f.range(capacity));
    return Caches.rows(
        seen,
        wanted
            .apply("Less", starts)
            .choose(wanted.minus(oldest(starts)), wanted.minus(starts).plus((double) capacity))
            .apply("Min", f.index(seen.dim(2) - 1))
            .plus(seen.positions(0).unsqueeze(1).times((double) seen.dim(2))));
  }

  private boolean isOneToken() {
    return positions.dim(1) == 1;
  }

  private long dropped() {
    return capacity - f.attributes().getLong("local_window_size") + 1;
  }

  /** The position in the first row, after so many tokens. */
  private Term oldest(Term tokens) {
    long step = dropped();
    Term excess = tokens.plus((double) (step - 1 - capacity)).apply("Max", f.index(0));
    return step == 1 ? excess : excess.over(f.index(step)).times((double) step);
  }
}
