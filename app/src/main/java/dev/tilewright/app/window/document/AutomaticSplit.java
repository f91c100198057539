package dev.tilewright.app.window.document;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.edit.Addresses;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.SetAnnotations;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Hands the split that {@code virtualGraphMode = Auto} makes over to the user, as annotations. */
final class AutomaticSplit {
  private AutomaticSplit() {}

  /** Whether an edit places nodes that the settings would go on placing by themselves. */
  static boolean isOverruledBy(Edit edit, Settings settings) {
    return settings
            .find(PlacementOptions.VIRTUAL_GRAPH_MODE)
            .equals(Optional.of(VirtualGraphMode.AUTO))
        && edit instanceof Annotate change
        && (change.ipu() instanceof Change.To<?> || change.stage() instanceof Change.To<?>);
  }

  /** The edit that puts each node where a profile has it, in place of any older placement. */
  static Edit asAnnotations(Model model, Profile profile) {
    Map<NodeId, Integer> ipus = new HashMap<>();
    profile.firstReplicaOps().stream()
        .filter(op -> op.replica() == 0 && op.pass() == Pass.FORWARD)
        .forEach(
            op ->
                op.id().ifPresent(id -> ipus.putIfAbsent(id, op.ipu() / profile.tensorParallel())));
    Addresses addresses = Addresses.in(model);
    Map<String, Attributes> placed = new LinkedHashMap<>();
    for (Node node : model.graph().nodes()) {
      Attributes others =
          node.annotations().only().without(Annotations.IPU).without(Annotations.PIPELINE_STAGE);
      Integer ipu = ipus.get(node.id());
      Attributes now = ipu == null ? others : others.with(Annotations.IPU, ipu);
      if (!now.equals(node.annotations().only())) {
        placed.put(addresses.of(node.id()), now);
      }
    }
    return new SetAnnotations(placed);
  }

  static Settings manual(Settings settings) {
    return settings
        .without(PlacementOptions.SPLIT_RATIOS.key())
        .with(PlacementOptions.VIRTUAL_GRAPH_MODE, VirtualGraphMode.MANUAL);
  }
}
