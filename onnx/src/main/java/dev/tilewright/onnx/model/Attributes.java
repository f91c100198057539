package dev.tilewright.onnx.model;

import dev.tilewright.onnx.proto.AttributeProto;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The attributes of a node, in file order. Immutable; two collections are equal when they give the
 * same names the same values, in any order. A getter fails with a {@link ModelException} when the
 * attribute has another type, or when it is missing and no fallback is given.
 */
public final class Attributes implements Iterable<NamedAttribute> {
  public static final Attributes EMPTY = new Attributes(List.of());

  // A node has a handful of attributes, so a list is smaller and no slower than a map.
  private final List<NamedAttribute> entries;

  /** Operators are cache keys of the compiler, so this is asked for often; 0 until then. */
  private int knownHash;

  private Attributes(List<NamedAttribute> entries) {
    this.entries = entries;
  }

  public static Attributes of(List<NamedAttribute> entries) {
    return entries.isEmpty() ? EMPTY : new Attributes(List.copyOf(entries));
  }

  public boolean isEmpty() {
    return entries.isEmpty();
  }

  public boolean has(String name) {
    return indexOf(name) >= 0;
  }

  public List<String> names() {
    return entries.stream().map(NamedAttribute::name).toList();
  }

  @Override
  public Iterator<NamedAttribute> iterator() {
    return entries.iterator();
  }

  public Optional<Attribute> get(String name) {
    int index = indexOf(name);
    return index < 0 ? Optional.empty() : Optional.of(entries.get(index).value());
  }

  private int indexOf(String name) {
    for (int i = 0; i < entries.size(); i++) {
      if (entries.get(i).name().equals(name)) {
        return i;
      }
    }
    return -1;
  }

  private <T extends Attribute> T require(String name, Class<T> kind, String wanted) {
    Attribute value =
        get(name)
            .orElseThrow(() -> new ModelException("the attribute '" + name + "' is missing", ""));
    if (!kind.isInstance(value)) {
      throw new ModelException(
          "the attribute '" + name + "' must be " + wanted + ", not " + value.type(), "");
    }
    return kind.cast(value);
  }

  public long getLong(String name) {
    return require(name, Attribute.Int.class, "INT").value();
  }

  public long getLong(String name, long fallback) {
    return has(name) ? getLong(name) : fallback;
  }

  /** An INT, clamped to the range of {@code int}. */
  public int getInt(String name) {
    return Math.clamp(getLong(name), Integer.MIN_VALUE, Integer.MAX_VALUE);
  }

  public int getInt(String name, int fallback) {
    return has(name) ? getInt(name) : fallback;
  }

  /** An INT used as a flag. */
  public boolean getBoolean(String name, boolean fallback) {
    return has(name) ? getLong(name) != 0 : fallback;
  }

  public float getFloat(String name) {
    return require(name, Attribute.Real.class, "FLOAT").value();
  }

  public float getFloat(String name, float fallback) {
    return has(name) ? getFloat(name) : fallback;
  }

  public String getString(String name) {
    return require(name, Attribute.Text.class, "STRING").value();
  }

  public String getString(String name, String fallback) {
    return has(name) ? getString(name) : fallback;
  }

  /** INTS; the fallback, by default no values, when the attribute is absent. */
  public long[] getLongs(String name, long... fallback) {
    if (!has(name)) {
      return fallback.clone();
    }
    List<Long> values = require(name, Attribute.Ints.class, "INTS").values();
    long[] result = new long[values.size()];
    Arrays.setAll(result, values::get);
    return result;
  }

  /** FLOATS; the fallback, by default no values, when the attribute is absent. */
  public float[] getFloats(String name, float... fallback) {
    if (!has(name)) {
      return fallback.clone();
    }
    List<Float> values = require(name, Attribute.Reals.class, "FLOATS").values();
    float[] result = new float[values.size()];
    for (int i = 0; i < result.length; i++) {
      result[i] = values.get(i);
    }
    return result;
  }

  /** STRINGS; empty when the attribute is absent. */
  public List<String> getStrings(String name) {
    return has(name) ? require(name, Attribute.Texts.class, "STRINGS").values() : List.of();
  }

  public Initializer getTensor(String name) {
    return require(name, Attribute.Tensor.class, "TENSOR").value();
  }

  public Graph getGraph(String name) {
    return require(name, Attribute.Subgraph.class, "GRAPH").value();
  }

