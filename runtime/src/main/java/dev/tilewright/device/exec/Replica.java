package dev.tilewright.device.exec;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The contents of one replica's buffers. */
final class Replica {
  private final @Nullable Cell[] cells;
  private final Map<Buffer, Ring> rings = new HashMap<>();

  /** A stash, with the number of values written to it and the number that each restore has read. */
  private static final class Ring {
    final @Nullable Cell[] slots;
    final Map<Step, Integer> read = new IdentityHashMap<>();
    int written;

    Ring(Buffer buffer) {
      slots = new Cell[(int) buffer.info().shape().dim(0)];
    }
  }

  Replica(Program program) {
    cells = new Cell[program.buffers().size()];
  }

  Cell read(Buffer buffer) {
    Cell cell = cells[buffer.id()];
    if (cell == null) {
      throw new ExecutionFault(
          "'"
              + buffer.name()
              + "' is read at "
              + buffer.home()
              + ", where it has not been written or has been overwritten");
    }
    return cell;
  }

  boolean holds(Buffer buffer) {
    return cells[buffer.id()] != null;
  }

  /** Takes over the caller's hold on a cell; null empties the buffer. */
  void write(int buffer, @Nullable Cell cell) {
    Cell old = cells[buffer];
    cells[buffer] = cell;
    if (old != null) {
      old.release();
    }
  }

  void stash(Step.Stash step) {
    Ring ring = rings.computeIfAbsent(step.ring(), Ring::new);
    int slot = ring.written++ % ring.slots.length;
    Optional.ofNullable(ring.slots[slot]).ifPresent(Cell::release);
    ring.slots[slot] = read(step.value()).share();
  }

  Cell restore(Step.Restore step) {
    Ring ring = rings.computeIfAbsent(step.ring(), Ring::new);
    int index = ring.read.merge(step, 1, Integer::sum) - 1;
    if (index >= ring.written || index < ring.written - ring.slots.length) {
      throw new ExecutionFault(
          "'"
              + step.ring().name()
              + "' does not hold micro-batch "
              + index
              + " when it is restored");
    }
    return requireNonNull(ring.slots[index % ring.slots.length]).share();
  }

  /**
   * Forgets all but the persistent buffers, so that one run cannot lean on what the last one left.
   */
  void endRun(Program program) {
    program.buffers().stream()
        .filter(buffer -> !buffer.role().isPersistent())
        .forEach(buffer -> write(buffer.id(), null));
    rings
        .values()
        .forEach(ring -> Arrays.stream(ring.slots).filter(Objects::nonNull).forEach(Cell::release));
    rings.clear();
  }
}
