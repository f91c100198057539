package dev.tilewright.profiler.view;

import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.PlanLayout.Side;
import dev.tilewright.onnx.report.Units;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import javafx.geometry.HPos;
import javafx.geometry.Pos;
import javafx.scene.control.Label;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.Pane;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.shape.Line;
import javafx.scene.shape.Rectangle;

/**
 * A plan's operands, cut as they are shared out, beside a table of its dimensions. The left operand
 * stands beside the result and the right one above it, so that the lines run through. What the
 * first tile works on is filled in.
 */
final class PlanPicture extends FlowPane {
  private static final double SIDE = 54;
  private static final double LEAST_PIXELS_PER_PART = 3;

  PlanPicture(PlanLayout plan) {
    getStyleClass().add("plan");
    var product = new GridPane(5, 5);
    product.add(key(), 0, 0);
    product.add(operand(plan, plan.right(), Side.INNER, Side.COLUMNS), 1, 0);
    product.add(operand(plan, plan.left(), Side.ROWS, Side.INNER), 0, 1);
    product.add(operand(plan, plan.result(), Side.ROWS, Side.COLUMNS), 1, 1);
    getChildren().addAll(product, table(plan));
  }

  private static Region key() {
    var mark = new Rectangle(7, 7);
    mark.getStyleClass().add("piece");
    Label key = new Label("one tile", mark);
    key.getStyleClass().add("caption");
    return key;
  }

  private static Region operand(PlanLayout plan, String name, Side down, Side across) {
    int rows = plan.parts(down);
    int columns = plan.parts(across);
    var sheet = new Pane();
    sheet.setMinSize(SIDE, SIDE);
    cuts(rows).forEach(y -> sheet.getChildren().add(new Line(0.5, y, SIDE - 0.5, y)));
    cuts(columns).forEach(x -> sheet.getChildren().add(new Line(x, 0.5, x, SIDE - 0.5)));
    var piece =
        new Rectangle(
            Math.max(LEAST_PIXELS_PER_PART, SIDE / columns),
            Math.max(LEAST_PIXELS_PER_PART, SIDE / rows));
    piece.getStyleClass().add("piece");
    sheet.getChildren().add(piece);
    Label label = new Label(name);
    label.getStyleClass().add("operand-name");
    var operand = new StackPane(sheet, label);
    StackPane.setAlignment(label, Pos.BOTTOM_RIGHT);
    operand.getStyleClass().add("operand");
    String cut =
        "The %s is cut into %s down by %s across"
            .formatted(name, Units.exact(rows), Units.exact(columns));
    operand.setAccessibleText(cut);
    Tooltip.install(operand, new Tooltip(cut));
    return operand;
  }

  /** Where the lines go. Parts too thin to see are drawn as many as can be. */
  private static DoubleStream cuts(int parts) {
    int drawn = (int) Math.min(parts, SIDE / LEAST_PIXELS_PER_PART);
    return IntStream.range(1, drawn).mapToDouble(cut -> Math.floor(cut * SIDE / drawn) + 0.5);
  }

  private static Region table(PlanLayout plan) {
    var table = new GridPane(7, 2);
    table.getStyleClass().add("plan-table");
    addRow(table, "caption", "", "size", "parts", "each");
    for (PlanLayout.Split split : plan.splits()) {
      addRow(
          table,
          "cell-text",
          split.name().replace(" along axis", ", axis"),
          Units.exact(split.extent()),
          Units.exact(split.parts()) + (split.loops() > 1 ? " × " + split.loops() + " turns" : ""),
          Units.exact(split.largest()));
    }
    return table;
  }

  private static void addRow(GridPane table, String style, String... cells) {
    int row = table.getRowCount();
    for (int column = 0; column < cells.length; column++) {
      Label cell = new Label(cells[column]);
      cell.getStyleClass().add(style);
      GridPane.setHalignment(cell, column == 0 ? HPos.LEFT : HPos.RIGHT);
      table.add(cell, column, row);
    }
  }
}
