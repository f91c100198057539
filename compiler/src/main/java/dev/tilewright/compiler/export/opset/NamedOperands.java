package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Namespace;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import java.util.Optional;

/** The operands that the nodes of one source graph can read. */
final class NamedOperands extends Namespace<Operand> {
  /** Where its nodes go: that of the outer graph, for a branch that is known to be taken. */
  final Draft draft;

  /** The annotations of the control-flow node that holds the graph. */
  final Attributes inherited;

  private final boolean nested;

  NamedOperands(Optional<NamedOperands> outer, Draft draft, Attributes inherited) {
    super(name -> outer.flatMap(names -> names.find(name)));
    this.draft = draft;
    this.inherited = inherited;
    nested = outer.isPresent();
  }

  /**
   * The name that a tensor of this graph takes. Sibling subgraphs may share names, so theirs are
   * changed.
   */
  String nameFor(String tensor) {
    return nested && !tensor.isEmpty() ? draft.fresh(tensor) : tensor;
  }

  /**
   * Makes an operand available under a name, which folding or an Identity may have taken from it.
   */
  ValueInfo export(Operand operand, String name) {
    String current = draft.read(operand);
    if (!current.equals(name)) {
      draft.nodes().add(Node.identity(current, name).withAttributes(inherited));
    }
    return ValueInfo.of(name, operand.value().type());
  }
}
