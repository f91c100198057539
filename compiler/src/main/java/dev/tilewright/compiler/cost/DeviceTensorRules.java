package dev.tilewright.compiler.cost;

import dev.tilewright.device.program.InternalOp;

/** The ops that the compiler adds for carried state, quantised values and tensor parallelism. */
final class DeviceTensorRules {
  private DeviceTensorRules() {}

  static void register(CostTable rules) {
    // Only the new positions travel. The state's reader chooses its layout.
    rules.internal(
        InternalOp.WRITE_STATE,
        op -> {
          Layout fresh = op.linear(op.input(1));
          op.loop("write state", fresh, Rate.CAST, fresh.bytes());
        });
    rules.internal(
        InternalOp.FAKE_QUANTISE,
        op ->
            ElementwiseRules.apply(
                op, Rate.SCALED_ADD.then(Rate.ROUND, Rate.MAX, Rate.MAX, Rate.SCALED_ADD)));
    rules.internal(
        InternalOp.UNPACK, op -> op.loop("unpack", op.linear(op.output()), Rate.ADD.times(2)));
    rules.internal(InternalOp.SHARE, MovementRules::copy);
  }
}
