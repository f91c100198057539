package dev.tilewright.editor.view;

import atlantafx.base.theme.Styles;
import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.text.NameRanking;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import javafx.geometry.Pos;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.TextField;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** The initialisers of the graph on show, used or not. Choosing one selects it. */
public final class WeightList extends BorderPane {
  private final ListView<Initializer> list = new ListView<>();
  private final TextField search = new TextField();

  private List<Initializer> all = List.of();

  public WeightList(GraphViewModel model) {

    search.setPromptText("Search weights");
    search.setAccessibleText("Search weights");
    list.setId("weights");
    list.setAccessibleText("Weights");
    list.setPlaceholder(new Label("No initialisers to show"));
    list.setCellFactory(_ -> new WeightCell());
    Runnable revealChosen =
        () ->
            Optional.ofNullable(list.getSelectionModel().getSelectedItem())
                .ifPresent(weight -> model.reveal(new Part.Tensor(weight.name())));
    list.getSelectionModel().selectedIndexProperty().addListener((_, _, _) -> revealChosen.run());
    list.setOnMouseClicked(_ -> revealChosen.run());
    var searchRow = new StackPane(search);
    searchRow.getStyleClass().add("search-row");
    setTop(searchRow);
    setCenter(list);
    search.textProperty().subscribe(this::narrow);
    model.shownProperty().subscribe(this::fill);
  }

  @SuppressWarnings(
      "ReferenceEquality") // Most edits share the list, and comparing weights is slow.
  private void fill(GraphViewModel.Shown shown) {
    List<Initializer> now = shown.graph().initializers();
    if (now != all) {
      all = now;
      narrow();
    }
  }

  private void narrow() {
    Predicate<String> matches = NameRanking.wildcard(search.getText());
    list.getSelectionModel().clearSelection();
    list.getItems().setAll(all.stream().filter(weight -> matches.test(weight.name())).toList());
  }

  private static final class WeightCell extends ListCell<Initializer> {
    private final Label name = new Label();
    private final Label type = new Label();
    private final VBox content = new VBox(name, type);

    WeightCell() {
      name.setTextOverrun(OverrunStyle.LEADING_ELLIPSIS);
      type.getStyleClass().addAll(Styles.TEXT_MUTED, Styles.TEXT_SMALL);
      content.setAlignment(Pos.CENTER_LEFT);
      getStyleClass().add("two-lines");
      setPrefWidth(0);
    }

    @Override
    protected void updateItem(@Nullable Initializer weight, boolean empty) {
      super.updateItem(weight, empty);
      setGraphic(weight == null ? null : content);
      if (weight != null) {
        name.setText(weight.name());
        type.setText(Captions.type(TensorType.of(weight.info())));
      }
    }
  }
}
