package dev.tilewright.app.window.action;

import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.app.window.surgery.EditForm;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.text.AttributeText;
import dev.tilewright.editor.view.GraphEdits;
import dev.tilewright.editor.view.TypeChooser;
import dev.tilewright.onnx.edit.AddInput;
import dev.tilewright.onnx.edit.AddOutput;
import dev.tilewright.onnx.edit.Extract;
import dev.tilewright.onnx.edit.SetBatch;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import javafx.scene.control.ComboBox;
import javafx.scene.control.TextArea;
import javafx.scene.control.TextField;

/** The Model menu: the model's interface, and edits of the whole model. */
public final class ModelActions {
  private final Workbench workbench;

  private ModelActions(Workbench workbench) {
    this.workbench = workbench;
  }

  public static void install(Workbench workbench) {
    var actions = new ModelActions(workbench);
    workbench
        .commands()
        .add(
            "Model",
            workbench.command("Add input…", actions::addInput),
            workbench.command("Add weight…", editor -> editor.weights().create()),
            workbench
                .command(
                    "Make output",
                    editor ->
                        editor.edits().selectedTensor().isPresent()
                            && editor
                                .graph()
                                .selectedPart()
                                .filter(Part.Output.class::isInstance)
                                .isEmpty(),
                    ModelActions::makeOutput)
                .key("Shortcut+Shift+O"));
    workbench
        .commands()
        .add(
            "Model",
            workbench.command("Change the batch size…", actions::changeBatch),
            workbench.command("Extract a sub-model…", actions::extract));
  }

  private void addInput(Editor editor) {
    GraphEdits edits = editor.edits();
    var form = new Form(workbench.sheets(), "Add an input");
    TextField name = form.text("Name", edits.freshNames().apply("input"));
    ComboBox<ElementType> type =
        form.field("Type", new TypeChooser(_ -> true, ElementType.FLOAT32));
    TextField shape = form.text("Shape", "");
    shape.setPromptText("such as batch, 3, 224, 224; nothing for a scalar");
    form.show(
        "Add",
        () -> {
          String chosen = name.getText().strip();
          String graph = edits.graphAddress();
          edits.apply(
              new AddInput(
                  chosen,
                  type.getValue(),
                  Optional.of(AttributeText.parseShape(shape.getText())),
                  graph),
              graph.isEmpty() ? new Part.Input(chosen) : new Part.Tensor(chosen));
        });
  }

  private static void makeOutput(Editor editor) {
    GraphEdits edits = editor.edits();
    edits.apply(new AddOutput(edits.address(edits.selectedTensor().orElseThrow())));
  }

  private void changeBatch(Editor editor) {
    var sheet = new EditForm(workbench, editor, "Change the batch size");
    sheet
        .form()
        .say(
            "Changes the first dimension of the inputs and outputs, and the sizes that are built into Reshape and its kin.");
    TextField size = sheet.text("Size", "1");
    size.setPromptText("a number, or a name such as batch");
    sheet.show(
        "Change",
        () -> {
          List<Dim> dims = AttributeText.parseShape(size.getText());
          if (dims.size() != 1) {
            throw new IllegalArgumentException("Give one number or one name.");
          }
          return new SetBatch(dims.getFirst());
        });
  }

  private void extract(Editor editor) {
    Graph graph = editor.document().model().graph();
    Extract cut =
        editor.hasNodesSelected()
            ? editor.edits().selectionCut()
            : new Extract(
                graph.requiredInputs().stream().map(ValueInfo::name).toList(),
                graph.outputs().stream().map(ValueInfo::name).toList());
    var sheet = new EditForm(workbench, editor, "Extract a sub-model");
    Form form = sheet.form();
    form.setPrefWidth(640);
    form.say(
        "Keeps only what computes these outputs from these inputs. Write one tensor on each line; they start as the cut round the selection.");
    TextArea inputs = form.field("Inputs", lines(cut.inputs()));
    TextArea outputs = form.field("Outputs", lines(cut.outputs()));
    inputs.textProperty().subscribe(sheet::refresh);
    outputs.textProperty().subscribe(sheet::refresh);
    sheet.show("Extract", () -> new Extract(names(inputs), names(outputs)));
  }

  private static TextArea lines(List<String> names) {
    var area = new TextArea(String.join("\n", names));
    area.setPrefRowCount(4);
    return area;
  }

  private static List<String> names(TextArea area) {
    return area.getText().lines().filter(line -> !line.isBlank()).toList();
  }
}
