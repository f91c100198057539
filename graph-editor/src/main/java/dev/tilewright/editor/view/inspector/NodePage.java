package dev.tilewright.editor.view.inspector;

import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Location;
import dev.tilewright.editor.diagram.Operands;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.text.AttributeText;
import dev.tilewright.editor.text.OperatorHelp;
import dev.tilewright.editor.text.TensorText;
import dev.tilewright.editor.view.TypeChooser;
import dev.tilewright.onnx.edit.Addresses;
import dev.tilewright.onnx.edit.Connect;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.RenameNode;
import dev.tilewright.onnx.edit.RenameTensor;
import dev.tilewright.onnx.edit.SetAttribute;
import dev.tilewright.onnx.edit.SetOutputs;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.proto.AttributeProto.AttributeType;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.TextField;
import org.kordamp.ikonli.feather.Feather;

/** The inspector's page for one node: its name, attributes, inputs and outputs. */
final class NodePage {
  private static final int MOST_PORTS = 32;
  private static final Set<String> TYPE_ATTRIBUTES = Set.of("to", "dtype", "output_dtype");

  private final PageSource context;
  private final InspectorPage page;
  private final Node node;
  private final Operands operands;
  private final Optional<OpSchema> schema;

  NodePage(PageSource context, Node node) {
    this.context = context;
    this.page = context.page();
    this.node = node;
    operands = new Operands(context.model());
    schema = operands.schema(node);
  }

  void addHeading() {
    page.title(node.opType());
    page.add(
        page.text(
            "node-name", node.name(), "unnamed", name -> apply(new RenameNode(address(), name))));
  }

  void addDetails() {
    addAttributes();
    addInputs();
    addOutputs();
    page.section("Operator");
    page.note(
        (node.domain().isEmpty() ? "ai.onnx" : node.domain())
            + schema.map(s -> ", version " + s.sinceVersion() + ". " + s.summary()).orElse(""));
    page.note(node.doc());
    schema
        .map(OperatorHelp::of)
        .filter(help -> !help.isEmpty())
        .ifPresent(
            help -> {
              page.section("Its inputs and attributes");
              help.forEach((name, meaning) -> page.note(name + ": " + meaning + "."));
            });
  }

  private void addAttributes() {
    var types = new LinkedHashMap<String, AttributeType>();
    // In the schema's order, set or not, so that a row stays where it is when it gets a value.
    if (page.isEditable()) {
      schema.ifPresent(
          known -> known.attributes().forEach(spec -> types.put(spec.name(), spec.type())));
    }
    node.attributes()
        .withoutAnnotations()
        .forEach(attribute -> types.put(attribute.name(), attribute.value().type()));
    List<Location.Step> bodies = Location.stepsInto(context.model(), node);
    if (!types.isEmpty() || !bodies.isEmpty()) {
      page.section("Attributes");
    }
    types.forEach(this::addAttribute);
    for (Location.Step step : bodies) {
      page.row(
          step.attribute().isEmpty() ? "function" : step.attribute(),
          page.link(
              "Enter " + step.title(),
              () -> context.graph().go(context.graph().shown().location().then(step))));
    }
  }

  private void addAttribute(String name, AttributeType type) {
    Optional<Attribute> value = node.attributes().get(name);
    Optional<OpSchema.AttributeSpec> spec = schema.flatMap(known -> known.attribute(name));
    Consumer<Optional<Attribute>> set =
        changed -> apply(new SetAttribute(address(), name, changed));
    String id = "attribute-" + name;
    List<String> choices =
        schema
            .filter(_ -> type == AttributeType.INT || type == AttributeType.STRING)
            .map(known -> OperatorHelp.choices(known, name))
            .orElse(List.of());
    if (type == AttributeType.GRAPH && !(value.orElse(null) instanceof Attribute.Reference)) {
      if (value.isEmpty()) {
        page.row(
            name,
            page.button(
                "Create an empty body",
                () -> set.accept(Optional.of(Attribute.of(Graph.EMPTY.withName(name))))));
      }
    } else if (type == AttributeType.INT && TYPE_ATTRIBUTES.contains(name)) {
      ElementType current =
          Stream.of(ElementType.values())
              .filter(one -> value.equals(Optional.of(new Attribute.Int(one.onnxCode()))))
              .findFirst()
              .orElse(null);
      page.row(
          name,
          page.choice(
              id,
              new TypeChooser(_ -> true, current),
              chosen -> set.accept(Optional.of(new Attribute.Int(chosen.onnxCode())))));
    } else if (!choices.isEmpty() && !(value.orElse(null) instanceof Attribute.Reference)) {
      addChoice(name, type, choices, set);
    } else if (type == AttributeType.TENSOR && node.is("ConstantOfShape")) {
      addFillValue(name, value, set);
    } else if (AttributeText.isTyped(type)
        && !(value.orElse(null) instanceof Attribute.Reference)) {
      String prompt =
          spec.flatMap(OpSchema.AttributeSpec::defaultValue)
              .map(AttributeText::format)
              .orElse(
                  type.name().toLowerCase(Locale.ROOT)
                      + (spec.filter(OpSchema.AttributeSpec::required).isPresent()
                          ? ", required"
                          : ""));
      page.row(
          name,
          page.text(
              id,
              value.map(AttributeText::format).orElse(""),
              prompt,
              text ->
                  set.accept(
                      text.isEmpty()
                          ? Optional.empty()
                          : Optional.of(AttributeText.parse(type, text)))));
    } else {
      value.ifPresent(known -> page.fact(name, known.display()));
    }
  }

