package dev.tilewright.compiler.dataset;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Arrays that hold one row for each sample. An array for an input without a batch axis, such as a
 * sample rate, is given whole to every run.
 */
public final class DataSet {
  /** The batch of a model that leaves it open and has no setting for it. */
  public static final int USUAL_BATCH = 32;

  private final Map<String, NdArray> rows = new LinkedHashMap<>();
  private final Map<String, NdArray> whole = new LinkedHashMap<>();
  private final Map<String, NdArray> firstBatch = new LinkedHashMap<>();
  private final Settings settings;
  private final int size;

  /**
   * Sorts the arrays by the model's inputs.
   *
   * @throws ModelException if they have no samples, or not equally many
   */
  public DataSet(Map<String, NdArray> arrays, Model model, Settings given) {
    List<ValueInfo> inputs =
        model.graph().requiredInputs().stream()
            .filter(input -> arrays.containsKey(input.name()))
            .toList();
    Dim batch =
        inputs.stream()
            .flatMap(input -> input.dims().stream().limit(1))
            .findFirst()
            .orElseThrow(
                () ->
                    new ModelException(
                        "A data set needs an array for an input that has a batch axis",
                        "Name a file of inputs."));
    for (ValueInfo input : inputs) {
      NdArray array = requireNonNull(arrays.get(input.name()));
      boolean isBatched =
          !input.dims().isEmpty()
              && (batch.isFixed()
                  ? input.dims().getFirst().equals(batch)
                  : !input.dims().getFirst().isFixed());
      if (isBatched
          && (array.shape().rank() != input.dims().size() || array.type().bits() < Byte.SIZE)) {
        throw new ModelException(
            "The array for '"
                + input.name()
                + "' is "
                + array.info()
                + ", but a data set for "
                + input.type()
                + " needs as many axes, with the samples on the first",
            "");
      }
      (isBatched ? rows : whole).put(input.name(), array);
    }
    Set<Long> lengths =
        rows.values().stream().map(array -> array.shape().dim(0)).collect(Collectors.toSet());
    if (lengths.size() != 1 || lengths.contains(0L)) {
      throw new ModelException(
          "The arrays of a data set need the same number of samples, and at least one, but "
              + rows.entrySet().stream()
                  .map(array -> "'" + array.getKey() + "' has " + array.getValue().shape().dim(0))
                  .collect(Collectors.joining(", ")),
          "");
    }
    size = Math.toIntExact(lengths.iterator().next());
    int[] first =
        new int
            [(int)
                batchOf(
                        inputs.stream()
                            .filter(input -> rows.containsKey(input.name()))
                            .findFirst()
                            .orElseThrow(),
                        given)
                    .orElse(Math.min(size, USUAL_BATCH))];
    Arrays.setAll(first, i -> i % size);
    firstBatch.putAll(whole);
    rows.forEach((name, array) -> firstBatch.put(name, pick(array, first)));
    settings = Sessions.withShapesOf(firstBatch, model, given);
  }

  /** The inputs of the first micro-batch. */
  public Map<String, NdArray> firstBatch() {
    return Collections.unmodifiableMap(firstBatch);
  }

  /** Whether the arrays have more rows than the model has been told to take at once. */
  public static boolean isMeant(Map<String, NdArray> arrays, Model model, Settings settings) {
    return model.graph().requiredInputs().stream()
        .anyMatch(
            input -> {
              NdArray array = arrays.get(input.name());
              return array != null
                  && input.dims().size() > 1
                  && array.shape().rank() == input.dims().size()
                  && batchOf(input, settings).stream()
                      .anyMatch(batch -> array.shape().dim(0) > batch);
            });
  }

  private static OptionalLong batchOf(ValueInfo input, Settings settings) {
    Dim first = input.dims().getFirst();
    return settings
        .find(InputOptions.SHAPES, input.name())
        .filter(shape -> !shape.isEmpty())
        .map(List::getFirst)
        .or(
            () ->
                first.isFixed()
                    ? Optional.of(first.size())
                    : settings.find(InputOptions.DIMS, first.toString()))
        .map(OptionalLong::of)
        .orElse(OptionalLong.empty());
  }

  /** The number of samples. */
  public int size() {
    return size;
  }

  /** The settings that were given, with the sizes that they left open. */
  public Settings settings() {
    return settings;
  }

  Set<String> names() {
    return Stream.concat(rows.keySet().stream(), whole.keySet().stream())
        .collect(Collectors.toSet());
  }

  /** The samples in one micro-batch. */
  int batchOf(DataFlow flow) {
    return flow.inputs().stream()
        .filter(input -> rows.containsKey(input.name()))
        .mapToInt(input -> (int) input.info().shape().dim(0))
        .findFirst()
        .orElseThrow(() -> new ModelException("The results do not depend on the data set", ""));
  }

  /** The samples in one run. */
  int runOf(DataFlow flow) {
    return Math.toIntExact(batchOf(flow) * flow.microBatches() * flow.replicas());
  }

  /** The inputs of one run on some samples. */
  Map<String, NdArray> inputsFor(DataFlow flow, int[] samples) {
    Map<String, NdArray> inputs = new LinkedHashMap<>();
    for (DataFlow.Input input : flow.inputs()) {
      Shape wanted = flow.shapeOf(input);
      Shape each = input.info().shape();
      NdArray all = rows.get(input.name());
      NdArray fixed = whole.get(input.name());
      if (all != null) {
        if (!all.shape().withDim(0, each.dim(0)).equals(each)
            || wanted.elements() != each.withDim(0, samples.length).elements()) {
          throw new ModelException(
              "The input '"
                  + input.name()
                  + "' takes batches of "
                  + each
                  + (input.broadcast() ? " for all replicas alike" : "")
                  + ", which cannot be cut from the data set's "
                  + all.shape(),
              "");
        }
        inputs.put(input.name(), pick(all, samples).reshape(wanted));
      } else if (fixed != null) {
        inputs.put(
            input.name(),
            !fixed.shape().equals(each)
                ? fixed
                : pick(
                        fixed.reshape(Shape.of(1, fixed.size())),
                        new int[(int) (wanted.elements() / Math.max(1, each.elements()))])
                    .reshape(wanted));
      }
    }
    return inputs;
  }

  private static NdArray pick(NdArray array, int[] samples) {
    NdArray picked =
        NdArray.zerosOnHeap(array.info().withShape(array.shape().withDim(0, samples.length)));
    long bytes = array.info().bytes() / array.shape().dim(0);
    for (int i = 0; i < samples.length; i++) {
      MemorySegment.copy(array.data(), samples[i] * bytes, picked.data(), i * bytes, bytes);
    }
    return picked;
  }
}
