package dev.tilewright.compiler.export;

import dev.tilewright.compiler.export.opset.Opset11;
import dev.tilewright.compiler.front.ImportModel;
import dev.tilewright.compiler.front.InputBindings;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Place;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.poplar.PvaScript;
import dev.tilewright.device.poplar.SessionPlan;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.Choices.Precision;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.edit.ToHalf;
import dev.tilewright.onnx.io.Drafts;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.normal.NormalForm;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A model and its settings as PopART needs them, or the reasons why they cannot go. */
public final class PopartExport {
  public static final String MODEL_FILE = "model.onnx";
  public static final String RUN_SCRIPT = "run.py";

  private final Model model;
  private final SessionPlan plan;
  private final List<Problem> problems;
  private final List<DataFlow.Input> inputs;
  private final Strategy strategy;

  private PopartExport(
      Model model,
      SessionPlan plan,
      List<Problem> problems,
      List<DataFlow.Input> inputs,
      Strategy strategy) {
    this.model = model;
    this.plan = plan;
    this.problems = problems;
    this.inputs = inputs;
    this.strategy = strategy;
  }

  /**
   * The limits of PopART's sessions that some forward ops break, without converting them. It places
   * the ops.
   */
  public static List<Problem> limitsOf(Ir forward) {
    return SessionLimits.of(forward, Place.run(forward));
  }

  /**
   * Converts a model. Nodes that cannot go are listed by {@link #problems}, not thrown.
   *
   * @throws ModelException when the model would not compile for the IPU model either
   * @throws dev.tilewright.device.settings.SettingsException when the settings are at fault
   */
  public static PopartExport of(Model model, Settings settings) {
    Ir ir = ImportModel.run(model, settings, Map.of());
    Set<String> weights =
        ir.named().values().stream()
            .filter(tensor -> tensor.role() == Role.WEIGHT)
            .map(Tensor::name)
            .collect(Collectors.toSet());
    List<String> wanted = wanted(ir);
    Placements placements = Placements.of(ir);
    List<DataFlow.Input> inputs =
        ir.inputs().keySet().stream()
            .filter(input -> !input.name().equals(DataFlow.SEED_STREAM))
            .toList();
    Map<String, TensorInfo> streamed = new LinkedHashMap<>();
    inputs.forEach(input -> streamed.put(input.name(), input.info()));
    boolean half = settings.get(PlanningOptions.PRECISION) == Precision.HALF;
    NormalForm normal = NormalForm.of(model);
    Opset11.Result converted =
        Opset11.convert(
            new Opset11.Source(
                normal.model(),
                streamed,
                InputBindings.of(model, settings).values(),
                weights,
                half,
                settings.isTraining(),
                normal.origin(),
                node -> placements.annotations(normal.origin().apply(node.id()), node)),
            wanted);

    List<Problem> problems = new ArrayList<>(converted.problems());
    problems.addAll(SessionLimits.of(ir, placements.strategy()));
    settings
        .find(TrainingOptions.LOSS)
        .ifPresent(loss -> problems.addAll(GradientGaps.of(converted.graph(), loss, model)));
    Model result = Packaging.model(converted.graph(), model, settings);
    problems.addAll(Packaging.problems(result, half));
    if (converted.problems().isEmpty()) {
      result = NarrowIntegers.of(result, problems);
    }
    if (problems.stream().noneMatch(Problem::isError)) {
      result =
          Packaging.finish(
              placements.complete(half ? new ToHalf().apply(result) : result), model, settings);
    }
    problems.addAll(placements.warnings());
    Set<String> read =
        result.graph().inputs().stream().map(ValueInfo::name).collect(Collectors.toSet());
    return new PopartExport(
        result,
        SessionPlan.of(
            placements.resolved(),
            placements.strategy().machine(),
            new LinkedHashMap<>(ir.anchors())),
        List.copyOf(problems),
        inputs.stream().filter(input -> read.contains(input.name())).toList(),
        placements.strategy());
  }

  /**
   * The anchors and the loss. Gradients and optimiser state are PopART's to make, but what they are
   * of must exist.
   */
  private static List<String> wanted(Ir ir) {
    List<String> wanted = new ArrayList<>();
    for (String anchor : ir.anchors().keySet()) {
      String tensor =
          ir.named().containsKey(anchor) || !ir.settings().isTraining()
              ? anchor
              : Packaging.withoutReservedPrefix(anchor);
      if (!ir.named().containsKey(tensor)) {
        throw ImportModel.unknownTensor(FlowOptions.ANCHORS.keyFor(anchor), anchor, ir);
      }
      wanted.add(tensor);
    }
    ir.settings().find(TrainingOptions.LOSS).ifPresent(wanted::add);
    return wanted.stream().distinct().toList();
  }

  /** The readiness list: an error for each node that cannot go, then warnings. */
  public List<Problem> problems() {
    return problems;
  }

  public boolean isReady() {
    return problems.stream().noneMatch(Problem::isError);
  }

  /**
   * The model at opset 11.
   *
   * @throws ModelException with the errors of the readiness list, if it has any
   */
  public Model model() {
    if (!isReady()) {
      throw new ModelException(problems.stream().filter(Problem::isError).toList());
    }
    return model;
  }

  public SessionPlan plan() {
    return plan;
  }

  /**
   * Writes the model, the script that runs it and the script that reads Poplar's profile, and
   * returns their paths.
   *
   * @throws ModelException when the model is not ready, in which case nothing is written
   */
  public List<Path> writeTo(Path folder) {
    Model ready = model();
    try {
      Files.createDirectories(folder);
    } catch (IOException e) {
      throw ModelException.cannot("create", folder, e);
    }
    var flow =
        new DataFlow(
            plan.batchesPerStep(),
            strategy.accumulationFactor(),
            strategy.replicas(),
            1,
            inputs,
            List.of());
    ModelWriter.write(ready, folder.resolve(MODEL_FILE));
    return List.of(
        folder.resolve(MODEL_FILE),
        write(folder.resolve(RUN_SCRIPT), RunScript.text(plan, flow)),
        write(folder.resolve(PvaScript.FILE_NAME), PvaScript.text()));
  }

  /**
   * Refuses a folder in which the export would replace the model that it comes from.
   *
   * @throws ModelException if it would
   */
  public static void requireOtherThan(Path source, Path folder) {
    Path target = folder.resolve(MODEL_FILE);
    try {
      if (Files.exists(source) && Files.exists(target) && Files.isSameFile(source, target)) {
        throw new ModelException(
            "The export would replace " + source + ", the model itself", "Choose another folder.");
      }
    } catch (IOException e) {
      throw ModelException.cannot("read", target, e);
    }
  }

  private static Path write(Path file, String text) {
    Drafts.replace(file, out -> out.write(text.getBytes(StandardCharsets.UTF_8)));
    return file;
  }

  /**
   * The model without any of PopART's annotations, on nodes or in its metadata, and otherwise
   * unchanged.
   */
  public static Model withoutAnnotations(Model model) {
    Map<String, String> metadata = new LinkedHashMap<>(model.metadata());
    metadata.keySet().removeIf(Packaging::isInputSetting);
    return model
        .mapGraphs(
            graph ->
                graph.mapNodes(node -> node.withAttributes(node.attributes().withoutAnnotations())))
        .withMetadata(metadata);
  }
}
