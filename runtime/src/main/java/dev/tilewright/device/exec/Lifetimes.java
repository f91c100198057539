package dev.tilewright.device.exec;

import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.program.Step;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the step after which a buffer's value is of no more use, so that the executor can reuse its
 * memory.
 */
final class Lifetimes {
  private final Set<Step> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Map<Buffer, Use> uses = new HashMap<>();
  private int scopes;

  /**
   * The last step to touch a buffer, and whether its value stays within one pass over one list of
   * steps.
   */
  private record Use(Step last, int scope, boolean local) {}

  private Lifetimes() {}

  static Map<Step, List<Buffer>> lastUses(Program program) {
    Lifetimes lifetimes = new Lifetimes();
    lifetimes.visit(program.steps(), 0);
    Map<Step, List<Buffer>> lastUses = new IdentityHashMap<>();
    lifetimes.uses.forEach(
        (buffer, use) -> {
          if (use.local() && buffer.role() == Role.ACTIVATION) {
            lastUses.computeIfAbsent(use.last(), _ -> new ArrayList<>()).add(buffer);
          }
        });
    return lastUses;
  }

  private void visit(List<Step> steps, int scope) {
    for (Step step : steps) {
      switch (step) {
        case Step.Block block
            when block.kind() == BlockKind.FILL || block.kind() == BlockKind.FLUSH -> {}
        case Step _ when !seen.add(step) -> {}
        case Step.Leaf leaf -> {
          leaf.reads().forEach(buffer -> touch(buffer, leaf, scope, false));
          leaf.writes().forEach(buffer -> touch(buffer, leaf, scope, true));
        }
        case Step.Block block ->
            visit(block.steps(), block.kind() == BlockKind.STAGE ? ++scopes : scope);
        case Step.Repeat repeat -> nested(repeat, repeat.condition());
        case Step.Branch branch -> nested(branch, branch.condition());
      }
    }
  }

  private void nested(Step step, @Nullable Buffer condition) {
    if (condition != null) {
      touch(condition, step, ++scopes, false);
    }
    step.bodies().forEach(body -> visit(body, ++scopes));
  }

  private void touch(Buffer buffer, Step step, int scope, boolean writes) {
    Use before = uses.get(buffer);
    uses.put(
        buffer,
        new Use(step, scope, before == null ? writes : before.local() && before.scope() == scope));
  }
}
