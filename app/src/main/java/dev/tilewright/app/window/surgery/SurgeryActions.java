package dev.tilewright.app.window.surgery;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.onnx.edit.Addresses;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.ConstantsToInitializers;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.Expand;
import dev.tilewright.onnx.edit.Externalize;
import dev.tilewright.onnx.edit.FoldConstants;
import dev.tilewright.onnx.edit.FreezeInputs;
import dev.tilewright.onnx.edit.FreezeWeights;
import dev.tilewright.onnx.edit.Fuse;
import dev.tilewright.onnx.edit.KeepFloat;
import dev.tilewright.onnx.edit.RandomWeights;
import dev.tilewright.onnx.edit.RemoveUnused;
import dev.tilewright.onnx.edit.SetMode;
import dev.tilewright.onnx.edit.SetOpset;
import dev.tilewright.onnx.edit.ToHalf;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.normal.EarlyOpsets;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.schema.Schemas;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import javafx.scene.control.CheckBox;
import javafx.scene.control.ComboBox;
import javafx.scene.control.TextField;

/** The Model menu's rewrites: opsets, fusing, expanding, replacing, precision and weights. */
public final class SurgeryActions {
  private final Workbench workbench;

  private SurgeryActions(Workbench workbench) {
    this.workbench = workbench;
  }

  public static void install(Workbench workbench) {
    var actions = new SurgeryActions(workbench);
    LayerSheet.install(workbench);
    workbench
        .commands()
        .add(
            "Model",
            workbench.command("Convert to another opset…", actions::convert),
            workbench.command("Fuse operators…", actions::fuse),
            workbench.command("Expand operators…", actions::expand),
            workbench.command(
                "Replace every match…",
                Editor::hasNodesSelected,
                editor -> ReplaceSheet.show(workbench, editor)),
            actions.previewed(
                "Convert to half precision",
                "Weights and computation become float16, apart from what it cannot hold.",
                new ToHalf()),
            workbench
                .command("Keep in float32", Editor::hasNodesSelected, SurgeryActions::toggleKept)
                .ticked(() -> workbench.current().filter(SurgeryActions::isKept).isPresent()),
            actions.previewed(
                "Remove unused parts",
                "Drops the nodes, weights and functions that no output depends on.",
                new RemoveUnused()),
            actions.previewed(
                "Fold constants",
                "Computes now what does not depend on the inputs, and stores the results.",
                new FoldConstants()),
            actions.previewed(
                "Turn Constant nodes into initialisers",
                "Their values become weights, which training may then change.",
                new ConstantsToInitializers()),
            workbench.command("Keep weights in a data file…", actions::externalize),
            actions.previewed(
                "Make inputs with defaults constant",
                "An input that has an initialiser may be given another value, so no edit folds or narrows it.",
                new FreezeInputs()));
    workbench
        .commands()
        .add(
            "Model/Weights and training",
            workbench.command(
                "Freeze weights…",
                Editor::hasNodesSelected,
                editor -> actions.freeze(editor, true)),
            workbench.command(
                "Unfreeze weights…",
                Editor::hasNodesSelected,
                editor -> actions.freeze(editor, false)),
            workbench.command("Give random weights…", actions::randomise),
            actions.previewed(
                "Put norms and dropout into training",
                "Batch norms take their statistics from the batch, and dropout drops.",
                new SetMode(true)),
            actions.previewed(
                "Put norms and dropout into inference",
                "Batch norms use their running statistics, and dropout passes everything.",
                new SetMode(false)));
  }

  private Command previewed(String title, String meaning, Edit edit) {
    return workbench.command(
        title + "…", editor -> sheet(editor, title, meaning).show("Apply", () -> edit));
  }

  private EditForm sheet(Editor editor, String title, String meaning) {
    var sheet = new EditForm(workbench, editor, title);
    sheet.form().say(meaning);
    return sheet;
  }

  private static boolean isKept(Editor editor) {
    return editor.hasNodesSelected()
        && editor.graph().selectedNodes().stream()
            .allMatch(node -> node.annotations().keepsFloat());
  }

