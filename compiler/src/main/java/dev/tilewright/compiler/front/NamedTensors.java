package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.onnx.model.ModelException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The tensors that the nodes of one graph can read, and the list to which their ops go. */
final class NamedTensors {
  private final @Nullable NamedTensors outer;
  private final Map<String, Tensor> tensors;
  private final List<Op> ops;
  private final Op.@Nullable Context owner;

  NamedTensors(Map<String, Tensor> tensors) {
    this(null, tensors, new ArrayList<>(), null);
  }

  private NamedTensors(
      @Nullable NamedTensors outer,
      Map<String, Tensor> tensors,
      List<Op> ops,
      Op.@Nullable Context owner) {
    this.outer = outer;
    this.tensors = tensors;
    this.ops = ops;
    this.owner = owner;
  }

  /** The scope of a subgraph of the node with the given context, whose ops go to the given list. */
  NamedTensors inner(List<Op> into, Op.Context node) {
    return new NamedTensors(this, new HashMap<>(), into, node);
  }

  List<Op> ops() {
    return ops;
  }

  /** The context of the control-flow node that holds this graph. */
  Optional<Op.Context> owner() {
    return Optional.ofNullable(owner);
  }

  void define(String name, Tensor tensor) {
    if (!name.isEmpty()) {
      tensors.put(name, tensor);
    }
  }

  Optional<Tensor> find(String name) {
    Tensor tensor = tensors.get(name);
    return tensor != null || outer == null ? Optional.ofNullable(tensor) : outer.find(name);
  }

  Tensor get(String name) {
    return find(name)
        .orElseThrow(
            () ->
                new ModelException(
                    "Tensor '" + name + "' is read, but nothing defines it",
                    "Connect or remove its readers."));
  }

  /** The tensors of some names, with null for an omitted one. */
  List<@Nullable Tensor> operands(List<String> names) {
    List<@Nullable Tensor> operands = new ArrayList<>(names.size());
    names.forEach(name -> operands.add(name.isEmpty() ? null : get(name)));
    return operands;
  }
}
