package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.cost.Cost;
import dev.tilewright.compiler.cost.OpCall;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** The costs of operators, kept from one compilation to the next. Several threads may share it. */
public final class KnownCosts {
  /** When full it starts again, which bounds its memory. */
  private static final int CAPACITY = 20_000;

  private final Map<OpCall, Cost> costs = new ConcurrentHashMap<>();

  boolean has(OpCall call) {
    return costs.containsKey(call);
  }

  /** Computes outside any lock, but all callers get the same object. */
  Cost of(OpCall call, Function<OpCall, Cost> compute) {
    Cost cost = costs.get(call);
    if (cost != null) {
      return cost;
    }
    Cost computed = compute.apply(call);
    if (costs.size() >= CAPACITY) {
      costs.clear();
    }
    return Objects.requireNonNullElse(costs.putIfAbsent(call, computed), computed);
  }
}
