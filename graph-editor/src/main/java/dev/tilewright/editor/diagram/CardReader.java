package dev.tilewright.editor.diagram;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.tilewright.editor.diagram.Card.Outlet;
import dev.tilewright.editor.diagram.Card.Row;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes a card of each node, input and output. Weights become rows of the cards that read them. The
 * nodes of If, Loop and Scan bodies get cards too, wired into the card of their owner.
 */
final class CardReader {
  private sealed interface Source {}

  private record Produced(int card, int outlet) implements Source {}

  private record Constant(String caption, @Nullable NodeId node) implements Source {}

  /** The values that one graph defines, and those of the graphs around it. */
  private record Names(Map<String, Source> own, @Nullable Names outer) {
    @Nullable Source find(String name) {
      Source source = own.get(name);
      return source != null || outer == null ? source : outer.find(name);
    }
  }

  private final Draft draft = new Draft();
  private final Operands operands;
  private final ModelShapes shapes;
  private final Detail detail;

  private CardReader(Model model, ModelShapes shapes, Detail detail) {
    this.operands = new Operands(model);
    this.shapes = shapes;
    this.detail = detail;
  }

  static Draft read(Model model, Graph graph, ModelShapes shapes, Detail detail) {
    var reader = new CardReader(model, shapes, detail);
    var root = new NameScope();
    @SuppressWarnings("ReferenceEquality") // A body may be equal to the main graph.
    boolean top = graph == model.graph();
    var captured = new Names(new HashMap<>(), null);
    if (!top) {
      for (String name : graph.captures()) {
        reader.addInput(new Part.Tensor(name), reader.outlet(graph, name), root, captured);
      }
    }
    Names names = reader.addGraph(graph, root, captured, top);
    for (ValueInfo output : graph.outputs()) {
      reader.addOutput(output.name(), top, root, names);
    }
    return reader.draft;
  }

  private Names addGraph(Graph graph, NameScope scope, Names outer, boolean top) {
    var names = new Names(HashMap.newHashMap(graph.nodes().size() * 2), outer);
    for (Initializer weight : graph.initializers()) {
      names.own().put(weight.name(), new Constant(Captions.weight(weight), null));
    }
    for (ValueInfo input : graph.requiredInputs()) {
      String name = input.name();
      addInput(
          top ? new Part.Input(name) : new Part.Tensor(name), outlet(graph, name), scope, names);
    }
    Set<String> results = graph.outputs().stream().map(ValueInfo::name).collect(toSet());
    // All outputs are declared before any input is looked up, as the file may not be sorted.
    var declared = new ArrayList<Integer>();
    for (Node node : graph.nodes()) {
      if (isFoldable(node, graph, results)) {
        names.own().put(node.output(0), new Constant(constantCaption(node), node.id()));
      } else {
        declared.add(declare(node, scope, names));
      }
    }
    declared.forEach(card -> connect(card, names));
    return names;
  }

  private static boolean isFoldable(Node node, Graph graph, Set<String> results) {
    return node.is("Constant")
        && !results.contains(node.output(0))
        && !graph.consumers(node.output(0)).isEmpty();
  }

  private static String constantCaption(Node node) {
    try {
      return Constants.of(node).map(Captions::weight).orElse("");
    } catch (ModelException e) {
      return "‹unreadable›";
    }
  }

  private void addInput(Part part, Outlet outlet, NameScope scope, Names names) {
    String name = outlet.tensor();
    var card = new Card(part, name, List.of(), List.of(outlet), null);
    names.own().put(name, new Produced(draft.add(card, scope), 0));
  }

  private void addOutput(String name, boolean top, NameScope scope, Names names) {
    var rows = new ArrayList<Row>();
    Part part = top ? new Part.Output(name) : new Part.Tensor(name);
    int card = draft.add(new Card(part, name, rows, List.of(), null), scope);
    switch (names.find(name)) {
      case Produced from -> draft.wires.add(new Wire(from.card(), from.outlet(), card, 0, false));
      case Constant value -> rows.add(new Row(Row.Kind.WEIGHT, "", value.caption(), -1, name));
      case null -> rows.add(new Row(Row.Kind.LOOSE, "", "not produced", -1, ""));
    }
  }

  private int declare(Node node, NameScope scope, Names names) {
    var outlets = new ArrayList<Outlet>(node.outputs().size());
    for (String output : node.outputs()) {
      if (!output.isEmpty()) {
        names.own().put(output, new Produced(draft.cards.size(), outlets.size()));
        outlets.add(new Outlet(output, shapes.valueAt(node.id(), output).type()));
      }
    }
    var part = new Part.Op(node.id());

    return draft.add(
        new Card(part, node.opType(), new ArrayList<>(0), outlets, node), scope.of(node));
  }

  /** Sibling bodies reuse names, so a type is looked up as one of the graph's nodes sees it. */
  private Outlet outlet(Graph graph, String tensor) {
    return new Outlet(
        tensor,
        graph.nodes().isEmpty()
            ? shapes.type(tensor)
            : shapes.valueAt(graph.nodes().getFirst().id(), tensor).type());
  }

  private void connect(int card, Names names) {
    Node node = requireNonNull(draft.cards.get(card).node());
    List<Row> rows = draft.cards.get(card).rows();
    if (detail.names()) {
      rows.add(Row.note("", node.label()));
    }
    int required = operands.required(node);
    for (int i = 0; i < Math.max(required, node.inputs().size()); i++) {
      String tensor = node.input(i);
      switch (tensor.isEmpty() ? null : names.find(tensor)) {
        case Produced from -> draft.wires.add(new Wire(from.card(), from.outlet(), card, i, false));
        case Constant value -> {
          if (value.node() != null) {
            draft.folded.putIfAbsent(value.node(), node.id());
          }
          if (detail.weights()) {
            rows.add(new Row(Row.Kind.WEIGHT, operands.name(node, i), value.caption(), i, tensor));
          }
        }
        case null -> {
          if (i < required || !tensor.isEmpty()) {
            String fault = tensor.isEmpty() ? "not connected" : tensor + " is missing";
            rows.add(new Row(Row.Kind.LOOSE, operands.name(node, i), fault, i, ""));
          }
        }
      }
    }
    addAttributes(node, rows);
    node.attributes().subgraphs().forEach((name, body) -> addBody(card, name, body, names));
  }

  private void addAttributes(Node node, List<Row> rows) {
    if (node.is("Constant")) {
      rows.add(Row.note("", constantCaption(node)));
    } else if (detail.attributes()) {
      for (NamedAttribute attribute : node.attributes().withoutAnnotations()) {
        rows.add(Row.note(attribute.name(), "= " + attribute.value().display()));
      }
    }
  }

  private void addBody(int owner, String attribute, Graph body, Names outer) {
    Node node = requireNonNull(draft.cards.get(owner).node());
    Names names = addGraph(body, draft.scopes.get(owner).bodyOf(node, attribute), outer, false);
    for (ValueInfo output : body.outputs()) {
      if (names.find(output.name()) instanceof Produced from) {
        draft.wires.add(new Wire(from.card(), from.outlet(), owner, -1, false));
      }
    }
  }
}
