package dev.tilewright.app.inputs;

import dev.tilewright.device.session.InputFiles;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.resources.ShapesDataSet;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Reads files of inputs, among which may be the bundled data set. */
public final class NamedInputs {
  private NamedInputs() {}

  /** The arrays by input, in the inputs' types. */
  public static Map<String, NdArray> read(List<String> names, Model model, Settings settings) {
    return InputFiles.read(
        names.stream().filter(name -> !name.equals(ShapesDataSet.NAME)).toList(),
        names.contains(ShapesDataSet.NAME) ? ShapesDataSet.arrays() : Map.of(),
        model,
        settings);
  }

  /** The arrays of one file as it names them, for a model that has no inputs yet. */
  public static Map<String, NdArray> raw(String name) {
    return name.equals(ShapesDataSet.NAME)
        ? ShapesDataSet.arrays()
        : TensorFiles.read(Path.of(name));
  }
}
