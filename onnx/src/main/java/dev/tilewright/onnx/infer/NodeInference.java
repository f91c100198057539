package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Infers the outputs of one node from its inputs. Thread-safe. */
public final class NodeInference {

  private NodeInference() {}

  /**
   * Infers an operator that has no subgraph. Element types are not checked against the schema, so a
   * compiler may use an operator on types that ONNX does not list for it.
   *
   * @param opset the imported version of the operator's domain
   * @param inputs by position, empty where an optional input is omitted
   */
  public static Inferred infer(
      String domain,
      String opType,
      int opset,
      Attributes attributes,
      int outputCount,
      List<Optional<Value>> inputs) {
    Definition definition = Definition.of(domain, opType);
    Optional<ShapeRule> rule =
        definition
            .shapes()
            .or(() -> definition.decomposition().map(body -> call -> Recording.shapes(call, body)));
    if (rule.isEmpty()) {
      return new Inferred.UnknownOperator();
    }
    OpSchema schema = Schemas.nearest(domain, opType, opset).orElseThrow();
    if (outputCount == 0) {
      return new Inferred.Mismatch("it has no output");
    }
    Call call = new Call(schema, opset, attributes, outputCount, inputs);
    return guarded(inputs, () -> Folding.fold(call, apply(rule.get(), call)));
  }

  /**
   * Infers any node, If, Loop and Scan among them.
   *
   * @param opsets the imported version of each domain
   * @param scope what is known of the tensors that the node and its subgraphs read
   */
  public static Inferred infer(
      Node node, Map<String, Integer> opsets, Function<String, Optional<Value>> scope) {
    return GraphInference.alone(node, opsets, scope);
  }

  /** What inference should know about a stored tensor: its contents too, when they are small. */
  public static Value valueOf(Initializer tensor) {
    return Folding.valueOf(tensor);
  }

  /** Runs a rule and sorts its result or its failure into the kinds of {@link Inferred}. */
  static Inferred guarded(List<Optional<Value>> inputs, Supplier<List<Value>> rule) {
    try {
      List<Value> outputs = rule.get();
      boolean open =
          !outputs.stream().allMatch(Value::isStatic)
              && inputs.stream().flatMap(Optional::stream).allMatch(Value::isStatic);
      return open ? new Inferred.DataDependent(outputs) : new Inferred.Outputs(outputs);
    } catch (ArithmeticException e) {
      return new Inferred.Mismatch("a size is too large for 64 bits, or is divided by zero");
    } catch (IndexOutOfBoundsException e) {
      return new Inferred.Mismatch("an input or attribute has too few axes or values");
    } catch (IllegalArgumentException | ModelException e) {
      return new Inferred.Mismatch(
          Objects.requireNonNullElse(e.getMessage(), "its inputs do not fit"));
    }
  }

  private static List<Value> apply(ShapeRule rule, Call call) {
    List<Value> outputs;
    try {
      outputs = rule.apply(call);
    } catch (Call.Undecidable noShape) {
      return IntStream.range(0, call.outputCount())
          .mapToObj(index -> Value.of(TensorType.unranked(OutputTypes.of(call, index))))
          .toList();
    }
    int count = call.outputCount();
    Call.check(outputs.size() == count, "it gives %s output(s), not %s", outputs.size(), count);
    for (Value output : outputs) {
      Optional<String> problem = output.tensorType().sizeProblem();
      Call.check(problem.isEmpty(), "its output %s", problem.orElse(""));
    }
    return outputs;
  }
}
