package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.vertex.VertexCycles;
import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Charges shared code to the first op that runs it, and a call for what it copies. */
final class CodeSharing {
  private final Layouts layouts;
  private final Libraries libraries;
  private final boolean zeroCopy;

  /** The sites and functions so far. Each belongs to one set of tiles. */
  private final Set<Object> emitted = new HashSet<>();

  private final IdentityHashMap<Work, @Nullable Work[]> variants = new IdentityHashMap<>(256);

  /** The ways in which an op runs code. */
  private enum Variant {
    /** Its code is not a function of its own, and is here. */
    INLINE,
    /** The same, but the code was charged to another op. */
    INLINE_AGAIN,
    FIRST_CALL,
    /** A further place that calls a function. */
    CALL,
    /** A place that has been charged for its call. */
    CALL_AGAIN
  }

  /** Some work, told from other work by identity, and the bytes that its call copies. */
  private record Shared(Work work, Variant variant, List<TileRuns> copied) {
    @Override
    @SuppressWarnings("ReferenceEquality")
    public boolean equals(@Nullable Object other) {
      return other instanceof Shared that
          && work == that.work
          && variant == that.variant
          && copied.equals(that.copied);
    }

    @Override
    public int hashCode() {
      return Objects.hash(System.identityHashCode(work), variant, copied);
    }
  }

  CodeSharing(Layouts layouts, Libraries libraries, Settings settings) {
    this.layouts = layouts;
    this.libraries = libraries;
    zeroCopy = settings.get(CodeOptions.ALIAS_ZERO_COPY);
  }

  @SuppressWarnings("EnumOrdinal") // An array spares every op a look-up.
  Work charge(Op op, Work work) {
    Code code = op.context().code();
    if (code == null || (work.supersteps().isEmpty() && work.equals(Work.NONE))) {
      return work;
    }
    Variant variant = variantOf(code);
    if (variant == Variant.INLINE) {
      return work;
    }
    @Nullable Work[] built = variants.computeIfAbsent(work, _ -> new Work[Variant.values().length]);
    Work charged = built[variant.ordinal()];
    if (charged == null) {
      charged = build(op, work, variant);
      built[variant.ordinal()] = charged;
    }
    return charged;
  }

  private Variant variantOf(Code code) {
    // An op is lowered once, so one that is its own site need not be remembered.
    boolean newSite =
        code.site() instanceof Op
            || (!code.site().equals(Code.RERUN.site()) && emitted.add(code.site()));
    Object function = code.function();
    if (function == null) {
      return newSite ? Variant.INLINE : Variant.INLINE_AGAIN;
    }
    return !newSite
        ? Variant.CALL_AGAIN
        : emitted.add(function) ? Variant.FIRST_CALL : Variant.CALL;
  }

  private Work build(Op op, Work work, Variant variant) {
    KnownCosts.OnTiles known = libraries.on(op.placement().tiles());
    if (variant == Variant.INLINE_AGAIN || op.operator() == null) {
      return variant == Variant.FIRST_CALL
          ? work
          : known.work(new Shared(work, Variant.INLINE_AGAIN, List.of()), () -> withoutCode(work));
    }
    Shared call = new Shared(work, variant, copied(op));
    return known.work(call, () -> call(call, known.tiles()));
  }

  private List<TileRuns> copied(Op op) {
    List<TileRuns> copied = new ArrayList<>();
    for (List<Tensor> operands : List.of(op.reads(), op.writes())) {
      for (Tensor tensor : operands) {
        if (layouts.home(tensor).equals(op.placement().home())
            && !tensor.isImmediate()
            && (!zeroCopy || tensor.role().isPersistent())) {
          copied.add(layouts.settle(tensor).bytes());
        }
      }
    }
    return copied;
  }

  /** The copies to a function's parameters and from its results stay on their tiles. */
  private static Work call(Shared call, Target tiles) {
    TileRuns bytes = call.copied.stream().reduce(TileRuns.ZERO, TileRuns::plus);
    Work copies =
        new WorkBuilder(tiles)
            .compute("copy for the call", "Copy", bytes.map(new VertexCycles(tiles)::copy))
            .build();
    return new WorkBuilder(tiles)
        .then(call.variant == Variant.CALL_AGAIN ? withoutCode(copies) : copies)
        .then(call.variant == Variant.FIRST_CALL ? call.work : withoutCode(call.work))
        .build();
  }

  private static Work withoutCode(Work work) {
    return new Work(
        work.supersteps(),
        work.transfer(),
        work.memory().stream().filter(bytes -> !bytes.category().isCode()).toList(),
        work.vertices(),
        work.macs(),
        work.plan());
  }
}
