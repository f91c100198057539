package dev.tilewright.app.window.dialog;

import java.util.stream.Stream;
import javafx.scene.Node;
import javafx.scene.Parent;

/** The controls at which the Tab key stops. */
public final class FocusStops {
  private FocusStops() {}

  /** Those in a node, in the order in which Tab visits them. */
  public static Stream<Node> in(Node node) {
    if (!node.isVisible() || node.isDisabled()) {
      return Stream.empty();
    }
    return Stream.concat(
        Stream.of(node).filter(Node::isFocusTraversable),
        node instanceof Parent parent
            ? parent.getChildrenUnmodifiable().stream().flatMap(FocusStops::in)
            : Stream.empty());
  }
}
