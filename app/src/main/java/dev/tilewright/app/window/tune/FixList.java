package dev.tilewright.app.window.tune;

import atlantafx.base.theme.Styles;
import dev.tilewright.compiler.tune.Fixes;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.collections.ObservableList;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ListCell;
import javafx.scene.control.ListView;
import javafx.scene.input.KeyCode;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;

/**
 * The priced fixes, each with a button that applies it. They are ranked afresh as more are found,
 * but never under the pointer: there the new ones wait at the end.
 */
final class FixList extends ListView<Fixes.Fix> {
  FixList(ObservableList<Fixes.Fix> fixes, Consumer<Fixes.Fix> apply) {
    fixes.subscribe(() -> follow(fixes));
    hoverProperty().subscribe(() -> follow(fixes));
    setAccessibleHelp("Enter applies the selected fix.");
    setOnKeyPressed(
        event ->
            Optional.ofNullable(getSelectionModel().getSelectedItem())
                .filter(_ -> event.getCode() == KeyCode.ENTER)
                .ifPresent(apply));
    setId("fixes");
    setAccessibleText("Suggested fixes");
    getStyleClass().add(Styles.DENSE);
    setCellFactory(
        _ ->
            new ListCell<>() {
              @Override
              protected void updateItem(Fixes.@Nullable Fix fix, boolean empty) {
                super.updateItem(fix, empty);
                setPrefWidth(0);
                setGraphic(fix == null ? null : row(fix, apply));
              }
            });
  }

  private void follow(List<Fixes.Fix> ranked) {
    List<String> shown = titles(getItems());
    if (isHover() && !ranked.isEmpty()) {
      getItems().addAll(ranked.stream().filter(fix -> !shown.contains(fix.title())).toList());
      return;
    }
    Optional<String> selected =
        Optional.ofNullable(getSelectionModel().getSelectedItem()).map(Fixes.Fix::title);
    getSelectionModel().clearSelection();
    getItems().setAll(ranked);
    selected.map(titles(ranked)::indexOf).ifPresent(row -> getSelectionModel().select((int) row));
  }

  private static List<String> titles(List<Fixes.Fix> fixes) {
    return fixes.stream().map(Fixes.Fix::title).toList();
  }

  private static Region row(Fixes.Fix fix, Consumer<Fixes.Fix> apply) {
    Button button = new Button("Apply");
    button.getStyleClass().addAll(Styles.SMALL, "apply-fix");
    button.setStyle("-fx-padding: 1 10 1 10");
    button.setMinWidth(USE_PREF_SIZE);
    button.setFocusTraversable(false);
    button.setAccessibleText("Apply: " + fix.title());
    button.setOnAction(_ -> apply.accept(fix));
    Label title = new Label(fix.title().replace(" + ", "\n+ "));
    title.setMnemonicParsing(false);
    HBox row =
        new HBox(
            12,
            button,
            cell(
                fix.trial().fits() ? "Fits" : fix.trial().withinTile() ? "Marginal" : "Still over",
                62,
                fix.trial().fits() ? Styles.SUCCESS : Styles.TEXT_MUTED),
            cell(
                (fix.bytesSaved() >= 0 ? "saves " : "needs ")
                    + Units.bytes(Math.abs(fix.bytesSaved()))
                    + " a tile",
                140,
                "strong"),
            cell(
                String.format(
                    Locale.ROOT,
                    "%1$s%2$.1f%% cycles (%1$s%3$s a sample)",
                    fix.cyclesPaid() < 0 ? "−" : "+",
                    100 * Math.abs(fix.shareOfCyclesPaid()),
                    Units.count(Math.abs(fix.cyclesPaid()))),
                230,
                Styles.TEXT_MUTED),
            title);
    row.setAlignment(Pos.CENTER_LEFT);
    return row;
  }

  private static Label cell(String text, double width, String style) {
    Label label = new Label(text);
    label.setMinWidth(width);
    label.getStyleClass().add(style);
    return label;
  }
}
