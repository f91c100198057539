package dev.tilewright.editor.diagram;

import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.Family;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The face of a node, of an input or output, or of a collapsed block.
 *
 * @param node the node, for a card that shows one
 */
public record Card(
    Part part, String title, List<Row> rows, List<Outlet> outlets, @Nullable Node node) {

  /**
   * A line under the title.
   *
   * @param input the node's input that the line stands for, or -1
   * @param tensor the value that the line shows, or the empty string
   */
  public record Row(Kind kind, String name, String value, int input, String tensor) {
    public enum Kind {
      WEIGHT,
      /** An attribute or a name. */
      NOTE,
      /** Stands for the end of a wire that is not drawn. */
      STUB_IN,
      /** Stands for the start of wires that are not drawn. */
      STUB_OUT,
      /** An input that is needed and has nothing behind it. */
      LOOSE
    }

    public static Row note(String name, String value) {
      return new Row(Kind.NOTE, name, value, -1, "");
    }
  }

  /** A value that leaves the card. */
  public record Outlet(String tensor, ValueType type) {}

  Card withRows(List<Row> changed) {
    return new Card(part, title, changed, outlets, node);
  }

  public boolean isBlock() {
    return part instanceof Part.Group;
  }

  /** Whether this is an input or output of a graph. */
  public boolean isTerminal() {
    return node == null && !isBlock();
  }

  /** Whether it multiplies matrices or convolves, which is where a model's cost is. */
  public boolean isLayer() {
    return node != null
        && (family() == Family.LAYER
            || Definition.of(node).is(Trait.MATMUL)
            || Definition.of(node).is(Trait.CONVOLUTION));
  }

  /** The operator's family. A gradient belongs with the operator that it is the gradient of. */
  public Family family() {
    String forward = title.endsWith("Grad") ? title.substring(0, title.length() - 4) : title;
    return node == null ? Family.OTHER : Schemas.family(forward);
  }
}
