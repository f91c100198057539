package dev.tilewright.compiler;

import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.compiler.front.InputBindings;
import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.poplar.PopartProcess;
import dev.tilewright.device.poplar.SessionPlan;
import dev.tilewright.device.session.IpuModelSession;
import dev.tilewright.device.session.PoplarSession;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.NdArray;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Opens sessions. Everything about a session but its model is a {@link Settings} key: the data
 * flow, the loss, the optimiser.
 */
public final class Sessions {
  private Sessions() {}

  /**
   * Compiles a model and loads its weights: for training if the settings name a loss, and otherwise
   * for inference. A model that does not fit still runs; its profile says so.
   *
   * @throws dev.tilewright.onnx.model.ModelException with the problems of the model, or naming a
   *     weights file that is missing
   * @throws dev.tilewright.device.settings.SettingsException when the settings are at fault
   * @throws dev.tilewright.device.poplar.PoplarException when {@code device} asks for Poplar, and
   *     it is missing or fails
   */
  public static Session open(Model model, Settings settings) {
    return open(model, settings, Bridge.system());
  }

  /** As {@link #open(Model, Settings)}, reaching Poplar through a given bridge. */
  public static Session open(Model model, Settings settings, Bridge bridge) {
    if (settings.get(DeviceOptions.DEVICE) == Choices.Device.MODEL) {
      return open(model, settings, Compiler.toRun(model, settings, Map.of()));
    }
    bridge.require();
    // Poplar works in a temporary folder, which is not where the user means a relative path to
    // start.
    String reportKey = "engineOptions." + SessionPlan.REPORT_KEY;
    String reports = settings.entries().get(reportKey);
    PopartExport export =
        PopartExport.of(
            model,
            reports == null
                ? settings
                : settings.with(reportKey, Path.of(reports).toAbsolutePath().toString()));
    Model exported = export.model();
    // Loading a tensor whose file is absent fails with the message that names the file.
    StoredTensors.of(exported).stream()
        .filter(tensor -> !tensor.isAvailable())
        .findFirst()
        .ifPresent(Initializer::load);
    Compilation estimate = Compiler.toRun(model, settings, Map.of());
    Set<String> streamed =
        exported.graph().inputs().stream().map(ValueInfo::name).collect(Collectors.toSet());
    return new PoplarSession(
        PopartProcess.open(bridge, exported, export.plan()),
        model,
        estimate.program(),
        estimate.profile(),
        streamed);
  }

  static Session open(Model model, Settings settings, Compilation compiled) {
    return new IpuModelSession(
        model, compiled.program(), compiled.profile(), settings.get(FlowOptions.RANDOM_SEED));
  }

  /**
   * The settings, with each input size that they and the model leave open taken from the data of a
   * run.
   */
  public static Settings withShapesOf(Map<String, NdArray> data, Model model, Settings settings) {
    return InputBindings.completedFrom(data, model, settings);
  }
}
