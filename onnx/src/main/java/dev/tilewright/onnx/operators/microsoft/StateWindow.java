package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.tensor.Dim;
import java.util.List;
import java.util.Optional;

/**
 * With {@code state_window}, a layer's state has a leading axis that holds it after each of the
 * last few tokens, so that a speculative decoder can take some back.
 */
final class StateWindow {
  private static final String ATTRIBUTE = "state_window";

  private StateWindow() {}

  static List<Dim> around(Call call, List<Dim> state) {
    long window = call.attributes().getLong(ATTRIBUTE, 0);
    return window == 0 ? state : Dims.insert(state, 0, Dim.of(window));
  }

  /** How many of the last tokens' states are wanted. */
  static long size(Formula f) {
    return Math.max(1, f.attributes().getLong(ATTRIBUTE, 0));
  }

  /** The state after the last token, from an optional input. */
  static Optional<Term> latest(Formula f, int input) {
    return f.optional(input).map(x -> f.flag(ATTRIBUTE) ? x.gather(0, f.index(size(f) - 1)) : x);
  }

  /** The states after the last tokens, with zeros first if there were too few. */
  static Term of(Formula f, List<Term> states) {
    return f.flag(ATTRIBUTE)
        ? f.stack(0, states).pad(0, size(f) - states.size(), 0)
        : states.getLast();
  }
}
