package dev.tilewright.compiler.export.opset;

import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.SequenceFormulas;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Unrolling;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts one graph, node by node, folding what is constant as it goes. */
public final class Opset11 {
  /** The version of the standard operators in the result. */
  public static final int VERSION = Vocabulary.OPSET;

  private final Source source;
  private final Names names;
  private final Unrolling unrolling = new Unrolling();

  /**
   * The members of each sequence that is known. PopART has no sequences, so their readers take the
   * members directly, and the node that built one is a problem only if something still needs it.
   */
  private final Map<Operand, List<Operand>> members = new HashMap<>();

  private final NodeNames nodeNames = new NodeNames();

  /**
   * Why a node was left as it is, by its first output. It matters only if something comes to need
   * the node.
   */
  private final Map<String, Problem> refusals = new LinkedHashMap<>();

  /**
   * What is converted.
   *
   * @param model a model without functions
   * @param inputs the bound type and shape of each input that is streamed
   * @param pinned the inputs that have become constants
   * @param weights the initialisers that may change, so that nothing is folded through them
   * @param half whether float32 will be narrowed afterwards
   * @param training whether PopART will differentiate the result
   * @param origin the node of the user's model that a node comes from
   * @param annotations what the nodes that replace a node are annotated with
   */
  public record Source(
      Model model,
      Map<String, TensorInfo> inputs,
      Map<String, NdArray> pinned,
      Set<String> weights,
      boolean half,
      boolean training,
      UnaryOperator<NodeId> origin,
      Function<Node, Attributes> annotations) {}

  /** The converted graph. It is valid only when there are no problems. */
  public record Result(Graph graph, List<Problem> problems) {}

  private Opset11(Source source) {
    this.source = source;
    names = Names.in(source.model().graph());
  }

  /** Converts what the named tensors need. They keep their names and are the result's outputs. */
  public static Result convert(Source source, List<String> wanted) {
    return new Opset11(source).convertMain(wanted);
  }

  private Result convertMain(List<String> wanted) {
    Graph graph = source.model().graph();
    NamedOperands scope =
        new NamedOperands(null, new HashMap<>(), new Draft(names, true), Attributes.EMPTY);
    List<Initializer> kept = new ArrayList<>();
    for (Initializer stored : graph.initializers()) {
      String name = stored.name();
      boolean weight = source.weights().contains(name);
      // Where there are weights, PopART would treat every other initialiser as one too.
      boolean stays = weight || (source.weights().isEmpty() && stored.info().type().isFloat());
      if (stays && !source.pinned().containsKey(name)) {
        kept.add(stored);
      }
      scope
          .operands()
          .put(
              name,
              stays
                  ? Operand.defined(
                      name, weight ? Value.of(stored.info()) : NodeInference.valueOf(stored))
                  : Operand.literal(name, stored));
    }
    source
        .inputs()
        .forEach((name, info) -> scope.operands().put(name, Operand.defined(name, Value.of(info))));
    source
        .pinned()
        .forEach((name, values) -> scope.operands().put(name, Operand.literal(name, values)));
    convertNodes(graph, scope);
    List<ValueInfo> outputs =
        wanted.stream().map(name -> export(scope.get(name), name, scope)).toList();
    Graph all =
        Graph.EMPTY
            .withName(graph.name().isEmpty() ? "main" : graph.name())
            .withInitializers(kept)
            .withNodes(scope.draft().nodes())
            .withOutputs(outputs);
    Graph needed = Pruning.keepNeeded(all);
    Set<String> read =
        Stream.concat(
                needed.nodes().stream().flatMap(node -> node.reads().stream()), wanted.stream())
            .collect(Collectors.toSet());
    List<ValueInfo> inputs =
        source.inputs().entrySet().stream()
            .filter(input -> read.contains(input.getKey()))
            .map(input -> ValueInfo.of(input.getKey(), TensorType.of(input.getValue())))
            .toList();
    List<Problem> problems =
        needed.withNestedGraphs().stream()
            .flatMap(each -> each.nodes().stream())
            .flatMap(node -> node.firstOutput().map(refusals::get).stream())
            .distinct()
            .toList();
    return new Result(needed.withInputs(inputs), problems);
  }

  /**
   * Makes an operand available under a name, which folding or an Identity may have taken from it.
   */
  ValueInfo export(Operand operand, String name, NamedOperands scope) {
    String current = scope.draft().read(operand);
    if (!current.equals(name)) {
      scope
          .draft()
          .nodes()
          .add(Node.of("", "Identity", List.of(current), List.of(name), scope.inherited()));
    }
    return ValueInfo.of(name, operand.value().type());
  }

