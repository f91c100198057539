package dev.tilewright.compiler.outline;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The innermost level of outlining: an op that occurs at several places of the program, such as the
 * four projections of one attention layer, becomes a function of its own. Its copies are part of
 * its step, not ops.
 */
final class NestedCalls {
  private final Map<Signature, Set<Object>> sites = new HashMap<>();
  private final Map<Op, Signature> signatures = new HashMap<>();
  private final Map<Signature, Optional<Object>> functions = new HashMap<>();
  private final Settings settings;

  private NestedCalls(Settings settings) {
    this.settings = settings;
  }

  static List<Op> mark(List<Op> ops, Settings settings) {
    NestedCalls pass = new NestedCalls(settings);
    Op.forEachLeaf(ops, pass::count);
    return pass.marked(ops);
  }

  private void count(Op op) {
    boolean remote =
        op.origin().io() == IoKind.REMOTE_LOAD || op.origin().io() == IoKind.REMOTE_STORE;
    if (op.operator() != null || remote || op.action() instanceof Action.Collective) {
      Signature signature = Signature.of(op);
      signatures.put(op, signature);
      Set<Object> places = sites.computeIfAbsent(signature, _ -> new HashSet<>());
      if (!Code.RERUN.equals(op.context().code())) {
        places.add(codeOf(op).site());
      }
    }
  }

  private List<Op> marked(List<Op> ops) {
    List<Op> result = new ArrayList<>(ops.size());
    for (Op op : ops) {
      Signature signature = signatures.get(op);
      if (signature == null) {
        result.add(
            op.action().bodies().isEmpty() ? op : op.with(op.action().mapBodies(this::marked)));
      } else {
        result.add(
            functions
                .computeIfAbsent(signature, _ -> function(signature, op))
                .map(function -> op.with(op.context().sharing(codeOf(op).calling(function))))
                .orElse(op));
      }
    }
    return result;
  }

  /** The cheap ops of an update lie between heavy ones, and so within their functions. */
  private Optional<Object> function(Signature signature, Op op) {
    double value = signature.value();
    boolean worthIt =
        op.section() == Section.UPDATE
            || (value >= settings.get(CodeOptions.OUTLINE_THRESHOLD)
                && (value > 1 || !settings.get(CodeOptions.COPY_COST_PRUNING)));
    return worthIt && requireNonNull(sites.get(signature)).size() > 1
        ? Optional.of(new Object())
        : Optional.empty();
  }

  private static Code codeOf(Op op) {
    Code code = op.context().code();
    return code == null ? new Code(op, null) : code;
  }
}
