package dev.tilewright.onnx.infer;

import static dev.tilewright.onnx.proto.AttributeProto.AttributeType.FLOAT;
import static dev.tilewright.onnx.proto.AttributeProto.AttributeType.FLOATS;
import static dev.tilewright.onnx.proto.AttributeProto.AttributeType.INT;
import static dev.tilewright.onnx.proto.AttributeProto.AttributeType.INTS;
import static dev.tilewright.onnx.proto.AttributeProto.AttributeType.STRING;
import static dev.tilewright.onnx.proto.AttributeProto.AttributeType.STRINGS;

import dev.tilewright.onnx.graph.FunctionCalls;
import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.LocalFunction;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.proto.AttributeProto.AttributeType;
import dev.tilewright.onnx.proto.SparseTensorProto;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries inference through a graph in order, and into its subgraphs and function calls. */
final class GraphInference {
  /** Nested loops whose shapes keep changing would otherwise take exponential time. */
  private static final long MAX_VISITS = 4L * FunctionCalls.MAX_EXPANDED_NODES;

  private static final Set<AttributeType> PLAIN =
      EnumSet.of(INT, INTS, FLOAT, FLOATS, STRING, STRINGS);

  private final Place main;

  /** The scope in which each node outside the main graph was last inferred. */
  final Map<NodeId, Namespace<Value>> scopes = new HashMap<>();

  private final Function<Node, Optional<LocalFunction>> functions;
  private final Map<String, Long> sizes;

  /** The outputs of the uses that were found sound. A deep model repeats a few layers. */
  private final Map<Use, List<Value>> known = new HashMap<>();

  private final Unrolling unrolling = new Unrolling();
  private long visits;

  /** Where a node stands: the operator versions in force, the tensors in view, and who listens. */
  record Place(Map<String, Integer> opsets, Namespace<Value> scope, List<Problem> problems) {
    Value get(String tensor) {
      return scope.find(tensor).orElse(Value.UNKNOWN);
    }

    List<Optional<Value>> inputsOf(Node node) {
      List<Optional<Value>> inputs = new ArrayList<>(node.inputs().size());
      for (String name : node.inputs()) {
        inputs.add(name.isEmpty() ? Optional.empty() : Optional.of(get(name)));
      }
      return inputs;
    }

    int opsetOf(Node node) {
      return opsets.getOrDefault(node.domain(), 1);
    }
  }

  GraphInference(
      Place main, Function<Node, Optional<LocalFunction>> functions, Map<String, Long> sizes) {
    this.main = main;
    this.functions = functions;
    this.sizes = sizes;
  }

