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
    Function<List<String>, List<Optional<Value>>> known =
        names ->
            names.stream()
                .map(
                    name ->
                        name.isEmpty() ? Optional.<Value>empty() : Optional.of(values.apply(name)))
                .toList();
    return of(
        node.domain(),
        new Formula.Use(
            node.opType(),
            opset,
            node.attributes().withoutAnnotations(),
            known.apply(node.inputs()),
            known.apply(node.outputs())),
        depth);
  }

  /** As {@link #of(Node, int, Function, Depth)}, without a node. */
  public static Expansion of(String domain, Formula.Use use, Depth depth) {
    try {
      return Formula.write(
          use,
          depth,
          Definition.of(domain, use.type())
              .decomposition()
              .orElseThrow(() -> new NoDecomposition("it has no decomposition")));
    } catch (Call.Undecidable open) {
      throw new NoDecomposition("its decomposition needs sizes or values that are not fixed");
    } catch (IllegalArgumentException mismatch) {
      throw new NoDecomposition(
          "its decomposition does not suit these operands: " + mismatch.getMessage());
    }
  }

  public static String inputName(int index) {
    return "operand" + index;
  }

  /** Carries the steps out on another kind of tensor. Omitted operands and results are empty. */
  public <T> List<Optional<T>> replay(
      List<Optional<T>> operands,
      Function<NdArray, T> constant,
      BiFunction<Step, List<Optional<T>>, List<T>> apply) {
    Map<String, T> tensors = new HashMap<>();
    for (int i = 0; i < operands.size(); i++) {
      String name = inputName(i);
      operands.get(i).ifPresent(operand -> tensors.put(name, operand));
    }
    constants.forEach((name, values) -> tensors.put(name, constant.apply(values)));
    Function<List<String>, List<Optional<T>>> find =
        names -> names.stream().map(name -> Optional.ofNullable(tensors.get(name))).toList();
    for (Step step : steps) {
      List<T> outputs = apply.apply(step, find.apply(step.node().inputs()));
      for (int i = 0; i < Math.min(outputs.size(), step.node().outputs().size()); i++) {
        tensors.put(step.node().output(i), outputs.get(i));
      }
    }
    return find.apply(results);
  }
}
