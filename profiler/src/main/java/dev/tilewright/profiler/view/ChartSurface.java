package dev.tilewright.profiler.view;

import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.chart.Chart;
import java.awt.image.BufferedImage;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.embed.swing.SwingFXUtils;
import javafx.scene.control.Label;
import javafx.scene.control.Tooltip;
import javafx.scene.image.ImageView;
import javafx.scene.image.WritableImage;
import javafx.scene.input.KeyCode;
import javafx.scene.input.MouseButton;
import javafx.scene.input.MouseEvent;
import javafx.scene.input.ScrollEvent;
import javafx.scene.layout.Region;
import javafx.scene.transform.Scale;
import javafx.stage.Window;
import javafx.util.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Chart} on screen. The wheel zooms, dragging pans and a double click shows everything.
 *
 * <p>It shows a Java2D picture. JFreeChart's own JavaFX canvas measures text with one font and,
 * from its second frame on, draws it with another, so that labels collide.
 */
class ChartSurface extends Region {
  private static final double ZOOM_STEP = 1.3;
  private static final double PAN_PIXELS = 80;

  /** The size of the window's text at which a chart is drawn as it is. */
  private static final double USUAL_FONT_SIZE = 12.5;

  /** A chart is not enlarged so far that it has less height than this to draw in. */
  private static final double LEAST_HEIGHT = 170;

  private final ImageView picture = new ImageView();
  private final Label textSample = new Label();

  /** As a transform, it also brings the mouse's positions into the chart's own units. */
  private final Scale enlargement = new Scale();

  private final Tooltip tooltip = new Tooltip();
  private @Nullable WritableImage pixels;
  private @Nullable Chart chart;
  private Consumer<MouseEvent> onClick = _ -> {};
  private boolean current;
  private double dragX;
  private double pointerX = Double.NaN;

  ChartSurface() {
    picture.setManaged(false);
    picture.setPickOnBounds(true);
    textSample.setManaged(false);
    textSample.fontProperty().addListener((_, _, _) -> redraw());
    getChildren().addAll(picture, textSample);
    getTransforms().add(enlargement);
    layoutBoundsProperty().addListener(_ -> redraw());
    getStyleClass().add("chart-surface");
    setMinSize(0, 0);
    setPickOnBounds(false);
    tooltip.setShowDelay(Duration.millis(250));
    tooltip.setShowDuration(Duration.INDEFINITE);
    tooltip.setMaxWidth(420);
    tooltip.setWrapText(true);
    // An open tooltip would otherwise swallow the keys meant for the chart.
    tooltip.setHideOnEscape(false);
    Tooltip.install(this, tooltip);
    setFocusTraversable(true);
    setOnMouseMoved(this::describe);
    setOnMouseExited(_ -> pointerX = Double.NaN);
    setOnMousePressed(event -> dragX = event.getX());
    setOnMouseDragged(this::pan);
    setOnMouseClicked(this::click);
    setOnScroll(this::scroll);
  }

  final Optional<Chart> chart() {
    return Optional.ofNullable(chart);
  }

  final void show(Chart shown) {
    chart().ifPresent(shown::follow);
    chart = shown;
    redraw();
  }

  final void setOnPick(Consumer<MouseEvent> action) {
    onClick = action;
  }

  final Optional<BufferedImage> image(double scale) {
    return chart()
        .filter(_ -> getWidth() >= 1 && getHeight() >= 1)
        .map(shown -> shown.image(chartWidth(), chartHeight(), scale * enlargement.getX()));
  }

  /** The width in the chart's units, which are larger than pixels when the window's text is. */
  private double chartWidth() {
    return getWidth() / enlargement.getX();
  }

  private double chartHeight() {
    return getHeight() / enlargement.getY();
  }

  /** Drawing waits for the next layout, so that a burst of changes costs one picture. */
  final void redraw() {
    current = false;
    requestLayout();
  }

  final void change(Consumer<Chart> action) {
    chart().ifPresent(action);
    redraw();
  }

  /** Zooms or pans, and tells whether the key is one that does. */
  final boolean navigate(KeyCode key) {
    double anchor = Double.isNaN(pointerX) ? chartWidth() / 2 : pointerX;
    switch (key) {
      case W -> change(shown -> shown.zoom(1 / ZOOM_STEP, anchor));
      case S -> change(shown -> shown.zoom(ZOOM_STEP, anchor));
      case A -> change(shown -> shown.pan(-PAN_PIXELS));
      case D -> change(shown -> shown.pan(PAN_PIXELS));
      case HOME -> change(Chart::showAll);
      default -> {
        return false;
      }
    }
    return true;
  }

  final void pan(MouseEvent event) {
    double distance = dragX - event.getX();
    change(shown -> shown.pan(distance));
    dragX = event.getX();
  }

  @Override
  protected final void layoutChildren() {
    if (current) {
      return;
    }
    double factor =
        Math.max(
            1,
            Math.min(textSample.getFont().getSize() / USUAL_FONT_SIZE, getHeight() / LEAST_HEIGHT));
    enlargement.setX(factor);
    enlargement.setY(factor);
    Window window = getScene() == null ? null : getScene().getWindow();
    image(window == null ? 1 : window.getOutputScaleX())
        .ifPresent(
            drawn -> {
              current = true;
              boolean sameSize =
                  pixels != null
                      && pixels.getWidth() == drawn.getWidth()
                      && pixels.getHeight() == drawn.getHeight();
              pixels = SwingFXUtils.toFXImage(drawn, sameSize ? pixels : null);
              picture.setImage(pixels);
              picture.setFitWidth(chartWidth());
              picture.setFitHeight(chartHeight());
            });
  }

  private void describe(MouseEvent event) {
    pointerX = event.getX();
    tooltip.setText(
        chart()
            .flatMap(shown -> shown.describe(event.getX(), event.getY()))
            .map(Details::brief)
            .orElse("Scroll to zoom; double-click to show everything"));
  }

  private void click(MouseEvent event) {
    if (event.getButton() != MouseButton.PRIMARY || !event.isStillSincePress()) {
      return;
    }
    if (event.getClickCount() == 2) {
      change(Chart::showAll);
    } else {
      onClick.accept(event);
    }
  }

  private void scroll(ScrollEvent event) {
    if (Math.abs(event.getDeltaX()) > Math.abs(event.getDeltaY())) {
      change(shown -> shown.pan(-event.getDeltaX()));
    } else if (event.getDeltaY() != 0) {
      change(shown -> shown.zoom(event.getDeltaY() > 0 ? 1 / ZOOM_STEP : ZOOM_STEP, event.getX()));
    }
    event.consume();
  }
}
