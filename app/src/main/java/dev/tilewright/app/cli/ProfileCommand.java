package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.file.ProfileFiles;
import dev.tilewright.profiler.report.JsonReport;
import dev.tilewright.profiler.report.TextReport;
import dev.tilewright.profiler.text.Verdicts;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Compiles models for the IPU model and reports what they cost. */
@Command(name = "profile", description = "Compiles models and reports their cycles and memory.")
final class ProfileCommand implements Callable<Integer> {
  @Parameters(
      arity = "1..*",
      paramLabel = "MODEL",
      description = "ONNX files, example:NAME, or saved profiles.")
  List<String> names = new ArrayList<>();

  @Option(names = "--json", description = "Print one line of JSON for each model.")
  boolean json;

  @Option(names = "--top", paramLabel = "N", description = "List this many ops; by default 10.")
  int top = 10;

  @Option(names = "--require-fit", description = "Exit with 1 unless every model is known to fit.")
  boolean requireFit;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description =
          "Also write a .twprofile, .html, .csv, .trace.json or .png file. May be repeated.")
  List<Path> outputs = new ArrayList<>();

  @Option(
      names = "--chart",
      paramLabel = "NAME",
      description =
          "What a .png shows: cycles (the default), timeline, memory, chip, liveness, proportion, roofline, block-cycles or block-memory.")
  @Nullable String chart;

  @Option(
      names = "--against",
      paramLabel = "PROFILE",
      description = "A saved profile to compare with in a .html, .csv or .png file.")
  @Nullable Path against;

  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions settings = new SettingsOptions();
  @Spec @Nullable CommandSpec spec;

  @Override
  public Integer call() {
    if (top < 1) {
      throw new SettingsException("--top must be at least 1, but is " + top);
    }
    if (!outputs.isEmpty() && names.size() > 1) {
      throw new SettingsException("-o takes one model, but " + names.size() + " were given");
    }
    var files =
        new ProfileOutputs(outputs, Optional.ofNullable(chart), Optional.ofNullable(against));

    List<String> failures = new ArrayList<>();
    for (String name : names) {
      List<NamedProfile> all = profiles(name);
      if (all.size() > 1 && !outputs.isEmpty()) {
        throw new SettingsException("-o takes one profile, but " + name + " holds " + all.size());
      }
      for (NamedProfile each : all) {
        report(each, names.size() > 1 || all.size() > 1);
        files.write(each.name(), each.profile());
        if (!each.profile().fits()) {
          failures.add(each.name() + ": " + Verdicts.qualifiedFit(each.profile()));
        }
      }
    }
    if (requireFit && !failures.isEmpty()) {
      throw new CommandFailure("--require-fit is not met by " + String.join(", ", failures));
    }
    return 0;
  }

  private void report(NamedProfile named, boolean amongOthers) {
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    PrintWriter err = spec.commandLine().getErr();
    Profile profile = named.profile();
    profile.warnings().forEach(warning -> err.println("warning: " + PlainText.of(warning)));
    err.flush();
    if (json) {
      JsonReport.write(named.name(), profile, out);
      profile.uncounted().forEach(gap -> err.println(PlainText.of(Verdicts.explain(gap))));
    } else {
      TextReport.write(named.name(), profile, top, out);
    }
    if (json || amongOthers) {
      out.println();
    }
    out.flush();
    if (profile.overflows()) {
      err.println(
          "To make it fit, 'tilewright fixes' lists changes with their price, and 'tilewright tune' searches.");
    }
  }

  private List<NamedProfile> profiles(String name) {
    if (!ProfileOutputs.isProfile(name)) {
      Settings resolved = settings.resolve(name);
      return List.of(
          new NamedProfile(name, Compiler.compile(source.open(name), resolved).profile()));
    }
    var given = requireNonNull(spec).commandLine().getParseResult();
    if (given.hasMatchedOption("--set") || given.hasMatchedOption("--config")) {
      throw new SettingsException(name + " is a saved profile, which settings cannot change");
    }
    List<NamedProfile> all = ProfileFiles.readAll(Path.of(name));
    return all.size() > 1 ? all : List.of(new NamedProfile(name, all.getFirst().profile()));
  }
}
