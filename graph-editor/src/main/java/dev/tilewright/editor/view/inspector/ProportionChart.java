package dev.tilewright.editor.view.inspector;

import atlantafx.base.theme.Styles;
import dev.tilewright.onnx.report.Units;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import javafx.scene.control.Label;
import javafx.scene.control.Slider;
import javafx.scene.layout.Pane;
import javafx.scene.layout.VBox;
import javafx.scene.shape.Polyline;

/** Cycles against the memory proportion for one node, with a line at the slider's value. */
final class ProportionChart extends VBox {
  private static final double HEIGHT = 46;

  /** The slider's thumb keeps this far from its ends, and the plot lines up with it. */
  private static final double INSET = 8;

  private final Pane plot = new Pane();
  private final Polyline steps = new Polyline();
  private final javafx.scene.shape.Line limit = new javafx.scene.shape.Line();
  private final Label caption = new Label();
  private final Slider slider;
  private Optional<NodeCosts.TradeOff> tradeOff = Optional.empty();

  ProportionChart(Slider slider) {
    this.slider = slider;
    getStyleClass().add("staircase");
    steps.getStyleClass().add("steps");
    limit.getStyleClass().add("limit");
    steps.setManaged(false);
    limit.setManaged(false);
    plot.getChildren().addAll(steps, limit);
    plot.setMinHeight(HEIGHT);
    caption.getStyleClass().add(Styles.TEXT_MUTED);
    caption.setWrapText(true);
    caption.setMinHeight(USE_PREF_SIZE);
    getChildren().addAll(plot, caption);
    managedProperty().bind(visibleProperty());
    plot.widthProperty().subscribe(_ -> draw());
    slider.valueProperty().subscribe(_ -> draw());
  }

  void show(Optional<NodeCosts.TradeOff> found) {
    tradeOff = found.filter(one -> !one.plans().isEmpty());
    draw();
  }

  private void draw() {
    setVisible(tradeOff.isPresent());
    tradeOff.ifPresent(this::draw);
  }

  private void draw(NodeCosts.TradeOff all) {
    List<NodeCosts.Plan> plans =
        all.plans().stream()
            .filter(plan -> plan.bytes() <= all.tileBytes())
            .sorted(Comparator.comparingLong(NodeCosts.Plan::bytes))
            .toList();
    // The tightest plans can be a hundred times slower, which would flatten all the rest.
    double ceiling =
        plans.isEmpty()
            ? 1
            : Math.min(plans.getFirst().cycles() * 1.15, 3.0 * plans.getLast().cycles());
    steps.getPoints().clear();
    for (int i = 0; i < plans.size(); i++) {
      double y =
          HEIGHT - 2 - (HEIGHT - 4) * Math.min(1, plans.get(i).cycles() / Math.max(1, ceiling));
      double until = i + 1 < plans.size() ? (double) plans.get(i + 1).bytes() / all.tileBytes() : 1;
      steps.getPoints().addAll(x((double) plans.get(i).bytes() / all.tileBytes()), y, x(until), y);
    }
    limit.setStartX(x(slider.getValue()));
    limit.setEndX(x(slider.getValue()));
    limit.setEndY(HEIGHT);
    caption.setText(
        all.within(slider.getValue())
            .map(
                plan ->
                    "Plan: "
                        + Units.count((double) plan.cycles())
                        + " cycles, "
                        + Units.bytes(plan.bytes())
                        + " a tile (estimated)")
            .orElse("No plan fits in so little, so the limit is relaxed."));
  }

  private double x(double proportion) {
    double share =
        Math.max(0, (proportion - slider.getMin()) / (slider.getMax() - slider.getMin()));
    return INSET + share * (plot.getWidth() - 2 * INSET);
  }
}
