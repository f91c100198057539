package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Explanation;
import dev.tilewright.compiler.tune.Fixes;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.report.PlainText;
import java.io.PrintWriter;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "fixes",
    description =
        "Lists the changes that would help, each with the bytes it saves and the cycles it costs.")
final class FixesCommand implements Runnable {
  @Spec @Nullable CommandSpec spec;
  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions options = new SettingsOptions();
  @Mixin DesignOutput output = new DesignOutput();
  @Mixin Headroom headroom = new Headroom();

  @Parameters(paramLabel = "MODEL", description = "An .onnx file, or example:NAME.")
  String name = "";

  @Option(
      names = "--apply",
      paramLabel = "N",
      description = "Write the model and settings with the fix of this number.")
  @Nullable Integer chosen;

  @Override
  public void run() {
    if ((chosen != null) != output.isWanted()) {
      throw new SettingsException("--apply and -o go together");
    }
    Settings settings = options.resolve(name);
    PrintWriter err = requireNonNull(spec).commandLine().getErr();
    Set<Integer> shown = new HashSet<>();
    List<Fixes.Fix> fixes =
        Fixes.of(
            new Design(source.open(name), settings),
            headroom.share(),
            found -> {
              found.stream()
                  .filter(fix -> shown.add(fix.trial().number()))
                  .forEach(
                      fix ->
                          err.println(
                              PlainText.of(
                                  "Found: "
                                      + fix.title()
                                      + ". "
                                      + Explanation.outcome(fix.trial()))));
              err.flush();
            });
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    out.println(
        fixes.isEmpty()
            ? "No change helps noticeably."
            : " N  Fits  Largest tile  Cycles per sample  Change (estimated)");
    for (int i = 0; i < fixes.size(); i++) {
      Fixes.Fix fix = fixes.get(i);
      out.printf(
          Locale.ROOT,
          "%2d  %-4s  %+,8.1f KiB  %+,9.0f %+6.1f%%  %s%n",
          i + 1,
          fix.trial().fits() ? "yes" : fix.trial().withinTile() ? "just" : "no",
          -fix.bytesSaved() / 1024.0,
          fix.cyclesPaid(),
          100 * fix.shareOfCyclesPaid(),
          PlainText.of(fix.title()));
    }
    if (chosen != null) {
      if (chosen < 1 || chosen > fixes.size()) {
        throw new SettingsException("there is no fix " + chosen);
      }
      output.write(fixes.get(chosen - 1).trial().design(), source, out);
    }
  }
}