  void convertNodes(Graph graph, NamedOperands scope) {
    for (Node node : TopologicalOrder.sort(graph).nodes()) {
      Cancellation.check();
      Attributes annotations = scope.inherited().withAll(source.annotations().apply(node));
      Optional<Initializer> constant = Constants.of(node);
      if (constant.isPresent()) {
        scope
            .operands()
            .put(node.output(0), Operand.literal(scope.nameFor(node.output(0)), constant.get()));
      } else if (node.is("If") && scope.get(node.input(0)).value().constant().isPresent()) {
        define(node, scope, new Subgraphs(this, node, scope, annotations).takenBranch());
      } else if (Definition.of(node).is(Trait.SEQUENCE)) {
        convertSequenceNode(node, scope, annotations);
      } else if (!node.is("Loop") || !unroll(node, scope, annotations)) {
        convertNode(node, scope, annotations);
      }
    }
  }

  /** Writes out a Loop that PopART could not run or train as one, and says whether it did. */
  private boolean unroll(Node node, NamedOperands scope, Attributes annotations) {
    if (source.weights().isEmpty() && keepsItsShapes(node, scope)) {
      return false;
    }
    Rewrite rewrite = rewriteOf(node, scope, List.of());
    var body = new Subgraphs(this, node, scope, annotations);
    List<Node> nodes = scope.draft().nodes();
    int first = nodes.size();
    Optional<List<Operand>> results;
    try {
      results =
          unrolling
              .unroll(rewrite, arguments -> rewrite.terms(body.trip(rewrite.operands(arguments))))
              .map(rewrite::operands);
    } catch (Unsupported refusal) {
      // Converting it as a loop meets the same obstacle, and reports it.
      return false;
    }
    // The body's nodes have their names already; those that stack its results have none.
    nodes
        .subList(first, nodes.size())
        .replaceAll(
            each -> each.name().isEmpty() ? nodeNames.adopt(each, node, annotations) : each);
    results.ifPresent(all -> define(node, scope, all));
    return results.isPresent();
  }

  private boolean keepsItsShapes(Node loop, NamedOperands scope) {
    List<Value> results = valuesOf(loop, infer(loop, scope));
    return results.stream().allMatch(result -> result.info().isPresent())
        && IntStream.range(2, loop.inputs().size())
            .allMatch(
                i ->
                    i - 2 >= results.size()
                        || scope
                            .get(loop.input(i))
                            .value()
                            .info()
                            .equals(results.get(i - 2).info()));
  }

  private Inferred infer(Node node, NamedOperands scope) {
    return NodeInference.infer(
        node, source.model().opsets(), name -> scope.find(name).map(Operand::value));
  }

  private static List<Value> valuesOf(Node node, Inferred inferred) {
    return switch (inferred) {
      case Inferred.Outputs(List<Value> results) -> results;
      case Inferred.DataDependent(List<Value> results) -> results;
      case Inferred.Mismatch _, Inferred.UnknownOperator _ ->
          Collections.nCopies(node.outputs().size(), Value.UNKNOWN);
    };
  }

  private void convertSequenceNode(Node node, NamedOperands scope, Attributes annotations) {
    Rewrite rewrite = rewriteOf(node, scope, List.of());
    List<Node> nodes = scope.draft().nodes();
    int first = nodes.size();
    Optional<Operand> taken = Optional.empty();
    Optional<List<Operand>> built = Optional.empty();
    try {
      var formulas =
          new SequenceFormulas(
              rewrite,
              rewrite.optional(0).map(Rewrite::operand).map(members::get).map(rewrite::terms));
      taken = formulas.read().map(Rewrite::operand);
      built = formulas.built().map(rewrite::operands);
    } catch (Unsupported refusal) {
      // The node is then left like any other that PopART lacks, and reported if it is needed.
    }
    List<Operand> results =
        adopt(
            node, scope, nodes.subList(first, nodes.size()), taken.stream().toList(), annotations);
    if (results.isEmpty()) {
      convertNode(node, scope, annotations);
      built.ifPresent(all -> members.put(scope.get(node.output(0)), all));
    } else {
      define(node, scope, results);
    }
  }

  private Rewrite rewriteOf(Node node, NamedOperands scope, List<Value> results) {
    List<@Nullable Operand> inputs = new ArrayList<>();
    node.inputs().forEach(name -> inputs.add(name.isEmpty() ? null : scope.get(name)));
    return new Rewrite(
        node,
        source.model().opsets().getOrDefault(node.domain(), 1),
        inputs,
        results,
        scope.draft(),
        source);
  }

