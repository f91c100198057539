package dev.tilewright.compiler.compare;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.compiler.dataset.DataSet;
import dev.tilewright.compiler.dataset.Forward;
import dev.tilewright.compiler.dataset.GivenInputs;
import dev.tilewright.compiler.front.InputBindings;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.session.OverflowWatch;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.NdArray;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.DoubleConsumer;
import java.util.stream.Stream;

/**
 * Runs the forward pass of two sides on the same inputs, and compares every tensor that they share.
 * The sides run one after the other, and the first one's tensors wait in a temporary file.
 */
public final class Comparison {
  /** float16 rounds each result to about 5e-4, which adds up over a deep model. */
  private static final Tolerance REDUCED = new Tolerance(2e-2, 1e-6);

  private static final Tolerance FULL = new Tolerance(1e-3, 1e-6);

  /** A model with the settings under which it runs. */
  public record Side(Model model, Settings settings) {}

  /**
   * One shared tensor.
   *
   * @param tensor its name on the second side
   * @param node that computes it on the second side
   * @param depth the most nodes between an input and it
   */
  public record Row(String tensor, Node node, int depth, Deviation deviation, boolean diverges) {}

  /** The rows are in an order in which the second side could compute them. */
  public record Report(List<Row> rows, Tolerance tolerance, List<String> notes) {
    public Optional<Row> firstDivergence() {
      return rows.stream().filter(Row::diverges).findFirst();
    }

    /** The finding in one sentence. */
    public String verdict() {
      String limit = String.format(Locale.ROOT, "%.0e", tolerance.relative());
      return firstDivergence()
          .map(
              row ->
                  "The first tensor that diverges is '"
                      + row.tensor()
                      + "', from "
                      + row.node()
                      + ": "
                      + (Double.isFinite(row.deviation().error())
                          ? "its error is " + row.deviation() + ", against a tolerance of " + limit
                          : "it has another shape, or is not finite on one side only")
                      + ". "
                      + rows.stream().filter(Row::diverges).count()
                      + " of "
                      + rows.size()
                      + " diverge.")
          .orElse(
              "No divergence: "
                  + Units.counted(rows.size(), "shared tensor")
                  + " within "
                  + limit
                  + ".");
    }
  }

  /** The values of one tensor on both sides. */
  public record Pair(NdArray first, NdArray second) {}

  private final Side first;
  private final Side second;
  private final Map<String, NdArray> inputs;
  private final List<String> notes = new ArrayList<>();
  private final boolean isReduced;

  /** Each shared input and tensor: its name on the second side, and on the first. */
  private final Map<String, String> inputNames;

  private final Map<String, String> shared = new LinkedHashMap<>();

  /**
   * Prepares a comparison.
   *
   * @param given by the first side's names; of a data set, the first batch is taken
   * @param random whether the other inputs get random values; if not, what needs them is left out
   */
  public Comparison(Side a, Side b, Map<String, NdArray> given, boolean random) {
    inputs = new LinkedHashMap<>(given);
    Settings sized = Forward.oneBatch(a.settings());
    if (DataSet.isMeant(given, a.model(), sized)) {
      inputs.putAll(new DataSet(given, a.model(), sized).firstBatch());
      notes.add("The inputs are a data set, of which the first batch is used.");
    }
    inputNames = paired(a.model().graph().requiredInputs(), b.model().graph().requiredInputs());
    first = new Side(a.model(), Sessions.withShapesOf(inputs, a.model(), sized));
    ModelShapes firstShapes = shapesOf(first);
    noteOpenSizes(firstShapes);
    if (random) {
      for (ValueInfo input : a.model().graph().requiredInputs()) {
        firstShapes
            .value(input.name())
            .info()
            .filter(_ -> sized.find(InputOptions.VALUES, input.name()).isEmpty())
            .ifPresent(
                info ->
                    inputs.computeIfAbsent(
                        input.name(),
                        name -> RunInputs.random(name, info, sized.get(FlowOptions.RANDOM_SEED))));
      }
    }
    second =
        new Side(
            b.model(),
            Sessions.withShapesOf(secondInputs(), b.model(), Forward.oneBatch(b.settings())));
    ModelShapes secondShapes = shapesOf(second);
    share(firstShapes, secondShapes);
    isReduced = isReduced(first, firstShapes) || isReduced(second, secondShapes);
    List<String> unused =
        b.settings().entries().keySet().stream()
            .filter(key -> !second.settings().entries().containsKey(key))
            .toList();
    if (!unused.isEmpty()) {
      notes.add(
          "Only the forward pass of one batch is compared, so these settings are not used: "
              + String.join(", ", unused)
              + ".");
    }
  }

