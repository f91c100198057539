package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Role;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Decides which tensors share their bytes: views, and results that are written in place. */
final class Aliases {
  private final Uses uses;
  private final Map<Tensor, Tensor> viewed = new HashMap<>();
  private final Map<Tensor, Tensor> overwritten = new HashMap<>();
  private final Map<Tensor, Integer> lastViewRead = new HashMap<>();

  private final Set<Tensor> withoutBytes = new HashSet<>();

  Aliases(Uses uses) {
    this.uses = uses;
  }

  /** Makes {@code output} a view of {@code input}, unless the bytes could change under it. */
  void tryView(Tensor input, Tensor output, int position) {
    Tensor owner = ownerOf(input);
    if (uses.isLocal(output) && !uses.isWrittenBetween(owner, position, uses.lastRead(output))) {
      viewed.put(output, owner);
      lastViewRead.merge(owner, uses.lastRead(output), Math::max);
    }
  }

  /** Lets {@code op}'s first output overwrite {@code input} if nothing else needs those bytes. */
  boolean tryOverwrite(Op op, Tensor input, int position) {
    Tensor output = op.output(0);
    Tensor owner = ownerOf(input);
    boolean dead = Math.max(uses.lastRead(owner), lastViewRead.getOrDefault(owner, -1)) == position;
    // Another view of the same bytes may be read in a different order.
    boolean readOnce =
        op.reads().stream().allMatch(other -> other.equals(input) || !ownerOf(other).equals(owner));
    if (dead
        && readOnce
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

  Optional<Tensor> overwrittenBy(Tensor tensor) {
    return Optional.ofNullable(overwritten.get(tensor));
  }

  /** Notes that a tensor's elements are those of persistent tensors, or never exist. */
  void dropBytes(Tensor tensor) {
    withoutBytes.add(tensor);
  }

  boolean hasNoBytes(Tensor tensor) {
    return withoutBytes.contains(ownerOf(tensor));
  }
}
