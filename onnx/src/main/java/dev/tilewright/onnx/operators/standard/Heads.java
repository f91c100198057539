package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Optional;

/** The layouts of attention's operands. Batch and sequence may be symbolic. */
public final class Heads {
  private Heads() {}

  /** From [batch, position, features] to [batch, head, position, feature]. */
  public static Term apart(Term x, long heads) {
    return x.regroup(2, heads, x.dim(2) / heads).swap(1, 2);
  }

  /** Undoes {@link #apart}. */
  public static Term together(Term x) {
    return x.swap(1, 2).regroup(2, x.dim(1) * x.dim(3));
  }

  /** New positions after the past ones, of which there may be none. */
  public static Term appended(Term past, Term present) {
    return past.value().info().filter(info -> info.elements() == 0).isPresent()
        ? present
        : past.algebra().concat(2, List.of(past, present));
  }

  /** A mask of flags or of scores to add, which also hides what is not visible. */
  public static Term masked(Optional<Term> mask, Term visible) {
    return mask.map(
            given ->
                given.type() == ElementType.BOOL
                    ? given.apply("And", visible)
                    : visible.choose(given, given.number(Double.NEGATIVE_INFINITY)))
        .orElse(visible);
  }
}
