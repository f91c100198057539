package dev.tilewright.app.window.poplar;

import atlantafx.base.theme.Styles;
import atlantafx.base.theme.Tweaks;
import dev.tilewright.app.measure.Measured;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.profile.ProfileActions;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.settings.Choices.Device;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.scene.control.MenuButton;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.Region;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Chooses the device, exports for PopART and measures with Poplar. */
public final class PoplarActions {
  private final Workbench workbench;
  private final Bridge bridge = Bridge.system();
  private final MenuButton chooser = new MenuButton();
  private final List<Command> choices;

  private PoplarActions(Workbench workbench) {
    this.workbench = workbench;
    choices =
        Stream.of(Device.values())
            .map(
                device ->
                    workbench
                        .command(
                            "Run on " + describe(device),
                            editor -> choose(editor.document(), device))
                        .ticked(() -> current().equals(Optional.of(device))))
            .toList();
  }

  public static void install(Workbench workbench) {
    var actions = new PoplarActions(workbench);
    workbench.commands().add("IPU/Device", actions.choices.toArray(Command[]::new));

    workbench
        .commands()
        .add(
            "IPU",
            workbench.command("Measure with Poplar", actions::measure),
            workbench.command(
                "Calibrate to a measured profile…",
                editor -> CalibrationTab.calibrate(workbench, editor)),
            workbench.command(
                "Export for PopART…",
                editor ->
                    editor
                        .showBelow(ReadinessTab.class, () -> new ReadinessTab(workbench, editor))
                        .recheck()),
            workbench.command(
                "Export without annotations…",
                editor -> actions.exportStripped(editor.document())));
    MenuButton chooser = actions.chooser;
    chooser.setId("device");
    chooser.getStyleClass().addAll(Styles.FLAT, Tweaks.NO_ARROW);
    chooser.setFocusTraversable(false);
    chooser.setMinWidth(Region.USE_PREF_SIZE);
    chooser.setOnShowing(_ -> actions.fill());
    actions.fill();
    actions.refresh();
    workbench.addToToolbar(chooser);
    workbench.onChange(actions::refresh);
  }

  private Optional<Device> current() {
    return workbench
        .current()
        .map(editor -> editor.document().settings().get(DeviceOptions.DEVICE));
  }

  private void fill() {
    chooser.getItems().setAll(choices.stream().map(Command::contextItem).toList());
  }

  /** The usual device needs no label, and the toolbar has little room. */
  private void refresh() {
    Device device = current().orElse(Device.MODEL);
    chooser.setDisable(current().isEmpty());
    String description = "Runs on " + describe(device);
    if (description.equals(chooser.getAccessibleText())) {
      return;
    }
    chooser.setGraphic(device == Device.MODEL ? new FontIcon(Feather.SERVER) : null);
    chooser.setText(device == Device.MODEL ? null : device == Device.IPU ? "IPU" : "Poplar");
    chooser.setAccessibleText(description);
    chooser.setTooltip(new Tooltip(description));
  }

  private static String describe(Device device) {
    return switch (device) {
      case MODEL -> "the built-in IPU model";
      case POPLAR_MODEL -> "Poplar's IPUModel";
      case IPU -> "real IPUs";
    };
  }

  private void choose(Document document, Device device) {
    Runnable change =
        () ->
            document.changeSettings(
                "Run on " + describe(device),
                document.settings().with(DeviceOptions.DEVICE, device));
    Optional<String> missing = device == Device.MODEL ? Optional.empty() : bridge.missing();
    if (missing.isEmpty()) {
      change.run();
      return;
    }
    Form form = explain("Cannot run on " + describe(device) + " here", missing.get());
    if (bridge.installation().sdk().isPresent()) {
      form.show(
          "Build the bridge",
          () ->
              workbench
                  .tasks()
                  .runBeside("Building the bridge to Poplar", bridge::build, _ -> change.run()));
    } else {
      form.say(
              "You can still choose it for an export to a computer that has the SDK. Runs here will then fail; profiles stay estimates.")
          .show("Choose it anyway", change);
    }
  }

  private Form explain(String title, String reason) {
    var form = new Form(workbench.sheets(), title);
    form.setPrefWidth(560);
    return form.say(reason);
  }

  private void measure(Editor editor) {
    Snapshot snapshot = editor.document().snapshot();
    Optional<String> obstacle =
        bridge
            .missing()
            .or(
                () ->
                    Optional.of(
                            "The built-in IPU model only estimates. Choose Poplar's IPUModel or real IPUs under IPU › Device.")
                        .filter(
                            _ -> snapshot.settings().get(DeviceOptions.DEVICE) == Device.MODEL));
    if (obstacle.isPresent()) {
      explain("Cannot measure", obstacle.get()).show();
      return;
    }
    workbench
        .tasks()
        .runBeside(
            "Measuring with Poplar",
            () -> Measured.of(snapshot.model(), snapshot.settings(), Map.of()),
            measured -> {
              editor.profiler().state().compareWith("Poplar", measured.profile());
              ProfileActions.open(
                  workbench, editor.document().origin().stem() + " (measured)", measured.profile());
              measured.warnings().forEach(workbench.sheets()::warn);
              workbench.sheets().inform(measured.verdict());
            });
  }

  private void exportStripped(Document document) {
    Model model = document.model();
    List<Path> allowed = document.origin().allowedFolders();
    workbench.export(
        "Export without annotations",
        document.origin().stem() + "-plain.onnx",
        file -> ModelWriter.write(PopartExport.withoutAnnotations(model), file, allowed));
  }
}
