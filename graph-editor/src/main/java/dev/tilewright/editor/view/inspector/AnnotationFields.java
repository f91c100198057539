package dev.tilewright.editor.view.inspector;

import atlantafx.base.theme.Styles;
import dev.tilewright.onnx.edit.Addresses;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.schema.Family;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import javafx.collections.FXCollections;
import javafx.event.ActionEvent;
import javafx.geometry.Pos;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.Slider;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyEvent;
import javafx.scene.input.MouseEvent;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;

/** The fields that annotate one node or many: placement, memory proportion, partials, recompute. */
final class AnnotationFields {
  private static final String UNSET = "default";
  private static final String MIXED = "mixed";

  private final InspectorPage page;
  private final PageSource context;
  private final List<Node> nodes;
  private final List<Node> planned;
  private final Slider slider = new Slider(0.01, 1, 0.6);
  private final ProportionChart staircase = new ProportionChart(slider);
  private final TextField proportionField;
  private double sliderAtRest;

  AnnotationFields(PageSource context, List<Node> nodes) {
    this.page = context.page();
    this.context = context;
    this.nodes = nodes;
    planned = nodes.stream().filter(AnnotationFields::isPlanned).toList();
    page.section("Placement");
    var placement =
        new HBox(
            8,
            number("IPU", Annotations::ipu, Annotate::withIpu),
            number("Phase", Annotations::executionPhase, Annotate::withPhase),
            number("Stage", Annotations::pipelineStage, Annotate::withStage));
    if (!planned.isEmpty()) {
      placement
          .getChildren()
          .add(number("Split", Annotations::tensorParallel, Annotate::withTensorParallel));
    }
    page.add(placement);
    proportionField =
        field("proportion", planned, AnnotationFields::proportionText, this::setProportion);
    if (!planned.isEmpty()) {
      addProportion();
      choice(
          "Partials",
          planned,
          List.of("float", "half"),
          one -> one.partialsType().map(type -> type == ElementType.FLOAT16 ? "half" : "float"),
          Annotate::withPartials);
    }
    choice(
        "Recompute",
        nodes,
        List.of("yes", "no"),
        one -> one.recompute().map(yes -> yes ? "yes" : "no"),
        (edit, change) ->
            edit.withRecompute(
                change instanceof Change.To<String> to
                    ? Change.to(to.value().equals("yes"))
                    : Change.clear()));
  }

  /** The node whose trade-off can be shown: the only planned one. */
  Optional<NodeId> plannedNode() {
    return planned.size() == 1 ? Optional.of(planned.getFirst().id()) : Optional.empty();
  }

  void showTradeOff(Optional<NodeCosts.TradeOff> tradeOff) {
    staircase.show(tradeOff);
  }

  void showDefault(double proportion) {
    if (proportionField.getText().isEmpty()
        && !proportionField.getPromptText().equals(MIXED)
        && !slider.isPressed()) {
      proportionField.setPromptText(format(proportion));
      rest(proportion);
    }
  }

  private static boolean isPlanned(Node node) {
    return Schemas.family(node.opType()) == Family.LAYER
        || Definition.of(node).is(Trait.MATMUL)
        || Definition.of(node).is(Trait.CONVOLUTION)
        || Definition.of(node).is(Trait.SLICING)
        || node.attributes().has(Annotations.AVAILABLE_MEMORY);
  }

  private VBox number(
      String name,
      Function<Annotations, OptionalInt> read,
      BiFunction<Annotate, Change<Integer>, Annotate> write) {
    TextField field =
        field(
            name.toLowerCase(Locale.ROOT),
            nodes,
            one -> read.apply(one).stream().mapToObj(Integer::toString).findFirst(),
            text ->
                annotate(
                    nodes,
                    edit ->
                        write.apply(
                            edit, text.isEmpty() ? Change.clear() : Change.to(wholeNumber(text)))));
    var label = new Label(name);
    label.getStyleClass().add("field-name");
    label.setLabelFor(field);
    var column = new VBox(2, label, field);
    InspectorPage.stretch(column);
    return column;
  }

