package dev.tilewright.profiler.view;

import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import javafx.scene.control.Label;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.Pane;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import javafx.scene.paint.Color;
import javafx.scene.shape.Rectangle;

/** A titled picture of one or more stacked bars, with a legend and perhaps a limit. */
final class ShareBars extends VBox {
  private static final double HEIGHT = 22;

  /** One colour of the bars. */
  record Key(String label, String hint, java.awt.Color colour) {}

  /** Each bar has one part for each key. */
  ShareBars(String title, List<Key> keys, List<List<Double>> bars, OptionalDouble limit) {
    getStyleClass().add("share-bars");
    Label heading = new Label(title);
    heading.setTooltip(new Tooltip(title));
    heading.getStyleClass().add("note");
    var legend = new FlowPane(10, 1);
    for (Key key : keys) {
      Label entry = new Label(key.label(), new Rectangle(9, 9, paint(key)));
      entry.setTooltip(new Tooltip(key.hint()));
      entry.getStyleClass().add("key");
      legend.getChildren().add(entry);
    }
    getChildren().addAll(heading, picture(keys, bars, limit), legend);
    setAccessibleText(
        title + ": " + keys.stream().map(Key::label).collect(Collectors.joining(", ")));
  }

  private static Region picture(List<Key> keys, List<List<Double>> bars, OptionalDouble limit) {
    double scale =
        Math.max(
            limit.orElse(1),
            bars.stream()
                .mapToDouble(bar -> bar.stream().mapToDouble(Double::doubleValue).sum())
                .max()
                .orElse(1));
    var pane = new Pane();
    pane.setMinSize(0, HEIGHT);
    pane.setMaxHeight(HEIGHT);
    pane.getStyleClass().add("trough");
    double pitch = HEIGHT / bars.size();
    for (int row = 0; row < bars.size(); row++) {
      double from = 0;
      for (int part = 0; part < keys.size(); part++) {
        double share = bars.get(row).get(part) / scale;
        var box =
            new Rectangle(0, row * pitch, 0, pitch - (pitch >= 3 && row < bars.size() - 1 ? 1 : 0));
        box.setFill(paint(keys.get(part)));
        box.xProperty().bind(pane.widthProperty().multiply(from));
        box.widthProperty().bind(pane.widthProperty().multiply(share));
        box.setManaged(false);
        pane.getChildren().add(box);
        from += share;
      }
    }
    limit.ifPresent(
        value -> {
          var line = new Rectangle(0, -3, 2, HEIGHT + 6);
          line.xProperty().bind(pane.widthProperty().multiply(value / scale).subtract(1));
          line.setManaged(false);
          line.getStyleClass().add("limit");
          pane.getChildren().add(line);
        });
    return pane;
  }

  private static Color paint(Key key) {
    return Color.rgb(key.colour().getRed(), key.colour().getGreen(), key.colour().getBlue());
  }
}