  private void addChoice(
      String name, AttributeType type, List<String> choices, Consumer<Optional<Attribute>> set) {
    Optional<String> given = node.attributes().get(name).map(AttributeText::format);
    String unset =
        schema
            .flatMap(known -> known.attribute(name))
            .flatMap(OpSchema.AttributeSpec::defaultValue)
            .map(usual -> AttributeText.format(usual) + " (default)")
            .orElse("not set");
    var box = new ComboBox<String>();
    box.getItems()
        .setAll(
            Stream.of(Stream.of(unset), choices.stream(), given.stream())
                .flatMap(each -> each)
                .distinct()
                .toList());
    box.setValue(given.orElse(unset));
    box.setAccessibleText(name);
    page.row(
        name,
        page.choice(
            "attribute-" + name,
            box,
            chosen ->
                set.accept(
                    chosen.equals(unset)
                        ? Optional.empty()
                        : Optional.of(AttributeText.parse(type, chosen)))));
  }

  /** The one tensor attribute that is always a single number. */
  private void addFillValue(
      String name, Optional<Attribute> value, Consumer<Optional<Attribute>> set) {
    Optional<Initializer> fill =
        value
            .filter(Attribute.Tensor.class::isInstance)
            .map(one -> ((Attribute.Tensor) one).value());
    TensorInfo info = fill.map(Initializer::info).orElse(TensorInfo.of(ElementType.FLOAT32, 1));
    String text =
        fill.filter(one -> one.isAvailable() && info.elements() == 1)
            .map(one -> TensorText.element(one.load(), 0))
            .orElse("");
    page.row(
        name,
        page.text(
            "attribute-" + name,
            text,
            "0",
            typed ->
                set.accept(
                    typed.isEmpty()
                        ? Optional.empty()
                        : Optional.of(Attribute.of(TensorText.parse(info, typed))))));
  }

  private void addInputs() {
    int count =
        Math.min(MOST_PORTS, page.isEditable() ? operands.offered(node) : node.inputs().size());
    if (count > 0) {
      page.section("Inputs");
    }
    for (int i = 0; i < count; i++) {
      int input = i;
      String tensor = node.input(i);
      TextField field =
          page.text(
              "input-" + i,
              tensor,
              i < operands.required(node) ? "required" : "optional",
              name -> apply(new Connect(address(), input, name)));
      if (tensor.isEmpty()) {
        Button create =
            page.iconButton(
                Feather.PLUS,
                "Connect a new weight",
                () -> context.weights().createFor(node, input));
        create.setId("new-weight-" + i);
        page.row(operands.name(node, i), field, create);
      } else {
        addPort(operands.name(node, i), field, tensor);
      }
    }
    if (node.inputs().size() > count) {
      page.note("and " + (node.inputs().size() - count) + " more");
    }
  }

  private void addOutputs() {
    page.section("Outputs");
    for (int i = 0; i < Math.min(MOST_PORTS, node.outputs().size()); i++) {
      int output = i;
      String tensor = node.output(i);
      TextField field =
          page.text("output-" + i, tensor, "optional", name -> setOutput(output, name));
      addPort(outputName(i), field, tensor);
    }
    int next = node.outputs().size();
    if (page.isEditable() && schema.map(known -> known.output(next).isPresent()).orElse(true)) {
      page.row(
          outputName(next),
          page.text("output-" + next, "", "optional", name -> setOutput(next, name)));
    }
  }

  private String outputName(int output) {
    return schema
        .flatMap(known -> known.output(output))
        .map(OpSchema.Port::name)
        .orElse("output " + output);
  }

  private void setOutput(int output, String name) {
    if (!name.isEmpty() && !node.output(output).isEmpty()) {
      apply(
          new RenameTensor(
              Addresses.in(context.edits().model()).ofTensor(node.id(), node.output(output)),
              name));
      return;
    }
    var outputs = new ArrayList<>(node.outputs());
    if (output == outputs.size()) {
      outputs.add(name);
    } else if (name.isEmpty() && output == outputs.size() - 1) {
      outputs.removeLast();
    } else {
      outputs.set(output, name);
    }
    apply(new SetOutputs(address(), outputs));
  }

  private void addPort(String name, TextField field, String tensor) {
    page.row(name, field);
    if (!tensor.isEmpty()) {
      Hyperlink type =
          context.link(
              Captions.type(context.shapes().valueAt(node.id(), tensor).type()),
              new Part.Tensor(tensor));
      type.setId(field.getId() + "-type");
      page.row("", type).getStyleClass().add("under-field");
    }
  }

  private String address() {
    return context.edits().address(node);
  }

  private void apply(Edit edit) {
    context.edits().apply(edit);
  }
}
