package dev.tilewright.app.lesson;

import dev.tilewright.onnx.io.TextFiles;
import dev.tilewright.onnx.model.ModelException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The lessons in a folder, by file name. A Markdown file with no header is not a lesson.
 *
 * @param faults what is wrong with each file that could not be read, which does not stop the others
 */
public record LessonFolder(List<Lesson> lessons, Map<Path, String> faults) {
  public static LessonFolder read(Path folder) throws IOException {
    var lessons = new ArrayList<Lesson>();
    var faults = new LinkedHashMap<Path, String>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file :
          files
              .filter(one -> one.toString().toLowerCase(Locale.ROOT).endsWith(".md"))
              .sorted()
              .toList()) {
        try {
          if (TextFiles.read(file).stripLeading().startsWith(Lesson.FENCE)) {
            lessons.add(Lesson.read(file));
          }
        } catch (IOException | IllegalArgumentException | ModelException fault) {
          faults.put(file, String.valueOf(fault.getMessage()));
        }
      }
    }
    return new LessonFolder(lessons, faults);
  }

  public boolean isEmpty() {
    return lessons.isEmpty() && faults.isEmpty();
  }
}
