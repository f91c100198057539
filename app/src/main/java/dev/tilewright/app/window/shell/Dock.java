package dev.tilewright.app.window.shell;

import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.geometry.Orientation;
import javafx.geometry.Side;
import javafx.scene.Node;
import javafx.scene.control.SplitPane;
import javafx.scene.input.MouseEvent;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import org.jspecify.annotations.Nullable;

/** Holds a pane at one end of a split, where it can be hidden and brought back. */
public final class Dock {
  private static final double ENLARGED = 0.8;

  /** The size of the text before it is enlarged. */
  public static final double USUAL_FONT_PIXELS = 12.5;

  private final SplitPane split = new SharedSplit();
  private final StackPane holder = new StackPane();
  private final boolean first;
  private double share;
  private double usualShare;
  private double room;

  /** Left to itself, a split pane gives its items equal parts of whatever it gains or loses. */
  private final class SharedSplit extends SplitPane {
    private double laidOutLength;
    private double[] pressedAt = {};

    SharedSplit() {
      addEventFilter(MouseEvent.MOUSE_PRESSED, _ -> pressedAt = getDividerPositions());
      addEventFilter(
          MouseEvent.MOUSE_RELEASED,
          _ -> {
            double[] positions = getDividerPositions();
            if (isShown() && !Arrays.equals(positions, pressedAt)) {
              share = first ? positions[0] : 1 - positions[0];
              room = 0;
            }
          });
    }

    @Override
    protected void layoutChildren() {
      super.layoutChildren();
      if (length() != laidOutLength) {
        laidOutLength = length();
        setShare(share);
        super.layoutChildren();
      }
    }
  }

  /** Starts shown at a side, with a share of the length but no less than some pixels. */
  Dock(Side side, double share, double least) {
    this.share = share;
    usualShare = share;
    first = side == Side.LEFT || side == Side.TOP;
    split.setOrientation(side.isHorizontal() ? Orientation.VERTICAL : Orientation.HORIZONTAL);
    split.getItems().add(new Region());
    split.setMinSize(0, 0);
    // Fields and charts need more room when the text is enlarged. Across the split, any will do.
    holder.setMinSize(0, 0);
    holder.setStyle(
        (side.isHorizontal() ? "-fx-min-height: " : "-fx-min-width: ")
            + (first ? least + "px" : least / USUAL_FONT_PIXELS + "em"));
    setShown(true);
  }

  /** Puts the pane beside something else than before, and returns the two together. */
  Region beside(Region rest) {
    split.getItems().set(first ? split.getItems().size() - 1 : 0, rest);
    setShare(share);
    return split;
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
    return share;
  }

  public void setShare(double wanted) {
    share = wanted;
    if (isShown()) {
      double taken = Math.max(share, Math.min(0.5, room / Math.max(1, length())));
      split.setDividerPosition(0, first ? taken : 1 - taken);
    }
  }

  public void setShown(boolean shown) {
    if (shown == isShown()) {
      return;
    }
    if (shown) {
      Splits.change(split, items -> items.add(first ? 0 : items.size(), holder));
      setShare(share);
    } else {
      Splits.change(split, items -> items.remove(holder));
    }
  }

  /** Gives the pane most of the split, or else goes back to the share that it had. */
  public void toggleEnlarged() {
    setShown(true);
    if (share > ENLARGED - 0.1) {
      setShare(Math.min(usualShare, 0.5));
    } else {
      usualShare = share;
      setShare(ENLARGED);
    }
  }

  /** Keeps some pixels for the pane, up to half of the split, until the user moves the divider. */
  void makeRoom(double pixels) {
    room = pixels;
    setShare(share);
  }

  private double length() {
    return split.getOrientation() == Orientation.VERTICAL ? split.getHeight() : split.getWidth();
  }

  void hold(@Nullable Region content) {
    holder.getChildren().setAll(Stream.ofNullable(content).toList());
  }
}
