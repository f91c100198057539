package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.onnx.infer.Namespace;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The tensors that the nodes of one graph can read, and the list to which their ops go. */
final class NamedTensors extends Namespace<Tensor> {
  private final List<Op> ops;
  private final Op.@Nullable Context owner;

  NamedTensors(Map<String, Tensor> tensors) {
    super(tensors);
    ops = new ArrayList<>();
    owner = null;
  }

  private NamedTensors(NamedTensors outer, List<Op> ops, Op.Context owner) {
    super(outer::find);
    this.ops = ops;
    this.owner = owner;
  }

  /** The scope of a subgraph of the node with the given context, whose ops go to the given list. */
  NamedTensors inner(List<Op> into, Op.Context node) {
    return new NamedTensors(this, into, node);
  }

  List<Op> ops() {
    return ops;
  }

  /** The context of the control-flow node that holds this graph. */
  Optional<Op.Context> owner() {
    return Optional.ofNullable(owner);
  }
}
