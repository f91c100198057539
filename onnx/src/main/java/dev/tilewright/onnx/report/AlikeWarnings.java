package dev.tilewright.onnx.report;

import dev.tilewright.onnx.model.Problem;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes one problem of many warnings that differ only in the names that they quote. */
public final class AlikeWarnings {
  private static final Pattern QUOTED = Pattern.compile("'[^']*'");
  private static final int FEWEST_MERGED = 3;

  private AlikeWarnings() {}

  /**
   * The problems in their order. A merged one has the first's words, the count, and all the nodes.
   */
  public static List<Problem> merged(List<Problem> problems) {
    Map<Object, List<Problem>> byKind = new LinkedHashMap<>();
    for (Problem problem : problems) {
      Object kind =
          problem.isError() ? problem : QUOTED.matcher(problem.message()).replaceAll("''");
      byKind.computeIfAbsent(kind, _ -> new ArrayList<>()).add(problem);
    }
    return byKind.values().stream()
        .flatMap(alike -> alike.size() < FEWEST_MERGED ? alike.stream() : Stream.of(asOne(alike)))
        .toList();
  }

  private static Problem asOne(List<Problem> alike) {
    Problem first = alike.getFirst();
    return new Problem(
        first.severity(),
        first.message() + " (and " + Units.exact(alike.size() - 1) + " more like it)",
        first.remedy(),
        alike.stream().flatMap(problem -> problem.nodes().stream()).distinct().toList());
  }
}
