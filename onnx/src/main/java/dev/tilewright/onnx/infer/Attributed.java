package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;

/** A use of an operator, in which an attribute that is left out has the value in its schema. */
public interface Attributed {
  /** Those that are given. */
  Attributes attributes();

  Attributes defaults();

  /** False if it has no value at all. */
  default boolean flag(String name) {
    return holding(name).getBoolean(name, false);
  }

  /** Throws if it has no value at all. */
  default long integer(String name) {
    return holding(name).getLong(name);
  }

  /** A float attribute, or zero. */
  default double setting(String name) {
    return holding(name).getFloat(name, 0);
  }

  default String text(String name) {
    return holding(name).getString(name, "");
  }

  default long[] ints(String name) {
    return holding(name).getLongs(name);
  }

  private Attributes holding(String name) {
    return attributes().has(name) ? attributes() : defaults();
  }
}
