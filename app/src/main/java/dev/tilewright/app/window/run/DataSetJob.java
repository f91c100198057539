package dev.tilewright.app.window.run;

import dev.tilewright.compiler.dataset.DataSet;
import dev.tilewright.compiler.dataset.Evaluator;
import dev.tilewright.compiler.dataset.Forward;
import dev.tilewright.compiler.dataset.GivenInputs;
import dev.tilewright.compiler.dataset.Trainer;
import dev.tilewright.compiler.dataset.TrainingPlan;
import dev.tilewright.device.session.OverflowWatch;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.edit.SetMode;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Inference or training over a data set. It runs off the JavaFX thread. */
record DataSetJob(GivenInputs inputs, Settings settings) {
  /** Inference on every sample, with norms and dropout as they are after training. */
  RunJob.Result run(Consumer<Double> progress) {
    Model model = settings.isTraining() ? new SetMode(false).apply(inputs.model()) : inputs.model();
    DataSet data =
        new DataSet(
            inputs.arrays(), model, settings.isTraining() ? Forward.oneBatch(settings) : settings);
    OverflowWatch overflow = new OverflowWatch();
    try (Evaluator evaluator = Evaluator.of(model, data)) {
      Evaluator.Result result = evaluator.run(overflow, progress::accept);
      List<String> notes =
          new ArrayList<>(
              List.of(
                  Units.counted(data.size(), "sample")
                      + " in batches of "
                      + evaluator.batch()
                      + "."));
      result
          .accuracy()
          .ifPresent(
              share -> notes.add(String.format(Locale.ROOT, "Accuracy %.1f%%.", 100 * share)));
      overflow.warning().ifPresent(notes::add);
      return new RunJob.Result(result.tensors(), List.of(), notes, Optional.empty());
    }
  }

  RunJob.Result train(TrainingPlan plan, boolean resumes, Trainer.Observer observer) {
    OverflowWatch overflow = new OverflowWatch();
    Trainer.Result result =
        new Trainer(inputs.model(), new DataSet(inputs.arrays(), inputs.model(), settings), plan)
            .run(resumes, observer, overflow);
    return new RunJob.Result(
        Map.of(),
        List.of(),
        overflow.warning().stream().toList(),
        Optional.of(inputs.withDefaults(result.checkpoint())));
  }
}
