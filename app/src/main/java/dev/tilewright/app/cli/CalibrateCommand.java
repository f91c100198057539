package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.calibrate.Calibration;
import dev.tilewright.app.calibrate.Calibrator;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.file.ProfileFiles;
import dev.tilewright.profiler.report.TextTable;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Fits a target to what Poplar measured. */
@Command(
    name = "calibrate",
    description =
        "Fits the target's rates and code sizes to measured profiles of a model, and writes a target file.")
final class CalibrateCommand implements Runnable {
  @Parameters(
      index = "0",
      paramLabel = "MODEL",
      description = "An ONNX file, or example:NAME, with the settings of the measurement.")
  String name = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "MEASURED",
      description = "A .pva.json, profile.pop, .twprofile or text summary.")
  List<Path> files = new ArrayList<>();

  @Option(
      names = "-o",
      required = true,
      paramLabel = "TARGET.toml",
      description = "Where to write the target.")
  Path output = Path.of("");

  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions settings = new SettingsOptions();
  @Spec @Nullable CommandSpec spec;

  @Override
  public void run() {
    if (!output.toString().toLowerCase(Locale.ROOT).endsWith(".toml")) {
      throw new SettingsException("-o must name a .toml file, but is " + output);
    }
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    List<NamedProfile> measured =
        files.stream()
            .map(file -> new NamedProfile(file.toString(), ProfileFiles.read(file).profile()))
            .toList();
    measured.stream()
        .filter(named -> named.profile().source() != Profile.Source.MEASURED)
        .forEach(
            named ->
                requireNonNull(spec)
                    .commandLine()
                    .getErr()
                    .println("warning: " + named.name() + " is itself an estimate"));
    Calibration result = Calibrator.calibrate(source.open(name), settings.resolve(name), measured);
    result.write(output);
    print("Cycles", result.operators(), Units::count, out);
    print("Memory", result.code(), Units::bytes, out);
    var constants = new TextTable("lrr").add("Constant", "Factor", "Within");
    result
        .fitted()
        .forEach(
            fitted ->
                constants.add(
                    fitted.name(),
                    Units.count(fitted.factor()),
                    "±" + Units.percent(fitted.deviation())));
    constants.print(out);
    out.println();
    result.summary().forEach(out::println);
    out.println("Wrote " + output + ". Use it with --set target=" + output + ".");
  }

  private static void print(
      String heading, List<Calibration.Row> rows, DoubleFunction<String> unit, PrintWriter out) {
    if (!rows.isEmpty()) {
      var table = new TextTable("lrrr").add(heading, "Measured", "Before", "After");
      rows.forEach(
          row ->
              table.add(
                  row.name(),
                  unit.apply(row.measured()),
                  Units.change(row.measured(), row.before()),
                  Units.change(row.measured(), row.after())));
      table.print(out);
      out.println();
    }
  }
}
