package dev.tilewright.benchmarks.accuracy;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.report.Units;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Fills the tables into the text of the accuracy page. */
final class AccuracyPage {
  private AccuracyPage() {}

  static String of(Results results, SystemsSection systems) throws IOException {
    String template;
    try (InputStream text = requireNonNull(AccuracyPage.class.getResourceAsStream("accuracy.md"))) {
      template = new String(text.readAllBytes(), StandardCharsets.UTF_8);
    }
    return template
        .replace("{{cycles}}", errors(results.cycles().stream()))
        .replace("{{systems}}", systems.summary())
        .replace("{{families}}", systems.families())
        .replace("{{code}}", systems.codeSizes())
        .replace("{{memory}}", errors(results.memory().stream()))
        .replace("{{matmuls}}", matmuls(results.matmuls()))
        .replace("{{networks}}", networks(results.networks()));
  }

  private static String errors(Stream<ErrorGroup> groups) {
    return table(
        "| Kind | Rows | Median error | 90th percentile | Mean signed error | Worst row |\n|---|--:|--:|--:|--:|---|",
        groups.map(
            group ->
                List.of(
                    group.title(),
                    String.valueOf(group.comparisons().size()),
                    percent(group.percentile(0.5)),
                    percent(group.percentile(0.9)),
                    signed(group.bias()),
                    signed(group.worst().error())
                        + " `"
                        + group.worst().name()
                        + "` on "
                        + group.worst().target())));
  }

  private static String matmuls(List<Comparison> rows) {
    return table(
        "| m × k × n | Chip | Measured, µs | Estimated, µs | Error |\n|---|---|--:|--:|--:|",
        rows.stream()
            .map(
                c ->
                    List.of(
                        c.name(),
                        c.target(),
                        whole(c.measured()),
                        whole(c.estimate()),
                        signed(c.error()))));
  }

  private static String networks(List<Results.Network> rows) {
    return table(
        "| Model | Chip | Measured, samples/s | Estimated, samples/s | Ratio | Estimated to fit |\n|---|---|--:|--:|--:|---|",
        rows.stream()
            .map(
                row -> {
                  Comparison c = row.throughput();
                  return List.of(
                      c.name() + (row.packed() ? " (packed)" : ""),
                      c.target(),
                      whole(c.measured()),
                      whole(c.estimate()),
                      String.format(Locale.ROOT, "%.2f", c.error() + 1),
                      row.fits() ? "yes" : "no");
                }));
  }

  static String table(String header, Stream<List<String>> rows) {
    String body =
        rows.map(cells -> "\n| " + String.join(" | ", cells) + " |").collect(Collectors.joining());
    return body.isEmpty() ? "None was compared." : header + body;
  }

  private static String whole(double value) {
    return Units.exact(Math.round(value));
  }

  private static String percent(double share) {
    return Math.round(100 * share) + "%";
  }

  private static String signed(double share) {
    return (Math.round(100 * share) < 0 ? "−" : "+") + percent(Math.abs(share));
  }
}
