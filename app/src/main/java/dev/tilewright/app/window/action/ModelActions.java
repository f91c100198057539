package dev.tilewright.app.window.action;

import dev.tilewright.app.window.command.Command;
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
import dev.tilewright.onnx.edit.ConstantsToInitializers;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.Externalize;
import dev.tilewright.onnx.edit.Extract;
import dev.tilewright.onnx.edit.FoldConstants;
import dev.tilewright.onnx.edit.RemoveUnused;
import dev.tilewright.onnx.edit.SetBatch;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.Units;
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
    workbench
        .commands()
        .add(
            "Model",
            actions.whole("Remove unused parts", new RemoveUnused()),
            actions.whole("Fold constants", new FoldConstants()),
            actions.whole("Turn Constant nodes into initialisers", new ConstantsToInitializers()),
            workbench.command("Keep weights in a data file…", actions::externalize));
  }

  private Command whole(String title, Edit edit) {
    return workbench.command(title, editor -> editor.applyInBackground(title, () -> edit));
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

  private void externalize(Editor editor) {
    var form = new Form(workbench.sheets(), "Keep weights in a data file");
    form.say("The weights move to this file, beside the model, when it is next saved.");
    TextField location = form.text("File", editor.document().origin().stem() + ".data");
    TextField least = form.text("From bytes", "1024");
    form.show(
        "Move",
        () -> {
          long bytes = Units.parseWhole(least.getText());
          List<String> names =
              editor.document().model().graph().initializers().stream()
                  .filter(weight -> weight.external().isEmpty() && weight.info().bytes() >= bytes)
                  .map(Initializer::name)
                  .toList();
          if (names.isEmpty()) {
            throw new IllegalArgumentException("The model file holds no initialiser of that size.");
          }
          editor.document().apply(new Externalize(names, location.getText().strip()));
        });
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
