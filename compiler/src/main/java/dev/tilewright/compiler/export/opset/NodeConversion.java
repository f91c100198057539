package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.SequenceFormulas;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Converts one source node, and defines its outputs for the nodes after it. */
final class NodeConversion {
  private final Opset11 graph;
  private final Node node;
  private final NamedOperands scope;
  private final Attributes annotations;
  private final Subgraphs bodies;

  /** Where the nodes that replace it begin in the draft. */
  private int first;

  NodeConversion(Opset11 graph, Node node, NamedOperands scope) {
    this.graph = graph;
    this.node = node;
    this.scope = scope;
    annotations = scope.inherited.withAll(graph.source.annotations().apply(node));
    bodies = new Subgraphs(graph, node, scope, annotations);
    first = scope.draft.nodes().size();
  }

  void run() {
    Optional<Initializer> constant = Constants.of(node);
    if (constant.isPresent()) {
      scope.define(node.output(0), Operand.literal(scope.nameFor(node.output(0)), constant.get()));
    } else if (node.is("If") && valueOf(0).constant().isPresent()) {
      scope.define(node.outputs(), bodies.branch(valueOf(0).constant().get().getLong(0) != 0));
    } else if (Definition.of(node).is(Trait.SEQUENCE)) {
      convertSequenceNode();
    } else if (!node.is("Loop") || !unroll()) {
      convert();
    }
  }

  private Value valueOf(int input) {
    return scope.get(node.input(input)).value();
  }

  private Inferred infer() {
    Map<String, Integer> opsets = graph.source.model().opsets();
    return NodeInference.infer(node, opsets, name -> scope.find(name).map(Operand::value));
  }

  private Rewrite formula(List<Value> results) {
    int opset = graph.source.model().opsets().getOrDefault(node.domain(), 1);
    return new Rewrite(
        node, opset, scope.operands(node.inputs()), results, scope.draft, graph.source);
  }

  private List<Node> written() {
    return scope.draft.nodes().subList(first, scope.draft.nodes().size());
  }

  /** Writes out a Loop that PopART could not run or train as one, and says whether it did. */
  private boolean unroll() {
    if (graph.source.weights().isEmpty() && keepsItsShapes()) {
      return false;
    }
    Rewrite r = formula(List.of());
    Optional<List<Term>> results;
    try {
      results = graph.unrolling.unroll(r, arguments -> r.terms(bodies.trip(r.operands(arguments))));
    } catch (Unsupported refusal) {
      // Converting it as a loop meets the same obstacle, and reports it.
      return false;
    }
    // The body's nodes have their names already; those that stack its results have none.
    written().replaceAll(each -> each.name().isEmpty() ? named(each) : each);
    results.ifPresent(all -> scope.define(node.outputs(), r.operands(all)));
    return results.isPresent();
  }

  private boolean keepsItsShapes() {
    List<Value> results = infer().orUnknown(node.outputs().size());
    return results.stream().allMatch(Value::isStatic)
        && IntStream.range(0, Math.min(results.size(), node.inputs().size() - 2))
            .allMatch(i -> valueOf(i + 2).info().equals(results.get(i).info()));
  }

  private void convertSequenceNode() {
    Rewrite r = formula(List.of());
    Optional<List<Operand>> given = r.optional(0).map(x -> graph.members.get(Rewrite.operand(x)));
    var formulas = new SequenceFormulas(r, given.map(r::terms));
    Optional<Term> taken = Optional.empty();
    Optional<List<Term>> built = Optional.empty();
    try {
      taken = formulas.read();
      built = formulas.built();
    } catch (Unsupported refusal) {
      // The node is then left like any other that PopART lacks, and reported if it is needed.
    }
    adopt(r.operands(taken.stream().toList()));
    if (taken.isEmpty()) {
      convert();
      built.ifPresent(all -> graph.members.put(scope.get(node.output(0)), r.operands(all)));
    }
  }

