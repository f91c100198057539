package dev.tilewright.app.window.run;

import dev.tilewright.app.inputs.NamedInputs;
import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.dataset.DataSet;
import dev.tilewright.compiler.dataset.GivenInputs;
import dev.tilewright.compiler.dataset.Trainer;
import dev.tilewright.compiler.dataset.TrainingPlan;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.resources.ShapesDataSet;
import java.util.ArrayList;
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
  final ObservableList<Trainer.Epoch> epochs = FXCollections.observableArrayList();
  final ObjectProperty<TrainingPlan> plan = new SimpleObjectProperty<>(TrainingPlan.USUAL);
  final ObjectProperty<Optional<RunJob.Result>> result =
      new SimpleObjectProperty<>(Optional.empty());
  final DoubleProperty progress = new SimpleDoubleProperty();
  final StringProperty status = new SimpleStringProperty("");
  final BooleanProperty failed = new SimpleBooleanProperty();
  final BooleanProperty stale = new SimpleBooleanProperty();

  /** Whether the files hold many batches, so that training counts in epochs. */
  final BooleanProperty dataSet = new SimpleBooleanProperty();

  /** The names of the data set's arrays that are not yet inputs, such as its labels. */
  final List<String> spareArrays = new ArrayList<>();

  private final Document document;
  private final Latest worker = new Latest();
  private final Latest probe = new Latest();
  private AtomicBoolean stopping = new AtomicBoolean();
  private boolean training;
  private @Nullable Snapshot shown;
  private @Nullable Trained trained;

  /**
   * Weights, with the training that led to them.
   *
   * @param files and {@code heldBack} say what it was trained on
   * @param steps the losses that belong to these weights
   * @param goal the epochs in all that the training was to reach; 0 without a data set
   */
  private record Trained(
      Snapshot from, Model weights, List<String> files, double heldBack, int steps, int goal) {}

  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  RunViewModel(Document document) {
    this.document = document;
    document.onChange(
        () -> {
          stale.set(shown != null && shown != document.snapshot());
          // The change may be the very one that the message asked for.
          if (failed.get()) {
            failed.set(false);
            status.set("");
          }
        });
  }

  ReadOnlyBooleanProperty busy() {
    return worker.busy();
  }

  /** Takes a file as the whole data set. */
  void useDataSet(String file) {
    probe.cancel();
    files.setAll(file);
    dataSet.set(true);
  }

  /** Adds a file of inputs, and finds out whether the files are now a data set. */
  void addFile(String file) {
    files.remove(ShapesDataSet.NAME);
    if (!files.contains(file)) {
      files.add(file);
    }
    Snapshot snapshot = document.snapshot();
    List<String> names = List.copyOf(files);
    dataSet.set(false);
    probe.submit(
        () ->
            DataSet.isMeant(
                NamedInputs.read(names, snapshot.model(), snapshot.settings()),
                snapshot.model(),
                snapshot.settings()),
        dataSet::set,
        _ -> {});
  }

  void useRandomInputs() {
    probe.cancel();
    files.clear();
    dataSet.set(false);
  }

  /**
   * The model with the trained weights and optimiser state, while the document is still the one
   * that was trained.
   */
  Optional<Model> checkpoint() {
    return continued().map(Trained::weights);
  }

  private Optional<Trained> continued() {
    return Optional.ofNullable(trained).filter(last -> continues(last.from(), document.snapshot()));
  }

  void run(Collection<String> watched) {
    Callable<GivenInputs> read = reader();
    Settings settings = document.settings();
    boolean many = dataSet.get();
    Consumer<Double> reporter = reporter();
    start(
        false,
        "Running…",
        0,
        () -> {
          GivenInputs inputs = read.call();
          return many || DataSet.isMeant(inputs.arrays(), inputs.model(), settings)
              ? new DataSetJob(inputs, settings).run(reporter)
              : new RunJob(inputs, settings).run(watched, reporter);
        },
        () -> "Ran on " + inputsInWords() + ".");
  }

  /** Trains for some steps on one batch, or for some epochs on a data set. */
  void train(int count) {
    Optional<Trained> last =
        continued()
            .filter(
                before -> !dataSet.get() || (before.goal() > 0 && before.files().equals(files)));
    if (last.filter(before -> dataSet.get() && before.heldBack() != plan.get().heldBack())
        .isPresent()) {
      throw new IllegalArgumentException(
          "Another share of the samples was held back so far. Start over to change it.");
    }
    // The curves of a round that failed or was cancelled belong to weights that are gone.
    int steps = last.map(Trained::steps).orElse(0);
    losses.remove(Math.min(steps, losses.size()), losses.size());
    epochs.removeIf(epoch -> epoch.step() > steps);
    AtomicBoolean stop = new AtomicBoolean();
    stopping = stop;
    Consumer<Runnable> later =
        update ->
            Platform.runLater(
                () -> {
                  if (busy().get() && stopping.equals(stop)) {
                    update.run();
                  }
                });
    if (dataSet.get()) {
      int goal =
          last.map(Trained::goal)
              .filter(before -> before > epochs.size())
              .orElse(epochs.size() + count);
      trainOnDataSet(plan.get().withEpochs(goal), last.isPresent(), stop, later);
    } else {
      trainOnOneBatch(count, stop, later);
    }
  }

  private void trainOnOneBatch(int steps, AtomicBoolean stop, Consumer<Runnable> later) {
    Callable<GivenInputs> read = reader();
    Settings settings = document.settings();
    Consumer<Double> reporter = reporter();
    start(
        true,
        "Training…",
        0,
        () ->
            new RunJob(read.call(), settings)
                .train(
                    steps,
                    stop::get,
                    batch ->
                        later.accept(() -> losses.addAll(Arrays.stream(batch).boxed().toList())),
                    reporter),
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

  private void trainOnDataSet(
      TrainingPlan whole, boolean resumes, AtomicBoolean stop, Consumer<Runnable> later) {
    Callable<GivenInputs> read = reader();
    Settings settings = document.settings();
    Consumer<Double> reporter = reporter();
    Trainer.Observer observer =
        new Trainer.Observer() {
          @Override
          public void started(Session session, String dealing) {
            later.accept(() -> status.set(dealing));
          }

          @Override
          public boolean stepped(long step, long steps, double loss) {
            later.accept(() -> losses.add(loss));
            reporter.accept((double) step / (double) steps);
            return !stop.get();
          }

          @Override
          public void finished(Trainer.Epoch epoch) {
            later.accept(
                () -> {
                  epochs.add(epoch);
                  status.set("Training… " + epoch + ".");
                });
          }
        };
    start(
        true,
        "Training…",
        whole.epochs(),
        () -> new DataSetJob(read.call(), settings).train(whole, resumes, observer),
        () ->
            epochs.size() < whole.epochs()
                ? "Stopped after "
                    + Units.counted(losses.size(), "step")
                    + ". Train goes on from there."
                : "Trained. " + epochs.getLast() + ".");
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
    epochs.clear();
    result.set(Optional.empty());
    status.set("");
  }

  private Callable<GivenInputs> reader() {
    Model model = checkpoint().orElse(document.model());
    Settings settings = document.settings();
    List<String> names = List.copyOf(files);
    return () -> GivenInputs.of(model, NamedInputs.read(names, model, settings));
  }

  @SuppressWarnings("ReferenceEquality")
  private void start(
      boolean trains,
      String doing,
      int goal,
      Callable<RunJob.Result> work,
      Supplier<String> summary) {
    Snapshot snapshot = document.snapshot();
    List<String> names = List.copyOf(files);
    double heldBack = plan.get().heldBack();
    training = trains;
    failed.set(false);
    status.set(doing);
    progress.set(-1);
    worker.submit(
        work,
        found -> {
          found
              .trained()
              .ifPresent(
                  weights ->
                      trained =
                          new Trained(snapshot, weights, names, heldBack, losses.size(), goal));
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
    return files.isEmpty()
        ? "random inputs"
        : dataSet.get() ? "the data set" : Units.counted(files.size(), "input file");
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
    probe.close();
  }
}
