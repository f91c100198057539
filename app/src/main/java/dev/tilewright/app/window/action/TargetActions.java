package dev.tilewright.app.window.action;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.dialog.Form;
import dev.tilewright.app.window.dialog.Picker;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.Targets;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.SeparatorMenuItem;
import javafx.scene.control.TextArea;
import javafx.scene.control.TextField;
import org.kordamp.ikonli.Ikon;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** The target, the number of IPUs and the named variants of the settings. */
public final class TargetActions {
  private static final List<Integer> IPU_COUNTS =
      List.of(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024);

  /** Larger systems are filled with replicas rather than with one pipeline. */
  private static final int MOST_OFFERED = 64;

  private final Workbench workbench;
  private final MenuButton targets = chooser("target", Feather.CPU);
  private final MenuButton variants = chooser("variant", Feather.SLIDERS);
  private final List<Command> targetChoices = new ArrayList<>();
  private final List<Command> countChoices = new ArrayList<>();
  private final Command[] variantCommands;

  private TargetActions(Workbench workbench) {
    this.workbench = workbench;
    for (Target target : Targets.all()) {
      targetChoices.add(
          setting(
              "Target " + label(target),
              s -> s.get(DeviceOptions.TARGET).equalsIgnoreCase(target.name()),
              s -> s.with(DeviceOptions.TARGET, target.name())));
    }
    countChoices.add(
        setting(
            "As many IPUs as needed",
            s -> s.find(DeviceOptions.IPUS).isEmpty(),
            s -> s.without(DeviceOptions.IPUS.key())));
    for (int count : IPU_COUNTS) {
      countChoices.add(
          choice(
              Units.counted(count, "IPU"),
              s -> s.find(DeviceOptions.IPUS).equals(Optional.of(count)),
              document -> chooseCount(document, count)));
    }
    variantCommands =
        new Command[] {
          workbench.command("Edit settings as text…", this::editAsText).key("Shortcut+Shift+Comma"),
          workbench.command("New settings variant…", this::newVariant),
          workbench.command(
              "Load settings…",
              _ ->
                  workbench
                      .dialogs()
                      .open("Load settings", "toml")
                      .ifPresent(workbench.files()::loadSettings))
        };
  }

  public static void install(Workbench workbench) {
    var actions = new TargetActions(workbench);
    workbench.commands().add("IPU/Target", actions.targetChoices.toArray(Command[]::new));
    workbench.commands().add("IPU/Target", actions.countChoices.toArray(Command[]::new));
    workbench
        .commands()
        .add("IPU/Settings", workbench.command("Switch settings variant…", actions::pickVariant));
    workbench.commands().add("IPU/Settings", actions.variantCommands);
    actions.targets.setOnShowing(_ -> actions.fillTargets());
    actions.variants.setOnShowing(_ -> actions.fillVariants());
    actions.fillTargets();
    actions.fillVariants();
    workbench.addToToolbar(actions.targets, actions.variants);
    workbench.onChange(actions::refresh);
  }

  private static MenuButton chooser(String id, Ikon icon) {
    var button = new MenuButton(null, new FontIcon(icon));
    button.setId(id);
    button.setMnemonicParsing(false);
    button.getStyleClass().add(Styles.FLAT);
    button.setFocusTraversable(false);
    return button;
  }

  private static String label(Target target) {
    return target.name().substring(0, 1).toUpperCase(Locale.ROOT) + target.name().substring(1);
  }

  private static String label(String variant) {
    return variant.equals(Snapshot.DEFAULT) ? "Main settings" : variant;
  }

  /** More IPUs would stand idle unless the model is spread over them, so that is offered. */
  private void chooseCount(Document document, int count) {
    Settings settings = document.settings();
    Runnable set =
        () ->
            document.changeSettings(
                Units.counted(count, "IPU"), document.settings().with(DeviceOptions.IPUS, count));
    int each = count / settings.get(PlacementOptions.REPLICAS);
    boolean placed =
        settings.find(PlacementOptions.VIRTUAL_GRAPH_MODE).isPresent()
            || settings.find(PhaseOptions.PHASES).isPresent()
            || settings.find(PlacementOptions.TENSOR_PARALLEL).isPresent()
            || document.model().graph().nodes().stream()
                .map(Node::annotations)
                .anyMatch(
                    own ->
                        own.ipu().isPresent()
                            || own.pipelineStage().isPresent()
                            || own.executionPhase().isPresent());
    if (placed
        || each < 2
        || each > Math.min(MOST_OFFERED, document.snapshot().model().graph().nodes().size())) {
      set.run();
    } else {
      new SplitForm(workbench, document, each, true).alternative("Only set the number", set).show();
    }
  }