  static Inferred alone(
      Node node, Map<String, Integer> opsets, Function<String, Optional<Value>> scope) {
    Place place = new Place(opsets, new Namespace<>(scope), new ArrayList<>());
    Inferred inferred =
        new GraphInference(place, _ -> Optional.empty(), Map.of())
            .inferNode(node, place.inputsOf(node), place);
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
    for (ValueInfo output : graph.outputs()) {
      declared.merge(output.name(), output.type(), (inner, outer) -> Types.fill(outer, inner));
    }
    for (Node node : TopologicalOrder.of(graph).all()) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException();
      }
      if (!place.scope().equals(main.scope())) {
        scopes.put(node.id(), place.scope());
      }
      List<Value> outputs = outputsOf(node, place);
      for (int i = 0; i < node.outputs().size(); i++) {
        Value value = i < outputs.size() ? outputs.get(i) : Value.UNKNOWN;
        place.scope().define(node.output(i), filled(value, declared.get(node.output(i))));
      }
    }
    return graph.outputs().stream().map(output -> place.get(output.name())).toList();
  }

  private Value filled(Value inferred, @Nullable ValueType declared) {
    return declared == null || inferred.isStatic() || inferred.members().isPresent()
        ? inferred
        : Value.of(Types.fill(inferred.type(), Types.substitute(declared, sizes)));
  }

  private static void addStoredTensors(Graph graph, Place place) {
    for (Initializer tensor : graph.initializers()) {
      addStored(tensor.name(), place, () -> countable(tensor));
    }
    for (SparseTensorProto sparse : graph.header().getSparseInitializerList()) {
      addStored(sparse.getValues().getName(), place, () -> Value.of(Constants.infoOf(sparse)));
    }
  }

  private static Value countable(Initializer tensor) {
    Optional<String> problem = TensorType.of(tensor.info()).sizeProblem();
    Call.check(problem.isEmpty(), "%s", problem.orElse(""));
    return Folding.valueOf(tensor);
  }

  private static void addStored(String name, Place place, Supplier<Value> value) {
    try {
      place.scope().defineOnce(name, value);
    } catch (ModelException e) {
      place.problems().addAll(e.problems());
    } catch (IllegalArgumentException | ArithmeticException e) {
      place.problems().add(Problem.error("Initialiser '" + name + "': " + e.getMessage(), ""));
    }
  }

  private List<Value> outputsOf(Node node, Place place) {
    visits++;
    List<Optional<Value>> inputs = place.inputsOf(node);
    Optional<Use> call =
        functions.apply(node).isPresent() ? Optional.empty() : keyOf(node, inputs, place);
    Optional<List<Value>> seen = call.map(known::get);
    if (seen.isPresent()) {
      return seen.get();
    }
    int problems = place.problems().size();
    List<Value> outputs = checkAndInfer(node, inputs, place);
    // A problem names its node, so each node that has it must find it for itself.
    if (call.isPresent() && place.problems().size() == problems) {
      known.put(call.get(), outputs);
    }
    return outputs;
  }

  /** All that a node's check and its rule depend on; none where that costs more than inferring. */
  private static Optional<Use> keyOf(Node node, List<Optional<Value>> inputs, Place place) {
    for (NamedAttribute attribute : node.attributes()) {
      if (!PLAIN.contains(attribute.value().type())) {
        return Optional.empty();
      }
    }
    for (Optional<Value> input : inputs) {
      if (input.isPresent() && !input.get().isSmall()) {
        return Optional.empty();
      }
    }
    List<Optional<Value>> outputs = Collections.nCopies(node.outputs().size(), Optional.empty());
    return Optional.of(
        new Use(
            node.domain(), node.opType(), place.opsetOf(node), node.attributes(), inputs, outputs));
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
    Inferred inferred = inferNode(node, inputs, place);
    if (inferred instanceof Inferred.Mismatch(String message)) {
      String remedy = "Check its inputs and attributes.";
      place.problems().add(Problem.error(node + ": " + message, remedy, node.id()));
    } else if (inferred instanceof Inferred.UnknownOperator) {
      String message =
          node + ": there is no shape rule for this operator of " + Domains.label(node.domain());
      String remedy = "Its outputs have only the shapes that the file declares.";
      place.problems().add(Problem.warning(message, remedy, node.id()));
    }
    return inferred.orUnknown(0);
  }

  private Inferred inferNode(Node node, List<Optional<Value>> inputs, Place place) {
    Optional<LocalFunction> function = functions.apply(node);
    if (function.isPresent()) {
      return new Inferred.Outputs(call(function.get(), node, inputs, place));
    }
    int opset = place.opsetOf(node);
    if (ControlFlowShapes.handles(node)) {
      ControlFlowShapes.Bodies bodies = (body, arguments) -> inferBody(body, arguments, place);
      ControlFlowShapes flow =
          new ControlFlowShapes(node, inputs, bodies, unrolling, place.problems());
      return NodeInference.guarded(inputs, () -> flow.outputs(opset));
    }
    return NodeInference.infer(
        node.domain(), node.opType(), opset, node.attributes(), node.outputs().size(), inputs);
  }

  private ControlFlowShapes.Result inferBody(Graph body, List<Value> arguments, Place outer) {
    Call.check(visits <= MAX_VISITS, "its loops are nested too deeply to infer their shapes");
    Place place =
        new Place(outer.opsets(), new Namespace<>(outer.scope()::find), new ArrayList<>());
    for (int i = 0; i < Math.min(arguments.size(), body.inputs().size()); i++) {
      ValueInfo input = body.inputs().get(i);
      Value argument = arguments.get(i);
      boolean open = argument.type() instanceof ValueType.Unknown;
      place.scope().define(input.name(), open ? filled(argument, input.type()) : argument);
    }
    return new ControlFlowShapes.Result(inferGraph(body, place), place.problems());
  }

  private List<Value> call(
      LocalFunction function, Node node, List<Optional<Value>> inputs, Place outer) {
    Graph body = FunctionCalls.bodyFor(function, node);
    Map<String, Integer> opsets = new HashMap<>(outer.opsets());
    opsets.putAll(function.opsets());
    Place place = new Place(opsets, new Namespace<>(new HashMap<>()), new ArrayList<>());
    Map<String, String> omitted = new HashMap<>();
    for (int i = 0; i < body.inputs().size(); i++) {
      String name = body.inputs().get(i).name();
      if (node.input(i).isEmpty()) {
        omitted.put(name, "");
      } else {
        place.scope().define(name, inputs.get(i).orElseThrow());
      }
    }
    List<Value> outputs = inferGraph(Renaming.apply(body, omitted), place);
    for (Problem problem : place.problems()) {
      List<NodeId> nodes = Stream.concat(Stream.of(node.id()), problem.nodes().stream()).toList();
      String message = "In " + node + ", " + problem.message();
      outer.problems().add(new Problem(problem.severity(), message, problem.remedy(), nodes));
    }
    return outputs;
  }
}