  private static void toggleKept(Editor editor) {
    editor.document().apply(new KeepFloat(selected(editor), !isKept(editor)));
  }

  private static List<String> selected(Editor editor) {
    return Addresses.in(editor.document().model())
        .of(editor.graph().selectedNodes().stream().map(Node::id).toList());
  }

  private void externalize(Editor editor) {
    EditForm sheet =
        sheet(
            editor,
            "Keep weights in a data file",
            "The weights move to this file, beside the model, when it is next saved.");
    TextField location = sheet.text("File", editor.document().origin().stem() + ".data");
    TextField least = sheet.text("From bytes", "1024");
    sheet.show(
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
          return new Externalize(names, location.getText().strip());
        });
  }

  private void convert(Editor editor) {
    int opset = editor.document().model().opset(Domains.ONNX);
    EditForm sheet =
        sheet(
            editor,
            "Convert to another opset",
            "The model is at opset " + opset + ". Its outputs stay the same.");
    ComboBox<Integer> version =
        sheet.choice(
            "Opset",
            IntStream.rangeClosed(EarlyOpsets.RAISED_TO, Schemas.LATEST_OPSET).boxed().toList(),
            Math.clamp(opset, EarlyOpsets.RAISED_TO, Schemas.LATEST_OPSET));
    sheet.show("Convert", () -> new SetOpset(version.getValue()));
  }

  private void fuse(Editor editor) {
    EditForm sheet =
        sheet(
            editor,
            "Fuse operators",
            "Decomposed norms, GELU and attention become one operator each, and batch norms are folded into convolutions.");
    if (editor.document().model().opset(Domains.ONNX) >= Fuse.OPSET) {
      sheet.show("Fuse", Fuse::new);
      return;
    }
    CheckBox raise =
        sheet.flag("Opset", "Raise it to " + Fuse.OPSET + " first, which has all of these", false);
    sheet.show(
        "Fuse",
        () ->
            raise.isSelected()
                ? new Batch("Fuse operators", List.of(new SetOpset(Fuse.OPSET), new Fuse()))
                : new Fuse());
  }

  private void expand(Editor editor) {
    Model model = editor.document().model();
    Predicate<Node> decomposes = node -> Definition.of(node).decomposition().isPresent();
    List<NodeId> selected =
        editor.graph().selectedNodes().stream().filter(decomposes).map(Node::id).toList();
    Map<String, Edit> choices = new LinkedHashMap<>();
    if (!selected.isEmpty()) {
      choices.put(
          Units.counted(selected.size(), "selected node"),
          new Expand(Addresses.in(model).of(selected), List.of()));
    }
    model.allGraphs().stream()
        .flatMap(graph -> graph.nodes().stream())
        .filter(decomposes)
        .map(Node::opType)
        .distinct()
        .sorted()
        .forEach(type -> choices.put("Every " + type, new Expand(List.of(), List.of(type))));
    if (choices.isEmpty()) {
      throw new IllegalArgumentException("No operator of this model has a decomposition.");
    }
    EditForm sheet =
        sheet(
            editor,
            "Expand operators",
            "Writes operators in simpler ones that give the same result.");
    ComboBox<String> which =
        sheet.choice("Nodes", List.copyOf(choices.keySet()), choices.keySet().iterator().next());
    sheet.show("Expand", () -> requireNonNull(choices.get(which.getValue())));
  }

  private void freeze(Editor editor, boolean frozen) {
    Edit edit = new FreezeWeights(selected(editor), frozen);
    sheet(
            editor,
            edit.title(),
            "Training leaves frozen weights as they are, and keeps no gradient or optimiser state for them.")
        .show(frozen ? "Freeze" : "Unfreeze", () -> edit);
  }

  private void randomise(Editor editor) {
    EditForm sheet =
        sheet(
            editor,
            "Give random weights",
            "Fills the weights whose data file is absent, so that the model can run and train.");
    TextField seed = sheet.text("Seed", "0");
    CheckBox all = sheet.flag("Others", "Start the weights that are there afresh too", false);
    sheet.show(
        "Fill",
        () -> new RandomWeights(Optional.of(EditForm.whole(seed)), Optional.of(all.isSelected())));
  }
}
