package dev.tilewright.app.window.run;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.ModelFiles;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.app.window.surgery.EditForm;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.session.NonFiniteWatch;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.text.Verdicts;
import dev.tilewright.profiler.view.PlotView;
import dev.tilewright.resources.ShapesDataSet;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.animation.PauseTransition;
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
  private final PlotView accuracy = new PlotView();
  private final TextField steps = new TextField("100");
  private final TextField epochs = new TextField("5");
  private final PauseTransition redraw = new PauseTransition(javafx.util.Duration.millis(200));
  private final HBox findings = new HBox(8);
  private final SplitPane results = new SplitPane();
  private final BorderPane content = new BorderPane();
  private final Label hint =
      new Label(
          "Run computes the model on random or file inputs and shows every tensor.\nSet up training, choose a data set and press Train to watch the loss fall.");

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
    accuracy.setId("accuracy-curve");

    // Steps can come faster than a chart is drawn.
    redraw.setOnFinished(_ -> showCurve());
    model.losses.subscribe(redraw::play);
    model.epochs.subscribe(this::showCurve);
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
    workbench
        .commands()
        .add("Run", workbench.command("Set up training…", editor -> setUp(workbench, editor)));
    workbench
        .commands()
        .add(
            "Model",
            workbench.command(
                "Add inputs from a data set…",
                editor ->
                    TrainingSheets.addInputs(
                        workbench,
                        editor,
                        (name, spare) -> {
                          RunViewModel state = of(workbench, editor).model;
                          state.useDataSet(name);
                          state.spareArrays.addAll(0, spare);
                        })),
            workbench.command("Add a loss and train…", editor -> setUp(workbench, editor)));
    workbench.addToToolbar(run.button());
  }

  /** The files that an editor's runs read; none for random inputs. */
  public static List<String> filesOf(Editor editor) {
    return editor
        .findBelow(RunTab.class)
        .map(tab -> List.copyOf(tab.model.files))
        .orElse(List.of());
  }

  private static void setUp(Workbench workbench, Editor editor) {
    TrainingSheets.setUp(
        workbench,
        editor,
        editor.findBelow(RunTab.class).map(tab -> tab.model.spareArrays).orElse(List.of()),
        () -> of(workbench, editor));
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
            new Command("Random inputs", model::useRandomInputs).contextItem(),
            new Command("Add an .npz, .npy or .pb file…", this::chooseFile).contextItem(),
            new Command(
                    "A data set from an .npz file…",
                    () ->
                        workbench
                            .dialogs()
                            .open("Data set", "npz")
                            .map(Path::toString)
                            .ifPresent(model::useDataSet))
                .contextItem(),
            new Command(
                    "The bundled data set of shapes", () -> model.useDataSet(ShapesDataSet.NAME))
                .contextItem());
    model.files.subscribe(
        () ->
            inputs.setText(
                model.files.isEmpty()
                    ? "Random inputs"
                    : model.files.stream()
                        .map(file -> new java.io.File(file).getName())
                        .collect(Collectors.joining(", "))));
    steps.setId("run-steps");
    steps.setPrefWidth(60);
    FlowPane bar = new FlowPane(10, 6, inputs, button("Run", this::run, () -> true));
    bar.getChildren().addAll(new TrainingBar(workbench, editor.document()).controls());
    BooleanSupplier trained = () -> model.checkpoint().isPresent();
    epochs.setId("run-epochs");
    epochs.setPrefWidth(48);
    Button setUp = button("Set up training…", () -> setUp(workbench, editor), () -> true);
    Runnable offer = () -> show(setUp, !editor.document().settings().isTraining());
    editor.document().onChange(offer);
    offer.run();
    Region bySteps = TrainingBar.labelled("Steps", steps);
    Region byEpochs =
        new HBox(
            6,
            TrainingBar.labelled("Epochs", epochs),
            button(
                "Schedule…", () -> TrainingSheets.choosePlan(workbench, model.plan), () -> true));
    model.dataSet.subscribe(
        many -> {
          show(bySteps, !many);
          show(byEpochs, many);
        });
    bar.getChildren().add(2, setUp);
    bar.getChildren()
        .addAll(
            bySteps,
            byEpochs,
            button("Train", this::train, () -> editor.document().settings().isTraining()),
            button("Start over", model::startOver, trained),
            button("Save checkpoint…", this::saveCheckpoint, trained));
    bar.setPadding(new Insets(6, 10, 4, 10));
    return bar;
  }

  private static void show(Region control, boolean shown) {
    control.setVisible(shown);
    control.setManaged(shown);
  }

  private Button button(String title, Runnable action, BooleanSupplier available) {
    Button button = new Button(title);
    button.setId("run-" + title.toLowerCase(Locale.ROOT).replaceAll("[ …].*", ""));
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
    int count = EditForm.whole(model.dataSet.get() ? epochs : steps);
    if (count < 1) {
      throw new IllegalArgumentException(
          "The number of " + (model.dataSet.get() ? "epochs" : "steps") + " must be at least 1.");
    }
    model.train(count);
  }

  private boolean chooseFile() {
    Optional<Path> file = workbench.dialogs().open("Inputs", "npz", "npy", "pb");
    file.map(Path::toString).ifPresent(model::addFile);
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
    showCurve();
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
    curve.show(RunPlots.losses(model.losses, model.epochs, theme()), theme());
    accuracy.show(RunPlots.accuracy(List.copyOf(model.epochs), theme()), theme());
    arrange();
  }

  private void arrange() {
    List<Region> wanted = new ArrayList<>();
    if (!model.losses.isEmpty()) {
      wanted.add(curve);
    }
    if (model.result.get().filter(found -> !found.tensors().isEmpty()).isPresent()) {
      wanted.add(tensors);
    } else if (model.epochs.stream().anyMatch(epoch -> epoch.accuracy().isPresent())) {
      wanted.add(accuracy);
    }
    if (!wanted.equals(results.getItems())) {
      results.getItems().setAll(wanted);
      results.setDividerPositions(wanted.contains(tensors) ? 0.33 : 0.6);
    }
    content.setCenter(wanted.isEmpty() ? hint : results);
  }

  private ChartTheme theme() {
    return workbench.dark().get() ? ChartTheme.DARK : ChartTheme.LIGHT;
  }
}
