package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.ir.Marks;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Role;
import org.jspecify.annotations.Nullable;

/** Decides which tensors share their bytes: views, and results that are written in place. */
final class Aliases {
  private final Uses uses;
  private final Table<Tensor, Tensor> viewed = new Table<>();
  private final Table<Tensor, Tensor> overwritten = new Table<>();
  private final Tally<Tensor> lastViewRead = new Tally<>(-1);
  private final Marks<Tensor> withoutBytes = new Marks<>();

  Aliases(Uses uses) {
    this.uses = uses;
  }

  /** Makes {@code output} a view of {@code input}, unless the bytes could change under it. */
  void tryView(Tensor input, Tensor output, int position) {
    Tensor owner = ownerOf(input);
    if (uses.isLocal(output) && !uses.isWrittenBetween(owner, position, uses.lastRead(output))) {
      viewed.put(output, owner);
      lastViewRead.put(owner, Math.max(lastViewRead.get(owner), uses.lastRead(output)));
    }
  }

  /** Lets {@code op}'s first output overwrite {@code input} if nothing else needs those bytes. */
  boolean tryOverwrite(Op op, Tensor input, int position) {
    Tensor output = op.output(0);
    Tensor owner = ownerOf(input);
    boolean dead = Math.max(uses.lastRead(owner), lastViewRead.get(owner)) == position;
    if (dead
        // Another view of the same bytes may be read in a different order.
        && !op.readsAny(other -> !other.equals(input) && ownerOf(other).equals(owner))
        && uses.isLocal(owner)
        && !hasNoBytes(owner)
        && output.role() == Role.ACTIVATION
        && !op.reads().contains(output)) {
      overwritten.put(output, owner);
      return true;
    }
    return false;
  }

  /** The tensor that has the bytes which {@code tensor} reads. */
  Tensor ownerOf(Tensor tensor) {
    return viewed.getOrDefault(tensor, tensor);
  }

  boolean isView(Tensor tensor) {
    return viewed.containsKey(tensor);
  }

  @Nullable Tensor overwrittenBy(Tensor tensor) {
    return overwritten.get(tensor);
  }

  /** Notes that a tensor's elements are those of persistent tensors, or never exist. */
  void dropBytes(Tensor tensor) {
    withoutBytes.add(tensor);
  }

  boolean hasNoBytes(Tensor tensor) {
    return !withoutBytes.isEmpty() && withoutBytes.contains(ownerOf(tensor));
  }
}
