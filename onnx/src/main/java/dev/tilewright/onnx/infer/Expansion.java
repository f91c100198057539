package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * One use of an operator, written in simpler ones. The steps read the operands under {@link
 * #inputName}.
 *
 * @param results the tensor that holds each output: a step's, a constant or an operand; empty for
 *     one that is not wanted
 */
public record Expansion(List<Step> steps, Map<String, NdArray> constants, List<String> results) {
  /** The opset of the standard operators in a plain expansion. */
  public static final int OPSET = 20;

  /** A node, with the version of its domain that gives it its meaning. */
  public record Step(Node node, int opset) {}

  /** How far an operator is taken apart. */
  public enum Depth {
    /** By its own decomposition, whose steps may be of any domain and opset. */
    ONCE,
    /** Until only standard operators of {@link #OPSET} are left, or of 21 on four-bit types. */
    PLAIN,
    /** Plain, for operands whose floats have all been cast to float32. */
    PLAIN_FLOAT32
  }

  /**
   * The decomposition of a node. Sizes may be symbolic where the decomposition does not need them.
   *
   * @param opset the imported version of the node's domain
   * @param values what inference knows of each of the node's inputs and outputs
   * @throws NoDecomposition when there is none, or none for this use
   */
  public static Expansion of(Node node, int opset, Function<String, Value> values, Depth depth) {
    Function<String, Optional<Value>> value =
        name -> Optional.of(name).filter(_ -> !name.isEmpty()).map(values);
    List<Optional<Value>> inputs = node.inputs().stream().map(value).toList();
    return of(Use.of(node, opset, inputs, node.outputs().stream().map(value).toList()), depth);
  }

  /** As {@link #of(Node, int, Function, Depth)}, without a node. */
  public static Expansion of(Use use, Depth depth) {
    try {
      return of(
          use,
          depth,
          Definition.of(use.domain(), use.type())
              .decomposition()
              .orElseThrow(() -> new NoDecomposition("it has no decomposition")));
    } catch (Call.Undecidable open) {
      throw new NoDecomposition("its decomposition needs sizes or values that are not fixed");
    } catch (IllegalArgumentException mismatch) {
      throw new NoDecomposition(
          "its decomposition does not suit these operands: " + mismatch.getMessage());
    }
  }

  /** One use of an operator, written out by a formula that is not its decomposition. */
  public static Expansion of(Use use, Depth depth, Function<Formula, List<Term>> formula) {
    return new Recording(use, depth).record(formula);
  }

  public static String inputName(int index) {
    return "operand" + index;
  }

  /** Carries the steps out in another algebra. A result that is not wanted is absent. */
  public List<Term> replay(
      Algebra algebra, List<Term> operands, BiFunction<Step, List<Term>, List<Term>> apply) {
    Map<String, Term> terms = new HashMap<>();
    for (int i = 0; i < operands.size(); i++) {
      terms.put(inputName(i), operands.get(i));
    }
    constants.forEach((name, values) -> terms.put(name, algebra.constant(values)));
    Function<List<String>, List<Term>> find =
        names -> names.stream().map(name -> terms.getOrDefault(name, algebra.absent())).toList();
    for (Step step : steps) {
      List<Term> outputs = apply.apply(step, find.apply(step.node().inputs()));
      for (int i = 0; i < Math.min(outputs.size(), step.node().outputs().size()); i++) {
        terms.put(step.node().output(i), outputs.get(i));
      }
    }
    return find.apply(results);
  }
}
