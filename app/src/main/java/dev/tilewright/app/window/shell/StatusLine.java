package dev.tilewright.app.window.shell;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.document.Profiling;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import javafx.css.PseudoClass;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** The profile in one line, the count of problems, and what the window is busy with. */
final class StatusLine extends HBox {
  static final String CANCEL = "Cancel the work in progress";

  private static final PseudoClass STALE = PseudoClass.getPseudoClass("stale");

  private final Tasks tasks;
  private final Label verdict = new Label();
  private final Hyperlink source = new Hyperlink();
  private final Hyperlink fixes = new Hyperlink();
  private final Hyperlink sizes = new Hyperlink();
  private final Hyperlink problems = new Hyperlink();
  private final Label activity = new Label();
  private final Hyperlink cancel = new Hyperlink("Cancel");
  private @Nullable Editor editor;
  private Profiling.@Nullable Outcome described;
  private boolean describedStale;

  StatusLine(Tasks tasks, Runnable explainSource, Consumer<String> runCommand) {
    this.tasks = tasks;
    getStyleClass().add("status-line");
    verdict.setId("verdict");
    verdict.getStyleClass().add("verdict");
    source.setId("profile-source");
    source.setTooltip(new Tooltip("How close the estimates are to measurements"));
    source.setOnAction(_ -> explainSource.run());
    fixes.setId("suggest-fixes");
    fixes.setOnAction(_ -> runCommand.accept("Suggest fixes"));
    sizes.setId("set-sizes");
    sizes.setOnAction(_ -> Optional.ofNullable(editor).ifPresent(Editor::askForSizes));
    problems.setOnAction(_ -> Optional.ofNullable(editor).ifPresent(Editor::showProblems));
    activity.setMinWidth(USE_PREF_SIZE);
    activity.getStyleClass().add(Styles.TEXT_MUTED);
    cancel.setOnAction(_ -> runCommand.accept(CANCEL));
    for (Hyperlink link : List.of(source, fixes, sizes, problems, cancel)) {
      link.setFocusTraversable(false);
      link.setMinWidth(USE_PREF_SIZE);
      link.visibleProperty().bind(link.textProperty().isNotEmpty());
      link.managedProperty().bind(link.visibleProperty());
    }
    var gap = new Region();
    HBox.setHgrow(gap, Priority.ALWAYS);
    getChildren().addAll(verdict, source, fixes, sizes, gap, activity, cancel, problems);
    tasks.current().subscribe(_ -> showActivity());
  }

  void show(@Nullable Editor current) {
    editor = current;
    showActivity();
    problems.setText("");
    if (current == null) {
      described = null;
      fixes.setText("");
      sizes.setText("");
      source.setText("");
      verdict.setGraphic(null);
      verdict.setTooltip(null);
      verdict.setText("No model is open");
      return;
    }
    showVerdict(current.document().profiling());
    sizes.setText(current.document().openSizes().isEmpty() ? "" : "Set the input sizes…");
    List<Problem> found = current.document().problems().get();
    if (!found.isEmpty()) {
      problems.setText(Units.counted(found.size(), "problem"));
      problems.setGraphic(Icons.of(found.getFirst().severity()));
    }
  }

  private void showVerdict(Profiling profiling) {
    Profiling.Outcome outcome = profiling.outcome().get();
    if (outcome.equals(described) && profiling.isStale() == describedStale) {
      return;
    }
    described = outcome;
    describedStale = profiling.isStale();
    source.setText("");
    verdict.setGraphic(null);
    verdict.setTooltip(null);
    Profile profile = outcome.profile();
    fixes.setText(
        profile == null || !profile.overflows() || outcome.failed() ? "" : "Make it fit…");
    verdict.pseudoClassStateChanged(STALE, profiling.isStale() && !outcome.failed());
    if (outcome.failed()) {
      verdict.setText(
          "Not profiled: "
              + outcome.problems().getFirst().message().lines().findFirst().orElse(""));
      verdict.setGraphic(Icons.of(outcome.problems().getFirst().severity()));
    } else if (profile == null) {
      verdict.setText("Not profiled yet");
    } else {
      // Cycles of runs with different numbers of samples do not compare, but throughputs do.
      boolean sameRun = change(outcome, StatusLine::samples).isEmpty();
      verdict.setText(
          String.join(" · ", figures(outcome, profile, sameRun))
              + (profiling.isStale() ? " · stale ·" : " ·"));
      verdict.setGraphic(
          switch (profile.verdict()) {
            case FITS -> Icons.styled(Feather.CHECK_CIRCLE, Styles.SUCCESS);
            case DOES_NOT_FIT -> Icons.of(Problem.Severity.ERROR);
            case UNKNOWN -> new FontIcon(Feather.HELP_CIRCLE);
          });
      Stream.concat(
              Verdicts.overflow(profile).stream(),
              profile.uncounted().stream().map(Verdicts::explain))
          .reduce((first, next) -> first + "\n" + next)
          .ifPresent(why -> verdict.setTooltip(new Tooltip(why)));
      source.setText(Verdicts.basis(profile));
    }
  }

  /** Time is headlined only where all of it was counted. */
  private static List<String> figures(Profiling.Outcome outcome, Profile profile, boolean sameRun) {
    List<String> figures =
        new ArrayList<>(
            List.of(
                Verdicts.qualifiedFit(profile),
                Verdicts.largestTile(profile)
                    + change(outcome, p -> (double) p.memory().maxTileBytes())));
    if (profile.knowsThroughput()) {
      figures.add(
          Units.count(profile.cycles().total())
              + " cycles"
              + (sameRun ? change(outcome, p -> (double) p.cycles().total()) : ""));
      figures.add(
          Units.count(profile.samplesPerSecond())
              + " samples/s"
              + (sameRun ? "" : change(outcome, Profile::samplesPerSecond))
              + Verdicts.likely(profile).map(range -> ", " + range).orElse(""));
    }
    return figures;
  }

  private static double samples(Profile profile) {
    return profile.samplesPerSecond() * profile.seconds();
  }

  /**
   * Such as {@code (−12%)}, against the profile before; empty when nothing moved, or that one was
   * incomplete.
   */
  private static String change(Profiling.Outcome outcome, ToDoubleFunction<Profile> figure) {
    if (outcome.profile() == null
        || outcome.previous() == null
        || !outcome.previous().uncounted().isEmpty()) {
      return "";
    }
    double now = figure.applyAsDouble(outcome.profile());
    double before = figure.applyAsDouble(outcome.previous());
    double percent = before == 0 ? 0 : 100.0 * Math.abs(now - before) / before;
    return percent < 0.05
        ? ""
        : String.format(
            Locale.ROOT,
            percent < 10 ? " (%s%.1f%%)" : " (%s%.0f%%)",
            now < before ? "−" : "+",
            percent);
  }

  private void showActivity() {
    String task = tasks.current().get();
    boolean profiling = editor != null && editor.document().profiling().busy().get();
    activity.setText(!task.isEmpty() ? task + "…" : profiling ? "Profiling…" : "");
    activity.setGraphic(activity.getText().isEmpty() ? null : new FontIcon(Feather.LOADER));
    cancel.setText((task.isEmpty() ? profiling : tasks.canCancel()) ? "Cancel" : "");
  }

  void cancel() {
    if (!tasks.current().get().isEmpty()) {
      tasks.cancel();
    } else if (editor != null) {
      editor.document().profiling().cancel();
    }
  }
}
