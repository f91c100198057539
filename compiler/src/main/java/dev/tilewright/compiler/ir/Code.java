package dev.tilewright.compiler.ir;

import org.jspecify.annotations.Nullable;

/**
 * Whose instructions an op runs, where they are not its own.
 *
 * @param site ops with an equal site are one place in the program, reached by several calls
 * @param function if the op is itself a call, what identifies the one copy of its code
 */
public record Code(Object site, @Nullable Object function) {
  /** Of an implicitly recomputed op: the forward op's instructions run again. */
  public static final Code RERUN = new Code("rerun", null);

  public Code calling(Object called) {
    return new Code(site, called);
  }
}
