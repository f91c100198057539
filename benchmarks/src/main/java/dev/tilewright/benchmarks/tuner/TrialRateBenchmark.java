package dev.tilewright.benchmarks.tuner;

import dev.tilewright.compiler.Compilation;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.Recompiler;
import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Goal;
import dev.tilewright.compiler.tune.Tuner;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.model.Model;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/**
 * Sets the designs that the tuner judges in a second, by compiling them or by a bound, and the time
 * of a new profile after an annotation, beside those of release 0.1.0. Takes a built checkout of
 * that release and a transformer. Each build runs this same class in a JVM of its own.
 */
public final class TrialRateBenchmark {
  private static final String RELEASED = "--released";
  private static final String PRESENT = "--present";
  private static final List<String> ROWS =
      List.of(
          "Designs a second, inference",
          "Of those, compiled",
          "Designs a second, training",
          "Of those, compiled",
          "Milliseconds to a new profile");
  private static final int SECONDS = 20;
  private static final int ROUNDS = 120;

  private TrialRateBenchmark() {}

  public static void main(String[] args) throws IOException {
    if (args[0].equals(RELEASED) || args[0].equals(PRESENT)) {
      measure(args[0].equals(PRESENT), Path.of(args[1]));
      return;
    }
    String own = System.getProperty("java.class.path");
    Path app = Path.of(args[0], "app", "target");
    String benchmarks =
        TrialRateBenchmark.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    List<Double> before =
        figures(
            benchmarks
                + File.pathSeparator
                + Files.readString(app.resolve("classpath.txt")).strip(),
            RELEASED,
            args[1]);
    List<Double> now = figures(own, PRESENT, args[1]);
    System.out.println("| | 0.1.0 | Now | Ratio |\n|---|--:|--:|--:|");
    for (int i = 0; i < ROWS.size(); i++) {
      System.out.printf(
          Locale.ROOT,
          "| %s | %.1f | %.1f | %.2f |%n",
          ROWS.get(i),
          before.get(i),
          now.get(i),
          now.get(i) / before.get(i));
    }
  }

  private static List<Double> figures(String classPath, String build, String model)
      throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process process =
        new ProcessBuilder(
                java,
                "-Xmx3g",
                "-XX:+UseParallelGC",
                "-cp",
                classPath,
                TrialRateBenchmark.class.getName(),
                build,
                model)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (BufferedReader lines = process.inputReader()) {
      List<Double> figures = lines.lines().map(Double::valueOf).toList();
      if (figures.size() != ROWS.size()) {
        throw new IOException("The run with " + build + " failed");
      }
      return figures;
    }
  }

  private static void measure(boolean reuses, Path file) {
    // Settings are given by key, since the classes of the options differ between the builds.
    Design inference =
        onFourIpus(
            new Design(
                ModelReader.read(file),
                Settings.fromToml("dims.batch = 2\ndims.sequence = 128\nbatchesPerStep = 64")));
    Design training = TunerBenchmark.training(file);
    Settings half =
        training
            .settings()
            .with("dims.batch", "2")
            .with("dims.sequence", "128")
            .with("precision", "half");
    printRates(inference, reuses);
    printRates(onFourIpus(new Design(training.model(), half)), reuses);
    System.out.println(
        millisAfterAnnotation(inference, reuses ? new Recompiler()::compile : Compiler::compile));
  }

  private static Design onFourIpus(Design design) {
    return new Design(
        design.model(),
        design
            .settings()
            .with("ipus", "4")
            .with("virtualGraphMode", "Auto")
            .with("enablePipelining", "true"));
  }

  /** Searches again and again: once through the time to warm up, and once to count. */
  private static void printRates(Design design, boolean rulesOut) {
    for (int round = 0; round < 2; round++) {
      long start = System.nanoTime();
      long end = start + TimeUnit.SECONDS.toNanos(SECONDS);
      int compiled = 0;
      int ruledOut = 0;
      while (System.nanoTime() < end) {
        Tuner.Result result = Tuner.tune(design, Goal.DEFAULT, (_, _) -> System.nanoTime() < end);
        compiled += result.trials().size();
        ruledOut += rulesOut ? result.ruledOut() : 0;
      }
      double seconds = (System.nanoTime() - start) / 1e9;
      if (round == 1) {
        System.out.println((compiled + ruledOut) / seconds);
        System.out.println(compiled / seconds);
      }
    }
  }

  /** The median of the later rounds, each of which gives one more matmul a proportion. */
  private static double millisAfterAnnotation(
      Design design, BiFunction<Model, Settings, Compilation> compiler) {
    Model model = design.model();
    List<String> products =
        model.graph().nodes().stream()
            .filter(node -> node.opType().equals("MatMul"))
            .map(node -> node.output(0))
            .toList();
    double[] millis = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      model =
          Annotate.of(List.of(products.get(round % products.size())))
              .withAvailableMemoryProportion(Change.to(0.1 + 0.1 * (round % 3)))
              .apply(model);
      long start = System.nanoTime();
      compiler.apply(model, design.settings()).profile();
      millis[round] = (System.nanoTime() - start) / 1e6;
    }
    return Arrays.stream(millis).skip(ROUNDS / 2).sorted().toArray()[ROUNDS / 4];
  }
}
