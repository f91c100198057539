package dev.tilewright.app.window.tune;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.tune.Pins;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.view.PlotView;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.property.SimpleStringProperty;
import javafx.geometry.Insets;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ProgressBar;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Separator;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tab;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import org.kordamp.ikonli.feather.Feather;

/** Suggests priced fixes, and runs the tuner. */
public final class TuneTab extends Tab {
  private static final String HINT =
      "Suggest fixes prices the changes that would help.\nTune searches their combinations for this target and number of IPUs.";

  private final Workbench workbench;

  private final Editor editor;
  private final TuneViewModel model;
  private final GoalControls goal;
  private final PlotView plot = new PlotView();
  private final BorderPane content = new BorderPane();
  private final FixList fixes;
  private final SplitPane trials;
  private final Label hint = new Label();

  private TuneTab(Workbench workbench, Editor editor) {
    super("Tune");
    this.workbench = workbench;
    this.editor = editor;

    model = new TuneViewModel(editor.document());
    goal = new GoalControls(workbench, editor.document());
    fixes =
        new FixList(model.fixes, fix -> workbench.attempt(() -> apply(fix.trial(), fix.title())));
    fixes.disableProperty().bind(model.stale);
    trials = new SplitPane(plot, preview());
    trials.setDividerPositions(0.58);
    plot.opacityProperty().bind(model.stale.map(stale -> stale ? 0.45 : 1.0));
    setId("tune-tab");
    plot.setId("trials");
    hint.getStyleClass().add("empty-state");
    hint.setId("tune-hint");
    hint.setWrapText(true);
    hint.textProperty().bind(model.failure.map(why -> why.isEmpty() ? HINT : why));
    content.setTop(bar());
    setContent(content);
    Stream.of(model.fixes, model.trials, model.chosen)
        .forEach(value -> value.subscribe(this::refresh));
    var theming = workbench.dark().subscribe(this::refresh);
    editor.onClose(
        () -> {
          theming.unsubscribe();
          model.close();
        });
    refresh();
  }

  public static void install(Workbench workbench) {
    Command tune =
        workbench
            .command("Tune", editor -> of(workbench, editor).tune())
            .key("Shortcut+Shift+T")
            .icon(Feather.ZAP);
    workbench
        .commands()
        .add(
            "Run",
            workbench
                .command("Suggest fixes", editor -> of(workbench, editor).findFixes())
                .key("Shortcut+Period"),
            tune,
            workbench.command("Sweep a setting", editor -> SweepTab.show(workbench, editor)),
            workbench.command(
                "Pin annotations against the tuner",
                Editor::hasNodesSelected,
                editor -> pin(editor, true)),
            workbench.command(
                "Unpin annotations",
                editor -> editor.graph().selectedNodes().stream().anyMatch(Pins::isPinned),
                editor -> pin(editor, false)));
    workbench.addToToolbar(tune.button());
  }

  private static void pin(Editor editor, boolean pinned) {
    editor
        .document()
        .apply(Pins.set(editor.document().model(), editor.graph().selectedNodes(), pinned));
  }

  private static TuneTab of(Workbench workbench, Editor editor) {
    return editor.showBelow(TuneTab.class, () -> new TuneTab(workbench, editor));
  }

  private Region bar() {

    Button stop = button("Stop", model::stop);
    ProgressBar progress = new ProgressBar();
    progress.progressProperty().bind(model.progress);
    for (Region control : List.of(progress, stop)) {
      control.visibleProperty().bind(model.busy());
      control.managedProperty().bind(model.busy());
    }
    Label status = new Label();
    status.setId("tune-status");
    status.getStyleClass().add(Styles.TEXT_MUTED);
    status
        .textProperty()
        .bind(
            model.stale.flatMap(
                stale ->
                    stale
                        ? new SimpleStringProperty("The model has changed since.")
                        : model.status));
    HBox bar =
        new HBox(
            button("Suggest fixes", this::findFixes),
            new Separator(javafx.geometry.Orientation.VERTICAL));
    bar.getChildren().addAll(goal.controls());
    bar.getChildren().addAll(button("Tune", this::tune), progress, stop);
    bar.getChildren().forEach(control -> ((Region) control).setMinWidth(Region.USE_PREF_SIZE));
    bar.getChildren().add(status);
    bar.getStyleClass().add("view-controls");
    return bar;
  }

  private Region preview() {
    ScrollPane scroll = new ScrollPane(new TrialWords(model.words));
    scroll.setId("trial-reasons");
    scroll.setFitToWidth(true);
    scroll.setFocusTraversable(true);
    scroll.setAccessibleText("What the trial changes, and why");
    Button apply =
        button(
            "Apply",
            () ->
                model
                    .chosen
                    .get()
                    .ifPresent(
                        trial -> apply(trial, "Apply the tuner's trial " + (trial.number() + 1))));
    apply.getStyleClass().add(Styles.ACCENT);
    apply.disableProperty().bind(model.stale.or(model.chosen.isEqualTo(Optional.empty())));
    BorderPane.setMargin(apply, new Insets(4, 10, 4, 4));
    return new BorderPane(scroll, null, apply, null, null);
  }

  private Button button(String title, Runnable action) {
    Button button = new Button(title);
    button.setId("tune-" + title.toLowerCase(Locale.ROOT).replace(' ', '-'));
    button.setOnAction(_ -> workbench.attempt(action));
    return button;
  }

  private void apply(Trial trial, String title) {
    model.apply(trial, title);
    // The pressed button is now disabled, and the focus would pass to a text field that keeps
    // Ctrl+Z for itself.
    editor.view().canvas().requestFocus();
  }

  private void tune() {
    model.tune(goal.goal());
  }

  private void findFixes() {
    model.findFixes(goal.headroom());
  }

  private void refresh() {
    content.setCenter(!model.trials.isEmpty() ? trials : !model.fixes.isEmpty() ? fixes : hint);
    if (!model.trials.isEmpty()) {
      ChartTheme theme = workbench.dark().get() ? ChartTheme.DARK : ChartTheme.LIGHT;
      TrialPlot shown = TrialPlot.of(model.trials, model.best.get(), model.chosen.get());
      plot.show(shown.plot(model.trials.getFirst().capacityBytes(), theme), theme);
      plot.setOnItemClicked(item -> model.choose(shown.trialAt(item)));
    }
  }
}
