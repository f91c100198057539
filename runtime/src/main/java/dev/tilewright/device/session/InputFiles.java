package dev.tilewright.device.session;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.NdArray;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads tensor files and matches what they hold to a model's inputs. */
public final class InputFiles {
  private InputFiles() {}

  /**
   * Reads files given as PATH or NAME=PATH. An archive names its tensors. A lone tensor goes to the
   * input of its own name, if there is one, and otherwise to the first input that has no data yet.
   */
  public static Map<String, NdArray> read(List<String> files, Model model, Settings settings) {
    List<String> names =
        model.graph().requiredInputs().stream()
            .map(ValueInfo::name)
            .filter(name -> settings.find(InputOptions.VALUES, name).isEmpty())
            .toList();
    Map<String, NdArray> inputs = new LinkedHashMap<>();
    List<NdArray> unnamed = new ArrayList<>();
    for (String file : files) {
      int equals = file.indexOf('=');
      if (equals > 0 && !Files.exists(Path.of(file))) {
        inputs.put(
            file.substring(0, equals), TensorFiles.readOne(Path.of(file.substring(equals + 1))));
        continue;
      }
      TensorFiles.read(Path.of(file))
          .forEach(
              (name, array) -> {
                if (names.contains(name) || file.toLowerCase(Locale.ROOT).endsWith(".npz")) {
                  inputs.put(name, array);
                } else {
                  unnamed.add(array);
                }
              });
    }
    for (NdArray array : unnamed) {
      inputs.put(
          names.stream()
              .filter(name -> !inputs.containsKey(name))
              .findFirst()
              .orElseThrow(
                  () ->
                      new ModelException(
                          "There are more tensor files than the model has inputs",
                          "Expected: " + String.join(", ", names) + ".")),
          array);
    }
    return inputs;
  }
}
