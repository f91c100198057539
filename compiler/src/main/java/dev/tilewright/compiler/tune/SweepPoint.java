package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.SetBatch;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Puts one combination of a sweep in place, with what its values need besides, and compiles it. */
final class SweepPoint {
  /** With this many micro-batches for each stage, filling and flushing cost a few percent. */
  private static final int DEPTH_PER_STAGE = 16;

  private final Map<String, String> values = new LinkedHashMap<>();
  private final Workshop workshop;
  private final List<Edit> edits = new ArrayList<>();

  /** A way to use some IPUs. */
  private record Use(String how, Situation situation) {}

  SweepPoint(List<Sweep.Axis> axes, List<String> chosen, Workshop workshop) {
    IntStream.range(0, axes.size()).forEach(i -> values.put(axes.get(i).key(), chosen.get(i)));
    this.workshop = workshop;
  }

  Sweep.Point compile() {
    List<String> chosen = List.copyOf(values.values());
    try {
      Design design = workshop.start();
      for (Map.Entry<String, String> entry : values.entrySet()) {
        design = with(design, entry.getKey(), entry.getValue());
      }
      Use use =
          values.containsKey(DeviceOptions.IPUS.key())
              ? usingAllIpus(design)
              : new Use("", workshop.compile(design));
      Situation at = Workshop.requireCounted(use.situation);
      if (!at.design().changedFrom(design.model()).isEmpty()) {
        edits.add(at.design().editFrom(design.model(), "Split over IPUs"));
      }
      return new Sweep.Point(
          chosen, Optional.of(Trial.of(0, use.how, at)), List.copyOf(edits), use.how);
    } catch (ModelException | SettingsException refusal) {
      return new Sweep.Point(
          chosen,
          Optional.empty(),
          List.of(),
          String.valueOf(refusal.getMessage()).lines().findFirst().orElse(""));
    }
  }

  private Design with(Design design, String key, String value) {
    if (key.equals(Sweep.BATCH)) {
      if (!value.matches("[1-9]\\d{0,8}")) {
        throw new SettingsException("A batch size is a whole number from 1, not '" + value + "'");
      }
      return withBatch(design, Long.parseLong(value));
    }
    Design changed = design.with(settings -> settings.with(key, value));
    if (key.equals(PlacementOptions.REPLICAS.key())) {
      int before = design.settings().get(PlacementOptions.REPLICAS);
      int replicas = changed.settings().get(PlacementOptions.REPLICAS);
      Optional<Integer> ipus =
          design
              .settings()
              .find(DeviceOptions.IPUS)
              .filter(_ -> !values.containsKey(DeviceOptions.IPUS.key()));
      return ipus.map(
              count -> changed.with(DeviceOptions.IPUS, Math.max(1, count / before) * replicas))
          .orElse(changed)
          .with(PlacementOptions.REPLICATION, true);
    }
    return key.equals(TrainingOptions.ACCUMULATION_FACTOR.key())
        ? changed.with(TrainingOptions.GRADIENT_ACCUMULATION, true)
        : changed;
  }

  /** More IPUs do nothing by themselves: the better of copying the model and splitting it. */
  private Use usingAllIpus(Design design) {
    Settings settings = design.settings();
    int ipus = settings.get(DeviceOptions.IPUS);
    int replicas = settings.get(PlacementOptions.REPLICAS);
    List<Use> uses = new ArrayList<>();
    Design asGiven =
        new Design(
            design.model(),
            workshop
                .start()
                .settings()
                .find(DeviceOptions.IPUS)
                .map(count -> settings.with(DeviceOptions.IPUS, count))
                .orElseGet(() -> settings.without(DeviceOptions.IPUS.key())));
    workshop
        .attempt(asGiven)
        .ifPresent(
            given -> {
              int each =
                  (given.profile().firstReplicaOps().stream().mapToInt(given::ipuOf).max().orElse(0)
                          + 1)
                      * given.tensorParallel();
              int copies = ipus / each;
              if (ipus % each == 0
                  && (copies == replicas || !values.containsKey(PlacementOptions.REPLICAS.key()))) {
                workshop
                    .attempt(
                        copies == replicas
                            ? design
                            : design
                                .with(PlacementOptions.REPLICATION, copies > 1)
                                .with(PlacementOptions.REPLICAS, copies))
                    .ifPresent(
                        at ->
                            uses.add(new Use(copies > 1 ? copies + " replicas" : "as placed", at)));
              }
            });
    int depth =
        Math.max(1, ipus / replicas / settings.find(PlacementOptions.TENSOR_PARALLEL).orElse(1));
    try {
      uses.add(
          depth == 1
              ? new Use("one IPU for each replica", workshop.compile(Arrangements.plain(design)))
              : spread(design, depth));
    } catch (ModelException | SettingsException refusal) {
      if (uses.isEmpty()) {
        throw refusal;
      }
    }
    return Collections.min(
        uses,
        Comparator.comparing(use -> Trial.of(0, "", use.situation), workshop.goal().ranking()));
  }

  private Use spread(Design design, int depth) {
    Settings settings = design.settings();
    if (!settings.get(PlacementOptions.PIPELINING) && !Arrangements.suitsPipeline(settings)) {
      return new Use("a split over " + depth, BalancedSplit.best(design, depth, workshop));
    }
    int stages = BalancedSplit.mostStages(settings, depth);
    Option<Integer> count =
        settings.isTraining() ? TrainingOptions.ACCUMULATION_FACTOR : FlowOptions.BATCHES_PER_STEP;
    boolean shallow = settings.get(count) < stages && !values.containsKey(count.key());
    Design deep = shallow ? design.with(count, DEPTH_PER_STAGE * stages) : design;
    Design on =
        (settings.isTraining() ? deep.with(TrainingOptions.GRADIENT_ACCUMULATION, true) : deep)
            .with(PlacementOptions.PIPELINING, true);
    return new Use(
        "a pipeline of "
            + depth
            + (shallow ? ", with " + count.key() + " = " + DEPTH_PER_STAGE * stages : ""),
        BalancedSplit.best(on, depth, workshop));
  }

  /** The batch is the first axis of the first input, and may be set in any of three places. */
  private Design withBatch(Design start, long size) {
    ValueInfo first =
        start.model().graph().requiredInputs().stream()
            .findFirst()
            .orElseThrow(() -> new SettingsException("The model has no input, and so no batch"));
    Settings settings = start.settings();
    Optional<Long> shaped =
        settings
            .find(InputOptions.SHAPES, first.name())
            .flatMap(shape -> shape.stream().findFirst());
    for (Map.Entry<String, List<Long>> shape :
        start.settings().all(InputOptions.SHAPES).entrySet()) {
      if (!shape.getValue().isEmpty() && shaped.equals(Optional.of(shape.getValue().getFirst()))) {
        settings =
            settings.with(
                InputOptions.SHAPES,
                shape.getKey(),
                Stream.concat(Stream.of(size), shape.getValue().stream().skip(1)).toList());
      }
    }
    if (!first.dims().isEmpty()
        && first.dims().getFirst() instanceof Dim.Symbolic symbol
        && symbol.names().size() == 1
        && symbol.factor() == 1) {
      return new Design(
          start.model(), settings.with(InputOptions.DIMS, symbol.names().getFirst(), size));
    }
    Edit edit = new SetBatch(Dim.of(size));
    edits.add(edit);
    return new Design(edit.apply(start.model()), settings);
  }
}
