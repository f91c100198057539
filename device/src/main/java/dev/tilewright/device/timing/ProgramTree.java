package dev.tilewright.device.timing;

import dev.tilewright.device.profile.ProgramNode;
import dev.tilewright.device.program.Step;
import java.util.List;

/** The steps of a program as the profile's tree. */
final class ProgramTree {
  /** A pipeline reaches one stage from many cycles, and all of them share its subtree. */
  private final ProgramNode[] groups;

  private ProgramTree(StepTable table) {
    groups = new ProgramNode[table.groups().size()];
    table.groups().forEach(group -> groups[group.index] = node(group));
  }

  static ProgramNode of(StepTable table) {
    return new ProgramTree(table).group("Run", 1, table.run());
  }

  private ProgramNode group(String label, long count, List<StepTable.Entry> steps) {
    return new ProgramNode.Group(
        label,
        count,
        steps.stream()
            .map(step -> step.bodies.isEmpty() ? node(step) : groups[step.index])
            .toList());
  }

  private ProgramNode node(StepTable.Entry entry) {
    return switch (entry.step) {
      case Step.Leaf _ -> new ProgramNode.Leaf(entry.index);
      case Step.Block block -> group(label(block), 1, entry.body());
      case Step.Repeat loop -> group(loop.label(), loop.count(), entry.body());
      case Step.Branch branch ->
          new ProgramNode.Group(
              "If " + branch.condition().name(),
              1,
              List.of(
                  group("Then", 1, entry.bodies.getFirst()),
                  group("Else", 1, entry.bodies.getLast())));
    };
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
