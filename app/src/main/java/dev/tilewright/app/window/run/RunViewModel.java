package dev.tilewright.app.window.run;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.background.Latest;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.Units;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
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
import org.jspecify.annotations.Nullable;

/**
 * The state of running and training one document. Training goes on from where it stopped until the
 * model or the optimiser changes.
 */
final class RunViewModel implements AutoCloseable {
  final ObservableList<String> files = FXCollections.observableArrayList();
  final ObservableList<Double> losses = FXCollections.observableArrayList();
  final ObjectProperty<Optional<RunJob.Result>> result =
      new SimpleObjectProperty<>(Optional.empty());
  final DoubleProperty progress = new SimpleDoubleProperty();
  final StringProperty status = new SimpleStringProperty("");
  final BooleanProperty failed = new SimpleBooleanProperty();
  final BooleanProperty stale = new SimpleBooleanProperty();

  private final Document document;
  private final Latest worker = new Latest();
  private AtomicBoolean stopping = new AtomicBoolean();
  private boolean training;
  private @Nullable Snapshot shown;
  private @Nullable Trained trained;

  private record Trained(Snapshot from, Model weights) {}

  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  RunViewModel(Document document) {
    this.document = document;
    document.onChange(() -> stale.set(shown != null && shown != document.snapshot()));
  }

  ReadOnlyBooleanProperty busy() {
    return worker.busy();
  }

  /**
   * The model with the trained weights and optimiser state, while the document is still the one
   * that was trained.
   */
  Optional<Model> checkpoint() {
    return Optional.ofNullable(trained)
        .filter(last -> continues(last.from(), document.snapshot()))
        .map(Trained::weights);
  }

  void run(Collection<String> watched) {
    RunJob job = job();
    Consumer<Double> reporter = reporter();
    start(
        false,
        "Running…",
        () -> job.run(watched, reporter),
        () -> "Ran on " + inputsInWords() + ".");
  }

  void train(int steps) {
    if (checkpoint().isEmpty()) {
      losses.clear();
    }
    RunJob job = job();
    Consumer<Double> reporter = reporter();
    AtomicBoolean stop = new AtomicBoolean();
    stopping = stop;
    Consumer<double[]> curve =
        batch ->
            Platform.runLater(
                () -> {
                  if (busy().get() && stopping.equals(stop)) {
                    losses.addAll(Arrays.stream(batch).boxed().toList());
                  }
                });
    start(
        true,
        "Training…",
        () -> job.train(steps, stop::get, curve, reporter),
        () ->
            losses.isEmpty()
                ? "Stopped."
                : String.format(
                    Locale.ROOT,
                    "Loss %.4g after %s on %s, from %.4g.",
                    losses.getLast(),
                    Units.counted(losses.size(), "update"),
                    inputsInWords(),
                    losses.getFirst()));
  }

  /**
   * Ends training after the step under way, keeping its weights. A run, or a second request, is
   * cancelled at once.
   */
  void stop() {
    if (training && !stopping.getAndSet(true)) {
      status.set("Stopping after this step…");
    } else {
      worker.cancel();
      status.set("Cancelled.");
    }
  }

  /** Forgets the training so far. */
  void startOver() {
    trained = null;
    losses.clear();
    result.set(Optional.empty());
    status.set("");
  }

  private RunJob job() {
    return new RunJob(
        checkpoint().orElse(document.model()), document.settings(), List.copyOf(files));
  }

  @SuppressWarnings("ReferenceEquality")
  private void start(
      boolean trains, String doing, Callable<RunJob.Result> work, Supplier<String> summary) {
    Snapshot snapshot = document.snapshot();
    training = trains;
    failed.set(false);
    status.set(doing);
    progress.set(-1);
    worker.submit(
        work,
        found -> {
          found.trained().ifPresent(weights -> trained = new Trained(snapshot, weights));
          shown = snapshot;
          stale.set(snapshot != document.snapshot());
          result.set(Optional.of(found));
          status.set(
              Stream.concat(Stream.of(summary.get()), found.notes().stream())
                  .collect(Collectors.joining(" ")));
        },
        failure -> {
          failed.set(true);
          status.set(Failures.describe(failure));
        });
  }

  /** Passes progress to the JavaFX thread, with at most one report waiting. */
  private Consumer<Double> reporter() {
    AtomicReference<@Nullable Double> latest = new AtomicReference<>();
    return share -> {
      if (latest.getAndSet(share) == null) {
        Platform.runLater(
            () -> progress.set(Objects.requireNonNullElse(latest.getAndSet(null), 0.0)));
      }
    };
  }

  private String inputsInWords() {
    return files.isEmpty() ? "random inputs" : Units.counted(files.size(), "input file");
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean continues(Snapshot before, Snapshot now) {
    return before.model() == now.model()
        && Stream.of(
                TrainingOptions.LOSS,
                TrainingOptions.OPTIMIZER_TYPE,
                TrainingOptions.OPTIMIZER_MODE)
            .allMatch(option -> before.settings().find(option).equals(now.settings().find(option)));
  }

  @Override
  public void close() {
    worker.close();
  }
}
