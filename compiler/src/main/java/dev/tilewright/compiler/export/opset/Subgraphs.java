package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
  List<Operand> branch(boolean holds) {
    return run(
        node.attributes().getGraph(holds ? "then_branch" : "else_branch"),
        List.of(),
        inner(scope.draft));
  }

  /** Writes one trip of a Loop's body in place. */
  List<Operand> trip(List<Operand> arguments) {
    return run(node.attributes().getGraph("body"), arguments, inner(scope.draft));
  }

  private NamedOperands inner(Draft draft) {
    return new NamedOperands(Optional.of(scope), draft, annotations);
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
    List<String> inputs = r.inputs().stream().map(r::read).toList();
    return scope.draft.add("", node.opType(), attributes, inputs, node.label(), r.results());
  }

  private static List<TensorInfo> loopArguments(Rewrite r) {
    Stream<TensorInfo> counters =
        Stream.of(TensorInfo.of(ElementType.INT64), TensorInfo.of(ElementType.BOOL));
    return Stream.concat(counters, r.inputs().stream().skip(2).map(Term::info)).toList();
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
    NamedOperands inner = inner(new Draft(converter.names, false));
    List<Operand> given = new ArrayList<>();
    for (TensorInfo argument : arguments) {
      String source = graph.inputs().get(given.size()).name();
      given.add(Operand.defined(inner.nameFor(source), Value.of(argument)));
    }
    List<ValueInfo> inputs =
        given.stream().map(x -> ValueInfo.of(x.name(), x.value().type())).toList();
    List<ValueInfo> outputs =
        run(graph, given, inner).stream()
            .map(x -> inner.export(x, inner.nameFor(x.name())))
            .toList();
    Graph body = Graph.EMPTY.withName(inner.nameFor(name)).withNodes(inner.draft.nodes());
    Graph needed = Pruning.keepNeeded(body.withOutputs(outputs));
    return attributes.with(name, new Attribute.Subgraph(needed.withInputs(inputs)));
  }

  private List<Operand> run(Graph graph, List<Operand> arguments, NamedOperands inner) {
    inner.define(graph.inputs().stream().map(ValueInfo::name).toList(), arguments);
    for (Initializer stored : graph.initializers()) {
      inner.defineOnce(stored.name(), () -> Operand.literal(inner.nameFor(stored.name()), stored));
    }
    converter.convertNodes(graph, inner);
    return graph.outputs().stream().map(output -> inner.get(output.name())).toList();
  }
}
