package dev.tilewright.compiler.outline;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * One call of an outlined function. The one copy of the code works on fixed addresses, so arguments
 * and results are copied. A tensor that the function updates in place is passed as it is.
 *
 * @param outside what the body reads and does not compute
 * @param escaping what it writes that is needed afterwards
 */
record Call(List<Op> body, List<Tensor> outside, List<Tensor> escaping, Settings settings) {
  private List<Tensor> arguments(boolean zeroCopy) {
    List<Tensor> arguments = new ArrayList<>(outside);
    Set<Tensor> updated = new HashSet<>(escaping);
    arguments.removeIf(
        tensor ->
            tensor.role().isPersistent()
                ? isLiteral(tensor) || updated.contains(tensor)
                : zeroCopy);
    return arguments;
  }

  private List<Tensor> results(boolean zeroCopy) {
    List<Tensor> results = new ArrayList<>(escaping);
    results.removeIf(tensor -> zeroCopy || tensor.role().isPersistent());
    return results;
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
    boolean zeroCopy = settings.get(CodeOptions.ALIAS_ZERO_COPY);
    boolean late =
        settings.get(CodeOptions.COPYING_STRATEGY) == Choices.CopyingStrategy.JUST_IN_TIME;
    List<Tensor> arguments = arguments(zeroCopy);
    List<Tensor> results = results(zeroCopy);
    Parameters parameters = new Parameters(ir, arguments, results);
    List<Op> ops = new ArrayList<>(2 * body.size());
    for (int i = 0; i < body.size(); i++) {
      Op op = body.get(i);
      if (late || i == 0) {
        parameters.copyIn(late ? op.reads() : arguments, op, ops);
      }
      ops.add(parameters.inside(op, code.get(i)));
      if (late || i == body.size() - 1) {
        parameters.copyOut(late ? op.writes() : results, op, ops);
      }
    }
    // Listing what crosses the border lets later passes order calls like any other op.
    return new Op(
        new Action.Block(BlockKind.CALL, function, ops),
        outside,
        escaping,
        body.getFirst().context());
  }
}
