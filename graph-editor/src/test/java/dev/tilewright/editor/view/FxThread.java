package dev.tilewright.editor.view;

import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import javafx.application.Platform;

/** Runs test code on the JavaFX thread. */
final class FxThread {
  static {
    Platform.startup(() -> {});
  }

  private FxThread() {}

  static <T> T call(Callable<T> code) throws Exception {
    FutureTask<T> task = new FutureTask<>(code);
    Platform.runLater(task);
    return task.get(1, TimeUnit.MINUTES);
  }

  /** Acts on a view model, and waits until its picture has caught up. */
  static void act(GraphViewModel graph, Runnable action) throws Exception {
    call(
        () -> {
          action.run();
          return true;
        });
    while (call(() -> graph.busy().get())) {
      Thread.onSpinWait();
    }
  }
}
