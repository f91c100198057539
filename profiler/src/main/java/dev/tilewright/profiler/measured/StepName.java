package dev.tilewright.profiler.measured;

import dev.tilewright.device.program.Pass;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the name of one of Poplar's steps says. PopART starts it with its op's name and number, such
 * as {@code dense:MatMulLhsGradOp_Squeeze/187/...}.
 *
 * @param node the node of the model, or the whole name where it has no such form
 * @param op what tells PopART's ops apart
 * @param pass absent where the name does not say: a gradient op that no pattern replaces keeps the
 *     name of its forward op
 */
record StepName(String node, String op, Optional<Pass> pass) {
  /**
   * The one name under which the updates are gathered, since PopART's do not name their weights.
   */
  static final String UPDATES = "_var_update";

  /** Ops are numbered from 100. */
  private static final Pattern OP =
      Pattern.compile("(?:(.*?)/)??(\\d{3,})(?:/(.*))?", Pattern.DOTALL);

  /** patterns/pattern.cpp, getReplacementOpName. A replacement can be replaced in its turn. */
  private static final Pattern PATTERNS =
      Pattern.compile("(?::[A-Z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)?)+$");

  /** The export adds these to the nodes that one became. */
  private static final Pattern PARTS = Pattern.compile("(?:/part\\d+)?(?:/indices)?$");

  /** The suffixes that the optimisers' patterns give to an op whose own name is empty. */
  private static final Pattern UPDATE =
      Pattern.compile(
          "(?i)(?:^|.*/)_(?:var_update|acc[ul]\\w*|reduce|grad\\w+|\\w+updater|lamb\\d|counter\\w+|weightDecayScale).*|.*VarUpdate.*",
          Pattern.DOTALL);

  private static final Pattern BACKWARD = Pattern.compile("Grad|weightDeltas");

  static StepName of(String name) {
    Matcher op = OP.matcher(name);
    if (UPDATE.matcher(name).matches()) {
      return new StepName(UPDATES, name, Optional.of(Pass.UPDATE));
    }
    if (!op.matches() || op.group(1) == null) {
      return new StepName(name, name, passOf(name));
    }
    String source = PATTERNS.matcher(op.group(1)).replaceFirst("");
    return new StepName(
        PARTS.matcher(source).replaceFirst(""),
        name.substring(0, op.end(2)),
        passOf(name.substring(source.length())));
  }

  private static Optional<Pass> passOf(String detail) {
    return BACKWARD.matcher(detail).find() ? Optional.of(Pass.BACKWARD) : Optional.empty();
  }
}
