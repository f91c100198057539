package dev.tilewright.benchmarks.accuracy;

import dev.tilewright.onnx.report.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/**
 * Profiles each published system in a process of its own, and prints its time and its peak resident
 * memory, which Linux reports. Takes the launcher and the folder of the systems.
 */
public final class ColdStartBenchmark {
  private static final int POLL_MILLIS = 20;
  private static final int LISTED = 5;

  private record Run(String name, double seconds, long peakBytes) {}

  private ColdStartBenchmark() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Path folder = Path.of(args[1]);
    List<Run> runs = new ArrayList<>();
    for (Row row : Row.read(folder, "cases")) {
      runs.add(run(args[0], folder, row));
    }
    runs.sort(Comparator.comparingDouble(Run::seconds).reversed());
    System.out.println("| Case | Time | Peak memory |\n|---|--:|--:|");
    runs.stream().limit(LISTED).forEach(run -> print("`" + run.name + "`", run));
    print("The median of " + runs.size(), runs.get(runs.size() / 2));
    print("The largest in memory", Collections.max(runs, Comparator.comparingLong(Run::peakBytes)));
  }

  private static Run run(String launcher, Path folder, Row row)
      throws IOException, InterruptedException {
    String name = row.text("case");
    ProcessBuilder builder =
        new ProcessBuilder(
                launcher,
                "profile",
                folder.resolve(row.text("model")).toString(),
                "--config",
                folder.resolve(name + ".toml").toString())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD);
    // This process was itself started by the launcher, with another main class.
    builder.environment().keySet().removeIf(variable -> variable.startsWith("TILEWRIGHT_"));
    long start = System.nanoTime();
    Process process = builder.start();
    long peak = 0;
    while (!process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
      peak = Math.max(peak, peakBytes(process));
    }
    if (process.exitValue() != 0) {
      throw new IOException(name + " ended with status " + process.exitValue());
    }
    return new Run(name, (System.nanoTime() - start) / 1e9, peak);
  }

  private static long peakBytes(Process process) {
    try {
      return Files.readAllLines(Path.of("/proc", String.valueOf(process.pid()), "status")).stream()
          .filter(line -> line.startsWith("VmHWM:"))
          .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
          .sum();
    } catch (IOException ended) {
      return 0;
    }
  }

  private static void print(String label, Run run) {
    System.out.printf(
        Locale.ROOT, "| %s | %.1f s | %s |%n", label, run.seconds, Units.bytes(run.peakBytes));
  }
}
