package dev.tilewright.editor.view;

import atlantafx.base.theme.Styles;
import dev.tilewright.editor.picture.WireStretch;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.binding.Bindings;
import javafx.geometry.Insets;
import javafx.geometry.Point2D;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.OverrunStyle;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.StackPane;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.Ikon;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** A graph's canvas with its breadcrumbs, legend, minimap and zoom buttons. */
public final class GraphView extends BorderPane {
  private static final double ZOOM_STEP = 1.25;

  private final GraphViewModel model;
  private final GraphCanvas canvas;
  private final Gestures gestures;

  /** {@code title} is the first breadcrumb, and {@code whenEmpty} is shown in an empty graph. */
  public GraphView(GraphViewModel model, String title, String whenEmpty) {
    this.model = model;
    canvas = new GraphCanvas(model);
    gestures = new Gestures(model, canvas);
    getStyleClass().add("graph-view");
    setMinSize(0, 0);
    var legend = new Legend(model);
    var minimap = new Minimap(model, canvas);
    StackPane.setAlignment(legend, Pos.TOP_LEFT);
    StackPane.setAlignment(minimap, Pos.BOTTOM_RIGHT);
    Stream.of(legend, minimap).forEach(box -> StackPane.setMargin(box, new Insets(10)));
    var layers = new StackPane(canvas, message(whenEmpty), legend, minimap);
    layers.setMinSize(0, 0);
    setCenter(layers);
    setTop(bar(title));
  }

  public GraphViewModel model() {
    return model;
  }

  public GraphCanvas canvas() {
    return canvas;
  }

  public void setRewiring(Rewiring rewiring) {
    gestures.setRewiring(rewiring);
  }

  public void zoomIn() {
    canvas.zoomBy(ZOOM_STEP);
  }

  public void zoomOut() {
    canvas.zoomBy(1 / ZOOM_STEP);
  }

  /** Whether a point of the screen is over the canvas. Marks the wire there as a drop target. */
  public boolean previewDrop(Point2D screen) {
    Point2D at = canvas.screenToLocal(screen);
    boolean over = at != null && canvas.getLayoutBounds().contains(at);
    gestures.hover(over ? gestures.pointer(at.getX(), at.getY()) : new MouseTarget.OnPaper());
    return over;
  }

  /** The wire at a point of the screen, with more tolerance than a click has. */
  public Optional<WireStretch> strandAt(Point2D screen) {
    Point2D at = canvas.screenToLocal(screen);
    Viewport viewport = canvas.viewport();
    return model
        .picture()
        .strandAt(viewport.pictureX(at.getX()), viewport.pictureY(at.getY()), 14 / viewport.zoom());
  }

  private Label message(String whenEmpty) {
    var message = new Label();
    message.getStyleClass().add("empty-state");
    message.setMouseTransparent(true);
    message.setWrapText(true);
    message
        .textProperty()
        .bind(
            Bindings.createStringBinding(
                () ->
                    !model.failure().get().isEmpty()
                        ? model.failure().get()
                        : !model.hasPicture()
                            ? "Laying out…"
                            : model.picture().figures().isEmpty() ? whenEmpty : "",
                model.shownProperty(),
                model.failure()));
    return message;
  }

  private HBox bar(String title) {
    var hint = new Label();
    hint.textProperty().bind(gestures.hint());
    hint.getStyleClass().add(Styles.TEXT_MUTED);
    hint.setTextOverrun(OverrunStyle.LEADING_ELLIPSIS);
    hint.setAlignment(Pos.CENTER_RIGHT);
    hint.setMinWidth(0);
    hint.setPrefWidth(0);
    hint.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(hint, Priority.ALWAYS);
    Button percent = button(null, "Actual size", canvas::actualSize);
    percent
        .textProperty()
        .bind(canvas.viewportProperty().map(v -> Math.round(v.zoom() * 100) + "%"));
    percent.setMinWidth(48);
    var bar =
        new HBox(
            new LocationBar(model, title),
            hint,
            button(Feather.MINUS, "Zoom out", this::zoomOut),
            percent,
            button(Feather.PLUS, "Zoom in", this::zoomIn),
            button(Feather.MAXIMIZE, "Fit the selection or the graph", canvas::fit));
    bar.getStyleClass().add("graph-bar");
    return bar;
  }

  private static Button button(@Nullable Ikon icon, String tip, Runnable action) {
    var button = new Button(null, icon == null ? null : new FontIcon(icon));
    button.getStyleClass().add(Styles.FLAT);
    button.setTooltip(new Tooltip(tip));
    button.setAccessibleText(tip);
    button.setFocusTraversable(false);
    button.setMinWidth(USE_PREF_SIZE);
    button.setOnAction(_ -> action.run());
    return button;
  }
}
