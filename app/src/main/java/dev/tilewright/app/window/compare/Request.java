package dev.tilewright.app.window.compare;

import dev.tilewright.app.inputs.NamedInputs;
import dev.tilewright.compiler.compare.Comparison;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.model.Model;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * What is to be compared, in a form that can be asked again after an edit.
 *
 * @param sides makes the two sides from the open model
 * @param files the inputs; none for random ones
 * @param relative the tolerance, unless it is the usual one
 */
record Request(Function<Model, Sides> sides, List<String> files, Optional<Double> relative) {
  /** The reference, and then the open model. */
  record Sides(Comparison.Side first, Comparison.Side second) {}

  Comparison comparing(Sides both) {
    return new Comparison(
        both.first(),
        both.second(),
        NamedInputs.read(files, both.first().model(), both.first().settings()),
        files.isEmpty());
  }

  Tolerance tolerance(Comparison comparison) {
    Tolerance usual = comparison.usualTolerance();
    return new Tolerance(relative.orElse(usual.relative()), usual.absolute());
  }
}
