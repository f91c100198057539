package dev.tilewright.editor.view.inspector;

import static java.util.stream.Collectors.joining;

import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.text.AttributeText;
import dev.tilewright.editor.text.TensorText;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.editor.view.TypeChooser;
import dev.tilewright.onnx.edit.AddOutput;
import dev.tilewright.onnx.edit.RenameTensor;
import dev.tilewright.onnx.edit.Reorder;
import dev.tilewright.onnx.edit.SetType;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javafx.scene.control.Button;

/** The inspector's pages for values: an edge, a weight, and an input or output of the model. */
final class ValuePages {

  private static final int MOST_READERS = 20;
  private static final int PREVIEWED = 24;

  private ValuePages() {}

  static void tensor(PageSource context, String name) {
    InspectorPage page = context.page();
    GraphViewModel graph = context.graph();
    Optional<Initializer> weight = graph.values().weight(name);
    page.title(weight.isPresent() ? "Weight" : "Tensor");
    addName(context, name, Part.Tensor::new);
    Value value =
        graph
            .values()
            .user(name)
            .map(user -> context.shapes().valueAt(user.id(), name))
            .orElse(context.shapes().value(name));
    addType(page, weight.<ValueType>map(known -> TensorType.of(known.info())).orElse(value.type()));
    value.constant().ifPresent(values -> page.fact("Values", preview(values)));
    if (weight.isPresent()) {
      addWeight(context, name, weight.get());
    } else {
      page.buttons(
          page.button(
              "Make output",
              () -> context.edits().apply(new AddOutput(context.edits().address(name)))));
    }
    addNeighbours(context, name);
  }

  static void terminal(PageSource context, String name, boolean isInput) {
    InspectorPage page = context.page();
    Graph main = context.model().graph();
    List<ValueInfo> side = isInput ? main.requiredInputs() : main.outputs();
    List<String> names = side.stream().map(ValueInfo::name).toList();
    int position = names.indexOf(name);
    page.title(isInput ? "Input" : "Output");
    if (position < 0) {
      return;
    }
    addName(context, name, isInput ? Part.Input::new : Part.Output::new);
    page.section("Declared");
    addDeclaration(context, side.get(position));
    page.fact("Position", (position + 1) + " of " + names.size());
    Button up = page.button("Move up", () -> move(context, names, position, -1, isInput));
    Button down = page.button("Move down", () -> move(context, names, position, 1, isInput));
    up.setDisable(position == 0);
    down.setDisable(position == names.size() - 1);
    page.buttons(up, down, page.button("Remove", () -> context.edits().delete()));
    page.section("Inferred with these settings");
    addType(page, context.shapes().type(name));
    addNeighbours(context, name);
  }

  private static void addName(PageSource context, String name, Function<String, Part> part) {
    context
        .page()
        .add(
            context
                .page()
                .text(
                    "tensor-name",
                    name,
                    "name",
                    to ->
                        context
                            .edits()
                            .apply(
                                new RenameTensor(context.edits().address(name), to),
                                part.apply(to))));
  }

  private static void addType(InspectorPage page, ValueType type) {
    page.fact("Type", Captions.type(type));
    Captions.bytes(List.of(type)).ifPresent(bytes -> page.fact("Size", bytes));
  }

  private static void addDeclaration(PageSource context, ValueInfo declared) {
    InspectorPage page = context.page();
    if (declared.tensorType().isEmpty() && !declared.type().equals(ValueType.UNKNOWN)) {
      page.fact("Type", declared.type().toString());
      return;
    }
    Optional<ElementType> element = declared.tensorType().map(TensorType::type);
    Optional<List<Dim>> dims =
        declared.tensorType().filter(TensorType::hasRank).map(TensorType::dims);
    page.row(
        "Element",
        page.choice(
            "element-type",
            new TypeChooser(_ -> true, element.orElse(null)),
            chosen -> context.edits().apply(new SetType(declared.name(), chosen, dims))));
    String shape =
        dims.map(known -> known.isEmpty() ? "scalar" : AttributeText.formatShape(known)).orElse("");
    page.row(
        "Shape",
        page.text(
            "shape",
            shape,
            "any",
            text ->
                context
                    .edits()
                    .apply(
                        new SetType(
                            declared.name(),
                            element.orElse(ElementType.FLOAT32),
                            Optional.of(text)
                                .filter(t -> !t.isEmpty())
                                .map(AttributeText::parseShape)))));
  }

  private static void move(
      PageSource context, List<String> names, int position, int by, boolean isInput) {
    var order = new ArrayList<>(names);
    Collections.swap(order, position, position + by);
    context.edits().apply(isInput ? new Reorder(order, List.of()) : new Reorder(List.of(), order));
  }

  private static void addWeight(PageSource context, String name, Initializer weight) {
    InspectorPage page = context.page();
    page.fact(
        "Stored",
        weight.external().map(place -> "in " + place.location()).orElse("in the model file"));
    page.buttons(
        page.button("Values…", () -> context.weights().edit(name, weight)),
        page.button("Import…", () -> context.weights().importInto(name)),
        page.button("Export…", () -> context.weights().export(name, weight)));
  }

  private static String preview(NdArray values) {
    String first =
        LongStream.range(0, Math.min(PREVIEWED, values.size()))
            .mapToObj(i -> TensorText.element(values, i))
            .collect(joining(", "));
    return values.size() > PREVIEWED ? first + ", …" : first;
  }

  private static void addNeighbours(PageSource context, String name) {
    List<Node> nodes =
        context.graph().diagram().cards().stream()
            .flatMap(card -> Stream.ofNullable(card.node()))
            .toList();
    addNodes(
        context,
        "Written by",
        nodes.stream().filter(node -> node.outputs().contains(name)).toList());
    addNodes(
        context, "Read by", nodes.stream().filter(node -> node.inputs().contains(name)).toList());
  }

  private static void addNodes(PageSource context, String heading, List<Node> nodes) {
    if (!nodes.isEmpty()) {
      context.page().section(heading);
    }
    nodes.stream()
        .limit(MOST_READERS)
        .forEach(
            node ->
                context
                    .page()
                    .row(node.opType(), context.link(node.label(), new Part.Op(node.id()))));
    if (nodes.size() > MOST_READERS) {
      context.page().note("and " + (nodes.size() - MOST_READERS) + " more");
    }
  }
}
