package dev.tilewright.editor.view.inspector;

import atlantafx.base.theme.Styles;
import dev.tilewright.onnx.model.ModelException;
import java.util.Objects;
import java.util.function.Consumer;
import javafx.beans.property.SimpleStringProperty;
import javafx.geometry.Pos;
import javafx.scene.Parent;
import javafx.scene.control.Button;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.TextField;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.kordamp.ikonli.Ikon;
import org.kordamp.ikonli.javafx.FontIcon;

/** One page of the inspector, built from the top down. A refused change shows under its field. */
final class InspectorPage extends VBox {

  private final boolean editable;
  private boolean retired;
  private final Label refusal = new Label();

  InspectorPage(boolean editable) {
    this.editable = editable;
    getStyleClass().add("page");
    refusal.getStyleClass().addAll(Styles.DANGER, "refusal");
    refusal.setWrapText(true);
    refusal.setMinHeight(USE_PREF_SIZE);
  }

  boolean isEditable() {
    return editable;
  }

  /** Stops the fields from committing, since another page is about to take this one's place. */
  void retire() {
    retired = true;
  }

  /** Continues where the user was on the page before: the same field, with what was being typed. */
  void takeOver(javafx.scene.Node old) {
    javafx.scene.Node twin = old.getId() == null ? null : lookup("#" + old.getId());
    if (twin == null) {
      return;
    }
    twin.requestFocus();
    if (old instanceof TextField from && twin instanceof TextField to) {
      if (Objects.equals(from.getUserData(), to.getUserData())) {
        to.setText(from.getText());
      }
      to.end();
    }
  }

  <T extends Region> T add(T content) {
    getChildren().add(content);
    return content;
  }

  void title(String text) {
    add(wrapping(text, "heading"));
  }

  void section(String text) {
    add(wrapping(text, "section-title"));
  }

  void note(String text) {
    if (!text.isBlank()) {
      add(wrapping(text, Styles.TEXT_MUTED));
    }
  }

  void fact(String name, String value) {
    row(name, wrapping(value, "fact"));
  }

  HBox row(String name, Region... content) {
    var label = new Label(name);
    label.getStyleClass().addAll("field-name", "row-name");
    label.setLabelFor(content[0]);

    var row = new HBox(6, label);
    row.setAlignment(Pos.CENTER_LEFT);
    row.getChildren().addAll(content);
    stretch(content[0]);
    if (content[0] instanceof Label) {
      content[0].setPrefWidth(USE_COMPUTED_SIZE);
    }
    return add(row);
  }

  /** A text field that reports a changed value on Enter, or when it loses the focus. */
  TextField text(String id, String value, String prompt, Consumer<String> commit) {
    var field = new TextField(value);
    // A field drops line breaks, so a text that has some can be read here but not changed.
    boolean editable = this.editable && field.getText().equals(value);
    field.setUserData(value);
    field.setId(id);
    field.setPromptText(prompt);
    field.setEditable(editable);
    var committed = new SimpleStringProperty(value);
    Runnable finish =
        () -> {
          if (editable && !field.getText().equals(committed.get())) {
            committed.set(field.getText());
            if (!attempt(field, () -> commit.accept(field.getText().strip()))) {
              committed.set(value);
            }
          }
        };
    field.setOnAction(_ -> finish.run());
    field
        .focusedProperty()
        .addListener(
            (_, _, focused) -> {
              // A page that is being replaced takes the focus with it, which is no wish to commit.
              if (!focused && !retired) {
                finish.run();
              }
            });
    return field;
  }

  <T> ComboBox<T> choice(String id, ComboBox<T> box, Consumer<T> commit) {
    box.setId(id);
    box.setDisable(!editable);
    box.valueProperty().addListener((_, _, chosen) -> attempt(box, () -> commit.accept(chosen)));
    return box;
  }

  Hyperlink link(String text, Runnable action) {
    var link = new Hyperlink(text);
    link.setMnemonicParsing(false);
    link.setTextOverrun(OverrunStyle.LEADING_ELLIPSIS);
    link.setTooltip(new Tooltip(text));
    link.setOnAction(_ -> action.run());
    return link;
  }

  /** A button that changes the model, and so is left out of a read-only page. */
  Button button(String text, Runnable action) {
    var button = new Button(text);
    button.setMinWidth(USE_PREF_SIZE);
    button.setOnAction(_ -> attempt(button, action));
    button.setVisible(editable);
    button.setManaged(editable);
    return button;
  }

  Button iconButton(Ikon icon, String tip, Runnable action) {
    Button button = button("", action);
    button.setGraphic(new FontIcon(icon));
    button.getStyleClass().addAll(Styles.FLAT, Styles.BUTTON_ICON);
    button.setTooltip(new Tooltip(tip));
    button.setAccessibleText(tip);
    return button;
  }

  void buttons(Button... buttons) {
    add(new FlowPane(6, 6, buttons));
  }

  /** Makes a change, or says under the control why it was refused. Returns whether it was made. */
  boolean attempt(Region control, Runnable change) {
    getChildren().remove(refusal);
    try {
      change.run();
      return true;
    } catch (ModelException | IllegalArgumentException e) {
      Parent row = control;
      while (row.getParent() != null && !equals(row.getParent())) {
        row = row.getParent();
      }
      refusal.setText(e.getMessage());
      getChildren().add(getChildren().indexOf(row) + 1, refusal);
      return false;
    }
  }

  static void stretch(Region content) {
    content.setMinWidth(0);
    content.setPrefWidth(40);
    content.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(content, Priority.ALWAYS);
  }

  static Label wrapping(String text, String style) {
    var label = new Label(text);
    label.getStyleClass().add(style);
    label.setWrapText(true);
    label.setMinHeight(USE_PREF_SIZE);
    return label;
  }
}
