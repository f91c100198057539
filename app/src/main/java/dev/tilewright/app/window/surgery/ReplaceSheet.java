package dev.tilewright.app.window.surgery;

import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.edit.Fragments;
import dev.tilewright.onnx.edit.Replace;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.layout.HBox;

/** Asks what every match of the selected nodes is to be replaced by. */
final class ReplaceSheet {
  private static final String NOTHING = "Nothing: its input passes through";

  private ReplaceSheet() {}

  static void show(Workbench workbench, Editor editor) {
    Model model = editor.document().model();
    Model find =
        Fragments.pattern(model, editor.graph().selectedNodes().stream().map(Node::id).toList());
    List<String> inputs = find.graph().requiredInputs().stream().map(ValueInfo::name).toList();
    int outputs = find.graph().outputs().size();
    Map<String, Supplier<Model>> choices = new LinkedHashMap<>();
    if (outputs == 1 && !inputs.isEmpty()) {
      choices.put(NOTHING, () -> single(model, inputs, Optional.empty()));
      Schemas.all(Domains.ONNX, model.opset(Domains.ONNX)).stream()
          .filter(schema -> standsAlone(schema, inputs.size()))
          .sorted(Comparator.comparing(OpSchema::name))
          .forEach(
              schema ->
                  choices.put(schema.name(), () -> single(model, inputs, Optional.of(schema))));
    }
    var sheet = new EditForm(workbench, editor, "Replace every match");
    sheet
        .form()
        .say(
            "The selection reads "
                + String.join(", ", inputs)
                + " and gives "
                + Units.counted(outputs, "output")
                + ". A replacement takes the same inputs in this order.");
    ComboBox<String> with = sheet.choice("With", List.copyOf(choices.keySet()), "");
    var open = new Button("Choose a model file…");
    open.setOnAction(
        _ ->
            workbench
                .dialogs()
                .open("Replace by", "onnx")
                .ifPresent(
                    file -> {
                      choices.put(
                          file.toString(),
                          () ->
                              StoredTensors.map(ModelReader.read(file), Initializer::storedInline));
                      with.getItems().addFirst(file.toString());
                      with.setValue(file.toString());
                    }));
    var save = new Button("Save pattern…");
    save.setOnAction(
        _ ->
            workbench.export(
                "Save the pattern", "pattern.onnx", file -> ModelWriter.write(find, file)));
    sheet
        .form()
        .add(new HBox(8, open, save))
        .alternative(
            "Select the matches",
            () ->
                workbench
                    .tasks()
                    .run(
                        "Finding matches",
                        () ->
                            Replace.matches(model, find).stream()
                                .flatMap(List::stream)
                                .map(Node::id)
                                .toList(),
                        editor::reveal));
    sheet.show(
        "Replace",
        () ->
            new Replace(
                find,
                choices
                    .getOrDefault(
                        with.getValue(),
                        () -> {
                          throw new IllegalArgumentException("Choose an operator or a model file.");
                        })
                    .get()));
  }

  /** Whether it needs no attribute, and no more inputs than there are. */
  private static boolean standsAlone(OpSchema schema, int inputs) {
    return !schema.inputs().isEmpty()
        && schema.inputs().stream().filter(port -> port.arity() == OpSchema.Arity.SINGLE).count()
            <= inputs
        && schema.attributes().stream().noneMatch(OpSchema.AttributeSpec::required);
  }

  private static Model single(Model host, List<String> inputs, Optional<OpSchema> operator) {
    var builder = new ModelBuilder(host.opset(Domains.ONNX));
    List<String> names =
        inputs.stream().map(name -> builder.input(name, ValueType.UNKNOWN)).toList();
    builder.output(
        operator
            .map(
                schema ->
                    builder.op(
                        schema.name(),
                        IntStream.range(0, names.size())
                            .filter(i -> schema.input(i).isPresent())
                            .mapToObj(names::get)
                            .toArray(String[]::new)))
            .orElse(names.getFirst()));
    return builder.build();
  }
}
