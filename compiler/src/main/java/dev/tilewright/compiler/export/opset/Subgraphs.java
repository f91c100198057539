package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Converts an If, Loop or Scan with the graphs that it holds. */
final class Subgraphs {
  private final Opset11 converter;
  private final Node node;
  private final NamedOperands scope;
  private final Attributes annotations;

  Subgraphs(Opset11 converter, Node node, NamedOperands scope, Attributes annotations) {
    this.converter = converter;
    this.node = node;
    this.scope = scope;
    this.annotations = annotations;
  }

  /** Writes the branch that a constant condition chooses in place of the If. */
  List<Operand> takenBranch() {
    boolean holds = scope.get(node.input(0)).value().constant().orElseThrow().getLong(0) != 0;
    return run(
        node.attributes().getGraph(holds ? "then_branch" : "else_branch"),
        scope.inner(scope.draft(), annotations));
  }

  /** Writes one trip of a Loop's body in place. */
  List<Operand> trip(List<Operand> arguments) {
    Graph body = node.attributes().getGraph("body");
    NamedOperands inner = scope.inner(scope.draft(), annotations);
    for (int i = 0; i < arguments.size(); i++) {
      inner.operands().put(body.inputs().get(i).name(), arguments.get(i));
    }
    return run(body, inner);
  }

  List<Operand> convert(Rewrite r) {
    Attributes attributes = r.attributes();
    if (node.is("If")) {
      attributes =
          converted(converted(attributes, "then_branch", List.of()), "else_branch", List.of());
    } else {
      attributes =
          converted(attributes, "body", node.is("Loop") ? loopArguments(r) : scanArguments(r));
    }
    Draft draft = scope.draft();
    List<Operand> results =
        r.results().stream()
            .map(value -> Operand.defined(draft.fresh(node.label()), value))
            .toList();
    draft.add("", node.opType(), r.inputs().stream().map(r::read).toList(), results, attributes);
    return results;
  }

  private static List<TensorInfo> loopArguments(Rewrite r) {
    return Stream.concat(
            Stream.of(TensorInfo.of(ElementType.INT64), TensorInfo.of(ElementType.BOOL)),
            IntStream.range(2, r.inputCount()).mapToObj(i -> r.input(i).info()))
        .toList();
  }

  private static List<TensorInfo> scanArguments(Rewrite r) {
    if (r.opset() < 9) {
      throw new Unsupported("the Scan of opset 8 has a batch axis that later ones lack");
    }
    int states = r.inputCount() - r.attributes().getInt("num_scan_inputs");
    long[] axes = r.attributes().getLongs("scan_input_axes", new long[r.inputCount() - states]);
    List<TensorInfo> arguments = new ArrayList<>();
    for (int i = 0; i < r.inputCount(); i++) {
      List<Long> dims = new ArrayList<>(r.input(i).shape().toList());
      if (i >= states) {
        dims.remove(Axes.normalize(axes[i - states], dims.size()));
      }
      arguments.add(r.input(i).info().withShape(Shape.of(dims)));
    }
    return arguments;
  }

  private Attributes converted(Attributes attributes, String name, List<TensorInfo> arguments) {
    Graph graph = attributes.getGraph(name);
    NamedOperands inner = scope.inner(converter.subgraphDraft(), annotations);
    List<ValueInfo> inputs = new ArrayList<>();
    for (int i = 0; i < arguments.size(); i++) {
      String source = graph.inputs().get(i).name();
      Operand argument = Operand.defined(inner.nameFor(source), Value.of(arguments.get(i)));
      inner.operands().put(source, argument);
      inputs.add(ValueInfo.of(argument.name(), argument.value().type()));
    }
    List<ValueInfo> outputs =
        run(graph, inner).stream()
            .map(result -> converter.export(result, inner.nameFor(result.name()), inner))
            .toList();
    Graph body =
        Graph.EMPTY
            .withName(inner.nameFor(name))
            .withNodes(inner.draft().nodes())
            .withOutputs(outputs);
    return attributes.with(
        name, new Attribute.Subgraph(Pruning.keepNeeded(body).withInputs(inputs)));
  }

  private List<Operand> run(Graph graph, NamedOperands inner) {
    graph
        .initializers()
        .forEach(
            stored ->
                inner
                    .operands()
                    .putIfAbsent(
                        stored.name(), Operand.literal(inner.nameFor(stored.name()), stored)));
    converter.convertNodes(graph, inner);
    return graph.outputs().stream().map(output -> inner.get(output.name())).toList();
  }
}
