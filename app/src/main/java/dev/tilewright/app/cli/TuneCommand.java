package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.tune.Design;
import dev.tilewright.compiler.tune.Explanation;
import dev.tilewright.compiler.tune.Goal;
import dev.tilewright.compiler.tune.Pins;
import dev.tilewright.compiler.tune.Tuner;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.PlainText;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "tune",
    description =
        "Searches annotations and settings for the best design that fits. Ctrl+C stops it with the best so far.")
final class TuneCommand implements Callable<Integer> {
  @Spec @Nullable CommandSpec spec;
  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions options = new SettingsOptions();
  @Mixin DesignOutput output = new DesignOutput();
  @Mixin Headroom headroom = new Headroom();

  @Parameters(paramLabel = "MODEL", description = "An .onnx file, or example:NAME.")
  String name = "";

  @Option(
      names = "--objective",
      paramLabel = "GOAL",
      description = "throughput (the default), latency or memory.")
  Goal.Objective objective = Goal.Objective.THROUGHPUT;

  @Option(
      names = "--seconds",
      paramLabel = "S",
      description = "The time budget: by default 30, or none if --trials is given.")
  @Nullable Double seconds;

  @Option(
      names = "--trials",
      paramLabel = "N",
      description = "The most designs to compile. The same seed and number give the same answer.")
  @Nullable Integer trials;

  @Option(names = "--seed", paramLabel = "N", description = "Varies the order of the search.")
  long seed;

  @Option(names = "--allow-half", description = "May choose half precision and half partials.")
  boolean allowHalf;

  @Option(
      names = "--allow-batch",
      description = "May change the batch size and the gradient accumulation.")
  boolean allowBatch;

  @Option(
      names = "--global-batch",
      paramLabel = "N",
      description =
          "Choose the batch size, the accumulation and the replicas so that their product is N, to within 2%%.")
  @Nullable Long globalBatch;

  @Option(
      names = "--hold",
      paramLabel = "KEY",
      description = "Leave this setting as it is, such as enablePipelining. May be repeated.")
  List<String> held = new ArrayList<>();

  @Option(names = "--keep-annotations", description = "Pin every annotation that the model has.")
  boolean keepAnnotations;

  @Override
  public Integer call() {
    Duration time =
        seconds != null
            ? Duration.ofMillis((long) (1000 * seconds))
            : trials != null ? Duration.ofDays(1) : Goal.DEFAULT.time();
    Goal goal =
        new Goal(
            objective,
            allowHalf,
            allowBatch,
            headroom.share(),
            time,
            trials != null ? trials : Goal.DEFAULT.trials(),
            seed,
            globalBatch == null ? OptionalLong.empty() : OptionalLong.of(globalBatch),
            Set.copyOf(held));
    Settings settings = options.resolve(name);
    Model model = source.open(name);
    if (keepAnnotations) {
      model =
          Pins.set(
                  model,
                  model.allGraphs().stream().flatMap(graph -> graph.nodes().stream()).toList(),
                  true)
              .apply(model);
    }
    try (GracefulStop stop = new GracefulStop()) {
      return tune(new Design(model, settings), goal, stop);
    }
  }

  private int tune(Design design, Goal goal, GracefulStop stop) {
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    PrintWriter err = spec.commandLine().getErr();
    Tuner.Result result =
        Tuner.tune(
            design,
            goal,
            (trial, best) -> {
              if (trial.number() == best.number()) {
                err.println(
                    PlainText.of(
                        "Trial "
                            + (trial.number() + 1)
                            + ", "
                            + trial.title()
                            + ". "
                            + Explanation.outcome(trial)));
              }
              return !stop.isAsked();
            });
    result.explanation().forEach(line -> out.println(PlainText.of(line)));
    if (output.isWanted()) {
      output.write(result.best().design(), source, out);
    }
    out.flush();
    return result.best().fits() ? 0 : 1;
  }
}
