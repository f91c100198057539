package dev.tilewright.compiler.outline;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One call of an outlined function. The one copy of the code works on fixed addresses, so arguments
 * and results are copied. A tensor that the function updates in place is passed as it is.
 *
 * @param outside what the body reads and does not compute
 * @param escaping what it writes that is needed afterwards
 */
record Call(List<Op> body, List<Tensor> outside, List<Tensor> escaping, Settings settings) {
  List<Tensor> arguments() {
    boolean zeroCopy = settings.get(CodeOptions.ALIAS_ZERO_COPY);
    Set<Tensor> updated = new HashSet<>(escaping);
    return outside.stream()
        .filter(
            tensor ->
                tensor.role().isPersistent()
                    ? !isLiteral(tensor) && !updated.contains(tensor)
                    : !zeroCopy)
        .toList();
  }

  List<Tensor> results() {
    return settings.get(CodeOptions.ALIAS_ZERO_COPY)
        ? List.of()
        : escaping.stream().filter(tensor -> !tensor.role().isPersistent()).toList();
  }

  /** Known constants are part of the code. */
  private static boolean isLiteral(Tensor tensor) {
    return tensor.known() != null && (!tensor.type().isFloat() || tensor.info().elements() <= 8);
  }

  /**
   * The call as a block of ops.
   *
   * @param code of each op of the function's body
   */
  Op build(Ir ir, int function, List<Code> code) {
    Set<Tensor> arguments = new LinkedHashSet<>(arguments());
    Set<Tensor> results = new LinkedHashSet<>(results());
    Map<Tensor, Tensor> inner = new HashMap<>();
    for (Set<Tensor> copied : List.of(arguments, results)) {
      for (Tensor tensor : copied) {
        Tensor parameter = tensor.like(tensor.name());
        ir.settle(parameter, requireNonNull(ir.homes().get(tensor)));
        inner.put(tensor, parameter);
      }
    }
    boolean late =
        settings.get(CodeOptions.COPYING_STRATEGY) == Choices.CopyingStrategy.JUST_IN_TIME;
    List<Op> ops = new ArrayList<>();
    for (int i = 0; i < body.size(); i++) {
      Op op = body.get(i);
      List<Tensor> entering = take(arguments, late || i > 0 ? op.reads() : arguments);
      copy(entering, entering.stream().map(t -> requireNonNull(inner.get(t))).toList(), op, ops);
      boolean rerun = Code.RERUN.equals(op.context().code());
      ops.add(op.substitute(inner).with(rerun ? op.context() : op.context().sharing(code.get(i))));
      List<Tensor> leaving =
          take(results, late ? op.writes() : i == body.size() - 1 ? results : List.of());
      copy(leaving.stream().map(t -> requireNonNull(inner.get(t))).toList(), leaving, op, ops);
    }
    // Listing what crosses the border lets later passes order calls like any other op.
    return new Op(
        new Action.Block(BlockKind.CALL, function, ops),
        outside,
        escaping,
        body.getFirst().context());
  }

  private static List<Tensor> take(Set<Tensor> pending, Collection<Tensor> wanted) {
    List<Tensor> taken = new ArrayList<>();
    for (Tensor tensor : List.copyOf(wanted)) {
      if (pending.remove(tensor)) {
        taken.add(tensor);
      }
    }
    return taken;
  }

  private static void copy(List<Tensor> from, List<Tensor> to, Op served, List<Op> ops) {
    if (!from.isEmpty()) {
      Code code = Code.RERUN.equals(served.context().code()) ? Code.RERUN : null;
      ops.add(
          new Op(
              new Action.Copy(), from, to, served.context().forIo(IoKind.CALL_COPY).sharing(code)));
    }
  }
}