  private Command setting(String title, Predicate<Settings> holds, UnaryOperator<Settings> change) {
    return choice(
        title,
        holds,
        document -> document.changeSettings(title, change.apply(document.settings())));
  }

  private Command choice(String title, Predicate<Settings> holds, Consumer<Document> choose) {
    return workbench
        .command(title, editor -> choose.accept(editor.document()))
        .ticked(
            () ->
                workbench
                    .current()
                    .filter(editor -> holds.test(editor.document().settings()))
                    .isPresent());
  }

  private void refresh() {
    Optional<Document> document = workbench.current().map(Editor::document);
    targets.setDisable(document.isEmpty());
    variants.setDisable(document.isEmpty());
    Settings settings = document.map(Document::settings).orElse(Settings.DEFAULTS);
    String name = settings.get(DeviceOptions.TARGET);
    int used =
        document
            .map(d -> d.profiling().outcome().get().profile())
            .map(p -> p.run().ipus())
            .orElse(1);
    targets.setText(
        Targets.named(name).map(TargetActions::label).orElse(name)
            + " × "
            + settings.find(DeviceOptions.IPUS).orElse(used));
    variants.setText(label(document.map(d -> d.snapshot().variant()).orElse(Snapshot.DEFAULT)));
  }

  private void fillTargets() {
    targets.getItems().setAll(targetChoices.stream().map(Command::contextItem).toList());
    targets.getItems().add(new SeparatorMenuItem());
    countChoices.forEach(choice -> targets.getItems().add(choice.contextItem()));
  }

  private void fillVariants() {
    var items = new ArrayList<MenuItem>();
    workbench
        .current()
        .ifPresent(editor -> switches(editor).forEach(command -> items.add(command.contextItem())));
    items.add(new SeparatorMenuItem());
    Stream.of(variantCommands).map(Command::contextItem).forEach(items::add);
    variants.getItems().setAll(items);
  }

  private static List<Command> switches(Editor editor) {
    Document document = editor.document();
    return document.snapshot().variants().keySet().stream()
        .map(
            name ->
                new Command(label(name), () -> use(document, name))
                    .ticked(() -> document.snapshot().variant().equals(name)))
        .toList();
  }

  private static void use(Document document, String variant) {
    document.commit("Use " + label(variant), document.snapshot().using(variant), List.of());
  }

  private void pickVariant(Editor editor) {
    Picker.show(
        workbench.sheets(),
        "Switch to the settings",
        switches(editor).stream()
            .map(one -> new Picker.Choice(one.title(), "", "", one::run))
            .toList());
  }

  private void newVariant(Editor editor) {
    Document document = editor.document();
    var form = new Form(workbench.sheets(), "New settings variant");
    form.say(
        "Starts as a copy of the settings in use, and is saved as "
            + document.origin().stem()
            + ".NAME.toml beside the model.");
    TextField field = form.text("Name", "");
    form.show(
        "Create",
        () -> {
          String name = field.getText().strip();
          if (!name.matches("[\\p{L}\\p{N}_-]+")) {
            throw new IllegalArgumentException(
                "Use letters, digits, '-' and '_', since the name becomes part of a file's.");
          }
          if (document.snapshot().variants().keySet().stream().anyMatch(name::equalsIgnoreCase)) {
            throw new IllegalArgumentException("There is already a variant '" + name + "'.");
          }
          use(document, name);
        });
  }

  private void editAsText(Editor editor) {
    Document document = editor.document();
    var text = new TextArea(document.settings().toToml());
    text.getStyleClass().add("code");
    text.setPrefRowCount(14);
    var form = new Form(workbench.sheets(), label(document.snapshot().variant()));
    form.setPrefWidth(680);
    form.field("TOML", text);
    form.show(
        "Apply",
        () -> document.changeSettings("Change settings", Settings.fromToml(text.getText())));
  }
}
