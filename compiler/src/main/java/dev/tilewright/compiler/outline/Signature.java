package dev.tilewright.compiler.outline;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.OpKind;
import dev.tilewright.compiler.ir.PlanHints;
import dev.tilewright.device.settings.Choices;

/** What two ops must share to run the same code. */
record Signature(OpKind kind, PlanHints hints, int ipu, Choices.TileSet tiles) {
  static Signature of(Op op, Ir ir) {
    return new Signature(
        ir.kindOf(op).code(), op.hints(), op.placement().ipu(), op.placement().tiles());
  }
}
