package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Limits;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.Spelling;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.infer.Bindings;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.normal.NormalForm;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Builds the forward IR from a model. */
public final class ImportModel {
  private ImportModel() {}

  /**
   * Imports a model with some of its inputs pinned to constants, besides those that the settings
   * pin.
   *
   * @throws ModelException with every problem of the model
   */
  public static Ir run(Model model, Settings settings, Map<String, NdArray> pinned) {
    Bindings bindings = InputBindings.of(model, settings);
    Map<String, NdArray> values = new LinkedHashMap<>(bindings.values());
    values.putAll(pinned);
    NormalForm normal = NormalForm.of(model);
    Graph graph = normal.model().graph();
    if (graph.nodes().size() > Limits.OPS) {
      throw new ModelException(
          "The model has " + graph.nodes().size() + " nodes, past the limit of " + Limits.OPS,
          "Extract a part of it.");
    }
    try {
      Ir ir = new Ir(model, settings);
      normal
          .warnings()
          .forEach(
              change ->
                  ir.warn(
                      change.message(), change.remedy(), change.nodes().toArray(NodeId[]::new)));
      Map<String, Tensor> names = new LinkedHashMap<>();
      NamedTensors scope = new NamedTensors(names);
      defineInputs(ir, graph, values, scope);
      new NodeImporter(ir, normal.model().opsets(), normal.origin()).importGraph(graph, scope);

      names.forEach(ir::name);
      ir.setOps(scope.ops());
      chooseAnchors(ir);
      return ir;
    } catch (ModelException first) {
      // Importing stops at the first fault; inference goes on and finds them all.
      var given = new Bindings(bindings.dims(), bindings.shapes(), values, true);
      List<Problem> all = errors(model, given);
      if (all.isEmpty()) {
        throw first;
      }
      List<String> missing = OpenSize.of(model, settings).stream().map(OpenSize::key).toList();
      if (!missing.isEmpty() && errors(model, given.withUnboundAsOne(false)).isEmpty()) {
        all.addFirst(
            Problem.error(
                "The inputs have open sizes, and the model does not work with them taken as 1",
                "Set " + String.join(", ", missing) + "."));
      }
      throw new ModelException(all);
    }
  }

  private static List<Problem> errors(Model model, Bindings bindings) {
    return ShapeInference.infer(model, bindings).problems().stream()
        .filter(Problem::isError)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  private static void defineInputs(
      Ir ir, Graph graph, Map<String, NdArray> values, NamedTensors scope) {
    values.forEach((name, value) -> scope.define(name, Tensor.constant(name, value)));
    Settings sizes = ImpliedSizes.completed(ir.model(), ir.settings());
    for (ValueInfo input : graph.requiredInputs()) {
      if (values.containsKey(input.name())) {
        continue;
      }
      TensorInfo info =
          InputBindings.infoOf(
              input,
              sizes,
              key ->
                  ir.warn(
                      key + " is not set, so its unknown size is taken as 1", "Set " + key + "."));
      ResultTensors.requireCountable(input.name(), info);
      boolean broadcast =
          "Broadcast"
              .equalsIgnoreCase(
                  InputModes.of(
                      ir.model(),
                      InputModes.REPLICATED_STREAM_MODE,
                      input.name(),
                      "Broadcast",
                      "Replicate"));
      scope.define(input.name(), ir.stream(new DataFlow.Input(input.name(), info, broadcast)));
    }
  }

  private static void chooseAnchors(Ir ir) {
    Optional<String> loss = ir.settings().find(TrainingOptions.LOSS);
    loss.ifPresent(
        name -> {
          Tensor tensor = ir.named().get(name);
          if (tensor == null) {
            throw unknownTensor("loss", name, ir);
          }
          if (tensor.info().elements() != 1 || !tensor.type().isFloat() || tensor.isDynamic()) {
            throw new SettingsException(
                "the loss must be a float scalar, but '"
                    + name
                    + "' is "
                    + tensor.info()
                    + "; reduce it with ReduceMean or IdentityLoss");
          }
        });
    ir.settings().all(FlowOptions.ANCHORS).forEach(ir::anchor);
    if (ir.anchors().isEmpty()) {
      loss.map(List::of)
          .orElseGet(() -> ir.model().graph().outputs().stream().map(ValueInfo::name).toList())
          .forEach(name -> ir.anchor(name, AnchorType.ALL));
    }
    if (ir.anchors().isEmpty()) {
      throw new ModelException(
          "The model has no output, so there is nothing to compute",
          "Add an output, or set an anchor.");
    }
  }

  /** The error for a setting that names a tensor which does not exist. */
  public static SettingsException unknownTensor(String key, String name, Ir ir) {
    return new SettingsException(
        key
            + ": there is no tensor '"
            + name
            + "'"
            + Spelling.nearest(name, ir.named().keySet())
                .map(nearest -> "; did you mean '" + nearest + "'?")
                .orElse(""));
  }
}
