package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.graph.FunctionCalls;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Checks a whole model and infers its shapes, in linear time. A broken model gives problems, never
 * an exception; an interrupted thread gets a {@code CancellationException}.
 */
public final class ShapeInference {
  private ShapeInference() {}

  /** Infers with the dimensions that the file declares, named ones staying symbolic. */
  public static ModelShapes infer(Model model) {
    return infer(model, Bindings.NONE);
  }

  public static ModelShapes infer(Model model, Bindings bindings) {
    BoundInputs inputs = BoundInputs.of(model.graph(), bindings);
    List<Problem> problems = new ArrayList<>(StructureCheck.problems(model));
    problems.addAll(inputs.problems());
    Optional<Problem> runaway = FunctionCalls.check(model);
    runaway.ifPresent(problems::add);
    KnownValues scope = KnownValues.of(model.graph());
    scope.values.putAll(inputs.values());
    GraphInference inference =
        new GraphInference(
            scope, runaway.isEmpty() ? model::function : _ -> Optional.empty(), inputs.sizes());
    inference.inferGraph(model.graph(), new GraphInference.Place(model.opsets(), scope, problems));
    for (ValueInfo output : model.graph().outputs()) {
      ValueType inferred = scope.get(output.name()).type();
      if (Types.conflict(inferred, output.type())) {
        NodeId[] producer =
            model.graph().producer(output.name()).stream().map(Node::id).toArray(NodeId[]::new);
        problems.add(
            Problem.warning(
                "Output '"
                    + output.name()
                    + "' is declared as "
                    + output.type()
                    + ", but is "
                    + inferred,
                "Correct the declaration.",
                producer));
      }
    }
    problems.sort(Comparator.comparing(Problem::severity));
    return new ModelShapes(scope, inference.scopes, problems);
  }
}
