package dev.tilewright.app.window.run;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.ModelFiles;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.session.NonFiniteWatch;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.text.Verdicts;
import dev.tilewright.profiler.view.PlotView;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.geometry.Insets;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.MenuButton;
import javafx.scene.control.ProgressBar;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tab;
import javafx.scene.control.TextField;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.kordamp.ikonli.feather.Feather;

/** Runs and trains the open model on the device, and shows the loss curve and the tensors. */
public final class RunTab extends Tab {
  private final Workbench workbench;
  private final Editor editor;
  private final RunViewModel model;
  private final TensorBrowser tensors;
  private final PlotView curve = new PlotView();
  private final TextField steps = new TextField("100");
  private final HBox findings = new HBox(8);
  private final SplitPane results = new SplitPane();
  private final BorderPane content = new BorderPane();
  private final Label hint =
      new Label(
          "Run computes the model on random or file inputs and shows every tensor.\nChoose a loss and press Train to watch it fall.");

  private RunTab(Workbench workbench, Editor editor) {
    super("Run");
    this.workbench = workbench;
    this.editor = editor;
    model = new RunViewModel(editor.document());
    tensors =
        new TensorBrowser(
            this::theme,
            name ->
                editor
                    .document()
                    .model()
                    .graph()
                    .producer(name)
                    .ifPresent(node -> editor.reveal(List.of(node.id()))));
    setId("run-tab");
    curve.setId("loss-curve");
    hint.getStyleClass().add("empty-state");
    content.setTop(new VBox(bar(), statusLine()));
    setContent(content);
    results.opacityProperty().bind(model.stale.map(stale -> stale ? 0.45 : 1.0));
    model.result.subscribe(result -> showResult(result));
    model.losses.subscribe(this::showCurve);
    editor
        .graph()
        .selection()
        .subscribe(
            () ->
                editor.graph().selectedNodes().stream()
                    .findFirst()
                    .flatMap(Node::firstOutput)
                    .ifPresent(tensors::choose));
    var theming =
        workbench
            .dark()
            .subscribe(
                () -> {
                  showCurve();
                  tensors.refresh();
                });
    editor.onClose(
        () -> {
          theming.unsubscribe();
          model.close();
          tensors.close();
        });
  }

  public static void install(Workbench workbench) {
    Command run =
        workbench
            .command("Run", editor -> of(workbench, editor).run())
            .key("Shortcut+R")
            .icon(Feather.PLAY);
    workbench
        .commands()
        .add(
            "Run",
            run,
            workbench.command(
                "Run on input files…",
                editor -> {
                  RunTab tab = of(workbench, editor);
                  if (tab.chooseFile()) {
                    tab.run();
                  }
                }),
            workbench
                .command("Train", editor -> of(workbench, editor).train())
                .key("Shortcut+Shift+R"),
            workbench.command(
                "Save checkpoint…",
                editor ->
                    editor
                        .findBelow(RunTab.class)
                        .flatMap(tab -> tab.model.checkpoint())
                        .isPresent(),
                editor -> of(workbench, editor).saveCheckpoint()));
    workbench.addToToolbar(run.button());
  }

  private static RunTab of(Workbench workbench, Editor editor) {
    return editor.showBelow(RunTab.class, () -> new RunTab(workbench, editor));
  }

  private Region bar() {
    MenuButton inputs = new MenuButton("Random inputs");
    inputs.setId("run-inputs");
    inputs.setMnemonicParsing(false);
    inputs.setMaxWidth(190);
    inputs
        .getItems()
        .addAll(
            new Command("Random inputs", model.files::clear).contextItem(),
            new Command("Add an .npz, .npy or .pb file…", this::chooseFile).contextItem());
    model.files.subscribe(
        () ->
            inputs.setText(
                model.files.isEmpty()
                    ? "Random inputs"
                    : model.files.stream()
                        .map(file -> String.valueOf(Path.of(file).getFileName()))
                        .collect(Collectors.joining(", "))));
    steps.setId("run-steps");
    steps.setPrefWidth(60);
    FlowPane bar = new FlowPane(10, 6, inputs, button("Run", this::run, () -> true));
    bar.getChildren().addAll(new TrainingBar(workbench, editor.document()).controls());
    BooleanSupplier trained = () -> model.checkpoint().isPresent();
    bar.getChildren()
        .addAll(
            TrainingBar.labelled("Steps", steps),
            button("Train", this::train, () -> editor.document().settings().isTraining()),
            button("Start over", model::startOver, trained),
            button("Save checkpoint…", this::saveCheckpoint, trained));
    bar.setPadding(new Insets(6, 10, 4, 10));
    return bar;
  }

