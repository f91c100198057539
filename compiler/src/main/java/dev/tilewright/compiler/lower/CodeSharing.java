package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.vertex.VertexCycles;
import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Charges shared code to the first op that runs it, and a call for what it copies. */
final class CodeSharing {
  private final Layouts layouts;
  private final boolean zeroCopy;
  private final Set<Held> emitted = new HashSet<>();
  private final IdentityHashMap<Work, Map<Variant, Work>> variants = new IdentityHashMap<>();

  /** Each IPU needs its own copy of a function. */
  private record Held(Object code, Home.OnChip home) {}

  private record Variant(boolean called, boolean hasSite, boolean hasBody) {}

  CodeSharing(Layouts layouts, Settings settings) {
    this.layouts = layouts;
    zeroCopy = settings.get(CodeOptions.ALIAS_ZERO_COPY);
  }

  Work charge(Op op, Work work) {
    Code code = op.context().code();
    if (code == null || work.equals(Work.NONE)) {
      return work;
    }
    Object function = code.function();
    Home.OnChip home = op.placement().home();
    boolean hasSite =
        !code.site().equals(Code.RERUN.site()) && emitted.add(new Held(code.site(), home));
    Variant variant =
        new Variant(
            function != null,
            hasSite,
            hasSite && (function == null || emitted.add(new Held(function, home))));
    return variants
        .computeIfAbsent(work, _ -> new HashMap<>())
        .computeIfAbsent(variant, _ -> build(op, work, variant));
  }

  private Work build(Op op, Work work, Variant variant) {
    Work body = variant.hasBody ? work : withoutCode(work);
    if (!variant.called || op.operator() == null) {
      return body;
    }
    Work copies = copies(op);
    return new WorkBuilder(layouts.tiles(op.placement().tiles()))
        .then(variant.hasSite ? copies : withoutCode(copies))
        .then(body)
        .build();
  }

  /** The copies to a function's parameters and from its results stay on their tiles. */
  private Work copies(Op op) {
    Target tiles = layouts.tiles(op.placement().tiles());
    TileRuns bytes = TileRuns.ZERO;
    for (Tensor tensor : Stream.concat(op.reads().stream(), op.writes().stream()).toList()) {
      if (layouts.home(tensor).equals(op.placement().home())
          && !ComputeCosts.isImmediate(tensor)
          && (!zeroCopy || tensor.role().isPersistent())) {
        bytes = bytes.plus(layouts.settle(tensor).bytes());
      }
    }
    return new WorkBuilder(tiles)
        .compute("copy for the call", "Copy", bytes.map(new VertexCycles(tiles)::copy))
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
