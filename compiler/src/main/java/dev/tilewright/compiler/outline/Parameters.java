package dev.tilewright.compiler.outline;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.IoKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The tensors on which a function works in one call, and the copies to and from them. */
final class Parameters {
  private final Map<Tensor, Tensor> inner;
  private final Set<Tensor> toEnter;
  private final Set<Tensor> toLeave;

  Parameters(Ir ir, List<Tensor> arguments, List<Tensor> results) {
    inner = HashMap.newHashMap(arguments.size() + results.size());
    toEnter = new HashSet<>(arguments);
    toLeave = new HashSet<>(results);
    arguments.forEach(tensor -> add(tensor, ir));
    results.forEach(tensor -> add(tensor, ir));
  }

  private void add(Tensor tensor, Ir ir) {
    Tensor parameter = tensor.like(tensor.name());
    ir.settle(parameter, requireNonNull(ir.home(tensor)));
    inner.put(tensor, parameter);
  }

  /** An op of the body, as the function runs it. */
  Op inside(Op op, Code code) {
    return op.substitute(inner).with(isRerun(op) ? op.context() : op.context().sharing(code));
  }

  /** Appends the copy of those of some tensors that are arguments and have not entered yet. */
  void copyIn(List<Tensor> wanted, Op served, List<Op> ops) {
    List<Tensor> entering = take(toEnter, wanted);
    if (!entering.isEmpty()) {
      ops.add(copy(entering, innerOf(entering), served));
    }
  }

  /** The same for results. */
  void copyOut(List<Tensor> wanted, Op served, List<Op> ops) {
    List<Tensor> leaving = take(toLeave, wanted);
    if (!leaving.isEmpty()) {
      ops.add(copy(innerOf(leaving), leaving, served));
    }
  }

  private static List<Tensor> take(Set<Tensor> pending, List<Tensor> wanted) {
    List<Tensor> taken = new ArrayList<>();
    for (Tensor tensor : wanted) {
      if (pending.remove(tensor)) {
        taken.add(tensor);
      }
    }
    return taken;
  }

  private List<Tensor> innerOf(List<Tensor> outer) {
    List<Tensor> parameters = new ArrayList<>(outer);
    parameters.replaceAll(tensor -> requireNonNull(inner.get(tensor)));
    return parameters;
  }

  private static Op copy(List<Tensor> from, List<Tensor> to, Op served) {
    Op.Context context = served.context().forIo(IoKind.CALL_COPY);
    return new Op(
        new Action.Copy(), from, to, isRerun(served) ? context.sharing(Code.RERUN) : context);
  }

  private static boolean isRerun(Op op) {
    return Code.RERUN.equals(op.context().code());
  }
}
