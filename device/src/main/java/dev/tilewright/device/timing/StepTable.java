package dev.tilewright.device.timing;

import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * Numbers the steps of a program, and counts how often a run executes each. A step that is reached
 * from several places, as a pipeline's stage is from every cycle, has one entry.
 */
final class StepTable {
  private final List<Entry> leaves = new ArrayList<>();

  /** Each comes after the groups inside it. */
  private final List<Entry> groups = new ArrayList<>();

  private final IdentityHashMap<Step, Entry> entries;
  private final List<Entry> run;

  /** A step, with the entries of the steps inside it. */
  static final class Entry {
    final Step step;

    /** Leaves and groups are numbered apart. */
    final int index;

    final List<List<Entry>> bodies;

    /** Both sides of a branch count as executed. */
    long executions;

    private Entry(Step step, int index, List<List<Entry>> bodies) {
      this.step = step;
      this.index = index;
      this.bodies = bodies;
    }

    Step.Leaf leaf() {
      return (Step.Leaf) step;
    }

    /** The steps of a block or a loop. */
    List<Entry> body() {
      return bodies.getFirst();
    }
  }

  StepTable(Program program) {
    entries = new IdentityHashMap<>(program.buffers().size());
    run = enter(program.steps());
    count(run, 1);
    for (Entry group : groups.reversed()) {
      long times = group.step instanceof Step.Repeat loop ? loop.count() : 1;
      for (List<Entry> body : group.bodies) {
        count(body, Math.multiplyExact(group.executions, times));
      }
    }
  }

  private List<Entry> enter(List<Step> steps) {
    List<Entry> body = new ArrayList<>(steps.size());
    for (Step step : steps) {
      Entry entry = entries.get(step);
      if (entry == null) {
        boolean isLeaf = step instanceof Step.Leaf;
        List<List<Entry>> bodies =
            isLeaf ? List.of() : step.bodies().stream().map(this::enter).toList();
        List<Entry> numbered = isLeaf ? leaves : groups;
        entry = new Entry(step, numbered.size(), bodies);
        numbered.add(entry);
        entries.put(step, entry);
      }
      body.add(entry);
    }
    return body;
  }

  private static void count(List<Entry> body, long times) {
    for (Entry entry : body) {
      entry.executions = Math.addExact(entry.executions, times);
    }
  }

  /** The outermost steps. */
  List<Entry> run() {
    return run;
  }

  List<Entry> leaves() {
    return leaves;
  }

  List<Entry> groups() {
    return groups;
  }

  static StepProfile.Kind kindOf(Step.Leaf leaf) {
    return switch (leaf) {
      case Step.Compute _, Step.Stash _, Step.Restore _ -> StepProfile.Kind.COMPUTE;
      case Step.OnHost _ -> StepProfile.Kind.HOST;
      case Step.Transfer _ -> StepProfile.Kind.TRANSFER;
      case Step.Collective _ -> StepProfile.Kind.COLLECTIVE;
      case Step.Copy copy -> kindOfCopy(copy);
    };
  }

  private static StepProfile.Kind kindOfCopy(Step.Copy copy) {
    StepProfile.Kind kind = StepProfile.Kind.COMPUTE;
    for (List<Buffer> buffers : List.of(copy.reads(), copy.writes())) {
      for (Buffer buffer : buffers) {
        if (buffer.home() instanceof Home.OnChip home) {
          if (home.ipu() != copy.placement().ipu()) {
            return StepProfile.Kind.IPU_COPY;
          }
          kind = home.tiles() == copy.placement().tiles() ? kind : StepProfile.Kind.TILE_COPY;
        }
      }
    }
    return kind;
  }
}