  private Button button(String title, Runnable action, BooleanSupplier available) {
    Button button = new Button(title);
    button.setId("run-" + title.toLowerCase(Locale.ROOT).replaceAll(" .*", ""));
    button.setOnAction(_ -> workbench.attempt(action));
    Runnable refresh = () -> button.setDisable(model.busy().get() || !available.getAsBoolean());
    editor.document().onChange(refresh);
    Stream.of(model.busy(), model.result).forEach(value -> value.subscribe(refresh));
    refresh.run();
    return button;
  }

  private Region statusLine() {
    ProgressBar progress = new ProgressBar();
    progress.progressProperty().bind(model.progress);
    Button stop = new Button("Stop");
    stop.setId("run-stop");
    stop.getStyleClass().add(Styles.SMALL);
    stop.setOnAction(_ -> model.stop());
    for (Region control : List.of(progress, stop)) {
      control.visibleProperty().bind(model.busy());
      control.managedProperty().bind(model.busy());
      control.setMinWidth(Region.USE_PREF_SIZE);
    }
    Label status = new Label();
    status.setId("run-status");
    status.setWrapText(true);
    status
        .textProperty()
        .bind(
            model.status.concat(
                model.stale.map(stale -> stale ? " The model has changed since." : "")));
    model.failed.subscribe(
        failed ->
            status.getStyleClass().setAll("label", failed ? Styles.DANGER : Styles.TEXT_MUTED));
    findings.setMinWidth(Region.USE_PREF_SIZE);
    HBox line = new HBox(10, progress, stop, findings, status);
    line.setAlignment(Pos.CENTER_LEFT);
    line.setPadding(new Insets(0, 10, 4, 10));
    return line;
  }

  private void run() {
    model.run(
        editor.graph().selectedNodes().stream()
            .filter(node -> editor.document().model().graph().node(node.id()).isPresent())
            .flatMap(node -> node.firstOutput().stream())
            .toList());
  }

  private void train() {
    long count = Units.parseWhole(steps.getText());
    if (count < 1 || count > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("The number of steps must be at least 1.");
    }
    model.train((int) count);
  }

  private boolean chooseFile() {
    Optional<Path> file = workbench.dialogs().open("Inputs", "npz", "npy", "pb");
    file.map(Path::toString)
        .filter(name -> !model.files.contains(name))
        .ifPresent(model.files::add);
    return file.isPresent();
  }

  private void saveCheckpoint() {
    Document document = editor.document();
    Snapshot checkpoint = document.snapshot().withModel(model.checkpoint().orElseThrow());
    List<Path> allowed = document.origin().allowedFolders();
    workbench.export(
        "Save checkpoint",
        document.origin().stem() + "-trained.onnx",
        file -> ModelFiles.save(checkpoint, file, allowed));
  }

  private void showResult(Optional<RunJob.Result> result) {
    tensors.show(result.map(RunJob.Result::tensors).orElse(Map.of()));
    findings
        .getChildren()
        .setAll(
            result.stream().flatMap(found -> found.findings().stream()).map(this::link).toList());
    arrange();
    workbench.commands().refresh();
  }

  private Hyperlink link(NonFiniteWatch.Finding finding) {
    Origin origin = finding.origin();
    Hyperlink link =
        new Hyperlink(
            finding.kind()
                + " first at "
                + origin.type()
                + " "
                + Verdicts.shortened(origin.label(), 32)
                + (origin.pass() == Pass.FORWARD ? "" : " (" + origin.pass() + ")"));
    link.setMnemonicParsing(false);
    link.getStyleClass().add("non-finite");
    link.setStyle("-fx-text-fill: -color-danger-fg");
    link.setOnAction(
        _ -> editor.reveal(Optional.ofNullable(origin.node()).map(List::of).orElse(List.of())));
    return link;
  }

  private void showCurve() {
    curve.show(RunPlots.losses(model.losses, theme()), theme());
    arrange();
  }

  private void arrange() {
    List<Region> wanted =
        Stream.<Region>concat(
                model.losses.isEmpty() ? Stream.empty() : Stream.of(curve),
                model.result.get().isEmpty() ? Stream.empty() : Stream.of(tensors))
            .toList();
    if (!wanted.equals(results.getItems())) {
      results.getItems().setAll(wanted);
      results.setDividerPositions(0.33);
    }
    content.setCenter(wanted.isEmpty() ? hint : results);
  }

  private ChartTheme theme() {
    return workbench.dark().get() ? ChartTheme.DARK : ChartTheme.LIGHT;
  }
}
