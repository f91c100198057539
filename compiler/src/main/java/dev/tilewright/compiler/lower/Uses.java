package dev.tilewright.compiler.lower;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Role;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where each tensor is read and written, by position in the program laid out in a line. */
final class Uses {
  private final List<Op> leaves = new ArrayList<>();

  private final Table<Tensor, Use> uses = new Table<>();
  private final Marks<Op> seen = new Marks<>();

  private static final class Use {
    int firstWrite = -1;

    /** Few tensors are written again. */
    List<Integer> laterWrites = List.of();

    int lastRead = -1;
    int readers;
    @Nullable Object scope;
    boolean shared;
  }

  Uses(List<Op> ops) {
    visit(ops, ops);
  }

  /** A scope is a stretch of ops that always run together, once each and in order. */
  private void visit(List<Op> ops, Object scope) {
    for (Op op : ops) {
      if (!seen.add(op)) {
        continue;
      }
      if (op.action() instanceof Action.Block block) {
        switch (block.kind()) {
          case FILL, FLUSH, BARRIER -> {}
          case SCOPE, CALL -> visit(block.ops(), scope);
          case STAGE, MAIN -> visit(block.ops(), block);
        }
      } else if (op.action().bodies().isEmpty()) {
        record(op, scope);
      } else {
        op.reads().forEach(condition -> touch(condition, op).shared = true);
        op.action().bodies().forEach(body -> visit(body, new Object()));
      }
    }
  }

  private void record(Op op, Object scope) {
    int position = leaves.size();
    leaves.add(op);

    for (Tensor tensor : op.reads()) {
      Use use = touch(tensor, scope);
      use.readers += use.lastRead == position ? 0 : 1;
      use.lastRead = position;
      // A read before any write sees an earlier iteration, or a value from before the run.
      use.shared |= use.firstWrite < 0;
    }
    for (Tensor tensor : op.writes()) {
      Use use = touch(tensor, scope);
      if (use.firstWrite < 0) {
        use.firstWrite = position;
      } else {
        use.laterWrites = use.laterWrites.isEmpty() ? new ArrayList<>(2) : use.laterWrites;
        use.laterWrites.add(position);
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // Scopes are told apart by identity.
  private Use touch(Tensor tensor, Object scope) {
    Use use = uses.get(tensor);
    if (use == null) {
      use = new Use();
      uses.put(tensor, use);
    }
    use.shared |= use.scope != null && use.scope != scope;
    use.scope = scope;
    return use;
  }

  /** The ops that do work, each once. */
  List<Op> leaves() {
    return leaves;
  }

  /** Whether the tensor is an activation that is written once and then read in the same scope. */
  boolean isLocal(Tensor tensor) {
    Use use = uses.get(tensor);
    return use != null
        && tensor.role() == Role.ACTIVATION
        && !tensor.isDynamic()
        && !use.shared
        && use.firstWrite >= 0
        && use.laterWrites.isEmpty();
  }

  /** The position of the last op that reads the tensor, or -1. */
  int lastRead(Tensor tensor) {
    return requireNonNull(uses.get(tensor)).lastRead;
  }

  /** How many ops read the tensor. */
  int readers(Tensor tensor) {
    return requireNonNull(uses.get(tensor)).readers;
  }

  /** Whether an op after position {@code from} and up to {@code to} writes the tensor. */
  boolean isWrittenBetween(Tensor tensor, int from, int to) {
    Use use = requireNonNull(uses.get(tensor));
    if (use.firstWrite > from) {
      return use.firstWrite <= to;
    }
    List<Integer> writes = use.laterWrites;
    int found = Collections.binarySearch(writes, from + 1);
    int next = found >= 0 ? found : -found - 1;
    return next < writes.size() && writes.get(next) <= to;
  }
}
