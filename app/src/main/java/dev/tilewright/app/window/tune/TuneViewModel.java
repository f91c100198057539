package dev.tilewright.app.window.tune;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Explanation;
import dev.tilewright.compiler.tune.Fixes;
import dev.tilewright.compiler.tune.Goal;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.compiler.tune.Tuner;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.application.Platform;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.DoubleProperty;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleDoubleProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/**
 * The fixes and trials of one document. They belong to the snapshot that they were found for, and
 * apply only to it.
 */
final class TuneViewModel implements AutoCloseable {
  final ObservableList<Fixes.Fix> fixes = FXCollections.observableArrayList();
  final ObservableList<Trial> trials = FXCollections.observableArrayList();
  final ObjectProperty<Optional<Trial>> best = new SimpleObjectProperty<>(Optional.empty());
  final ObjectProperty<Optional<Trial>> chosen = new SimpleObjectProperty<>(Optional.empty());
  final StringProperty words = new SimpleStringProperty("");
  final StringProperty status = new SimpleStringProperty("");
  final StringProperty failure = new SimpleStringProperty("");
  final DoubleProperty progress = new SimpleDoubleProperty();
  final BooleanProperty stale = new SimpleBooleanProperty();

  private final Document document;
  private final Latest worker = new Latest();
  private AtomicBoolean stopping = new AtomicBoolean();
  private Snapshot subject;
  private boolean tuning;

  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  TuneViewModel(Document document) {
    this.document = document;
    subject = document.snapshot();
    document.onChange(() -> stale.set(subject != document.snapshot()));
  }

  ReadOnlyBooleanProperty busy() {
    return worker.busy();
  }

  /** Lists the fixes as they are found. */
  void findFixes(OptionalDouble headroom) {
    Design design = begin("Pricing changes…", false);
    AtomicBoolean stop = stopping;
    worker.submit(
        () ->
            Fixes.of(
                design,
                headroom,
                found ->
                    Platform.runLater(
                        () -> {
                          if (!stop.get()) {
                            fixes.setAll(found);
                          }
                        })),
        found -> {
          fixes.setAll(found);
          status.set(
              found.isEmpty()
                  ? "No change helps noticeably."
                  : "Each change was compiled; the figures are estimates.");
        },
        this::fail);
  }

  void tune(Goal goal) {
    Design design = begin("Tuning…", true);
    AtomicBoolean stop = stopping;
    long start = System.nanoTime();
    worker.submit(
        () ->
            Tuner.tune(
                design,
                goal,
                (trial, leader) -> {
                  double share =
                      (double) (System.nanoTime() - start) / Math.max(1, goal.time().toNanos());
                  Platform.runLater(
                      () -> {
                        if (stop.equals(stopping)) {
                          advance(trial, leader, share);
                        }
                      });
                  return !stop.get();
                }),
        result -> {
          chosen.set(Optional.of(result.best()));
          words.set(String.join("\n", result.explanation()));
          status.set(Units.counted(result.trials().size(), "trial") + ". Click one to preview it.");
        },
        this::fail);
  }

  /** Ends the tuning with the best so far. */
  void stop() {
    stopping.set(true);
    if (!tuning) {
      worker.cancel();
      status.set("Cancelled.");
    }
  }

  void choose(Trial trial) {
    chosen.set(Optional.of(trial));
    words.set(
        Stream.concat(
                Stream.of("Trial " + (trial.number() + 1) + ". " + Explanation.outcome(trial)),
                Explanation.changes(design(), trial.design()).stream())
            .collect(Collectors.joining("\n")));
  }

  /** Makes a trial's design the document's, as one undo step. */
  void apply(Trial trial, String title) {
    if (stale.get()) {
      throw new IllegalStateException(
          "The model has changed since this was found. Search again, or undo.");
    }
    Edit edit = trial.design().editFrom(subject.model(), title);
    document.commit(
        title,
        subject.withModel(edit.apply(subject.model())).withSettings(trial.design().settings()),
        List.of(edit));
  }

  private void fail(Throwable cause) {
    status.set("");
    trials.clear();
    fixes.clear();
    failure.set(Failures.describe(cause));
  }

  private void advance(Trial trial, Trial leader, double share) {
    best.set(Optional.of(leader));
    trials.add(trial);
    progress.set(share);
    status.set(Units.counted(trials.size(), "trial"));
    if (chosen.get().isEmpty()) {
      words.set("Best so far: " + Explanation.outcome(leader));
    }
  }

  private Design begin(String doing, boolean tunes) {
    stopping.set(true);
    stopping = new AtomicBoolean();
    tuning = tunes;
    subject = document.snapshot();
    stale.set(false);
    Stream.of(best, chosen).forEach(trial -> trial.set(Optional.empty()));
    fixes.clear();
    trials.clear();
    words.set("");
    failure.set("");
    status.set(doing);
    progress.set(-1);
    return design();
  }

  private Design design() {
    return new Design(subject.model(), subject.settings());
  }

  @Override
  public void close() {
    worker.close();
  }
}
