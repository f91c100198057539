package dev.tilewright.background;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javafx.application.Platform;

/**
 * Runs pieces of work one after another, off the JavaFX thread. All background work of the window
 * goes through a lane. An idle lane holds no thread.
 */
public final class Lane implements AutoCloseable {
  private static final ThreadFactory THREADS =
      Thread.ofPlatform().name("background-", 0).daemon().factory();
  private static final int IDLE_SECONDS = 5;

  private final ScheduledThreadPoolExecutor worker = new ScheduledThreadPoolExecutor(1, THREADS);

  public Lane() {
    worker.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
    worker.allowCoreThreadTimeOut(true);
    worker.setRemoveOnCancelPolicy(true);
    worker.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    worker.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
  }

  /**
   * Queues work. Exactly one callback follows on the JavaFX thread, unless it is cancelled before
   * it starts.
   */
  public <T> Future<?> submit(Callable<T> work, Consumer<T> done, Consumer<Throwable> failed) {
    return after(
        Duration.ZERO,
        () -> {
          try {
            T result = work.call();
            Platform.runLater(() -> done.accept(result));
          } catch (Exception | Error failure) {
            Platform.runLater(() -> failed.accept(failure));
          }
        });
  }

  /** Queues work that handles its own outcome, to start no sooner than a pause from now. */
  public Future<?> after(Duration pause, Runnable work) {
    return worker.schedule(work, pause.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Takes no more work and drops what is still pausing. The rest runs to its end. */
  @Override
  public void close() {
    worker.shutdown();
  }

  /** Closes the lane, and waits for its work to end. */
  public void finish() {
    worker.close();
  }
}
