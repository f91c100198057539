package dev.tilewright.app.window.shell;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.background.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import javafx.beans.property.ReadOnlyStringProperty;
import javafx.beans.property.ReadOnlyStringWrapper;
import org.jspecify.annotations.Nullable;

/**
 * Long work that the user asked for, such as opening and saving. Tasks run one after another off
 * the JavaFX thread, and their results and failures arrive on it.
 */
public final class Tasks implements AutoCloseable {
  /** A task under way. */
  private static final class Job {
    final String title;
    final boolean cancellable;
    @Nullable Future<?> future;

    Job(String title, boolean cancellable) {
      this.title = title;
      this.cancellable = cancellable;
    }
  }

  private final Lane worker = new Lane();
  private final Lane slowWorker = new Lane();
  private final List<Job> jobs = new ArrayList<>();
  private final ReadOnlyStringWrapper current = new ReadOnlyStringWrapper("");
  private final Consumer<String> onFailure;

  Tasks(Consumer<String> onFailure) {
    this.onFailure = onFailure;
  }

  /** Runs work that may be cancelled. {@code title} is such as {@code Opening model.onnx}. */
  public <T> void run(String title, Callable<T> work, Consumer<T> done) {
    start(worker, new Job(title, true), work, done);
  }

  /**
   * As {@link #run}, for work that can take an hour: a save or any other task need not wait for it.
   */
  public <T> void runBeside(String title, Callable<T> work, Consumer<T> done) {
    start(slowWorker, new Job(title, true), work, done);
  }

  /** Runs work whose outcome the window must learn, such as a save. */
  public <T> void runToEnd(String title, Callable<T> work, Consumer<T> done) {
    start(worker, new Job(title, false), work, done);
  }

  /** The title of the task that is running, or the empty string. */
  public ReadOnlyStringProperty current() {
    return current.getReadOnlyProperty();
  }

  boolean canCancel() {
    return !jobs.isEmpty() && jobs.getFirst().cancellable;
  }

  /** Whether a task is under way that closing the window would cut short. */
  boolean mustFinish() {
    return jobs.stream().anyMatch(job -> !job.cancellable);
  }

  void cancel() {
    if (canCancel()) {
      requireNonNull(jobs.removeFirst().future).cancel(true);
      showCurrent();
    }
  }

  @Override
  public void close() {
    jobs.forEach(job -> requireNonNull(job.future).cancel(true));
    jobs.clear();
    worker.close();
    slowWorker.close();
  }

  private <T> void start(Lane lane, Job job, Callable<T> work, Consumer<T> done) {
    jobs.add(job);
    job.future =
        lane.submit(
            work,
            result -> finish(job, () -> done.accept(result)),
            failure ->
                finish(
                    job,
                    () -> onFailure.accept(job.title + " failed. " + Failures.describe(failure))));
    showCurrent();
  }

  private void finish(Job job, Runnable outcome) {

    if (jobs.remove(job)) {
      try {
        outcome.run();
      } finally {
        showCurrent();
      }
    }
  }

  private void showCurrent() {
    current.set(jobs.isEmpty() ? "" : jobs.getFirst().title);
  }
}
