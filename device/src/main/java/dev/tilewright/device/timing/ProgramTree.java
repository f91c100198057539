package dev.tilewright.device.timing;

import dev.tilewright.device.profile.ProgramNode;
import dev.tilewright.device.program.Step;
import java.util.IdentityHashMap;
import java.util.List;

/** The steps of a program as the profile's tree. */
final class ProgramTree {
  private final StepTable table;

  /** A pipeline reaches one stage from many cycles, and all of them share its subtree. */
  private final IdentityHashMap<Step, ProgramNode> nodes = new IdentityHashMap<>();

  private ProgramTree(StepTable table) {
    this.table = table;
  }

  static ProgramNode of(List<Step> steps, StepTable table) {
    return new ProgramTree(table).group("Run", 1, steps);
  }

  private ProgramNode group(String label, long count, List<Step> steps) {
    return new ProgramNode.Group(label, count, steps.stream().map(this::node).toList());
  }

  private ProgramNode node(Step step) {
    ProgramNode node = nodes.get(step);
    if (node == null) {
      node =
          switch (step) {
            case Step.Leaf leaf -> new ProgramNode.Leaf(table.indexOf(leaf));
            case Step.Block block -> group(label(block), 1, block.steps());
            case Step.Repeat loop -> group(loop.label(), loop.count(), loop.steps());
            case Step.Branch branch ->
                new ProgramNode.Group(
                    "If " + branch.condition().name(),
                    1,
                    List.of(
                        group("Then", 1, branch.whenTrue()), group("Else", 1, branch.whenFalse())));
          };
      nodes.put(step, node);
    }
    return node;
  }

  private static String label(Step.Block block) {
    return switch (block.kind()) {
      case SCOPE -> "Subgraph";
      case CALL -> "Call function " + block.index();
      case STAGE -> "Stage " + block.index();
      case FILL -> "Fill the pipeline";
      case MAIN -> "Full pipeline";
      case FLUSH -> "Flush the pipeline";
      case BARRIER -> "Wait for all IPUs";
    };
  }
}
