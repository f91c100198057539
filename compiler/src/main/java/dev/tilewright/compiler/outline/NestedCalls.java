package dev.tilewright.compiler.outline;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The innermost level of outlining: an op that occurs at several places of the program, such as the
 * four projections of one attention layer, becomes a function of its own. Its copies are part of
 * its step, not ops.
 */
final class NestedCalls {
  private final Map<Signature, Alike> bySignature = new HashMap<>();
  private final Table<Op, Alike> byOp = new Table<>();
  private final Ir ir;

  /** The ops of one signature. It is also the token of their function. */
  private static final class Alike {
    final double value;
    @Nullable Object firstSite;
    boolean atSeveralSites;

    /** Decided at the first op. */
    @Nullable Boolean called;

    Alike(Signature signature) {
      value = signature.kind().codeValue();
    }
  }

  private NestedCalls(Ir ir) {
    this.ir = ir;
  }

  static List<Op> mark(List<Op> ops, Ir ir) {
    NestedCalls pass = new NestedCalls(ir);
    Op.forEachLeaf(ops, pass::count);
    return pass.marked(ops);
  }

  private void count(Op op) {
    boolean remote =
        op.origin().io() == IoKind.REMOTE_LOAD || op.origin().io() == IoKind.REMOTE_STORE;
    if (op.operator() != null || remote || op.action() instanceof Action.Collective) {
      Alike alike = bySignature.computeIfAbsent(Signature.of(op, ir), Alike::new);
      byOp.put(op, alike);

      if (!Code.RERUN.equals(op.context().code())) {
        Object site = codeOf(op).site();
        alike.firstSite = alike.firstSite == null ? site : alike.firstSite;
        alike.atSeveralSites |= !site.equals(alike.firstSite);
      }
    }
  }

  private List<Op> marked(List<Op> ops) {
    List<Op> result = new ArrayList<>(ops.size());
    for (Op op : ops) {
      Alike alike = byOp.get(op);
      if (alike == null) {
        result.add(
            op.action().bodies().isEmpty() ? op : op.with(op.action().mapBodies(this::marked)));
      } else {
        result.add(
            isCalled(alike, op) ? op.with(op.context().sharing(codeOf(op).calling(alike))) : op);
      }
    }

    return result;
  }

  /** The cheap ops of an update lie between heavy ones, and so within their functions. */
  private boolean isCalled(Alike alike, Op op) {
    if (alike.called == null) {
      Settings settings = ir.settings();
      boolean worthIt =
          op.section() == Section.UPDATE
              || (alike.value >= settings.get(CodeOptions.OUTLINE_THRESHOLD)
                  && (alike.value > 1 || !settings.get(CodeOptions.COPY_COST_PRUNING)));
      alike.called = worthIt && alike.atSeveralSites;
    }
    return alike.called;
  }

  private static Code codeOf(Op op) {
    Code code = op.context().code();
    return code == null ? new Code(op, null) : code;
  }
}
