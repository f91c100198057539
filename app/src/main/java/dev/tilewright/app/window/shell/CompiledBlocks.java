package dev.tilewright.app.window.shell;

import dev.tilewright.device.program.Pass;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.proto.StringStringEntryProto;
import java.util.List;

/**
 * Gives a compiled graph blocks that follow its schedule: phases, stages, IPUs or passes. The
 * source's scopes would put a layer's forward and backward steps, which run far apart, in one box.
 */
final class CompiledBlocks {
  private CompiledBlocks() {}

  static Model of(Model compiled) {
    List<Node> nodes = compiled.graph().nodes();
    boolean training =
        nodes.stream().anyMatch(node -> node.name().startsWith(Pass.BACKWARD + ": "));
    boolean sharded = nodes.stream().anyMatch(node -> node.annotations().ipu().orElse(0) > 0);
    return compiled.withGraph(
        compiled.graph().mapNodes(node -> inScope(node, scope(node, training, sharded))));
  }

  /** A compiled node is named {@code PASS: SOURCE}. */
  private static String scope(Node node, boolean training, boolean sharded) {
    Annotations at = node.annotations();
    int colon = node.name().indexOf(": ");
    String pass = node.name().substring(0, Math.max(0, colon));
    if (at.executionPhase().isPresent()) {
      return "phase " + at.executionPhase().getAsInt() + "/";
    }
    if (at.pipelineStage().isPresent()) {
      return "stage " + at.pipelineStage().getAsInt() + "/";
    }
    if (pass.equals(Pass.IO.toString())) {
      return "";
    }
    return (training ? pass + "/" : "")
        + (sharded ? "IPU " + at.ipu().orElse(0) + "/" : "")
        + (training ? "" : node.name().substring(colon + 1).strip());
  }

  private static Node inScope(Node node, String scope) {
    var entry = StringStringEntryProto.newBuilder().setKey("namespace").setValue(scope);
    return new Node(
        node.id(), node.header().toBuilder().addMetadataProps(entry).build(), node.attributes());
  }
}
