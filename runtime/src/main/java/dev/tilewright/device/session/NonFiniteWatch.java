package dev.tilewright.device.session;

import dev.tilewright.device.program.Origin;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Follows a run to find the ops that first make a NaN and an infinity. */
public final class NonFiniteWatch {
  private final Map<Kind, Finding> findings = new LinkedHashMap<>();

  /** A value that is not finite. */
  public enum Kind {
    NAN,
    INFINITY;

    @Override
    public String toString() {
      return this == NAN ? "NaN" : "Infinity";
    }
  }

  /** The first op to make a kind of value. */
  public record Finding(Kind kind, Origin origin, String tensor) {}

  /** Looks at a tensor that an op has just computed. */
  public void see(Origin origin, String tensor, NdArray value) {
    for (long i = 0;
        value.type().isFloat() && !findings.containsKey(Kind.NAN) && i < value.size();
        i++) {
      double x = value.getDouble(i);
      if (!Double.isFinite(x)) {
        findings.computeIfAbsent(
            Double.isNaN(x) ? Kind.NAN : Kind.INFINITY, kind -> new Finding(kind, origin, tensor));
      }
    }
  }

  /** What has been found, in the order in which it appeared. */
  public List<Finding> findings() {
    return List.copyOf(findings.values());
  }
}
