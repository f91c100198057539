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
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;

/**
 * Sets the designs that the tuner judges in a second, by compiling them or by a bound, and the time
 * of a new profile after an annotation, beside those of release 0.1.0. Takes a built checkout of
 * that release and a transformer. Each build runs this same class, in the JVM that its own launcher
 * starts.
 */
public final class TrialRateBenchmark {
  private static final String RELEASED = "--released";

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
    if (args[0].equals(RELEASED)) {
      measure(false, Path.of(args[1])).forEach(System.out::println);
      return;
    }
    List<Double> before = inRelease(Path.of(args[0]), args[1]);
    List<Double> now = measure(true, Path.of(args[1]));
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

  private static List<Double> inRelease(Path checkout, String model) throws IOException {
    ProcessBuilder launcher =
        new ProcessBuilder(checkout.resolve("tilewright").toString(), RELEASED, model);
    launcher.environment().put("TILEWRIGHT_MAIN", TrialRateBenchmark.class.getName());
    launcher
        .environment()
        .put(
            "TILEWRIGHT_CLASSPATH",
            TrialRateBenchmark.class.getProtectionDomain().getCodeSource().getLocation().getPath());
    Process process = launcher.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    try (BufferedReader lines = process.inputReader()) {
      List<Double> figures = lines.lines().map(Double::valueOf).toList();
      if (figures.size() != ROWS.size()) {
        throw new IOException("The run with the release failed");
      }
      return figures;
    }
  }

  private static List<Double> measure(boolean reuses, Path file) {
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
    List<Double> figures = new ArrayList<>();
    for (Design design : List.of(inference, onFourIpus(new Design(training.model(), half)))) {
      rates(design, reuses);
      figures.addAll(rates(design, reuses));
    }
    figures.add(
        millisAfterAnnotation(inference, reuses ? new Recompiler()::compile : Compiler::compile));
    return figures;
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

  /**
   * The designs judged and those compiled in a second, searching again and again. The first call
   * warms up.
   */
  private static List<Double> rates(Design design, boolean rulesOut) {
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
    return List.of((compiled + ruledOut) / seconds, compiled / seconds);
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
