package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.chart.Chart;
import java.awt.image.BufferedImage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.ObjectProperty;
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;

/**
 * The views of one profile, a tab each. They follow the pane's {@link #state()} by themselves, and
 * the owner may add tabs of its own.
 */
public final class ProfilerPane extends TabPane {
  private final ProfilerState state = new ProfilerState();
  private final HBox corner = new HBox();
  private final SummaryTab summary = new SummaryTab(this);
  private final CyclesTab cycles = new CyclesTab(this);
  private final TimelineTab timeline = new TimelineTab(this);
  private final MemoryTab memory = new MemoryTab(this);
  private final LivenessTab liveness = new LivenessTab(this);
  private final ProportionTab proportion = new ProportionTab(this);
  private final RooflineTab roofline = new RooflineTab(this);
  private final OperationsTab operations = new OperationsTab(this);
  private final List<ProfileTab<?>> views =
      List.of(
          summary,
          cycles,
          timeline,
          memory,
          liveness,
          proportion,
          roofline,
          new BlocksTab(this),
          operations,
          new ProgramTab(this));
  private Consumer<NodeId> onReveal = _ -> {};
  private Optional<ModelAccess> actions = Optional.empty();

  public ProfilerPane() {
    getTabs().addAll(views);
    getStyleClass().add("profiler-pane");
    corner.setManaged(false);
    corner.setViewOrder(-1);
    corner
        .needsLayoutProperty()
        .addListener(
            (_, _, needed) -> {
              if (needed) {
                requestLayout();
              }
            });
    getChildren().add(corner);
    state.onContentChange(() -> views.forEach(ProfileTab::invalidate));
    state.onSelectionChange(() -> views.forEach(ProfileTab::selectionChanged));
    sceneProperty().addListener((_, _, _) -> views.forEach(ProfileTab::catchUp));
  }

  public ProfilerState state() {
    return state;
  }

  /** Short for that of {@link #state()}, as are the next three. */
  public ObjectProperty<@Nullable Profile> profileProperty() {
    return state.profileProperty();
  }

  public BooleanProperty staleProperty() {
    return state.staleProperty();
  }

  public BooleanProperty darkProperty() {
    return state.darkProperty();
  }

  public ObjectProperty<Set<NodeId>> selectionProperty() {
    return state.selectionProperty();
  }

  /** Called after the user has selected a node from a view, so that the graph can show it. */
  public void setOnReveal(Consumer<NodeId> action) {
    onReveal = action;
  }

  public void setModelAccess(ModelAccess given) {
    actions = Optional.of(given);
  }

  /** Puts controls at the right end of the row of tabs. */
  public void setCorner(Region controls) {
    if (!corner.getChildren().contains(controls)) {
      corner.getChildren().setAll(controls);

      requestLayout();
    }
  }

  /** Whether the view in front has caught up with the state. */
  public boolean isSettled() {
    return views.stream().noneMatch(ProfileTab::isBuilding);
  }

  /** The charts in the tab in front, from left to right. */
  public List<Chart> shownCharts() {
    return surfaces().stream().flatMap(surface -> surface.chart().stream()).toList();
  }

  /** Those charts side by side, as they are zoomed, at twice the screen's resolution. */
  public Optional<BufferedImage> picture() {
    List<BufferedImage> parts =
        surfaces().stream().flatMap(surface -> surface.image(2).stream()).toList();
    if (parts.isEmpty()) {
      return Optional.empty();
    }
    var whole =
        new BufferedImage(
            parts.stream().mapToInt(BufferedImage::getWidth).sum(),
            parts.stream().mapToInt(BufferedImage::getHeight).max().orElseThrow(),
            BufferedImage.TYPE_INT_ARGB);
    var graphics = whole.createGraphics();
    for (BufferedImage part : parts) {
      graphics.drawImage(part, 0, 0, null);
      graphics.translate(part.getWidth(), 0);
    }
    graphics.dispose();
    return Optional.of(whole);
  }

  @Override
  protected void layoutChildren() {
    super.layoutChildren();
    double width = corner.prefWidth(-1);
    corner.resizeRelocate(getWidth() - width, 0, width, corner.prefHeight(-1));
    corner.layout();
    // The tabs scroll short of the corner, not under it.
    pad(".headers-region", "0 " + Math.ceil(width) + " 0 0");
    pad(".tab-down-button", "12 " + Math.ceil(width + 8) + " 12 8");
  }

  private void pad(String part, String insets) {
    if (lookup(part) instanceof Region found) {
      found.setStyle("-fx-padding: " + insets);
    }
  }

  Optional<ModelAccess> modelAccess() {
    return actions;
  }

  void choose(List<Integer> ops) {
    state.choose(ops, OptionalInt.empty(), onReveal);
  }

  /** Goes where a link leads. */
  void follow(Destination destination) {
    switch (destination) {
      case Destination.Ops ops -> {
        choose(ops.ops());
        if (summary.isSelected()) {
          getSelectionModel().select(operations);
        }
      }
      case Destination.Tile tile -> memory.show(tile);
      case Destination.Moment moment -> liveness.show(moment);
      case Destination.Tensor tensor -> {
        int op = state.profile().orElseThrow().memory().variables().get(tensor.variable()).op();
        state.choose(List.of(op), OptionalInt.of(tensor.variable()), onReveal);
        memory.showTensors();
      }
      case Destination.Page.CYCLES -> getSelectionModel().select(cycles);
      case Destination.Page.TIMELINE -> getSelectionModel().select(timeline);
      case Destination.Page.PROPORTION -> getSelectionModel().select(proportion);
      case Destination.Page.ROOFLINE -> getSelectionModel().select(roofline);
      case Destination.Page.TUNE -> actions.ifPresent(ModelAccess::tune);
      case Destination.Page.FIXES -> actions.ifPresent(ModelAccess::suggestFixes);
    }
  }

  private List<ChartSurface> surfaces() {
    List<ChartSurface> found = new ArrayList<>();
    Optional.ofNullable(getSelectionModel().getSelectedItem())
        .map(Tab::getContent)
        .ifPresent(content -> collect(content, found));
    return found;
  }

  private static void collect(javafx.scene.Node node, List<ChartSurface> into) {
    if (node.isVisible() && node instanceof ChartSurface surface) {
      into.add(surface);
    } else if (node.isVisible() && node instanceof javafx.scene.Parent parent) {
      parent.getChildrenUnmodifiable().forEach(child -> collect(child, into));
    }
  }
}
