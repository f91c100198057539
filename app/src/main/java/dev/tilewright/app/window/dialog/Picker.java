package dev.tilewright.app.window.dialog;

import atlantafx.base.theme.Styles;
import dev.tilewright.editor.text.NameRanking;
import java.util.List;
import javafx.geometry.Pos;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.TextField;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** A sheet in which typing narrows a list and Enter picks from it. */
public final class Picker extends VBox {
  /** A line of the list: what it is called, where it belongs, a note at the right, what it does. */
  public record Choice(String title, String detail, String note, Runnable action) {}

  private final TextField query = new TextField();
  private final ListView<Choice> list = new ListView<>();
  private final Sheets sheets;

  private Picker(Sheets sheets, String prompt, List<Choice> choices) {
    super(8);
    this.sheets = sheets;
    getStyleClass().add("picker");

    query.setId("picker-query");
    query.setPromptText(prompt);
    query.textProperty().subscribe(text -> narrow(choices, text));
    query.addEventFilter(KeyEvent.KEY_PRESSED, this::steer);
    list.setCellFactory(_ -> new ChoiceCell());
    list.setPlaceholder(new Label("Nothing matches."));
    list.setFocusTraversable(false);
    list.setAccessibleText("Matches");
    list.setOnMouseClicked(_ -> pick());
    VBox.setVgrow(list, Priority.ALWAYS);
    getChildren().addAll(query, list);
  }

  public static void show(Sheets sheets, String prompt, List<Choice> choices) {
    sheets.show(new Picker(sheets, prompt, choices));
  }

  @Override
  public void requestFocus() {
    query.requestFocus();
  }

  private void narrow(List<Choice> choices, String text) {
    list.getItems().setAll(NameRanking.best(choices, text, Choice::title, Choice::detail));
    list.getSelectionModel().selectFirst();
    list.scrollTo(0);
  }

  private void steer(KeyEvent event) {
    switch (event.getCode()) {
      case DOWN -> list.getSelectionModel().selectNext();
      case UP -> list.getSelectionModel().selectPrevious();
      case ENTER -> pick();
      default -> {
        return;
      }
    }
    list.scrollTo(Math.max(0, list.getSelectionModel().getSelectedIndex() - 5));
    event.consume();
  }

  private void pick() {
    Choice choice = list.getSelectionModel().getSelectedItem();
    if (choice != null) {
      sheets.close();
      choice.action().run();
    }
  }

  private static final class ChoiceCell extends ListCell<Choice> {
    @Override
    protected void updateItem(@Nullable Choice choice, boolean empty) {
      super.updateItem(choice, empty);
      setPrefWidth(0);
      if (choice == null) {
        setGraphic(null);
        return;
      }
      var title = new Label(choice.title());
      var detail = new Label(choice.detail());
      var note = new Label(choice.note());
      title.setMinWidth(Region.USE_PREF_SIZE);
      note.setMinWidth(Region.USE_PREF_SIZE);
      detail.getStyleClass().add(Styles.TEXT_MUTED);
      note.getStyleClass().add(Styles.TEXT_MUTED);
      detail.setMaxWidth(Double.MAX_VALUE);
      HBox.setHgrow(detail, Priority.ALWAYS);
      var line = new HBox(10, title, detail, note);
      line.setAlignment(Pos.CENTER_LEFT);
      setGraphic(line);
    }
  }
}
