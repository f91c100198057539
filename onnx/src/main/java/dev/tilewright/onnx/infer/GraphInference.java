package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.graph.FunctionCalls;
import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.LocalFunction;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.proto.SparseTensorProto;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries inference through a graph in order, and into its subgraphs and function calls. */
final class GraphInference {
  /** Nested loops whose shapes keep changing would otherwise take exponential time. */
  private static final long MAX_VISITS = 4L * FunctionCalls.MAX_EXPANDED_NODES;

  private final KnownValues main;

  /** The scope in which each node outside the main graph was last inferred. */
  final Map<NodeId, KnownValues> scopes = new HashMap<>();

  private final Function<Node, Optional<LocalFunction>> functions;
  private final Map<String, Long> sizes;
  private final KnownCalls known = new KnownCalls();
  private final Unrolling unrolling = new Unrolling();
  private long visits;

  /** Where a node stands: the operator versions in force, the tensors in view, and who listens. */
  record Place(Map<String, Integer> opsets, KnownValues scope, List<Problem> problems) {}

  GraphInference(
      KnownValues main,
      Function<Node, Optional<LocalFunction>> functions,
      Map<String, Long> sizes) {
    this.main = main;
    this.functions = functions;
    this.sizes = sizes;
  }

  static Inferred alone(
      Node node, Map<String, Integer> opsets, Function<String, Optional<Value>> scope) {
    Place place = new Place(opsets, new KnownValues(scope), new ArrayList<>());
    Inferred inferred =
        new GraphInference(place.scope(), _ -> Optional.empty(), Map.of())
            .inferNode(node, inputsOf(node, place.scope()), place);
    return place.problems().stream()
        .filter(Problem::isError)
        .findFirst()
        .<Inferred>map(problem -> new Inferred.Mismatch(problem.message()))
        .orElse(inferred);
  }

