package dev.tilewright.app.window;

import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import javafx.application.Platform;

/** Runs test code on the JavaFX thread. */
public final class FxThread {
  static {
    Platform.startup(() -> {});
  }

  private FxThread() {}

  public static <T> T call(Callable<T> code) throws Exception {
    FutureTask<T> task = new FutureTask<>(code);
    Platform.runLater(task);
    return task.get(1, TimeUnit.MINUTES);
  }

  /** Acts, and waits until the background work that this starts is over. */
  public static void act(Runnable action, BooleanSupplier busy) throws Exception {
    call(
        () -> {
          action.run();
          return true;
        });
    while (call(busy::getAsBoolean)) {
      Thread.sleep(10);
    }
  }
}
