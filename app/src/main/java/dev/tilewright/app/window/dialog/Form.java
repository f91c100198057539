package dev.tilewright.app.window.dialog;

import atlantafx.base.theme.Styles;
import java.util.Locale;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.Control;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.ColumnConstraints;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/**
 * A sheet with fields and buttons. If a button's action throws, the sheet stays open and shows the
 * reason, so nothing that was typed is lost.
 */
public final class Form extends VBox {
  private final Sheets sheets;
  private final GridPane fields = new GridPane(12, 8);
  private final VBox body = new VBox(12);
  private final HBox buttons = new HBox(8);
  private final Label error = new Label();
  private final Button cancel = new Button("Cancel");
  private @Nullable Control first;
  private @Nullable Button main;

  public Form(Sheets sheets, String title) {
    super(14);
    this.sheets = sheets;
    getStyleClass().add("form");
    setPrefWidth(500);
    var heading = new Label(title);
    heading.getStyleClass().add("heading");
    heading.setWrapText(true);
    error.getStyleClass().addAll(Styles.DANGER, "form-error");
    error.setWrapText(true);
    error.managedProperty().bind(error.textProperty().isNotEmpty());
    var names = new ColumnConstraints();
    names.setMinWidth(Region.USE_PREF_SIZE);
    var values = new ColumnConstraints();
    values.setHgrow(Priority.ALWAYS);
    fields.getColumnConstraints().addAll(names, values);
    cancel.setOnAction(_ -> sheets.close());
    buttons.setAlignment(Pos.CENTER_RIGHT);
    buttons.getChildren().add(cancel);
    VBox.setVgrow(body, Priority.ALWAYS);
    getChildren().addAll(heading, body, error, buttons);
    addEventHandler(KeyEvent.KEY_PRESSED, this::submitOnEnter);
  }

  public Form say(String text) {
    var label = new Label(text);
    label.setWrapText(true);
    label.setMinHeight(Region.USE_PREF_SIZE);
    return add(label);
  }

  public Form add(Region content) {
    body.getChildren().add(content);
    return this;
  }

  public TextField text(String label, String value) {
    return field(label, new TextField(value));
  }

  public <C extends Control> C field(String label, C control) {
    if (first == null) {
      first = control;
      body.getChildren().add(fields);
    }
    control.setId("form-" + label.toLowerCase(Locale.ROOT).replace(' ', '-'));
    control.setMaxWidth(Double.MAX_VALUE);
    var name = new Label(label);
    name.setLabelFor(control);

    fields.addRow(fields.getRowCount(), name, control);
    return control;
  }

  /** Adds a second way out, beside Cancel. */
  public Form alternative(String label, Runnable action) {
    buttons.getChildren().add(button(label, action));
    return this;
  }

  /** Renames the button that closes the sheet and does nothing else. */
  public Form dismissAs(String label) {
    cancel.setText(label);
    return this;
  }

  /** Shows the sheet with a main button, which Enter presses. */
  public void show(String label, Runnable action) {
    main = button(label, action);
    main.getStyleClass().add(Styles.ACCENT);
    buttons.getChildren().add(main);
    sheets.show(this);
  }

  /** Shows the sheet for reading. */
  public void show() {
    sheets.show(dismissAs("Close"));
  }

  @Override
  public void requestFocus() {
    (first != null ? first : main != null ? main : cancel).requestFocus();
  }

  private Button button(String label, Runnable action) {
    var button = new Button(label);
    button.setMinWidth(Region.USE_PREF_SIZE);
    button.setOnAction(
        _ -> {
          try {
            action.run();
            sheets.close();
          } catch (RuntimeException e) {
            error.setText(Failures.describe(e));
          }
        });
    return button;
  }

  private void submitOnEnter(KeyEvent event) {
    if (event.getCode() == KeyCode.ENTER && main != null && getScene() != null) {
      main.fire();
      event.consume();
    }
  }
}
