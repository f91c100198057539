package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.sweep.SweepFiles;
import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Sweep;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.report.TextTable;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "sweep",
    description = "Profiles each combination of the values of one or two settings.")
final class SweepCommand implements Runnable {
  @Spec @Nullable CommandSpec spec;
  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions options = new SettingsOptions();

  @Parameters(paramLabel = "MODEL", description = "An .onnx file, or example:NAME.")
  String name = "";

  @Option(
      names = "--over",
      required = true,
      paramLabel = "KEY=A,B,C",
      description = "A setting, or batch, and its values. May be given twice.")
  List<String> over = new ArrayList<>();

  @Option(names = "--json", description = "Print one line of JSON.")
  boolean json;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Also write a .csv, .svg or .png file. May be repeated.")
  List<Path> outputs = new ArrayList<>();

  @Override
  public void run() {
    outputs.forEach(SweepFiles::extensionOf);
    Sweep sweep = new Sweep(over.stream().map(SweepCommand::axis).toList());
    Settings settings = options.resolve(name);
    List<Sweep.Point> points = sweep.run(new Design(source.open(name), settings), _ -> {});
    var files = new SweepFiles(name, sweep, points);
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    if (json) {
      out.println(files.json());
    } else {
      print(sweep, points, out);
    }
    out.flush();
    if (points.stream().allMatch(point -> point.trial().isEmpty())) {
      throw new CommandFailure("Every point was refused: " + points.getFirst().note());
    }
    outputs.forEach(files::write);
  }

  private static Sweep.Axis axis(String text) {
    int equals = text.indexOf('=');
    if (equals < 1) {
      throw new SettingsException("--over takes KEY=A,B,C, but is '" + text + "'");
    }
    return Sweep.Axis.of(text.substring(0, equals), text.substring(equals + 1));
  }

  private static void print(Sweep sweep, List<Sweep.Point> points, PrintWriter out) {
    TextTable table = new TextTable("r".repeat(sweep.axes().size()) + "rrrll");
    add(
        table,
        sweep.axes().stream().map(Sweep.Axis::key).toList(),
        "Samples/s",
        "Latency",
        "Largest tile",
        "Verdict",
        "");
    for (Sweep.Point point : points) {
      Optional<Trial> trial = point.trial();
      add(
          table,
          point.values(),
          trial.map(known -> Units.count(known.samplesPerSecond())).orElse(""),
          trial.map(known -> Units.seconds(known.latencySeconds())).orElse(""),
          trial.map(known -> Units.bytes(known.maxTileBytes())).orElse(""),
          point.verdict(),
          point.note());
    }
    table.print(out);
    out.println(
        PlainText.of(
            Sweep.best(points)
                    .map(best -> "Best that fits: " + sweep.describe(best))
                    .orElse("Nothing fits")
                + ". All figures are estimated."));
  }

  private static void add(TextTable table, List<String> values, String... figures) {
    table.add(
        Stream.concat(values.stream(), Stream.of(figures))
            .map(PlainText::of)
            .toArray(String[]::new));
  }
}