  private static int wholeNumber(String text) {
    long number = Units.parseWhole(text);
    if (number != (int) number) {
      throw new IllegalArgumentException(text + " is too large.");
    }
    return (int) number;
  }

  private TextField field(
      String id,
      List<Node> of,
      Function<Annotations, Optional<String>> read,
      Consumer<String> commit) {
    String shared = shared(of, read);
    boolean none = shared.equals(MIXED) || shared.equals(UNSET);
    return page.text(id, none ? "" : shared, shared.equals(MIXED) ? MIXED : "none", commit);
  }

  private void choice(
      String name,
      List<Node> of,
      List<String> values,
      Function<Annotations, Optional<String>> read,
      BiFunction<Annotate, Change<String>, Annotate> write) {
    String shared = shared(of, read);
    var box = new ComboBox<>(FXCollections.observableArrayList(values));
    box.getItems().addFirst(UNSET);
    box.setValue(shared.equals(MIXED) ? null : shared);
    page.choice(
        name.toLowerCase(Locale.ROOT),
        box,
        chosen ->
            annotate(
                of,
                edit ->
                    write.apply(edit, chosen.equals(UNSET) ? Change.clear() : Change.to(chosen))));
    box.setPromptText(MIXED);
    page.row(name, box);
  }

  private void addProportion() {
    proportionField.setPrefColumnCount(4);
    proportionField.setMinWidth(Region.USE_PREF_SIZE);
    var name =
        new Label(
            planned.size() == nodes.size()
                ? "Memory proportion"
                : "Proportion of " + Units.counted(planned.size(), "planned op"));
    name.getStyleClass().add("field-name");
    name.setLabelFor(proportionField);
    InspectorPage.stretch(name);
    var row = new HBox(6, name, proportionField);
    row.setAlignment(Pos.CENTER_LEFT);
    page.add(row);
    slider.setId("proportion-slider");
    slider.setAccessibleText("Memory proportion");
    slider.getStyleClass().add(Styles.SMALL);
    slider.setBlockIncrement(0.05);
    slider.setDisable(!page.isEditable());
    rest(planned.getFirst().annotations().availableMemoryProportion().orElse(slider.getValue()));
    slider
        .valueProperty()
        .subscribe(
            () -> {
              if (slider.getValue() != sliderAtRest) {
                proportionField.setText(format(slider.getValue()));
              }
            });
    // One drag is one undo step; meanwhile the staircase shows what the value would cost.
    slider.addEventHandler(MouseEvent.MOUSE_RELEASED, _ -> commitSlider());
    slider.addEventHandler(KeyEvent.KEY_RELEASED, _ -> commitSlider());
    page.add(slider);
    page.add(staircase);
  }

  private void rest(double value) {
    sliderAtRest = Math.clamp(value, slider.getMin(), slider.getMax());
    slider.setValue(sliderAtRest);
  }

  private void commitSlider() {
    if (slider.getValue() != sliderAtRest) {
      sliderAtRest = slider.getValue();
      proportionField.fireEvent(new ActionEvent());
    }
  }

  private void setProportion(String text) {
    annotate(
        planned,
        edit ->
            edit.withAvailableMemoryProportion(
                text.isEmpty() ? Change.clear() : Change.to(Units.parse(text))));
  }

  private void annotate(List<Node> targets, UnaryOperator<Annotate> change) {
    List<String> addresses =
        Addresses.in(context.edits().model()).of(targets.stream().map(Node::id).toList());
    context.edits().apply(change.apply(Annotate.of(addresses)));
  }

  private static String shared(List<Node> of, Function<Annotations, Optional<String>> read) {
    List<String> values =
        of.stream()
            .map(node -> read.apply(node.annotations()).orElse(UNSET))
            .distinct()
            .limit(2)
            .toList();
    return values.size() > 1 ? MIXED : values.isEmpty() ? UNSET : values.getFirst();
  }

  private static Optional<String> proportionText(Annotations annotations) {
    return annotations.availableMemoryProportion().stream()
        .mapToObj(value -> Float.toString((float) value))
        .findFirst();
  }

  private static String format(double proportion) {
    return String.format(Locale.ROOT, "%.2f", proportion);
  }
}
