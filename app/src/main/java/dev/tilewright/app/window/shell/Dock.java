package dev.tilewright.app.window.shell;

import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.geometry.Orientation;
import javafx.scene.Node;
import javafx.scene.control.SplitPane;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import org.jspecify.annotations.Nullable;

/** Holds a pane at one end of a split, where it can be hidden and brought back. */
public final class Dock {
  private static final double ENLARGED = 0.8;

  /** The size of the text before it is enlarged. */
  public static final double USUAL_FONT_PIXELS = 12.5;

  private final SplitPane split;
  private final StackPane holder = new StackPane();
  private final boolean first;
  private double share;

  /** Starts shown, with this share of the split's length but no less than some pixels. */
  Dock(SplitPane split, boolean first, double share, double least) {
    this.split = split;
    this.first = first;
    this.share = share;
    // Fields and charts need more room when the text is enlarged. Across the split, any will do.
    String length = first ? least + "px" : least / USUAL_FONT_PIXELS + "em";
    holder.setMinSize(0, 0);
    split
        .orientationProperty()
        .subscribe(
            direction ->
                holder.setStyle(
                    (direction == Orientation.VERTICAL ? "-fx-min-height: " : "-fx-min-width: ")
                        + length));
    setShown(true);
  }

  /** Whether the focus is in the pane. */
  public boolean hasFocus() {
    return holder.getScene() != null
        && Stream.iterate(holder.getScene().getFocusOwner(), Objects::nonNull, Node::getParent)
            .anyMatch(holder::equals);
  }

  /** What the pane holds now. */
  public Optional<Node> content() {
    return holder.getChildren().stream().findFirst();
  }

  public boolean isShown() {
    return split.getItems().contains(holder);
  }

  /** The pane's share of the split's length. */
  public double share() {
    if (!isShown() || split.getDividers().isEmpty()) {
      return share;
    }
    return first ? split.getDividerPositions()[0] : 1 - split.getDividerPositions()[0];
  }

  public void setShare(double wanted) {
    share = wanted;
    if (isShown()) {
      split.setDividerPosition(0, first ? share : 1 - share);
    }
  }

  public void setShown(boolean shown) {
    if (shown == isShown()) {
      return;
    }
    if (shown) {
      Splits.change(split, items -> items.add(first ? 0 : items.size(), holder));
      split.setDividerPosition(0, first ? share : 1 - share);
    } else {
      share = share();
      Splits.change(split, items -> items.remove(holder));
    }
  }

  /** Gives the pane most of the split, or else goes back to the share that it had. */
  public void toggleEnlarged() {
    setShown(true);
    double position = split.getDividerPositions()[0];
    double now = first ? position : 1 - position;
    boolean enlarged = now > ENLARGED - 0.1;
    double next = enlarged ? Math.min(share, 0.5) : ENLARGED;
    share = enlarged ? next : now;
    split.setDividerPosition(0, first ? next : 1 - next);
  }

  void hold(@Nullable Region content) {
    holder.getChildren().setAll(Stream.ofNullable(content).toList());
  }
}
