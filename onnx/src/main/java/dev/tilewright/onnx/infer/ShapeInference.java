package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.graph.FunctionCalls;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.LocalFunction;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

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
    Graph graph = model.graph();
    Map<String, Value> values =
        LinkedHashMap.newLinkedHashMap(graph.nodes().size() + graph.initializers().size());
    values.putAll(inputs.values());
    var main = new GraphInference.Place(model.opsets(), new Namespace<>(values), problems);
    Function<Node, Optional<LocalFunction>> functions =
        runaway.isEmpty() ? model::function : _ -> Optional.empty();
    GraphInference inference = new GraphInference(main, functions, inputs.sizes());
    inference.inferGraph(graph, main);
    for (ValueInfo output : graph.outputs()) {
      ValueType inferred = main.get(output.name()).type();
      if (Types.conflict(inferred, output.type())) {
        String message =
            "Output '%s' is declared as %s, but is %s"
                .formatted(output.name(), output.type(), inferred);
        Stream<NodeId> producer = graph.producer(output.name()).stream().map(Node::id);
        problems.add(
            Problem.warning(message, "Correct the declaration.", producer.toArray(NodeId[]::new)));
      }
    }
    problems.sort(Comparator.comparing(Problem::severity));
    return new ModelShapes(values, inference.scopes, problems);
  }
}
