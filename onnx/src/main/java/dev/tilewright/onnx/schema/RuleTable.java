package dev.tilewright.onnx.schema;

import dev.tilewright.onnx.model.Domains;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What one consumer of operators, such as the cost model, does for those that it has a rule for.
 */
public class RuleTable<R> {
  /** An operator, whatever its version. */
  public record Key(String domain, String type) {}

  private final Map<Key, R> rules = new HashMap<>();

  /** Registers a rule for the operators in a space-separated list. */
  public void add(String domain, String types, R rule) {
    for (String type : types.split(" ", -1)) {
      if (rules.put(new Key(domain, type), rule) != null) {
        throw new IllegalStateException("Two rules for " + type);
      }
    }
  }

  public void onnx(String types, R rule) {
    add(Domains.ONNX, types, rule);
  }

  public void graphcore(String types, R rule) {
    add(Domains.GRAPHCORE, types, rule);
  }

  public Optional<R> find(String domain, String type) {
    return Optional.ofNullable(rules.get(new Key(domain, type)));
  }

  public Set<Key> operators() {
    return Collections.unmodifiableSet(rules.keySet());
  }
}
