package dev.tilewright.app.window.action;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Colouring;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.edit.Addresses;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;

/** Putting the selection on an IPU, and pipelining. */
public final class PlacementActions {
  private static final int DIGITS = 10;

  private PlacementActions() {}

  public static void install(Workbench workbench) {
    workbench
        .commands()
        .add(
            "IPU/Put on IPU",
            IntStream.range(0, DIGITS)
                .mapToObj(
                    ipu ->
                        workbench
                            .command(
                                "Put on IPU " + ipu,
                                Editor::hasNodesSelected,
                                editor -> assign(editor, ipu))
                            .key(Integer.toString(ipu)))
                .toArray(Command[]::new));
    workbench
        .commands()
        .add(
            "IPU",
            workbench.command(
                "Clear placement",
                Editor::hasNodesSelected,
                editor ->
                    annotate(
                        editor,
                        edit ->
                            edit.withIpu(Change.clear())
                                .withPhase(Change.clear())
                                .withStage(Change.clear()))),
            workbench.command("Split over N IPUs…", editor -> split(workbench, editor.document())),
            workbench
                .command("Pipelining", editor -> togglePipelining(workbench, editor.document()))
                .ticked(
                    () ->
                        workbench
                            .current()
                            .filter(e -> e.document().settings().get(PlacementOptions.PIPELINING))
                            .isPresent()));
    workbench
        .commands()
        .add(
            "IPU",
            workbench
                .command(
                    "Profile again",
                    editor -> editor.document().profiling().request(editor.document().snapshot()))
                .key("F5"),
            workbench.cancelCommand());
    // The digits of the number pad are other keys to a menu's shortcuts.
    workbench.onOpen(
        editor ->
            editor
                .view()
                .addEventHandler(
                    KeyEvent.KEY_PRESSED,
                    event -> {
                      if (event.getCode().isKeypadKey() && event.getCode().isDigitKey()) {
                        workbench
                            .commands()
                            .named(
                                "Put on IPU "
                                    + (event.getCode().getCode() - KeyCode.NUMPAD0.getCode()))
                            .run();
                      }
                    }));
  }

  private static void assign(Editor editor, int ipu) {
    annotate(editor, edit -> edit.withIpu(Change.to(ipu)));
    if (editor.colouring().get() == Colouring.OPERATOR) {
      editor.colouring().set(Colouring.IPU);
    }
  }

  private static void annotate(Editor editor, UnaryOperator<Annotate> change) {
    List<NodeId> ids = editor.graph().selectedNodes().stream().map(Node::id).toList();
    editor
        .document()
        .apply(change.apply(Annotate.of(Addresses.in(editor.document().model()).of(ids))));
  }

  /** A pipeline needs enough batches to fill, so too few is met with an offer and not an error. */
  private static void togglePipelining(Workbench workbench, Document document) {
    Settings settings = document.settings();
    if (settings.get(PlacementOptions.PIPELINING)) {
      document.changeSettings(
          "Turn pipelining off", settings.without(PlacementOptions.PIPELINING.key()));
      return;
    }
    if (stagesOf(document.model()) == 1
        && !settings
            .find(PlacementOptions.VIRTUAL_GRAPH_MODE)
            .equals(Optional.of(Choices.VirtualGraphMode.AUTO))) {
      split(workbench, document);
      return;
    }
    Settings on = settings.with(PlacementOptions.PIPELINING, true);
    int forward = Math.max(stagesOf(document.model()), settings.find(DeviceOptions.IPUS).orElse(1));
    int stages = settings.isTraining() ? 2 * forward - 1 : forward;
    boolean accumulates =
        settings.isTraining() && settings.get(TrainingOptions.GRADIENT_ACCUMULATION);
    Option<Integer> depth =
        accumulates ? TrainingOptions.ACCUMULATION_FACTOR : FlowOptions.BATCHES_PER_STEP;
    if (settings.get(depth) >= stages) {
      document.changeSettings("Turn pipelining on", on);
      return;
    }
    var form = new Form(workbench.sheets(), "Turn pipelining on");
    form.say(
        "A pipeline of "
            + Units.counted(stages, "stage")
            + " needs at least as many batches, and "
            + depth.key()
            + " is "
            + settings.get(depth)
            + ". More batches leave the IPUs idle for a smaller share of the run.");
    TextField batches =
        form.text(depth.key(), Integer.toString(SplitForm.BATCHES_PER_STAGE * stages));
    form.show(
        "Turn on",
        () ->
            document.changeSettings(
                "Turn pipelining on", on.with(depth.key(), batches.getText().strip())));
  }

  private static void split(Workbench workbench, Document document) {
    Settings settings = document.settings();
    int annotated =
        document.model().graph().nodes().stream()
            .mapToInt(node -> node.annotations().ipu().orElse(0) + 1)
            .max()
            .orElse(1);
    int ipus =
        settings
            .find(DeviceOptions.IPUS)
            .map(all -> all / settings.get(PlacementOptions.REPLICAS))
            .orElse(annotated);
    new SplitForm(workbench, document, Math.max(2, ipus), true).show();
  }

  private static int stagesOf(Model model) {
    return 1
        + model.graph().nodes().stream()
            .map(Node::annotations)
            .mapToInt(one -> one.pipelineStage().orElse(one.ipu().orElse(0)))
            .max()
            .orElse(0);
  }
}
