package dev.tilewright.compiler.plan;

import dev.tilewright.device.tile.PlanLayout;

/** One way to split an operation over the tiles. */
public interface Plan {

  /** The cycles of the busiest tile, barriers included. */
  long cycles();

  /** The temporary bytes on the busiest tile. */
  long tempBytes();

  /** The plan in one line. */
  String summary();

  /** How it cuts the operands. */
  PlanLayout layout();
}
