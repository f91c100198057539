package dev.tilewright.app.window.shell;

import atlantafx.base.theme.Styles;
import dev.tilewright.onnx.diff.Difference;
import dev.tilewright.onnx.model.NodeId;
import java.util.List;
import java.util.Optional;
import javafx.collections.FXCollections;
import javafx.geometry.Insets;
import javafx.geometry.Pos;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.ListView;
import javafx.scene.control.Tab;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** What differs between a document and another model. Clicking a difference shows its node. */
public final class DifferencesTab extends Tab {
  private static final String ID = "differences-tab";

  private DifferencesTab(Editor editor, String against, List<Difference> differences) {
    super("Differences (" + differences.size() + ")");
    setId(ID);
    var list = new ListView<>(FXCollections.observableArrayList(differences));
    list.setId("differences");
    list.setAccessibleText("Differences");
    list.setPlaceholder(new Label("The two are the same."));
    list.setCellFactory(_ -> new SentenceCell<>(DifferencesTab::icon));
    list.getSelectionModel()
        .selectedItemProperty()
        .subscribe(
            chosen ->
                Optional.ofNullable(chosen)
                    .flatMap(Difference::after)
                    .ifPresent(id -> editor.reveal(List.of(id))));
    var heading = new Label("From " + against + " to this model, as it was when compared");
    heading.getStyleClass().add(Styles.TEXT_MUTED);
    var selectAll = new Hyperlink("Select the changed nodes");
    List<NodeId> changed =
        differences.stream().flatMap(one -> one.after().stream()).distinct().toList();
    selectAll.setDisable(changed.isEmpty());
    selectAll.setOnAction(_ -> editor.reveal(changed));
    var close = new Hyperlink("Close");
    close.setOnAction(_ -> getTabPane().getTabs().remove(this));
    var bar = new HBox(14, heading, selectAll, close);
    bar.setAlignment(Pos.CENTER_LEFT);
    bar.setPadding(new Insets(4, 10, 4, 10));
    setContent(new BorderPane(list, bar, null, null, null));
  }

  /** Shows differences at the bottom of the window, in place of any shown before. */
  public static void show(Editor editor, String against, List<Difference> differences) {
    editor.profiler().getTabs().removeIf(tab -> ID.equals(tab.getId()));
    editor.showBelow(new DifferencesTab(editor, against, differences));
  }

  private static FontIcon icon(Difference difference) {
    return switch (difference.kind()) {
      case ADDED -> Icons.styled(Feather.PLUS_CIRCLE, Styles.SUCCESS);
      case REMOVED -> Icons.styled(Feather.MINUS_CIRCLE, Styles.DANGER);
      case CHANGED -> Icons.styled(Feather.EDIT_2, Styles.ACCENT);
    };
  }
}