  private void noteOpenSizes(ModelShapes assumed) {
    ModelShapes known =
        ShapeInference.infer(
            first.model(),
            InputBindings.of(first.model(), first.settings()).withUnboundAsOne(false));
    List<String> open =
        first.model().graph().requiredInputs().stream()
            .map(ValueInfo::name)
            .filter(
                name ->
                    known.value(name).info().isEmpty() && assumed.value(name).info().isPresent())
            .map(name -> "'" + name + "' is " + assumed.type(name))
            .toList();
    if (!open.isEmpty()) {
      notes.add(
          "Sizes that the settings leave open are taken as 1: " + String.join(", ", open) + ".");
    }
  }

  /** The tolerance that suits the precision of the two sides. */
  public Tolerance usualTolerance() {
    return isReduced ? REDUCED : FULL;
  }

  private static ModelShapes shapesOf(Side side) {
    return ShapeInference.infer(
            side.model(), InputBindings.of(side.model(), side.settings()).withUnboundAsOne(true))
        .orThrow();
  }

  private static boolean isReduced(Side side, ModelShapes shapes) {
    return side.settings().get(PlanningOptions.PRECISION) == Choices.Precision.HALF
        || shapes.values().values().stream()
            .map(value -> value.tensorType().type())
            .anyMatch(type -> type.isFloat() && type.bits() < Integer.SIZE);
  }

  /** By name, and those that are left by their order, as after a renaming. */
  private static Map<String, String> paired(List<ValueInfo> first, List<ValueInfo> second) {
    List<String> a = first.stream().map(ValueInfo::name).toList();
    List<String> b = second.stream().map(ValueInfo::name).toList();
    List<String> onlyA = a.stream().filter(name -> !b.contains(name)).toList();
    List<String> onlyB = b.stream().filter(name -> !a.contains(name)).toList();
    Map<String, String> pairs = new LinkedHashMap<>();
    b.stream().filter(a::contains).forEach(name -> pairs.put(name, name));
    for (int i = 0; onlyA.size() == onlyB.size() && i < onlyA.size(); i++) {
      pairs.put(onlyB.get(i), onlyA.get(i));
    }
    return pairs;
  }

  private Map<String, NdArray> secondInputs() {
    Map<String, NdArray> renamed = new LinkedHashMap<>();
    inputs.forEach(
        (name, array) -> {
          if (!inputNames.containsValue(name)) {
            renamed.put(name, array);
          }
        });
    inputNames.forEach(
        (name, source) ->
            Optional.ofNullable(inputs.get(source)).ifPresent(array -> renamed.put(name, array)));
    return renamed;
  }

  private void share(ModelShapes firstShapes, ModelShapes secondShapes) {
    Graph a = first.model().graph();
    Graph b = second.model().graph();
    Map<String, String> outputs = paired(a.outputs(), b.outputs());
    Set<String> beyondFirst = Forward.beyond(first.model(), first.settings(), inputs.keySet());
    Set<String> beyondSecond =
        Forward.beyond(second.model(), second.settings(), secondInputs().keySet());
    Set<String> fed = Forward.downstreamOf(b, secondInputs().keySet());
    for (Node node : TopologicalOrder.of(b).sorted()) {
      for (String name : node.outputs()) {
        String source = a.producer(name).isPresent() ? name : outputs.getOrDefault(name, "");
        Value there = firstShapes.value(source);
        Value here = secondShapes.value(name);
        boolean areAlike =
            there.tensorType().type().isNumeric()
                && here.tensorType().type().isNumeric()
                && there.tensorType().type().isFloat() == here.tensorType().type().isFloat();
        boolean isData =
            outputs.containsKey(name)
                || (fed.contains(name) && here.constant().isEmpty() && there.constant().isEmpty());
        if (!name.isEmpty()
            && areAlike
            && isData
            && !beyondFirst.contains(source)
            && !beyondSecond.contains(name)) {
          shared.put(name, source);
        }
      }
    }
    if (shared.isEmpty()) {
      throw new ModelException(
          "The two sides share no tensor that these inputs decide",
          "Give every input an array, or use random ones.");
    }
    List<String> skipped =
        outputs.keySet().stream().filter(name -> !shared.containsKey(name)).toList();
    if (!skipped.isEmpty()) {
      notes.add(
          "These outputs need an input that was not given, or differ in kind, and are not compared: "
              + String.join(", ", skipped)
              + ".");
    }
  }

