package dev.tilewright.device.program;

import java.util.Locale;

/** The part of a run to which an op belongs. */
public enum Pass {
  FORWARD,
  BACKWARD,
  RECOMPUTE,
  UPDATE,
  IO;

  /** The name in reports. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
