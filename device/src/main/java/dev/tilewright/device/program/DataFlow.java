package dev.tilewright.device.program;

import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * What one run takes and returns.
 *
 * @param samples the samples in one micro-batch: the leading dimension of the first input
 * @param carried the inputs that stay on the device; a run that is given one sets it on every
 *     replica first
 * @param kept the names of those that are only read, and so must be given to the first run
 */
public record DataFlow(
    int batchesPerStep,
    int accumulationFactor,
    int replicas,
    long samples,
    List<Input> inputs,
    List<Anchor> anchors,
    List<Input> carried,
    Set<String> kept) {

  public DataFlow(
      int batchesPerStep,
      int accumulationFactor,
      int replicas,
      long samples,
      List<Input> inputs,
      List<Anchor> anchors) {
    this(
        batchesPerStep,
        accumulationFactor,
        replicas,
        samples,
        inputs,
        anchors,
        List.of(),
        Set.of());
  }

  /** The input stream that the session itself fills with a fresh seed for each micro-batch. */
  public static final String SEED_STREAM = "randomSeed___";

  /**
   * An input stream.
   *
   * @param info one micro-batch, in the type that the model declares
   * @param broadcast whether all replicas get the same data
   */
  public record Input(String name, TensorInfo info, boolean broadcast) {}

  /**
   * A tensor that a run returns.
   *
   * @param info one micro-batch, in the type that the model declares
   */
  public record Anchor(String name, TensorInfo info, AnchorType type) {}

  /** The micro-batches that one replica works through in a run. */
  public long microBatches() {
    return (long) batchesPerStep * accumulationFactor;
  }

  /** The shape of an input's data for a whole run. */
  public Shape shapeOf(Input input) {
    return withLeading(
        input.info().shape(), batchesPerStep, accumulationFactor, input.broadcast() ? 1 : replicas);
  }

  /** The shape of what a run returns for an anchor whose micro-batch has the given shape. */
  public Shape shapeOf(AnchorType type, Shape each) {
    return switch (type.kind()) {
      case FINAL, SUM -> withLeading(each, replicas);
      case ALL, EVERY_N ->
          withLeading(each, batchesPerStep / type.period(), accumulationFactor, replicas);
    };
  }

  private static Shape withLeading(Shape each, long... leading) {
    return Shape.of(
        LongStream.concat(LongStream.of(leading).filter(n -> n != 1), LongStream.of(each.dims()))
            .toArray());
  }
}
