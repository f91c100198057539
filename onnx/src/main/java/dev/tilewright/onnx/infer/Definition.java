package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.Schemas;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * What an operator is, whatever runs it. Its identity and versions are those of its {@link Schemas
 * schemas}.
 *
 * @param shapes absent when the decomposition decides the outputs
 * @param slope the derivative of a function of one variable
 */
public record Definition(
    Optional<ShapeRule> shapes,
    Set<Trait> traits,
    Optional<Function<Formula, List<Term>>> decomposition,
    Optional<Slope> slope) {
  static final Definition NONE =
      new Definition(Optional.empty(), Set.of(), Optional.empty(), Optional.empty());

  /**
   * A derivative in terms of one saved tensor.
   *
   * @param fromOutput whether that is the function's result, which lets its input be overwritten
   */
  public record Slope(boolean fromOutput, BiFunction<Term, Attributed, Term> at) {}

  /** The definition of an operator; one with no parts if it is unknown. */
  public static Definition of(String domain, String type) {
    return Definitions.of(domain).getOrDefault(type, NONE);
  }

  public static Definition of(Node node) {
    return of(node.domain(), node.opType());
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }
}
