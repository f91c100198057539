package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.session.InputFiles;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.session.TensorStatistics;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.NdArray;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
        "Runs a model once on the device: inference, or one training step if a loss is set.")
final class RunCommand implements Runnable {
  @Spec @Nullable CommandSpec spec;
  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions options = new SettingsOptions();

  @Parameters(paramLabel = "MODEL", description = "An .onnx file, or example:NAME.")
  String name = "";

  @Option(
      names = "--inputs",
      paramLabel = "[NAME=]FILE",
      description =
          "An .npz, .npy or .pb file. Repeatable. A lone tensor goes to the input of its name, or else to the next one.")
  List<String> inputFiles = new ArrayList<>();

  @Option(
      names = "--random-inputs",
      description = "Fill the inputs that no file gives with seeded random values.")
  boolean random;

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

  @Override
  public void run() {
    CommandSpec command = requireNonNull(spec);
    if (outputs != null && !TensorFiles.isTensorFile(outputs)) {
      throw new ParameterException(
          command.commandLine(), "--outputs must end in .npz, .npy or .pb, but is " + outputs);
    }
    Settings given = options.resolve(name);
    Model model = source.open(name);
    Map<String, NdArray> inputs = InputFiles.read(inputFiles, model, given);
    Settings settings = Sessions.withShapesOf(inputs, model, given);
    try (Session session = Sessions.open(model, settings)) {
      PrintWriter err = command.commandLine().getErr();
      session.profile().warnings().forEach(warning -> err.println("warning: " + warning));
      if (session.profile().overflows()) {
        err.println(
            "warning: the model does not fit, so it would not run on a real IPU; see 'tilewright profile'");
      }
      if (!session.profile().hostOps().isEmpty()) {
        err.println("warning: on the host run: " + String.join(", ", session.profile().hostOps()));
      }
      Map<String, NdArray> anchors =
          session.run(
              random
                  ? RunInputs.completed(inputs, session, settings.get(FlowOptions.RANDOM_SEED))
                  : inputs);
      if (outputs != null) {
        TensorFiles.write(outputs, anchors);
      }
      if (savedModel != null) {
        ModelWriter.write(session.checkpoint(), savedModel, source.allowedFolders);
      }
      PrintWriter out = command.commandLine().getOut();
      anchors.forEach(
          (anchor, value) ->
              out.println(anchor + "  " + value.info() + "  " + TensorStatistics.of(value)));
      out.printf(
          Locale.ROOT, "%,d cycles (%s)%n", session.getCycleCount(), session.cycleSource().label());
    }
  }
}
