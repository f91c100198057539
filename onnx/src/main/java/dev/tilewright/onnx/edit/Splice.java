package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.FunctionInliner;
import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.normal.EarlyOpsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A copy of a small model's nodes and weights, wired to tensors of another graph. */
record Splice(List<Node> nodes, List<Initializer> weights) {
  /**
   * The inputs and outputs pair up in order. Other tensors and the nodes get names that begin with
   * {@code prefix}.
   */
  static Splice of(
      Graph part, List<String> inputs, List<String> outputs, String prefix, Names names) {
    Map<String, String> wiring = new HashMap<>();
    for (int i = 0; i < inputs.size(); i++) {
      wiring.put(part.requiredInputs().get(i).name(), inputs.get(i));
    }
    List<Node> copies = new ArrayList<>();
    for (int i = 0; i < outputs.size(); i++) {
      String source = wiring.putIfAbsent(part.outputs().get(i).name(), outputs.get(i));
      if (source != null) {
        copies.add(Node.identity(source, outputs.get(i)));
      }
    }
    part.withNestedGraphs()
        .forEach(
            graph ->
                Names.definedIn(graph)
                    .forEach(
                        name -> wiring.computeIfAbsent(name, _ -> names.fresh(prefix + name))));
    Graph wired = part.mapGraphs(graph -> Renaming.applyShallow(graph, wiring));

    return new Splice(
        Lists.plus(
            wired.nodes().stream()
                .map(
                    node ->
                        Renaming.withFreshIds(node)
                            .withName(
                                node.name().isEmpty() ? "" : names.fresh(prefix + node.name())))
                .toList(),
            copies),
        wired.initializers());
  }

  /** A small model as it must be written to go into another. */
  static Model suitedTo(Model host, Model part) {
    return new SetOpset(Math.max(EarlyOpsets.RAISED_TO, host.opset(Domains.ONNX)))
        .apply(new FreezeInputs().apply(FunctionInliner.inline(part).model()));
  }
}
