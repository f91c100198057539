package dev.tilewright.compiler.cost;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.schema.RuleTable;

/** Cost rules by domain and operator type. */
final class CostTable extends RuleTable<CostRule> {
  void internal(InternalOp op, CostRule rule) {
    add(Operator.INTERNAL, op.type(), rule);
  }
}
