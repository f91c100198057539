package dev.tilewright.profiler.report;

import dev.tilewright.onnx.report.PlainText;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Rows of text in aligned columns. */
public final class TextTable {
  private final String alignments;
  private final List<List<String>> rows = new ArrayList<>();

  /** One letter for each column: {@code l} or {@code r}. */
  public TextTable(String alignments) {
    this.alignments = alignments;
  }

  public TextTable add(String... cells) {
    rows.add(Stream.of(cells).map(PlainText::of).toList());
    return this;
  }

  public void print(PrintWriter out) {
    int[] widths = new int[alignments.length()];
    Arrays.setAll(widths, i -> rows.stream().mapToInt(row -> row.get(i).length()).max().orElse(0));
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        String padding = " ".repeat(widths[i] - row.get(i).length());
        line.append("  ")
            .append(alignments.charAt(i) == 'r' ? padding + row.get(i) : row.get(i) + padding);
      }
      out.println(line.toString().stripTrailing());
    }
  }
}
