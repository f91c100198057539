package dev.tilewright.profiler.view;

import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Details;
import java.util.function.Consumer;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;

/** Shows {@link Details} beside a chart or a table. */
final class DetailsPanel extends ScrollPane {

  private final VBox rows = new VBox(2);
  private final Consumer<Destination> follow;

  DetailsPanel(Consumer<Destination> follow) {
    this.follow = follow;
    getStyleClass().add("chart-details");
    rows.getStyleClass().add("rows");
    setContent(rows);
    setFitToWidth(true);
    setFocusTraversable(true);
    setAccessibleText("Details");
    setMinHeight(0);
    setHbarPolicy(ScrollBarPolicy.NEVER);
  }

  void clear() {
    rows.getChildren().clear();
  }

  void show(Details details) {
    Label title = wrapped(details.title());
    title.getStyleClass().add("strong");
    rows.getChildren().setAll(title);
    for (Details.Row row : details.rows()) {
      rows.getChildren()
          .add(
              row.destination()
                  .<Region>map(destination -> link(row.text(), destination))
                  .orElseGet(() -> wrapped(row.text())));
      row.drawing().map(PlanPicture::new).ifPresent(rows.getChildren()::add);
    }
    setVvalue(0);
  }

  private Hyperlink link(String text, Destination destination) {
    Hyperlink link = new Hyperlink(text);
    link.setMnemonicParsing(false);
    link.setTextOverrun(OverrunStyle.CENTER_ELLIPSIS);
    link.tooltipProperty()
        .bind(link.textTruncatedProperty().map(cut -> cut ? new Tooltip(text) : null));
    link.setOnAction(_ -> follow.accept(destination));
    return link;
  }

  static Label wrapped(String text) {
    Label label = new Label(text);
    label.setWrapText(true);
    label.setMinHeight(Region.USE_PREF_SIZE);
    return label;
  }
}
