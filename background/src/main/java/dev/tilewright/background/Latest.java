package dev.tilewright.background;

import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyBooleanWrapper;
import org.jspecify.annotations.Nullable;

/**
 * Background work of which only the newest request matters. A new request interrupts the one
 * before, whose result is never delivered. All methods and callbacks run on the JavaFX thread.
 */
public final class Latest implements AutoCloseable {
  private final Lane lane = new Lane();
  private final ReadOnlyBooleanWrapper busy = new ReadOnlyBooleanWrapper();
  private @Nullable Future<?> running;
  private long ticket;

  private boolean closed;

  public <T> void submit(Callable<T> work, Consumer<T> done, Consumer<Throwable> failed) {
    if (closed) {
      return;
    }
    long mine = supersede();
    busy.set(true);
    running =
        lane.submit(
            work,
            result -> deliver(mine, () -> done.accept(result)),
            failure -> deliver(mine, () -> failed.accept(failure)));
  }

  public void cancel() {
    supersede();
    busy.set(false);
  }

  public ReadOnlyBooleanProperty busy() {
    return busy.getReadOnlyProperty();
  }

  @Override
  public void close() {
    cancel();
    closed = true;
    lane.close();
  }

  private long supersede() {
    if (running != null) {
      running.cancel(true);
      running = null;
    }
    return ++ticket;
  }

  private void deliver(long request, Runnable outcome) {

    if (request == ticket) {
      running = null;
      try {
        outcome.run();
      } finally {
        busy.set(running != null);
      }
    }
  }

  /** Whether a result is awaited. Unlike {@link #busy()}, it is already false in the callbacks. */
  public boolean isPending() {
    return running != null;
  }
}
