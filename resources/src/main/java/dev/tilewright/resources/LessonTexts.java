package dev.tilewright.resources;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** The bundled lessons, and the terms that they explain. */
public final class LessonTexts {
  private static final List<String> NAMES =
      List.of(
          "1-tiles",
          "2-proportion",
          "3-virtual-graphs",
          "4-pipelining",
          "5-phases",
          "6-recomputation",
          "7-decoding",
          "8-bert");

  private LessonTexts() {}

  /** The Markdown of each lesson, in teaching order. */
  public static List<String> all() {
    return NAMES.stream().map(name -> read(name + ".md")).toList();
  }

  /** Lines of the form {@code term = meaning}. */
  public static List<String> terms() {
    return read("terms.txt").lines().toList();
  }

  private static String read(String name) {
    try (InputStream in =
        requireNonNull(LessonTexts.class.getResourceAsStream("lessons/" + name))) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
