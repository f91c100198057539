package dev.tilewright.app.window.tune;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Sweep;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import javafx.application.Platform;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.collections.FXCollections;
import javafx.collections.ObservableList;

/** The points of a sweep. They belong to the snapshot that was swept, and to one another. */
final class SweepViewModel implements AutoCloseable {
  final ObservableList<Sweep.Point> points = FXCollections.observableArrayList();
  final StringProperty status = new SimpleStringProperty("");
  final BooleanProperty stale = new SimpleBooleanProperty();

  private final Document document;
  private final Latest worker = new Latest();
  private Sweep sweep = new Sweep(List.of(Sweep.Axis.of(Sweep.BATCH, "1")));
  private Snapshot start;

  /**
   * The start, and what adopting its points has made of it, between which one may go on choosing.
   */
  private final Set<Snapshot> own = Collections.newSetFromMap(new IdentityHashMap<>());

  private int runs;

  SweepViewModel(Document document) {
    this.document = document;
    start = document.snapshot();
    document.onChange(this::showStatus);
  }

  Sweep sweep() {
    return sweep;
  }

  ReadOnlyBooleanProperty busy() {
    return worker.busy();
  }

  void run(Sweep wanted) {
    sweep = wanted;
    start = document.snapshot();
    own.clear();
    own.add(start);
    points.clear();
    int run = ++runs;
    Design design = new Design(start.model(), start.settings());
    worker.submit(
        () ->
            wanted.run(
                design,
                point ->
                    Platform.runLater(
                        () -> {
                          if (run == runs) {
                            points.add(point);
                            showStatus();
                          }
                        })),
        _ -> showStatus(),
        failure -> status.set(Failures.describe(failure)));
    showStatus();
  }

  /** Ends the sweep, and keeps what is known. */
  void stop() {
    runs++;
    worker.cancel();
    showStatus();
  }

  /** Makes a point's design the document's, as one undo step. */
  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  void adopt(Sweep.Point point) {
    Design design =
        point.trial().orElseThrow(() -> new IllegalStateException(point.note())).design();
    if (stale.get()) {
      throw new IllegalStateException(
          "The model has changed since this sweep. Sweep again, or undo.");
    }
    // The edits lead from the start, so an earlier point's are taken back first.
    while (document.model() != start.model()
        && own.contains(document.snapshot())
        && document.nextUndo().isPresent()) {
      document.undo();
    }
    Snapshot next =
        start
            .withModel(point.edits().isEmpty() ? start.model() : design.model())
            .withSettings(design.settings());
    own.add(next);
    document.commit("Use " + sweep.describe(point), next, point.edits());
    own.add(document.snapshot());
    showStatus();
  }

  private void showStatus() {
    stale.set(!points.isEmpty() && !own.contains(document.snapshot()));
    boolean alike =
        points.size() > 1
            && points.stream()
                    .map(
                        point ->
                            point
                                .trial()
                                .map(
                                    trial ->
                                        List.of(
                                            trial.samplesPerSecond(),
                                            (double) trial.maxTileBytes())))
                    .distinct()
                    .count()
                == 1;
    if (worker.isPending()) {
      status.set("Profiling " + (points.size() + 1) + " of " + sweep.combinations().size() + "…");
    } else if (stale.get()) {
      status.set("Out of date: the model has been edited since.");
    } else if (points.stream().allMatch(point -> point.trial().isEmpty())) {
      status.set(points.isEmpty() ? "" : "Refused: " + points.getFirst().note());
    } else {
      status.set(
          alike
              ? "This makes no difference to this model."
              : Sweep.best(points)
                  .map(
                      best ->
                          "Best estimated: " + sweep.describe(best) + ". Click a point to use it.")
                  .orElse("Nothing is estimated to fit."));
    }
  }

  @Override
  public void close() {
    runs++;
    worker.close();
  }
}
