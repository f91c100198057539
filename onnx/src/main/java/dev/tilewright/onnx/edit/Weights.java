package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.ops.Constants;
import java.util.List;

/** Adds weights in the form that a graph can hold. */
final class Weights {
  private Weights() {}

  /** Functions have no initialisers, and in old files a subgraph's would have to be inputs. */
  static boolean canHoldInitializers(Site site) {
    return site.isMain() || (!site.isFunctionBody() && site.model().irVersion() >= 4);
  }

  static Graph add(Site site, Graph graph, List<Initializer> weights) {
    return canHoldInitializers(site)
        ? StoredTensors.add(site.model(), graph, weights)
        : graph.withNodes(
            Lists.plus(weights.stream().map(Constants::node).toList(), graph.nodes()));
  }
}
