package dev.tilewright.device.timing;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The stretches of the program during which each buffer holds a value that is still needed. The
 * program is laid out in a line with each loop taken once; a point is one step of that line.
 */
final class LiveRanges {
  private final List<Buffer> buffers;
  private final List<StepTable.Entry> points = new ArrayList<>();
  private final List<Range> ranges = new ArrayList<>();
  private final @Nullable Range[] current;
  private final List<Loop> loops = new ArrayList<>();

  /** One lifetime of a buffer, both ends included. For a persistent one, its first use onward. */
  static final class Range {
    final Buffer buffer;
    final int from;
    int to;

    /**
     * The point of the step that writes it, or else first reads it. The copies of a call do not
     * count.
     */
    int firstUse;

    /** For a function's parameter that nothing has read yet, the ranges that await that reader. */
    List<Range> awaiting = List.of();

    Range(Buffer buffer, int from, int firstUse) {
      this.buffer = buffer;
      this.from = from;
      this.to = firstUse;
      this.firstUse = firstUse;
    }
  }

  /** A loop that is being walked, with the buffers that its next iteration will read again. */
  private record Loop(int start, Set<Buffer> carried) {}

  LiveRanges(Program program, StepTable steps) {
    buffers = program.buffers();
    current = new Range[buffers.size()];
    walk(steps.run());
  }

  List<StepTable.Entry> points() {
    return points;
  }

  List<Range> ranges() {
    return ranges;
  }

  private void walk(List<StepTable.Entry> steps) {
    for (StepTable.Entry entry : steps) {
      switch (entry.step) {
        case Step.Leaf _ -> visit(entry);
        case Step.Block block -> {
          if (block.kind() == BlockKind.MAIN) {
            loop(entry.body(), null);
          } else if (block.kind() != BlockKind.FILL && block.kind() != BlockKind.FLUSH) {
            walk(entry.body());
          }
        }
        case Step.Repeat repeat -> loop(entry.body(), repeat.condition());
        case Step.Branch branch -> {
          read(branch.condition(), Math.max(0, points.size() - 1));
          entry.bodies.forEach(this::walk);
        }
      }
    }
  }

  private void loop(List<StepTable.Entry> body, @Nullable Buffer condition) {
    loops.add(new Loop(points.size(), new LinkedHashSet<>()));
    if (condition != null) {
      read(condition, Math.max(0, points.size() - 1));
    }
    walk(body);
    for (Buffer buffer : loops.removeLast().carried) {
      Range range = requireNonNull(current[buffer.id()]);
      range.to = Math.max(range.to, points.size() - 1);
    }
  }

  private void visit(StepTable.Entry entry) {
    Step.Leaf leaf = entry.leaf();
    int point = points.size();
    points.add(entry);
    for (Buffer buffer : leaf.reads()) {
      read(buffer, point);
    }
    for (Buffer buffer : leaf.writes()) {
      Range range = current[buffer.id()];
      if (buffer.alias() instanceof Buffer.Alias.ViewOf) {
        continue;
      }
      if (range == null || (range.to < point && !buffer.role().isPersistent())) {
        open(buffer, point, point);
      }
      if (buffer.alias() instanceof Buffer.Alias.Overwrites(int old)) {
        // The bytes pass from one to the other, and are counted once.
        requireNonNull(current[old]).to = point - 1;
      }
    }
    if (leaf.origin().io() == IoKind.CALL_COPY) {
      lookThrough(leaf, point);
    }
  }

  /** A weight belongs to the op inside the function that uses it, and a result to its writer. */
  private void lookThrough(Step.Leaf copy, int point) {
    for (int i = 0; i < copy.reads().size(); i++) {
      Range source = current[owner(copy.reads().get(i)).id()];
      Range copied = current[copy.writes().get(i).id()];
      if (source != null && copied != null && copied.firstUse == point) {
        if (source.firstUse == point) {
          copied.awaiting = List.of(source, copied);
        } else {
          copied.firstUse = source.firstUse;
        }
      }
    }
  }

  private Buffer owner(Buffer operand) {
    return operand.alias() instanceof Buffer.Alias.ViewOf(int owner) ? buffers.get(owner) : operand;
  }

  private void read(Buffer operand, int point) {
    Buffer buffer = owner(operand);
    Range range = current[buffer.id()];
    boolean unwritten = range == null;
    if (range == null) {
      range = open(buffer, loops.isEmpty() ? 0 : loops.getLast().start, point);
    }
    if (!range.awaiting.isEmpty()) {
      range.awaiting.forEach(passed -> passed.firstUse = point);
      range.awaiting = List.of();
    }
    range.to = Math.max(range.to, point);
    if (buffer.role().isPersistent()) {
      return;
    }
    for (int depth = 0; depth < loops.size(); depth++) {
      Loop loop = loops.get(depth);
      if (range.from < loop.start || (unwritten && range.from == loop.start)) {
        loop.carried.add(buffer);
      }
    }
  }

  private Range open(Buffer buffer, int from, int firstUse) {
    Range range = new Range(buffer, Math.min(from, firstUse), firstUse);
    current[buffer.id()] = range;
    ranges.add(range);
    return range;
  }
}
