package dev.tilewright.benchmarks.accuracy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Regenerates the accuracy page from a folder of measurements. */
@Command(name = "accuracy", description = "Compares the IPU model with measurements. ")
public final class AccuracyBenchmark implements Callable<Integer> {
  @Parameters(paramLabel = "MEASUREMENTS", description = "The folder of CSV files.")
  Path measurements = Path.of("");

  @Option(
      names = "--models",
      paramLabel = "DIR",
      description = "Holds NAME/model.onnx for the whole models.")
  @Nullable Path models;

  @Option(
      names = "--systems",
      paramLabel = "DIR",
      description = "Holds cases.csv, code.csv and the settings of whole systems.")
  @Nullable Path systems;

  @Option(
      names = "--docs",
      paramLabel = "DIR",
      description = "Where to write the page. By default docs.")
  Path docs = Path.of("docs");

  @Option(names = "--rows", description = "Print every comparison.")
  boolean rows;

  public static void main(String[] args) {
    System.exit(
        new CommandLine(new AccuracyBenchmark())
            .setExecutionExceptionHandler(
                (failure, line, _) -> {
                  line.getErr().println("accuracy: " + failure.getMessage());
                  return 2;
                })
            .execute(args));
  }

  @Override
  public Integer call() throws IOException {
    Results results = Results.of(measurements, Optional.ofNullable(models));
    if (results.cycles().isEmpty()) {
      throw new IOException(measurements + " holds no measurements such as matmul.csv or conv.csv");
    }
    if (rows) {
      results.cycles().forEach(group -> print("cycles", group));
      results.memory().forEach(group -> print("bytes", group));
    }
    Files.createDirectories(docs);
    SystemsSection whole = SystemsSection.of(Optional.ofNullable(systems));
    Files.writeString(docs.resolve("accuracy.md"), AccuracyPage.of(results, whole));
    Files.writeString(
        docs.resolve("accuracy.svg"),
        ScatterPlot.of(results.cycles(), "Poplar's cycles", "estimated cycles"));
    Files.writeString(
        docs.resolve("accuracy-systems.svg"),
        ScatterPlot.of(whole.byTask(), "samples/s on real IPUs", "estimated samples/s"));
    System.out.println("Wrote " + docs.resolve("accuracy.md"));
    return 0;
  }

  private static void print(String unit, ErrorGroup group) {
    for (Comparison c : group.comparisons()) {
      System.out.printf(
          Locale.ROOT,
          "%-40s %-4s %12.0f %12.0f %-6s %+5.0f%%%n",
          c.name(),
          c.target(),
          c.measured(),
          c.estimate(),
          unit,
          100 * c.error());
    }
  }
}
