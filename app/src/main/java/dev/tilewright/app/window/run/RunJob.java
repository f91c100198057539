package dev.tilewright.app.window.run;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.compiler.dataset.GivenInputs;
import dev.tilewright.compiler.front.InputBindings;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.session.NonFiniteWatch;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One run, or some training steps, of a snapshot. It runs off the JavaFX thread. */
record RunJob(GivenInputs inputs, Settings settings) {
  /** Past this, keeping every tensor would take more memory than looking at them is worth. */
  private static final long MOST_KEPT_BYTES = 512L << 20;

  /**
   * What a job found. {@code trained} holds the weights and optimiser state that training ended
   * with.
   */
  record Result(
      Map<String, NdArray> tensors,
      List<NonFiniteWatch.Finding> findings,
      List<String> notes,
      Optional<Model> trained) {}

  /**
   * Runs once and keeps the watched tensors, the anchors and, if they are small enough together,
   * all others.
   */
  Result run(Collection<String> watched, Consumer<Double> progress) {
    Model model = inputs.model();
    Map<String, NdArray> given = inputs.arrays();
    Settings bound = Sessions.withShapesOf(given, model, settings);
    Map<String, Long> sizes = sizes(bound);
    // Anchoring everything would change what Poplar compiles, and rarely fit.
    boolean onModel = settings.get(DeviceOptions.DEVICE) == Choices.Device.MODEL;
    boolean keepsAll =
        onModel && sizes.values().stream().mapToDouble(bytes -> bytes).sum() <= MOST_KEPT_BYTES;
    Settings anchored = bound;
    for (ValueInfo output : model.graph().outputs()) {
      anchored = anchor(anchored, output.name(), AnchorType.ALL);
    }
    for (String name : keepsAll ? sizes.keySet() : watched) {
      anchored = anchor(anchored, name, AnchorType.FINAL);
    }
    try (Session session = Sessions.open(model, anchored)) {
      NonFiniteWatch watch = new NonFiniteWatch();
      Map<String, NdArray> tensors =
          session.run(completed(given, session), listener(watch, progress));
      List<String> notes = notes(session);
      if (!onModel) {
        notes.add(
            String.format(
                Locale.ROOT,
                "%,d cycles, measured. Poplar returns only outputs, anchors and the selected nodes' tensors, and is not watched for NaN.",
                session.getCycleCount()));
      } else if (!keepsAll) {
        notes.add(
            "The tensors are too large to keep them all; select nodes and run again to see theirs.");
      }
      return new Result(tensors, watch.findings(), notes, Optional.empty());
    }
  }

  /**
   * Trains on the same inputs for some steps, or until asked to stop, reporting the loss of each
   * batch.
   */
  Result train(
      int steps, BooleanSupplier stopped, Consumer<double[]> losses, Consumer<Double> progress) {
    Model model = inputs.model();
    Map<String, NdArray> given = inputs.arrays();
    String loss =
        settings
            .find(TrainingOptions.LOSS)
            .orElseThrow(
                () ->
                    new SettingsException(
                        "Choose a loss first: a float scalar that the model computes."));
    try (Session session =
        Sessions.open(
            model,
            Sessions.withShapesOf(given, model, settings)
                .with(FlowOptions.ANCHORS, loss, AnchorType.ALL))) {
      Map<String, NdArray> batch = completed(given, session);
      NonFiniteWatch watch = new NonFiniteWatch();
      Map<String, NdArray> tensors = new LinkedHashMap<>();
      for (int step = 0;
          step < steps
              && !stopped.getAsBoolean()
              && watch.findings().stream()
                  .noneMatch(finding -> finding.kind() == NonFiniteWatch.Kind.NAN);
          step++) {
        int done = step;
        tensors.putAll(
            session.run(batch, listener(watch, share -> progress.accept((done + share) / steps))));
        losses.accept(
            meanOfEachBatch(
                requireNonNull(tensors.get(loss)), session.dataFlow().batchesPerStep()));
      }
      session.readWeights().forEach(tensors::putIfAbsent);
      return new Result(
          tensors,
          watch.findings(),
          notes(session),
          Optional.of(inputs.withDefaults(session.checkpoint())));
    }
  }

  private static double[] meanOfEachBatch(NdArray losses, int batches) {
    double[] all = losses.toDoubles();
    int each = all.length / batches;
    return IntStream.range(0, batches)
        .mapToDouble(
            batch -> Arrays.stream(all, batch * each, (batch + 1) * each).average().orElseThrow())
        .toArray();
  }

  private Map<String, Long> sizes(Settings bound) {
    Model model = inputs.model();
    ModelShapes shapes =
        ShapeInference.infer(model, InputBindings.of(model, bound).withUnboundAsOne(true));
    Map<String, Long> sizes = new LinkedHashMap<>();
    Stream.concat(
            model.graph().requiredInputs().stream().map(ValueInfo::name),
            model.graph().nodes().stream()
                .filter(node -> !node.is("Constant"))
                .flatMap(node -> node.outputs().stream()))
        .filter(name -> !name.isEmpty())
        .forEach(
            name -> shapes.value(name).info().ifPresent(info -> sizes.put(name, info.bytes())));
    return sizes;
  }

  private Map<String, NdArray> completed(Map<String, NdArray> given, Session session) {
    return RunInputs.completed(given, session, settings.get(FlowOptions.RANDOM_SEED));
  }

  private static Settings anchor(Settings settings, String name, AnchorType type) {
    return settings.find(FlowOptions.ANCHORS, name).isPresent()
        ? settings
        : settings.with(FlowOptions.ANCHORS, name, type);
  }

  private static List<String> notes(Session session) {
    List<String> hostOps = session.profile().hostOps();
    return new ArrayList<>(
        hostOps.isEmpty()
            ? List.of()
            : List.of("On the host ran: " + String.join(", ", hostOps) + "."));
  }

  private static RunListener listener(NonFiniteWatch watch, Consumer<Double> progress) {
    return new RunListener() {
      @Override
      public void progress(double share) {
        progress.accept(share);
      }

      @Override
      public void computed(Origin origin, String tensor, NdArray value) {
        watch.see(origin, tensor, value);
      }
    };
  }
}
