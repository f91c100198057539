package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.inputs.NamedInputs;
import dev.tilewright.compiler.Sessions;
import dev.tilewright.compiler.dataset.DataSet;
import dev.tilewright.compiler.dataset.Evaluator;
import dev.tilewright.compiler.dataset.GivenInputs;
import dev.tilewright.compiler.dataset.Trainer;
import dev.tilewright.device.session.OverflowWatch;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.session.TensorStatistics;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.NdArray;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "run",
    description =
        "Runs a model on the device, once or over a data set: inference, or training if a loss is set.")
final class RunCommand implements Runnable {
  @Spec @Nullable CommandSpec spec;
  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions options = new SettingsOptions();
  @Mixin EpochOptions epochs = new EpochOptions();

  @Parameters(paramLabel = "MODEL", description = "An .onnx file, or example:NAME.")
  String name = "";

  @Mixin InputSource feed = new InputSource();

  @Option(
      names = "--outputs",
      paramLabel = "OUT.npz",
      description = "Where to write the anchors: .npz, or for a single one .npy or .pb.")
  @Nullable Path outputs;

  @Option(
      names = "--save-model",
      paramLabel = "OUT.onnx",
      description = "Save the model with its trained weights and optimiser state.")
  @Nullable Path savedModel;

  @Option(
      names = "--data-set",
      description =
          "Cut the inputs into batches. Implied when they hold more samples than the batch size.")
  boolean dataSet;

  private final OverflowWatch overflow = new OverflowWatch();

  @Override
  public void run() {
    CommandSpec command = requireNonNull(spec);
    if (outputs != null && !TensorFiles.isTensorFile(outputs)) {
      throw new ParameterException(
          command.commandLine(), "--outputs must end in .npz, .npy or .pb, but is " + outputs);
    }
    Settings given = options.resolve(name);
    Model model = source.open(name);
    GivenInputs inputs = GivenInputs.of(model, NamedInputs.read(feed.files, model, given));
    try {
      if (!dataSet
          && !epochs.isGiven()
          && !DataSet.isMeant(inputs.arrays(), inputs.model(), given)) {
        runOnce(inputs, given);
      } else if (feed.random) {
        throw new SettingsException("--random-inputs cannot be used with a data set");
      } else if (given.isTraining() || epochs.isGiven()) {
        train(inputs, new DataSet(inputs.arrays(), inputs.model(), given));
      } else {
        infer(inputs, new DataSet(inputs.arrays(), inputs.model(), given));
      }
    } finally {
      overflow.warning().ifPresent(this::warn);
    }
  }

  private void runOnce(GivenInputs inputs, Settings given) {
    Settings settings = Sessions.withShapesOf(inputs.arrays(), inputs.model(), given);
    try (Session session = Sessions.open(inputs.model(), settings)) {
      warnOf(session);
      finish(
          session.run(
              feed.random
                  ? RunInputs.completed(
                      inputs.arrays(), session, settings.get(FlowOptions.RANDOM_SEED))
                  : inputs.arrays(),
              overflow),
          inputs,
          session);
      out()
          .printf(
              Locale.ROOT,
              "%,d cycles (%s)%n",
              session.getCycleCount(),
              session.cycleSource().label());
    }
  }

  private void infer(GivenInputs inputs, DataSet data) {
    try (Evaluator evaluator = Evaluator.of(inputs.model(), data)) {
      warnOf(evaluator.session());
      err()
          .println(
              "Taking the inputs as a data set of "
                  + Units.counted(data.size(), "sample")
                  + ", in batches of "
                  + evaluator.batch()
                  + ".");
      Evaluator.Result result = evaluator.run(overflow, _ -> {});
      finish(result.tensors(), inputs, evaluator.session());
      result
          .accuracy()
          .ifPresent(share -> out().printf(Locale.ROOT, "Accuracy %.1f%%%n", 100 * share));
    }
  }

  /** What is written to --outputs is the history of the training. */
  private void train(GivenInputs inputs, DataSet data) {
    if (!data.settings().all(FlowOptions.ANCHORS).keySet().stream()
        .allMatch(
            anchor -> data.settings().find(TrainingOptions.LOSS).equals(Optional.of(anchor)))) {
      warn("training on a data set returns only the loss, so the other anchors are not used");
    }
    if (outputs != null && !outputs.toString().toLowerCase(Locale.ROOT).endsWith(".npz")) {
      throw new SettingsException(
          "the history of training has several arrays, so --outputs must end in .npz");
    }
    if (savedModel == null) {
      warn("without --save-model the trained weights are not kept");
    }
    try (GracefulStop stop = new GracefulStop()) {
      Trainer.Result result =
          epochs.train(inputs.model(), data, stop, overflow, this::warnOf, out(), err());
      if (savedModel != null) {
        ModelWriter.write(
            inputs.withDefaults(result.checkpoint()), savedModel, source.allowedFolders);
      }
      if (outputs != null) {
        TensorFiles.write(outputs, result.history());
      }
    }
  }

  private void finish(Map<String, NdArray> anchors, GivenInputs inputs, Session session) {
    if (outputs != null) {
      TensorFiles.write(outputs, anchors);
    }
    if (savedModel != null) {
      ModelWriter.write(
          inputs.withDefaults(session.checkpoint()), savedModel, source.allowedFolders);
    }
    anchors.forEach(
        (anchor, value) ->
            out()
                .println(
                    PlainText.of(anchor)
                        + "  "
                        + value.info()
                        + "  "
                        + TensorStatistics.of(value)));
  }

  private void warnOf(Session session) {
    session.profile().warnings().forEach(this::warn);
    if (session.profile().overflows()) {
      warn("the model does not fit, so it would not run on a real IPU; see 'tilewright profile'");
    }
    if (!session.profile().hostOps().isEmpty()) {
      warn("on the host run: " + String.join(", ", session.profile().hostOps()));
    }
  }

  private void warn(String warning) {
    err().println("warning: " + PlainText.of(warning));
  }

  private PrintWriter out() {
    return requireNonNull(spec).commandLine().getOut();
  }

  private PrintWriter err() {
    return requireNonNull(spec).commandLine().getErr();
  }
}
