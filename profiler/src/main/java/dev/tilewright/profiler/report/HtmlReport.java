package dev.tilewright.profiler.report;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.analysis.Findings;
import dev.tilewright.profiler.analysis.Grouping;
import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.analysis.NextStep;
import dev.tilewright.profiler.analysis.OpColumn;
import dev.tilewright.profiler.analysis.OpTree;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.Chart;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.StandardChart;
import dev.tilewright.profiler.text.Verdicts;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import javax.imageio.ImageIO;

/** One page with the summary, the charts and the ops. It has no script and loads nothing. */
final class HtmlReport {
  private static final int MOST_OPS = 200;
  private static final String HEAD =
      """
      <!DOCTYPE html>
      <html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
      <meta name="viewport" content="width=device-width">
      <style>
      body { font: 14px/1.5 Inter, system-ui, sans-serif; color: #24292f; background: white; max-width: 1100px; margin: 2em auto; padding: 0 1em }
      table { border-collapse: collapse; margin: 1em 0 }
      th, td { padding: 3px 12px; border-bottom: 1px solid #e4e8ec; text-align: right; white-space: nowrap }
      th:first-child, td:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere }
      img { width: 100% }
      </style>""";

  private final Subject subject;
  private final Profile profile;
  private final PrintWriter out;

  private HtmlReport(Subject subject, PrintWriter out) {
    this.subject = subject;
    this.profile = subject.profile();
    this.out = out;
  }

  static void write(String name, Subject subject, PrintWriter out) {
    HtmlReport report = new HtmlReport(subject, out);
    out.println(HEAD);
    report.element("title", name);
    out.println("</head><body>");
    report.summary(name);
    subject.comparison().ifPresent(report::changes);
    Stream.of(StandardChart.values()).forEach(report::chart);
    report.ops();
    out.println("</body></html>");
  }

  private void summary(String name) {
    element("h1", name);
    element("p", Verdicts.headline(profile) + " on " + Verdicts.machine(profile));
    out.println("<ul>");
    Findings.of(profile).forEach(finding -> element("li", finding.text()));
    profile.warnings().forEach(warning -> element("li", warning));
    out.println("</ul>");
    NextStep.of(profile).ifPresent(next -> element("p", "Next: " + next.advice()));
    table(
        subject
            .comparison()
            .map(pinned -> DiffReport.figures(pinned.before(), profile))
            .orElseGet(
                () ->
                    Stream.concat(
                            Stream.of(List.of("Figure", Verdicts.basis(profile))),
                            Stream.of(Metric.values())
                                .map(figure -> List.of(figure.label(), figure.text(profile))))
                        .toList()));
  }

  private void changes(Comparison comparison) {
    element("h2", "Changes from " + comparison.name());
    table(DiffReport.ops(comparison, MOST_OPS));
  }

  private void chart(StandardChart kind) {
    element("h2", kind.title());
    kind.whyNot(profile)
        .ifPresentOrElse(
            why -> element("p", why),
            () -> {
              Chart chart = kind.of(subject, ChartTheme.LIGHT);
              var png = new ByteArrayOutputStream();
              try {
                ImageIO.write(
                    chart.image(
                        1100,
                        kind == StandardChart.TIMELINE
                            ? Math.min(
                                900,
                                140
                                    + 70
                                        * profile.run().ipusPerReplica()
                                        * (subject.comparison().isPresent() ? 2 : 1))
                            : 300,
                        1.5),
                    "png",
                    png);
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
              element("p", chart.overview().title());
              out.println(
                  "<img alt=\""
                      + kind.title()
                      + " chart\" src=\"data:image/png;base64,"
                      + Base64.getEncoder().encodeToString(png.toByteArray())
                      + "\">");
            });
  }

  private void ops() {
    if (!profile.has(ProfilePart.OPS)) {
      return;
    }
    List<OpTree> ops = OpTree.of(Subject.of(profile), Grouping.OP, "");
    element(
        "h2",
        ops.size() > MOST_OPS
            ? "The " + MOST_OPS + " costliest of " + Units.counted(ops.size(), "op")
            : "Operations");
    List<OpColumn> columns = OpColumn.of(Subject.of(profile));
    List<List<String>> rows =
        new ArrayList<>(
            List.of(
                Stream.concat(
                        Stream.of("Name", "Type", "Pass"), columns.stream().map(OpColumn::title))
                    .toList()));
    ops.stream()
        .sorted(Comparator.comparingLong(row -> -row.now().cycles().total()))
        .limit(MOST_OPS)
        .forEach(
            row ->
                rows.add(
                    Stream.concat(
                            Stream.of(
                                row.label(),
                                row.op().orElseThrow().type(),
                                row.op().orElseThrow().pass().toString()),
                            columns.stream().map(column -> column.text(row)))
                        .toList()));
    table(rows);
  }

  private void table(List<List<String>> rows) {
    out.println("<table>");
    for (int row = 0; row < rows.size(); row++) {
      out.print("<tr>");
      for (String cell : rows.get(row)) {
        element(row == 0 ? "th" : "td", cell);
      }
      out.println("</tr>");
    }
    out.println("</table>");
  }

  /** All text reaches the page through here. */
  private void element(String tag, String text) {
    String escaped =
        PlainText.of(text)
            .replace("&", "&amp;")
            .replace("<", "&lt;")
            .replace(">", "&gt;")
            .replace("\"", "&quot;");
    out.print("<" + tag + ">" + escaped + "</" + tag + ">");
  }
}