  private void convertNode(Node node, NamedOperands scope, Attributes annotations) {
    List<Node> nodes = scope.draft().nodes();
    int first = nodes.size();
    Inferred inferred = infer(node, scope);
    List<Value> values = valuesOf(node, inferred);
    List<Operand> results;
    if (!node.reads().stream()
        .allMatch(name -> name.isEmpty() || scope.get(name).value().info().isPresent())) {
      // The node that made the shape unknown is the one to report.
      results = leave(node, scope, values);
    } else {
      try {
        requireStatic(inferred, values);
        results = rewrite(node, scope, values, annotations);
      } catch (Unsupported refusal) {
        results = leave(node, scope, values);
        Problem problem =
            Problem.error(
                node.opType()
                    + " '"
                    + node.label()
                    + "' cannot go to PopART: "
                    + refusal.getMessage(),
                refusal.remedy(),
                source.origin().apply(node.id()));
        results.stream().findFirst().ifPresent(result -> refusals.put(result.name(), problem));
      }
    }
    define(
        node, scope, adopt(node, scope, nodes.subList(first, nodes.size()), results, annotations));
  }

  private static void requireStatic(Inferred inferred, List<Value> values) {
    if (inferred instanceof Inferred.Mismatch(String why)) {
      throw new Unsupported(why);
    }
    if (inferred instanceof Inferred.UnknownOperator) {
      throw new Unsupported(
          "Tilewright does not know its operator", "Replace it with standard operators.");
    }
    if (!values.stream().allMatch(value -> value.info().isPresent())) {
      throw new Unsupported(
          "its result is not a tensor of one fixed shape, as an IPU needs",
          "Pin the input that decides the shape with values.NAME, or compute this part outside the model.");
    }
  }

  private List<Operand> rewrite(
      Node node, NamedOperands scope, List<Value> values, Attributes annotations) {
    Rewrite rewrite = rewriteOf(node, scope, values);
    if (!node.is("Identity")
        && values.stream()
            .allMatch(
                value ->
                    value.constant().isPresent() || value.info().orElseThrow().elements() == 0)) {
      return IntStream.range(0, values.size())
          .mapToObj(
              i ->
                  node.output(i).isEmpty()
                      ? Rewrite.operand(rewrite.longs())
                      : Operand.literal(
                          scope.nameFor(node.output(i)),
                          values
                              .get(i)
                              .constant()
                              .orElseGet(() -> NdArray.zerosOnHeap(rewrite.result(i)))))
          .toList();
    }
    List<Operand> results;
    if (node.is("If") || node.is("Loop") || node.is("Scan")) {
      results = new Subgraphs(this, node, scope, annotations).convert(rewrite);
    } else {
      results = rewrite.operands(Rules.apply(rewrite));
    }
    for (int i = 0; i < node.outputs().size(); i++) {
      if (rewrite.writes(i)
          && (i >= results.size() || !results.get(i).value().info().equals(values.get(i).info()))) {
        throw new Unsupported(
            "at opset 11 its output '" + node.output(i) + "' would not be " + rewrite.result(i));
      }
    }
    return results;
  }

  /** Stands in for a node that is not converted, so that the nodes after it can still be judged. */
  private static List<Operand> leave(Node node, NamedOperands scope, List<Value> values) {
    Draft draft = scope.draft();
    List<Operand> results =
        values.stream().map(value -> Operand.defined(draft.fresh(node.label()), value)).toList();
    List<String> reads =
        node.reads().stream()
            .filter(name -> !name.isEmpty())
            .map(name -> draft.read(scope.get(name)))
            .toList();
    draft.add(node.domain(), node.opType(), reads, results, Attributes.EMPTY);
    return results;
  }

  /**
   * Gives the new nodes the source node's name and annotations, and its results the source's tensor
   * names.
   */
  private List<Operand> adopt(
      Node node,
      NamedOperands scope,
      List<Node> written,
      List<Operand> results,
      Attributes annotations) {
    Set<String> fresh =
        written.stream().flatMap(each -> each.outputs().stream()).collect(Collectors.toSet());
    Map<String, String> renamed = new HashMap<>();
    List<Operand> named = new ArrayList<>(results);
    for (int i = 0; i < Math.min(results.size(), node.outputs().size()); i++) {
      Operand result = results.get(i);
      String output = node.output(i);
      if (!output.isEmpty() && result.literal().isEmpty() && fresh.contains(result.name())) {
        String name = renamed.computeIfAbsent(result.name(), _ -> scope.nameFor(output));
        Optional.ofNullable(refusals.get(result.name()))
            .ifPresent(problem -> refusals.put(name, problem));
        named.set(i, Operand.defined(name, result.value()));
      }
    }
    UnaryOperator<List<String>> rename =
        all -> all.stream().map(name -> renamed.getOrDefault(name, name)).toList();
    written.replaceAll(
        each ->
            nodeNames.adopt(
                each.withInputs(rename.apply(each.inputs()))
                    .withOutputs(rename.apply(each.outputs())),
                node,
                annotations));
    return named;
  }

  private static void define(Node node, NamedOperands scope, List<Operand> results) {
    for (int i = 0; i < Math.min(results.size(), node.outputs().size()); i++) {
      if (!node.output(i).isEmpty()) {
        scope.operands().put(node.output(i), results.get(i));
      }
    }
  }

  Draft subgraphDraft() {
    return new Draft(names, false);
  }
}
