package dev.tilewright.benchmarks.speed;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.decoder.Decoder;
import dev.tilewright.compiler.plan.Planner;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.Units;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * Prints a Markdown table of the time and heap that profiling a decoder on 32 IPUs takes, from
 * reading its file on, with no plans cached.
 */
public final class DecoderBenchmark {
  private static final int ROUNDS = 5;

  private DecoderBenchmark() {}

  public static void main(String[] args) {
    System.out.println(
        "| Model | Tensor parallelism | First profile | Median of "
            + ROUNDS
            + " more | Peak heap |\n|---|---|---|---|---|");
    for (String file : args) {
      for (int group : new int[] {8, 1}) {
        double first = seconds(Path.of(file), group);
        double median =
            IntStream.range(0, ROUNDS)
                .mapToDouble(_ -> seconds(Path.of(file), group))
                .sorted()
                .toArray()[ROUNDS / 2];
        long peak =
            ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getPeakUsage().getUsed())
                .sum();
        System.out.printf(
            "| %s | %d | %s | %s | %s |%n",
            Path.of(file).toAbsolutePath().resolveSibling("").getFileName(),
            group,
            Units.seconds(first),
            Units.seconds(median),
            Units.bytes(peak));
      }
    }
  }

  private static double seconds(Path file, int group) {
    Planner.clearCache();
    long start = System.nanoTime();
    Model model = ModelReader.read(file);
    Settings system =
        Settings.DEFAULTS
            .with("ipus", "32")
            .with("virtualGraphMode", "Auto")
            .with("tensorParallel", Integer.toString(group));
    Compiler.compile(
        model,
        Decoder.of(model, system).orElseThrow().settingsFor(Decoder.Step.decode(1, 1024), system));
    return (System.nanoTime() - start) / 1e9;
  }
}
