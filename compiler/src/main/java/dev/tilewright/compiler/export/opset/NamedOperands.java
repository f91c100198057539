package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.ModelException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The operands that the nodes of one source graph can read.
 *
 * @param draft where its nodes go: that of the outer scope, for a branch that is known to be taken
 * @param inherited the annotations of the control-flow node that holds the graph
 */
record NamedOperands(
    @Nullable NamedOperands outer,
    Map<String, Operand> operands,
    Draft draft,
    Attributes inherited) {
  NamedOperands inner(Draft into, Attributes annotations) {
    return new NamedOperands(this, new HashMap<>(), into, annotations);
  }

  Optional<Operand> find(String name) {
    Operand own = operands.get(name);
    return own != null || outer == null ? Optional.ofNullable(own) : outer.find(name);
  }

  Operand get(String name) {
    return find(name)
        .orElseThrow(
            () ->
                new ModelException(
                    "Tensor '" + name + "' is read, but nothing defines it",
                    "Connect or remove its readers."));
  }

  /**
   * The name that a tensor of this graph takes. Sibling subgraphs may share names, so theirs are
   * changed.
   */
  String nameFor(String tensor) {
    return outer == null || tensor.isEmpty() ? tensor : draft.fresh(tensor);
  }
}
