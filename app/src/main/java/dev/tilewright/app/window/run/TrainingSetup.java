package dev.tilewright.app.window.run;

import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.edit.AddLoss;
import dev.tilewright.onnx.edit.AddOutput;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.SetMode;
import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.Dim;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The answers to "Set up training…", and the edit and settings that they come to.
 *
 * @param loss one of {@link AddLoss#KINDS}, or {@link #ITSELF}
 * @param batch the size of a micro-batch, if the model leaves it open
 * @param trainingMode whether batch norms and dropouts go into training
 */
record TrainingSetup(
    String output,
    String loss,
    String labels,
    Optimiser optimiser,
    double rate,
    Optional<Integer> batch,
    int accumulation,
    boolean trainingMode) {
  static final String ITSELF = "none: the output is the loss";

  /** The usual optimisers, each with a rate that suits it. */
  enum Optimiser {
    /** Whatever a model that trains already has, with its rate. */
    AS_SET("As in the settings", 0, ""),
    ADAM("Adam", 0.003, "type = \"Adam\""),
    ADAM_W("AdamW", 0.003, "type = \"Adam\"\ndefaultWeightDecay = 0.01"),
    LAMB("Lamb", 0.01, "type = \"Adam\"\nmode = \"Lamb\""),
    MOMENTUM("SGD with momentum", 0.02, "type = \"SGD\"\ndefaultMomentum = 0.9"),
    SGD("SGD", 0.1, "type = \"SGD\""),
    RMS_PROP("RMSProp", 0.001, "type = \"Adaptive\"");

    final double rate;
    private final String label;
    private final String toml;

    Optimiser(String label, double rate, String toml) {
      this.label = label;
      this.rate = rate;
      this.toml = toml;
    }

    @Override
    public String toString() {
      return label;
    }
  }

  /** The name of the first input's first axis, if it has one. */
  static Optional<String> batchName(Model model) {
    return model.graph().requiredInputs().stream()
        .flatMap(input -> input.dims().stream().limit(1))
        .findFirst()
        .filter(Dim.Symbolic.class::isInstance)
        .map(Dim::toString);
  }

  private String lossName(Model model) {
    Names names = Names.in(model.graph());
    var _ = names.fresh(labels);
    return loss.equals(ITSELF) ? output : names.fresh("loss");
  }

  Edit edit(Model model) {
    List<Edit> edits = new ArrayList<>();
    if (model.graph().outputs().stream().noneMatch(port -> port.name().equals(output))) {
      edits.add(new AddOutput(output));
    }
    if (!loss.equals(ITSELF)) {
      edits.add(new AddLoss(output, loss, labels, lossName(model)));
    }
    if (trainingMode) {
      edits.add(new SetMode(true));
    }
    return new Batch("Set up training", edits);
  }

  /** The settings for a model as it is before the edit. Those of a replaced optimiser go. */
  Settings settings(Model model, Settings before) {
    Settings settings =
        (optimiser == Optimiser.AS_SET
                ? before
                    .without(TrainingOptions.GRADIENT_ACCUMULATION.key())
                    .without(TrainingOptions.ACCUMULATION_FACTOR.key())
                : TrainingBar.withoutTraining(before)
                    .with(Settings.fromToml("[optimizer]\n" + optimiser.toml))
                    .with(TrainingOptions.LEARNING_RATE.key(), Double.toString(rate)))
            .with(TrainingOptions.LOSS, lossName(model));
    if (accumulation != 1) {
      settings =
          settings
              .with(TrainingOptions.GRADIENT_ACCUMULATION, true)
              .with(TrainingOptions.ACCUMULATION_FACTOR.key(), Integer.toString(accumulation));
      if (optimiser != Optimiser.AS_SET || !before.get(TrainingOptions.GRADIENT_ACCUMULATION)) {
        settings = settings.with(TrainingOptions.GRADIENT_REDUCTION, Choices.Reduction.MEAN);
      }
    }
    return batch.isEmpty()
        ? settings
        : settings.with(
            InputOptions.DIMS.keyFor(batchName(model).orElseThrow()), batch.get().toString());
  }
}