  private void convert() {
    first = scope.draft.nodes().size();
    Inferred inferred = infer();
    List<Value> values = inferred.orUnknown(node.outputs().size());
    try {
      // Of an open shape, the node that made it so is the one to report.
      boolean known = reads().allMatch(operand -> operand.value().isStatic());
      adopt(known ? rewrite(inferred, values) : leave(values));
    } catch (Unsupported refusal) {
      String message =
          "%s '%s' cannot go to PopART: %s"
              .formatted(node.opType(), node.label(), refusal.getMessage());
      Problem problem =
          Problem.error(message, refusal.remedy(), graph.source.origin().apply(node.id()));
      List<Operand> results = leave(values);
      results.stream().findFirst().ifPresent(result -> graph.refusals.put(result.name(), problem));
      adopt(results);
    }
  }

  private Stream<Operand> reads() {
    return node.reads().stream().filter(name -> !name.isEmpty()).map(scope::get);
  }

  private List<Operand> rewrite(Inferred inferred, List<Value> values) {
    if (inferred instanceof Inferred.Mismatch(String why)) {
      throw new Unsupported(why);
    }
    if (inferred instanceof Inferred.UnknownOperator) {
      throw new Unsupported(
          "Tilewright does not know its operator", "Replace it with standard operators.");
    }
    if (!values.stream().allMatch(Value::isStatic)) {
      throw new Unsupported(
          "its result is not a tensor of one fixed shape, as an IPU needs",
          "Pin the input that decides the shape with values.NAME, or compute this part outside the model.");
    }
    if (!node.is("Identity") && values.stream().allMatch(value -> contents(value).isPresent())) {
      return IntStream.range(0, values.size())
          .mapToObj(
              i ->
                  Operand.literal(
                      scope.nameFor(node.output(i)), contents(values.get(i)).orElseThrow()))
          .toList();
    }
    Rewrite r = formula(values);
    boolean nests = node.is("If") || node.is("Loop") || node.is("Scan");
    List<Operand> results = nests ? bodies.convert(r) : r.operands(Rules.apply(r));
    for (int i = 0; i < node.outputs().size(); i++) {
      if (r.writes(i)
          && (i >= results.size() || !results.get(i).value().info().equals(values.get(i).info()))) {
        throw new Unsupported(
            "at opset 11 its output '" + node.output(i) + "' would not be " + r.result(i));
      }
    }
    return results;
  }

  /** An empty tensor is a constant too. */
  private static Optional<NdArray> contents(Value value) {
    return value
        .constant()
        .or(() -> value.info().filter(info -> info.elements() == 0).map(NdArray::zerosOnHeap));
  }

  /** Stands in for a node that is not converted, so that the nodes after it can still be judged. */
  private List<Operand> leave(List<Value> values) {
    List<String> inputs = reads().map(scope.draft::read).toList();
    return scope.draft.add(
        node.domain(), node.opType(), Attributes.EMPTY, inputs, node.label(), values);
  }

  /**
   * Gives the new nodes the source node's name and annotations, and its results the source's tensor
   * names.
   */
  private void adopt(List<Operand> results) {
    Set<String> fresh =
        written().stream().flatMap(each -> each.outputs().stream()).collect(Collectors.toSet());
    Map<String, String> renamed = new HashMap<>();
    for (int i = 0; i < Math.min(results.size(), node.outputs().size()); i++) {
      Operand result = results.get(i);
      String output = node.output(i);
      if (!output.isEmpty() && result.literal().isEmpty() && fresh.contains(result.name())) {
        String name = renamed.computeIfAbsent(result.name(), _ -> scope.nameFor(output));
        Optional.ofNullable(graph.refusals.get(result.name()))
            .ifPresent(problem -> graph.refusals.put(name, problem));
        result = Operand.defined(name, result.value());
      }
      scope.define(output, result);
    }
    UnaryOperator<List<String>> rename =
        all -> all.stream().map(name -> renamed.getOrDefault(name, name)).toList();
    written()
        .replaceAll(
            each ->
                named(
                    each.withInputs(rename.apply(each.inputs()))
                        .withOutputs(rename.apply(each.outputs()))));
  }

  private Node named(Node written) {
    return graph.nodeNames.adopt(written, node, annotations);
  }
}