  /** The graph attributes by name, in file order. */
  public Map<String, Graph> subgraphs() {
    if (entries.isEmpty()) {
      return Map.of();
    }
    Map<String, Graph> graphs = null;
    for (NamedAttribute entry : entries) {
      if (entry.value() instanceof Attribute.Subgraph(Graph graph)) {
        graphs = graphs == null ? new LinkedHashMap<>() : graphs;
        graphs.put(entry.name(), graph);
      }
    }
    return graphs == null ? Map.of() : Collections.unmodifiableMap(graphs);
  }

  /** Replaces an attribute where it stands, or adds it at the end. */
  public Attributes with(String name, Attribute value) {
    List<NamedAttribute> changed = new ArrayList<>(entries);
    int index = indexOf(name);
    if (index < 0) {
      changed.add(NamedAttribute.of(name, value));
    } else {
      changed.set(index, entries.get(index).withValue(value));
    }
    return of(changed);
  }

  public Attributes with(String name, long value) {
    return with(name, Attribute.of(value));
  }

  public Attributes with(String name, float value) {
    return with(name, Attribute.of(value));
  }

  public Attributes with(String name, String value) {
    return with(name, Attribute.of(value));
  }

  public Attributes withInts(String name, long... values) {
    return with(name, Attribute.ints(values));
  }

  public Attributes withFloats(String name, float... values) {
    return with(name, Attribute.floats(values));
  }

  /** These attributes with all of {@code others} added or replaced. */
  public Attributes withAll(Attributes others) {
    Attributes merged = this;
    for (NamedAttribute entry : others) {
      merged = merged.sharing(entry);
    }
    return merged;
  }

  /**
   * Takes the entry itself where it can, since one annotation is often given to thousands of nodes.
   */
  private Attributes sharing(NamedAttribute entry) {
    int index = indexOf(entry.name());
    if (index >= 0 && entries.get(index).value().equals(entry.value())) {
      return this;
    }
    if (index >= 0 && entries.get(index).header().hasDocString()) {
      return with(entry.name(), entry.value());
    }
    NamedAttribute[] changed =
        entries.toArray(new NamedAttribute[entries.size() + (index < 0 ? 1 : 0)]);
    changed[index < 0 ? entries.size() : index] = entry;
    return new Attributes(List.of(changed));
  }

  public Attributes without(String name) {
    return has(name) ? filter(other -> !other.equals(name)) : this;
  }

  /** The attributes whose names pass a test. */
  public Attributes filter(Predicate<String> keep) {
    List<NamedAttribute> kept = new ArrayList<>(entries);
    return kept.removeIf(entry -> !keep.test(entry.name())) ? of(kept) : this;
  }

  /** The operator's own attributes, without PopART's annotations. */
  public Attributes withoutAnnotations() {
    return filter(name -> !Annotations.isAnnotation(name));
  }

  /** Transforms every value; returns this very collection when each value comes back as it was. */
  @SuppressWarnings("ReferenceEquality") // Identity tells cheaply that nothing was touched.
  public Attributes mapValues(UnaryOperator<Attribute> change) {
    List<NamedAttribute> changed = null;
    for (int i = 0; i < entries.size(); i++) {
      NamedAttribute entry = entries.get(i);
      Attribute value = change.apply(entry.value());
      if (value != entry.value()) {
        changed = changed == null ? new ArrayList<>(entries) : changed;
        changed.set(i, entry.withValue(value));
      }
    }
    return changed == null ? this : of(changed);
  }

  /** Self-contained messages. */
  public List<AttributeProto> toProtos() {
    return entries.stream().map(NamedAttribute::toProto).toList();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (this == other) {
      return true;
    }
    if (!(other instanceof Attributes that) || entries.size() != that.entries.size()) {
      return false;
    }
    for (int i = 0; i < entries.size(); i++) {
      NamedAttribute entry = entries.get(i);
      NamedAttribute beside = that.entries.get(i);
      boolean alike =
          entry.name().equals(beside.name())
              ? entry.value().equals(beside.value())
              : get(entry.name()).equals(that.get(entry.name()));
      if (!alike) {
        return false;
      }
    }
    return true;
  }

  @Override
  public int hashCode() {
    if (knownHash != 0) {
      return knownHash;
    }
    int hash = 0;
    for (NamedAttribute entry : entries) {
      hash += entry.name().hashCode() ^ entry.value().hashCode();
    }
    knownHash = hash;
    return hash;
  }

  @Override
  public String toString() {
    return entries.stream()
        .map(entry -> entry.name() + "=" + entry.value().display())
        .collect(Collectors.joining(", ", "{", "}"));
  }
}
