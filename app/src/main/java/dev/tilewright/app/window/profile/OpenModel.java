package dev.tilewright.app.window.profile;

import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.plan.Planner;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.onnx.edit.Addresses;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.profiler.view.ModelAccess;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Gives the profiler the planner and the document, on which its module cannot depend. */
record OpenModel(Workbench workbench, Editor editor) implements ModelAccess {

  @Override
  public List<ModelAccess.Plan> plans(PlanReport report, Target target) {
    return Planner.frontier(report.problem(), target).stream()
        .map(plan -> new ModelAccess.Plan(plan.tempBytes(), plan.cycles()))
        .toList();
  }

  @Override
  public void setProportion(NodeId node, double proportion) {
    Document document = editor.document();
    workbench.attempt(
        () ->
            document.apply(
                Annotate.of(List.of(Addresses.in(document.model()).of(node)))
                    .withAvailableMemoryProportion(Change.to(proportion))));
  }

  @Override
  public void suggestFixes() {
    workbench.commands().named("Suggest fixes").run();
  }

  @Override
  public void tune() {
    workbench.commands().named("Tune").run();
  }

  @Override
  public Supplier<Map<NodeId, List<String>>> blocks() {
    Diagram diagram = editor.graph().diagram();
    return () -> {
      Map<NodeId, List<String>> blocks = new HashMap<>();
      for (int card = 0; card < diagram.cards().size(); card++) {
        Node node = diagram.cards().get(card).node();
        if (node != null) {
          blocks.put(node.id(), diagram.blocksAround(card).stream().map(Block::title).toList());
        }
      }
      return blocks;
    };
  }
}
