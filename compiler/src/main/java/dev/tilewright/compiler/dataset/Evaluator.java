package dev.tilewright.compiler.dataset;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.DoubleConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs inference over samples of a data set. A ragged last batch is filled up with copies of its
 * last sample, whose results are then left out.
 */
public final class Evaluator implements AutoCloseable {
  /**
   * What a pass over the samples gave.
   *
   * @param tensors a row for each sample; a single number, such as a loss, is its mean over them
   * @param accuracy the share of right answers, if the results include a classification loss
   */
  public record Result(Map<String, NdArray> tensors, OptionalDouble accuracy) {}

  private final DataSet data;
  private final List<String> wanted;
  private final Optional<Classifier> classifier;
  private final Session session;
  private final int batch;

  Evaluator(Model model, Settings settings, DataSet data, List<String> wanted) {
    this.data = data;
    this.wanted = wanted;
    classifier = Classifier.behind(model.graph(), wanted);
    session =
        Sessions.open(
            model,
            Forward.anchoring(
                settings,
                Stream.concat(
                        wanted.stream(),
                        classifier.stream()
                            .flatMap(found -> Stream.of(found.scores(), found.labels())))
                    .toList()));
    try {
      batch = data.batchOf(session.dataFlow());
      wanted.forEach(this::requireRowsOrNumber);
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** For the anchors, or else those of the model's outputs that the data set has the inputs for. */
  public static Evaluator of(Model model, DataSet data) {
    Set<String> beyond = Forward.beyond(model, data.settings(), data.names());
    List<String> outputs = model.graph().outputs().stream().map(ValueInfo::name).toList();
    List<String> possible = outputs.stream().filter(name -> !beyond.contains(name)).toList();
    Map<String, AnchorType> anchors = data.settings().all(FlowOptions.ANCHORS);
    if (anchors.values().stream().anyMatch(type -> !type.equals(AnchorType.ALL))) {
      throw new SettingsException("over a data set, every anchor must be All");
    }
    return new Evaluator(
        model,
        data.settings(),
        data,
        !anchors.isEmpty()
            ? List.copyOf(anchors.keySet())
            : possible.isEmpty() ? outputs : possible);
  }

  public Session session() {
    return session;
  }

  /** The samples in one micro-batch. */
  public int batch() {
    return batch;
  }

  private TensorInfo infoOf(String anchor) {
    return session.dataFlow().anchors().stream()
        .filter(each -> each.name().equals(anchor))
        .findFirst()
        .orElseThrow()
        .info();
  }

  private boolean hasRows(String anchor) {
    return infoOf(anchor).shape().rank() > 0 && infoOf(anchor).shape().dim(0) == batch;
  }

  private void requireRowsOrNumber(String anchor) {
    if (!hasRows(anchor) && infoOf(anchor).elements() != 1) {
      throw new ModelException(
          "'"
              + anchor
              + "' is "
              + infoOf(anchor)
              + ", so it has no row for each of the "
              + batch
              + " samples of a batch",
          "Over a data set, anchor only tensors with the batch in front, and single numbers.");
    }
  }

  /** Runs every sample, in order. */
  public Result run(RunListener listener, DoubleConsumer progress) {
    return run(IntStream.range(0, data.size()).toArray(), listener, progress);
  }

  Result run(int[] samples, RunListener listener, DoubleConsumer progress) {
    int perRun = data.runOf(session.dataFlow());
    Map<String, NdArray> tensors = new LinkedHashMap<>();
    wanted.forEach(
        name ->
            tensors.put(
                name,
                NdArray.zeros(
                    hasRows(name)
                        ? infoOf(name).withShape(infoOf(name).shape().withDim(0, samples.length))
                        : TensorInfo.of(ElementType.FLOAT64))));
    long[] rightAndAll = new long[2];
    for (int start = 0; start < samples.length; start += perRun) {
      int from = start;
      int real = Math.min(perRun, samples.length - start);
      Map<String, NdArray> results =
          runOn(
              IntStream.range(0, perRun).map(i -> samples[from + Math.min(i, real - 1)]).toArray(),
              listener);
      // A mean over a filled batch counts the copies too, so their share is measured and taken out.
      Map<String, NdArray> copies =
          real == perRun || wanted.stream().allMatch(this::hasRows)
              ? results
              : runOn(
                  IntStream.range(0, perRun).map(_ -> samples[from + real - 1]).toArray(),
                  listener);
      tensors.forEach(
          (name, all) -> {
            NdArray part = requireNonNull(results.get(name));
            if (hasRows(name)) {
              long bytes = all.info().bytes() / samples.length;
              if (part.info().bytes() != bytes * perRun) {
                throw new ModelException(
                    "The shape of '"
                        + name
                        + "' depends on the data, so its batches cannot be joined",
                    "Run one batch at a time.");
              }
              MemorySegment.copy(part.data(), 0, all.data(), from * bytes, real * bytes);
            } else {
              double sum =
                  perRun * mean(part)
                      - (real == perRun
                          ? 0
                          : (perRun - real) * mean(requireNonNull(copies.get(name))));
              all.setDouble(0, all.getDouble(0) + sum / samples.length);
            }
          });
      classifier.ifPresent(
          found -> {
            NdArray labels = requireNonNull(results.get(found.labels()));
            found.tally(
                requireNonNull(results.get(found.scores())),
                infoOf(found.scores()).shape(),
                labels,
                labels.size() * real / perRun,
                rightAndAll);
          });
      progress.accept((double) (from + real) / samples.length);
    }
    tensors.replaceAll(
        (name, all) ->
            hasRows(name) || !infoOf(name).type().isFloat() ? all : all.cast(infoOf(name).type()));
    return new Result(
        tensors,
        rightAndAll[1] == 0
            ? OptionalDouble.empty()
            : OptionalDouble.of((double) rightAndAll[0] / (double) rightAndAll[1]));
  }

  private Map<String, NdArray> runOn(int[] samples, RunListener listener) {
    return session.run(data.inputsFor(session.dataFlow(), samples), listener);
  }

  static double mean(NdArray values) {
    return Arrays.stream(values.toDoubles()).average().orElse(Double.NaN);
  }

  @Override
  public void close() {
    session.close();
  }
}