  /** Infers a graph whose inputs are in the scope already, and gives its outputs. */
  List<Value> inferGraph(Graph graph, Place place) {
    addStoredTensors(graph, place);
    Map<String, ValueType> declared = new HashMap<>();
    graph.valueInfos().forEach(value -> declared.put(value.name(), value.type()));
    graph
        .outputs()
        .forEach(
            value ->
                declared.merge(
                    value.name(), value.type(), (inner, output) -> Types.fill(output, inner)));
    for (Node node : TopologicalOrder.of(graph).all()) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException();
      }
      if (!place.scope().equals(main)) {
        scopes.put(node.id(), place.scope());
      }
      List<Value> outputs = outputsOf(node, place);
      for (int i = 0; i < node.outputs().size(); i++) {
        if (!node.output(i).isEmpty()) {
          place
              .scope()
              .values
              .put(
                  node.output(i),
                  filled(
                      i < outputs.size() ? outputs.get(i) : Value.UNKNOWN,
                      declared.get(node.output(i))));
        }
      }
    }
    return graph.outputs().stream().map(output -> place.scope().get(output.name())).toList();
  }

  private Value filled(Value inferred, @Nullable ValueType declared) {
    return declared == null || inferred.info().isPresent() || inferred.members().isPresent()
        ? inferred
        : Value.of(Types.fill(inferred.type(), Types.substitute(declared, sizes)));
  }

  private static void addStoredTensors(Graph graph, Place place) {
    for (Initializer tensor : graph.initializers()) {
      addStored(
          tensor.name(),
          place,
          () -> {
            TensorType.of(tensor.info())
                .sizeProblem()
                .ifPresent(
                    problem -> {
                      throw new IllegalArgumentException(problem);
                    });
            return Evaluator.valueOf(tensor);
          });
    }
    for (SparseTensorProto sparse : graph.header().getSparseInitializerList()) {
      addStored(sparse.getValues().getName(), place, () -> Value.of(Constants.infoOf(sparse)));
    }
  }

  private static void addStored(String name, Place place, Supplier<Value> value) {
    try {
      place.scope().values.computeIfAbsent(name, _ -> value.get());
    } catch (ModelException e) {
      place.problems().addAll(e.problems());
    } catch (IllegalArgumentException | ArithmeticException e) {
      place.problems().add(Problem.error("Initialiser '" + name + "': " + e.getMessage(), ""));
    }
  }

  private static List<Optional<Value>> inputsOf(Node node, KnownValues scope) {
    List<Optional<Value>> inputs = new ArrayList<>(node.inputs().size());
    for (int i = 0; i < node.inputs().size(); i++) {
      String name = node.input(i);
      inputs.add(name.isEmpty() ? Optional.empty() : Optional.of(scope.get(name)));
    }
    return inputs;
  }

  private List<Value> outputsOf(Node node, Place place) {
    visits++;
    List<Optional<Value>> inputs = inputsOf(node, place.scope());
    Optional<KnownCalls.Key> call =
        functions.apply(node).isPresent()
            ? Optional.empty()
            : KnownCalls.keyOf(node, place.opsets().getOrDefault(node.domain(), 1), inputs);
    Optional<List<Value>> seen = call.flatMap(known::find);
    if (seen.isPresent()) {
      return seen.get();
    }
    int problems = place.problems().size();
    List<Value> outputs = checkAndInfer(node, inputs, place);
    // A problem names its node, so each node that has it must find it for itself.
    if (call.isPresent() && place.problems().size() == problems) {
      known.add(call.get(), outputs);
    }
    return outputs;
  }

  /** The node's outputs; none when it has a problem, so that one fault is reported once. */
  private List<Value> checkAndInfer(Node node, List<Optional<Value>> inputs, Place place) {
    if (functions.apply(node).isEmpty()) {
      List<Problem> problems = SchemaCheck.problems(node, place.opsets(), inputs);
      place.problems().addAll(problems);
      if (problems.stream().anyMatch(Problem::isError)) {
        return List.of();
      }
    }
    return switch (inferNode(node, inputs, place)) {
      case Inferred.Outputs(List<Value> values) -> values;
      case Inferred.DataDependent(List<Value> values) -> values;
      case Inferred.Mismatch(String message) -> {
        place
            .problems()
            .add(
                Problem.error(
                    node + ": " + message, "Check its inputs and attributes.", node.id()));
        yield List.of();
      }
      case Inferred.UnknownOperator _ -> {
        String domain = Domains.label(node.domain());
        place
            .problems()
            .add(
                Problem.warning(
                    node + ": there is no shape rule for this operator of " + domain,
                    "Its outputs have only the shapes that the file declares.",
                    node.id()));
        yield List.of();
      }
    };
  }

  private Inferred inferNode(Node node, List<Optional<Value>> inputs, Place place) {
    Optional<LocalFunction> function = functions.apply(node);
    if (function.isPresent()) {
      return new Inferred.Outputs(call(function.get(), node, inputs, place));
    }
    int opset = place.opsets().getOrDefault(node.domain(), 1);
    if (ControlFlow.handles(node)) {
      ControlFlow flow =
          new ControlFlow(
              node,
              inputs,
              (body, arguments) -> inferBody(body, arguments, place),
              unrolling,
              place.problems());
      return NodeInference.guarded(inputs, () -> flow.outputs(opset));
    }
    return NodeInference.infer(
        node.domain(), node.opType(), opset, node.attributes(), node.outputs().size(), inputs);
  }

  private ControlFlow.Result inferBody(Graph body, List<Value> arguments, Place outer) {
    if (visits > MAX_VISITS) {
      throw new IllegalArgumentException("its loops are nested too deeply to infer their shapes");
    }
    Place place = new Place(outer.opsets(), outer.scope().child(), new ArrayList<>());
    for (int i = 0; i < Math.min(arguments.size(), body.inputs().size()); i++) {
      ValueInfo input = body.inputs().get(i);
      Value argument = arguments.get(i);
      place
          .scope()
          .values
          .put(
              input.name(),
              argument.type() instanceof ValueType.Unknown
                  ? filled(argument, input.type())
                  : argument);
    }
    return new ControlFlow.Result(inferGraph(body, place), place.problems());
  }

  private List<Value> call(
      LocalFunction function, Node node, List<Optional<Value>> inputs, Place outer) {
    Graph body = FunctionCalls.bodyFor(function, node);
    Map<String, Integer> opsets = new HashMap<>(outer.opsets());
    opsets.putAll(function.opsets());
    Place place = new Place(opsets, KnownValues.of(body), new ArrayList<>());
    Map<String, String> omitted = new HashMap<>();
    for (int i = 0; i < body.inputs().size(); i++) {
      String name = body.inputs().get(i).name();
      if (node.input(i).isEmpty()) {
        omitted.put(name, "");
      } else {
        place.scope().values.put(name, inputs.get(i).orElseThrow());
      }
    }
    List<Value> outputs = inferGraph(Renaming.apply(body, omitted), place);
    for (Problem problem : place.problems()) {
      List<NodeId> nodes = Stream.concat(Stream.of(node.id()), problem.nodes().stream()).toList();
      outer
          .problems()
          .add(
              new Problem(
                  problem.severity(),
                  "In " + node + ", " + problem.message(),
                  problem.remedy(),
                  nodes));
    }
    return outputs;
  }
}