  /** Runs both sides. {@code progress} hears the share that is done. */
  public Report run(Tolerance tolerance, DoubleConsumer progress) {
    Map<String, Deviation> deviations = new HashMap<>();
    OverflowWatch overflow = new OverflowWatch();
    try (TensorSpill spill = new TensorSpill()) {
      Set<String> kept = new HashSet<>();
      stream(
          first,
          inputs,
          Set.copyOf(shared.values()),
          new OverflowWatch(),
          (name, value) -> {
            spill.put(name, value);
            kept.add(name);
            progress.accept(0.5 * kept.size() / shared.size());
          });
      stream(
          second,
          secondInputs(),
          shared.keySet(),
          overflow,
          (name, value) -> {
            deviations.put(
                name,
                spill.with(
                    requireNonNull(shared.get(name)), reference -> Deviation.of(reference, value)));
            progress.accept(0.5 + 0.5 * deviations.size() / shared.size());
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, Integer> depths = new HashMap<>();
    List<Row> rows = new ArrayList<>();
    for (Node node : TopologicalOrder.of(second.model().graph()).sorted()) {
      int depth =
          1 + node.reads().stream().mapToInt(name -> depths.getOrDefault(name, 0)).max().orElse(-1);
      for (String name : node.outputs()) {
        depths.put(name, depth);
        Optional.ofNullable(deviations.get(name))
            .map(own -> weighed(own, node, deviations))
            .ifPresent(
                deviation ->
                    rows.add(new Row(name, node, depth, deviation, deviation.exceeds(tolerance))));
      }
    }
    return new Report(
        rows, tolerance, Stream.concat(notes.stream(), overflow.warning().stream()).toList());
  }

  /**
   * A mean of values that cancel is far smaller than they are, but keeps their rounding errors. So
   * under reduced precision it is measured against them.
   */
  private Deviation weighed(Deviation own, Node node, Map<String, Deviation> others) {
    Deviation operand = isReduced && node.is("ReduceMean") ? others.get(node.input(0)) : null;
    return operand == null
        ? own
        : new Deviation(own.largest(), Math.max(own.scale(), operand.scale()), own.isExact());
  }

  /** Runs both sides again as far as one tensor, which is named as in its {@link Row}. */
  public Pair valuesOf(String tensor) {
    List<NdArray> values = new ArrayList<>();
    stream(
        first,
        inputs,
        Set.of(requireNonNull(shared.get(tensor))),
        new OverflowWatch(),
        (_, value) -> values.add(value.copy()));
    stream(
        second,
        secondInputs(),
        Set.of(tensor),
        new OverflowWatch(),
        (_, value) -> values.add(value.copy()));
    return new Pair(values.getFirst(), values.getLast());
  }

  private static void stream(
      Side side,
      Map<String, NdArray> arrays,
      Set<String> tensors,
      OverflowWatch overflow,
      BiConsumer<String, NdArray> use) {
    GivenInputs given = GivenInputs.of(side.model(), arrays);
    try (Session session =
        Sessions.open(given.model(), Forward.anchoring(side.settings(), tensors))) {
      Map<String, NdArray> inputs = new LinkedHashMap<>();
      RunInputs.accepted(session.dataFlow())
          .forEach(
              (name, info) ->
                  Optional.ofNullable(given.arrays().get(name))
                      .ifPresent(array -> inputs.put(name, array.cast(info.type()))));
      session
          .run(
              inputs,
              new RunListener() {
                @Override
                public boolean savesMemory() {
                  return true;
                }

                @Override
                public boolean take(String anchor, NdArray value) {
                  use.accept(anchor, value);
                  return true;
                }

                @Override
                public void overflowed(Origin origin, String tensor) {
                  overflow.overflowed(origin, tensor);
                }
              })
          .forEach(use);
    }
  }
}
