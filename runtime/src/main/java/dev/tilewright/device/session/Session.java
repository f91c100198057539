package dev.tilewright.device.session;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.NdArray;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;

/**
 * A model compiled for a device, with its weights loaded. A session holds native memory until it is
 * closed, and is for one thread at a time; interrupting that thread cancels a run with a {@link
 * CancellationException}.
 */
public interface Session extends AutoCloseable {
  /** The inputs that a run takes and the anchors that it returns. */
  DataFlow dataFlow();

  /** The estimated profile of the compiled program, on any device. */
  Profile profile();

  /** Whether {@link #getCycleCount} is an estimate or Poplar's measurement. */
  default Profile.Source cycleSource() {
    return Profile.Source.ESTIMATED;
  }

  /**
   * Poplar's own reports, the fullest first, in files that last until the session is closed. The
   * IPU model has none.
   */
  default List<Path> reports() {
    return List.of();
  }

  /**
   * Zeros for one input of a run, which {@link #run} reads without a copy. Fill the array, and
   * refill it between runs. On Poplar it has the device's type, such as int32 for int64, and its
   * memory is held until the session is closed.
   *
   * @throws dev.tilewright.onnx.model.ModelException when there is no such input
   */
  default NdArray allocateInput(String name) {
    return NdArray.zeros(RunInputs.expected(dataFlow(), name));
  }

  /**
   * Runs all batches of one step, and returns the anchors by name. Shapes are those of {@link
   * DataFlow#shapeOf}. Carried state starts at zero, and goes on from the last run unless it is
   * among the inputs.
   *
   * @throws dev.tilewright.onnx.model.ModelException when an input is missing, unknown or of the
   *     wrong type or shape, or a node fails
   */
  default Map<String, NdArray> run(Map<String, NdArray> inputs) {
    return run(inputs, RunListener.NONE);
  }

  /** As {@link #run(Map)}, reporting to a listener on the calling thread. */
  Map<String, NdArray> run(Map<String, NdArray> inputs, RunListener listener);

  /**
   * The cycles of the latest run, all batches included and loading the weights excluded.
   *
   * @throws IllegalStateException before the first run
   */
  long getCycleCount();

  /**
   * From the next run on, trains at this multiple of the learning rate that the settings give.
   *
   * @throws dev.tilewright.onnx.model.ModelException on Poplar, where the rate is compiled in
   */
  default void scaleLearningRate(double factor) {
    if (factor != 1) {
      throw new ModelException(
          "On Poplar the learning rate is fixed for a session",
          "Train without a schedule or a warm-up.");
    }
  }

  /** Restarts the random numbers of Dropout and the random operators. */
  void setRandomSeed(long seed);

  /**
   * Copies of the weights and the optimiser state, by initialiser name. Constant weights are not
   * among them.
   */
  Map<String, NdArray> readWeights();

  /**
   * Replaces some of the tensors that {@link #readWeights} lists; all of them or, on an error,
   * none.
   *
   * @throws dev.tilewright.onnx.model.ModelException when a name, type or shape is wrong
   */
  void writeWeights(Map<String, NdArray> weights);

  /**
   * The model with the current weights and optimiser state, from which a new session resumes
   * exactly.
   */
  Model checkpoint();

  /**
   * Saves the {@link #checkpoint}. A failure leaves the old model and its data file, never a
   * mixture.
   */
  default void modelToHost(Path file) {
    ModelWriter.write(checkpoint(), file);
  }

  /**
   * Copies a data file at once and keeps its tensors in the copy from now on. Locations are
   * relative to the model's folder.
   */
  void updateExternallySavedTensorLocations(String from, String to);

  @Override
  void close();
}
