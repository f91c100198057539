package dev.tilewright.app.window.shell;

import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Origin;
import dev.tilewright.background.Latest;
import java.time.Duration;
import java.util.stream.Stream;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;

/**
 * A banner that appears when a document's file changes on disk. It polls, since file watchers miss
 * changes on network drives, and does so off the JavaFX thread, since those drives can stall.
 */
final class DiskWatch extends HBox implements AutoCloseable {
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  private final Latest checker = new Latest();

  private final Label message = new Label();
  private final Button reload = new Button("Reload, keeping annotations");
  private String found = "";
  private String ignored = "";

  DiskWatch(Document document, Tasks tasks, Runnable onReload) {
    getStyleClass().add("banner");
    setVisible(false);
    managedProperty().bind(visibleProperty());
    message.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(message, Priority.ALWAYS);
    var ignore = new Button("Keep mine");
    reload.setId("reload");
    reload.setOnAction(_ -> onReload.run());
    ignore.setOnAction(
        _ -> {
          ignored = found;
          setVisible(false);
        });
    Stream.of(reload, ignore).forEach(button -> button.setMinWidth(USE_PREF_SIZE));
    getChildren().addAll(message, reload, ignore);
    document.originProperty().subscribe(_ -> setVisible(false));
    check(document, tasks);
  }

  private void check(Document document, Tasks tasks) {
    Origin origin = document.origin();
    checker.submit(
        () -> {
          Thread.sleep(INTERVAL);
          return origin.currentStamp();
        },
        stamp -> {
          // A save of our own changes the file too, a moment before it changes the origin.
          if (origin.equals(document.origin()) && !tasks.mustFinish()) {
            report(origin, stamp);
          }
          check(document, tasks);
        },
        _ -> check(document, tasks));
  }

  private void report(Origin origin, String stamp) {
    found = stamp;
    boolean gone = stamp.equals(Origin.ABSENT);
    message.setText(origin.name() + (gone ? " is no longer on disk." : " has changed on disk."));
    reload.setVisible(!gone);
    setVisible(!stamp.equals(origin.stamp()) && !stamp.equals(ignored));
  }

  @Override
  public void close() {
    checker.close();
  }
}
