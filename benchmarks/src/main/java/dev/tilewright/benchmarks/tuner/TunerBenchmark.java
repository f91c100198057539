package dev.tilewright.benchmarks.tuner;

import dev.tilewright.benchmarks.Workloads;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Goal;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.compiler.tune.Tuner;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * Prints a Markdown table of estimated throughput on 1 to 8 Mk2 IPUs, and exits with 1 if the tuner
 * is ever behind.
 */
public final class TunerBenchmark {
  private static final String TRAIN = "train:";
  private static final List<Double> PROPORTIONS =
      List.of(0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0);

  private TunerBenchmark() {}

  public static void main(String[] args) {
    Goal goal = Goal.DEFAULT.withTrials(Integer.parseInt(args[0]));
    boolean behind = false;
    System.out.println(
        "| Model | IPUs | Automatic, samples/s | Tuned, samples/s | Gain |\n|---|--:|--:|--:|--:|");
    for (String name : List.of(args).subList(1, args.length)) {
      Path file = Path.of(name.replaceFirst("^" + TRAIN, ""));
      Design design = name.startsWith(TRAIN) ? training(file) : inference(file);
      for (int ipus = 1; ipus <= 8; ipus *= 2) {
        Design start = new Design(design.model(), design.settings().with(DeviceOptions.IPUS, ipus));
        OptionalDouble automatic = automatic(start, ipus);
        Trial tuned = Tuner.tune(start, goal, Tuner.Progress.NONE).best();
        behind |=
            automatic.isPresent()
                && (!tuned.fits() || tuned.samplesPerSecond() < automatic.getAsDouble());
        System.out.printf(
            Locale.ROOT,
            "| %s%s | %d | %s | %s | %s |%n",
            file.toAbsolutePath().resolveSibling("").getFileName(),
            name.startsWith(TRAIN) ? ", training" : "",
            ipus,
            figure(automatic),
            figure(
                tuned.fits()
                    ? OptionalDouble.of(tuned.samplesPerSecond())
                    : OptionalDouble.empty()),
            automatic.isEmpty()
                ? ""
                : String.format(
                    Locale.ROOT,
                    "%+.0f%%",
                    100 * (tuned.samplesPerSecond() / automatic.getAsDouble() - 1)));
      }
    }
    System.exit(behind ? 1 : 0);
  }

  private static OptionalDouble automatic(Design design, int ipus) {
    Settings settings =
        design
            .settings()
            .with("virtualGraphMode", "Auto")
            .with(PlacementOptions.PIPELINING, ipus > 1);
    return PROPORTIONS.stream()
        .map(
            proportion ->
                Compiler.compile(
                        design.model(),
                        settings.with(PlanningOptions.AVAILABLE_MEMORY_PROPORTION, proportion))
                    .profile())
        .filter(profile -> profile.fits() && !profile.marginal())
        .mapToDouble(Profile::samplesPerSecond)
        .max();
  }

  private static Design inference(Path file) {
    Model model = ModelReader.read(file);
    return new Design(model, Workloads.atBatch(model, 2).with(FlowOptions.BATCHES_PER_STEP, 64));
  }

  /** SGD with momentum on the mean of the first output, accumulated over 64 micro-batches of 8. */
  static Design training(Path file) {
    Model model = ModelReader.read(file);
    Node loss =
        Node.of(
            Operator.GRAPHCORE,
            "IdentityLoss",
            List.of(model.graph().outputs().getFirst().name()),
            List.of("loss"),
            Attributes.EMPTY.with("reduction", "Mean"));
    return new Design(
        model
            .withOpset(Operator.GRAPHCORE, 1)
            .withGraph(
                model
                    .graph()
                    .withNodes(
                        Stream.concat(model.graph().nodes().stream(), Stream.of(loss)).toList())),
        Settings.fromToml(
            "loss = 'loss'\ndims.batch = 8\noptimizer.defaultMomentum = 0.9\nenableGradientAccumulation = true\naccumulationFactor = 64"));
  }

  private static String figure(OptionalDouble samples) {
    return samples.isEmpty()
        ? "does not fit"
        : String.format(Locale.ROOT, "%,.0f", samples.getAsDouble());
  }
}
