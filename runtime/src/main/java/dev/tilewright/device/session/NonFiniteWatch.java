package dev.tilewright.device.session;

import dev.tilewright.device.program.Origin;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Follows a run to find the ops that first make a NaN and an infinity. */
public final class NonFiniteWatch {
  private final Map<String, Finding> findings = new LinkedHashMap<>();

  /** The first op to make a kind of value, which is "NaN" or "Infinity". */
  public record Finding(String kind, Origin origin, String tensor) {}

  /** Looks at a tensor that an op has just computed. */
  public void see(Origin origin, String tensor, NdArray value) {
    for (long i = 0;
        value.type().isFloat() && !findings.containsKey("NaN") && i < value.size();
        i++) {
      double x = value.getDouble(i);
      if (!Double.isFinite(x)) {
        findings.computeIfAbsent(
            Double.isNaN(x) ? "NaN" : "Infinity", kind -> new Finding(kind, origin, tensor));
      }
    }
  }

  /** What has been found, in the order in which it appeared. */
  public List<Finding> findings() {
    return List.copyOf(findings.values());
  }
}
