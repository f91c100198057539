package dev.tilewright.device.program;

import dev.tilewright.onnx.model.NodeId;
import org.jspecify.annotations.Nullable;

/**
 * The source of an op, under which reports add it up.
 *
 * @param node the node of the user's graph; for a transfer or an update the node that it serves
 * @param label the node's name, else its first output; the weight for an update
 * @param type the source operator, or the kind of transfer or optimiser
 * @param io the kind of transfer, if it is one
 */
public record Origin(
    @Nullable NodeId node, String label, String type, Pass pass, @Nullable IoKind io) {

  public Origin(@Nullable NodeId node, String label, String type, Pass pass) {
    this(node, label, type, pass, null);
  }

  public Origin(@Nullable NodeId node, String label, IoKind io) {
    this(node, label, io.label(), Pass.IO, io);
  }

  public Origin in(Pass other) {
    return new Origin(node, label, type, other);
  }
}
