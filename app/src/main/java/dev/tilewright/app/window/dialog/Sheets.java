package dev.tilewright.app.window.dialog;

import atlantafx.base.theme.Styles;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import javafx.animation.PauseTransition;
import javafx.geometry.Insets;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.TraversalDirection;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.TextArea;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.Ikon;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Shows one modal sheet at a time over the window, and brief notices in its corner. */
public final class Sheets {
  private static final int MOST_NOTICES = 3;

  private final StackPane root = new StackPane();
  private final StackPane veil = new StackPane();
  private final VBox notices = new VBox(8);
  private final Deque<Region> waiting = new ArrayDeque<>();
  private @Nullable Node focusBefore;

  public Sheets(Region content) {
    veil.getStyleClass().add("veil");
    veil.setAlignment(Pos.TOP_CENTER);
    veil.setVisible(false);
    // Keys that a sheet leaves unused must not reach the menu's shortcuts.
    veil.addEventHandler(KeyEvent.KEY_PRESSED, this::confineKey);
    veil.addEventFilter(KeyEvent.KEY_PRESSED, this::confineTab);
    veil.setOnMousePressed(
        event -> {
          if (veil.equals(event.getTarget()) && veil.getChildren().getFirst() instanceof Picker) {
            close();
          }
        });
    notices.setMaxSize(420, Region.USE_PREF_SIZE);
    notices.setPickOnBounds(false);
    StackPane.setAlignment(notices, Pos.BOTTOM_RIGHT);
    StackPane.setMargin(notices, new Insets(0, 16, 40, 0));
    root.getChildren().addAll(content, notices, veil);
  }

  public StackPane root() {
    return root;
  }

  /** Shows a sheet, after any that is already open. Escape closes it. */
  public void show(Region sheet) {
    if (veil.isVisible()) {
      waiting.add(sheet);
      return;
    }
    focusBefore = root.getScene().getFocusOwner();
    sheet.getStyleClass().add("sheet");
    sheet.setMaxSize(Region.USE_PREF_SIZE, Region.USE_PREF_SIZE);
    veil.getChildren().setAll(sheet);
    veil.setVisible(true);
    sheet.requestFocus();
  }

  public boolean isOpen() {
    return veil.isVisible();
  }

  public void close() {
    veil.setVisible(false);
    veil.getChildren().clear();
    if (focusBefore != null) {
      focusBefore.requestFocus();
      focusBefore = null;
    }
    if (!waiting.isEmpty()) {
      show(waiting.remove());
    }
  }

  /** Says that something worked. The notice goes away by itself. */
  public void inform(String message) {
    Region notice = notice(message, Feather.CHECK_CIRCLE, Styles.SUCCESS);
    var pause = new PauseTransition(javafx.util.Duration.seconds(5));
    pause.setOnFinished(_ -> notices.getChildren().remove(notice));
    pause.play();
  }

  /** Says what went wrong. The notice stays until it is closed. */
  public void warn(String message) {
    notice(message, Feather.ALERT_TRIANGLE, Styles.WARNING);
  }

  public void dismissNotices() {
    notices.getChildren().clear();
  }

  private Region notice(String message, Ikon icon, String style) {
    var text = new Label(message);
    text.setWrapText(true);
    text.setMaxSize(Double.MAX_VALUE, 220);
    HBox.setHgrow(text, Priority.ALWAYS);
    var mark = new FontIcon(icon);
    mark.getStyleClass().add(style);
    var dismiss = new Button(null, new FontIcon(Feather.X));
    dismiss.getStyleClass().addAll(Styles.FLAT, Styles.BUTTON_ICON, Styles.SMALL);
    dismiss.setAccessibleText("Dismiss");
    dismiss.setFocusTraversable(false);
    var notice = new HBox(10, mark, text, dismiss);
    notice.getStyleClass().add("notice");
    dismiss.setOnAction(_ -> notices.getChildren().remove(notice));
    if (notices.getChildren().size() == MOST_NOTICES) {
      notices.getChildren().removeFirst();
    }
    notices.getChildren().add(notice);
    return notice;
  }

  /** Tab goes round the sheet. It neither reaches what the veil covers nor ends in a text area. */
  private void confineTab(KeyEvent event) {
    if (event.getCode() != KeyCode.TAB) {
      return;
    }
    List<Node> all = FocusStops.in(veil).toList();
    List<Node> stops = event.isShiftDown() ? all.reversed() : all;
    Node focused = root.getScene().getFocusOwner();
    if (stops.getLast().equals(focused)) {
      stops.getFirst().requestFocus();
      event.consume();
    } else if (focused instanceof TextArea) {
      focused.requestFocusTraversal(
          event.isShiftDown() ? TraversalDirection.PREVIOUS : TraversalDirection.NEXT);
      event.consume();
    }
  }

  private void confineKey(KeyEvent event) {
    if (event.getCode() == KeyCode.ESCAPE) {
      close();
    }
    if (event.getCode() != KeyCode.TAB) {
      event.consume();
    }
  }
}
