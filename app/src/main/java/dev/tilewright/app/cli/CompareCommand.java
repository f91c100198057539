package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.inputs.NamedInputs;
import dev.tilewright.compiler.compare.Comparison;
import dev.tilewright.compiler.dataset.Forward;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.PlainText;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The {@code compare} command. It exits with 1 when a tensor diverges. */
@Command(
    name = "compare",
    description =
        "Runs two models, or one without and with its settings, and names the first tensor that diverges.")
final class CompareCommand implements Callable<Integer> {
  private static final int ROWS_SHOWN = 10;

  @Spec @Nullable CommandSpec spec;
  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions options = new SettingsOptions();

  @Parameters(
      index = "0",
      paramLabel = "A",
      description = "The reference: a model file, or example:NAME.")
  String first = "";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "B",
      description = "The other model. Without it, A is run as it stands and with the settings.")
  @Nullable String second;

  @Mixin InputSource feed = new InputSource();

  @Option(
      names = "--rtol",
      paramLabel = "R",
      description =
          "The tolerance as a share of each tensor's greatest magnitude; by default 1e-3, or 2e-2 with half precision.")
  @Nullable Double relative;

  @Option(
      names = "--atol",
      paramLabel = "T",
      description = "The absolute tolerance; by default 1e-6.")
  @Nullable Double absolute;

  @Option(names = "--json", description = "Print one line of JSON, with every tensor.")
  boolean json;

  @Override
  public Integer call() {
    if (Stream.of(relative, absolute)
        .anyMatch(tolerance -> tolerance != null && !(tolerance >= 0))) {
      throw new SettingsException("--rtol and --atol cannot be negative");
    }
    if (feed.files.isEmpty() && !feed.random) {
      throw new SettingsException("give --inputs, or --random-inputs");
    }
    Model model = source.open(first);
    Settings settings = options.resolve(first);
    Comparison comparison =
        new Comparison(
            new Comparison.Side(model, second == null ? Forward.plain(settings) : settings),
            second == null
                ? new Comparison.Side(model, settings)
                : new Comparison.Side(source.open(second), options.resolve(second)),
            NamedInputs.read(feed.files, model, settings),
            feed.random);
    Tolerance usual = comparison.usualTolerance();
    Comparison.Report report =
        comparison.run(
            new Tolerance(
                Objects.requireNonNullElse(relative, usual.relative()),
                Objects.requireNonNullElse(absolute, usual.absolute())),
            _ -> {});
    CommandLine line = requireNonNull(spec).commandLine();
    report.notes().forEach(note -> line.getErr().println(PlainText.of(note)));
    if (json) {
      line.getOut().println(asJson(report));
    } else {
      print(report, line.getOut());
    }
    return report.firstDivergence().isPresent() ? 1 : 0;
  }

  private static void print(Comparison.Report report, PrintWriter out) {
    out.println(PlainText.of(report.verdict()));
    List<Comparison.Row> rows = report.rows();
    int divergence = report.firstDivergence().map(rows::indexOf).orElse(-1);
    out.printf(
        "%n%6s  %9s  %s%n",
        "Depth", "Error", divergence < 0 ? "The largest errors" : "Round the first divergence");
    (divergence < 0
            ? rows.stream().sorted(Comparator.comparingDouble(row -> -row.deviation().error()))
            : rows.stream().skip(Math.max(0, divergence - ROWS_SHOWN / 3)))
        .limit(ROWS_SHOWN)
        .forEach(
            row ->
                out.printf(
                    Locale.ROOT,
                    "%6d  %9s%s %s%n",
                    row.depth(),
                    row.deviation(),
                    row.diverges() ? "*" : " ",
                    PlainText.of(row.tensor() + " (" + row.node().opType() + ")")));
  }

  private static String asJson(Comparison.Report report) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put(
                "firstDivergence",
                report.firstDivergence().map(Comparison.Row::tensor).orElse(null))
            .put("rtol", report.tolerance().relative())
            .put("atol", report.tolerance().absolute());
    ArrayNode tensors = json.putArray("tensors");
    for (Comparison.Row row : report.rows()) {
      double error = row.deviation().error();
      tensors
          .addObject()
          .put("tensor", row.tensor())
          .put("node", row.node().label())
          .put("type", row.node().opType())
          .put("depth", row.depth())
          .put("error", Double.isFinite(error) ? Double.valueOf(error) : null)
          .put("diverges", row.diverges());
    }
    return json.toString();
  }
}
