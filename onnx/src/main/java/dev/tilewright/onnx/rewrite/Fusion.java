package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * A group of nodes that one operator can replace.
 *
 * @param name what to call it in a note
 * @param opset the first that has the operator
 * @param write adds any helpers and gives the new node, whose outputs are set for it
 */
record Fusion(String name, int opset, Function<Fusion.Output, Node> write) {
  /** Where a fusion puts its helper nodes and its new weights. */
  record Output(
      NodeWriter nodes, OpsetConverter helpers, BiFunction<String, NdArray, String> weight) {}

  static Node node(String type, Attributes attributes, List<String> inputs) {
    return Node.of(Domains.ONNX, type, inputs, List.of(), attributes);
  }
}
