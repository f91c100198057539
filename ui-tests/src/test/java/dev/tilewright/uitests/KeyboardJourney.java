package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javafx.scene.Node;
import javafx.scene.Scene;
import javafx.scene.control.Labeled;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.scene.input.MouseEvent;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A journey that fails if the mouse is used, or if the focus passes a control without a name. */
abstract class KeyboardJourney extends Journey {
  private static final int MOST_STOPS = 120;

  private final List<String> faults = new CopyOnWriteArrayList<>();

  @BeforeEach
  void watchTheMouse() {
    interact(
        () ->
            stage.addEventFilter(
                MouseEvent.MOUSE_PRESSED, event -> faults.add("A click on " + event.getTarget())));
  }

  @AfterEach
  void usedOnlyKeysAndNamedControls() {
    assertThat(faults).isEmpty();
  }

  void openExample(String name) {
    command("Open example");
    typeText(name);
    keys(KeyCode.ENTER);
  }

  /**
   * Presses Tab until the focus is on what a selector finds, or on a control with this in its text.
   */
  void tabTo(String query) {
    settle();
    Predicate<Node> wanted =
        node ->
            query.matches("[#.].*")
                ? lookup(query).queryAll().contains(node)
                : node instanceof Labeled labeled
                    && String.valueOf(labeled.getText()).contains(query);
    interact(
        () -> {
          Scene scene = stage.getScene();
          UnnamedControls.in(scene.getRoot()).forEach(node -> faults.add(node + " has no name"));
          // The robot rests after each key, and there can be dozens.
          for (int stop = 0; stop < MOST_STOPS && !wanted.test(scene.getFocusOwner()); stop++) {
            Stream.of(KeyEvent.KEY_PRESSED, KeyEvent.KEY_RELEASED)
                .forEach(
                    type ->
                        scene
                            .getFocusOwner()
                            .fireEvent(
                                new KeyEvent(
                                    type, "", "", KeyCode.TAB, false, false, false, false)));
          }
        });
    assertThat(read(() -> wanted.test(focused()))).as("Tab reaches " + query).isTrue();
  }

  Node focused() {
    return stage.getScene().getFocusOwner();
  }

  /** Presses a button or follows a link. */
  void activate(String query) {
    tabTo(query);
    keys(KeyCode.SPACE);
  }

  void typeInto(String field, String text) {
    tabTo(field);
    push(KeyCode.CONTROL, KeyCode.A);
    typeText(text);
  }

  void submit(String field, String text) {
    typeInto(field, text);
    keys(KeyCode.ENTER);
  }

  /** Selects a node or a block through Find, and returns to the graph. */
  void find(String name) {
    keys(KeyCode.CONTROL, KeyCode.F);
    typeText(name);
    keys(KeyCode.ESCAPE);
  }
}
