package dev.tilewright.device.session;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.Spelling;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads tensor files and matches what they hold to a model's inputs. */
public final class InputFiles {
  /** What NumPy calls the arrays that it is given without names. */
  private static final Pattern NAMELESS = Pattern.compile("arr_\\d+");

  private final Map<String, ValueInfo> declared = new LinkedHashMap<>();
  private final List<String> required;
  private final Map<String, NdArray> inputs = new LinkedHashMap<>();
  private final List<NdArray> unnamed = new ArrayList<>();
  private final List<String> strangers = new ArrayList<>();

  private InputFiles(Model model, Settings settings) {
    model.graph().inputs().forEach(input -> declared.put(input.name(), input));
    required =
        model.graph().requiredInputs().stream()
            .map(ValueInfo::name)
            .filter(name -> settings.find(InputOptions.VALUES, name).isEmpty())
            .toList();
  }

  /**
   * Reads files given as PATH or NAME=PATH, and converts each array to its input's type.
   *
   * <p>An archive names its arrays, and once every input has one its others are left alone. An
   * array that has no input's name, in a file of its own or saved without a name, goes to the first
   * input that has no data yet.
   *
   * @throws ModelException for an array whose place is unclear, or whose values its input cannot
   *     hold
   */
  public static Map<String, NdArray> read(List<String> files, Model model, Settings settings) {
    return read(files, Map.of(), model, settings);
  }

  /**
   * As {@link #read(List, Model, Settings)}, with further arrays that are taken as those of an
   * archive.
   */
  public static Map<String, NdArray> read(
      List<String> files, Map<String, NdArray> more, Model model, Settings settings) {
    var reader = new InputFiles(model, settings);
    files.forEach(reader::read);
    more.forEach(
        (name, array) -> {
          if (reader.isWanted(name)) {
            reader.put(name, array);
          }
        });
    return reader.matched();
  }

  private void read(String file) {
    int equals = file.indexOf('=');
    if (equals > 0 && !Files.exists(Path.of(file))) {
      put(file.substring(0, equals), TensorFiles.readOne(Path.of(file.substring(equals + 1))));
      return;
    }
    TensorFiles.read(Path.of(file), this::isWanted)
        .forEach(
            (name, array) -> {
              if (declared.containsKey(name)) {
                put(name, array);
              } else {
                unnamed.add(array);
              }
            });
  }

  private boolean isWanted(String name) {
    boolean wanted = declared.containsKey(name) || NAMELESS.matcher(name).matches();
    if (!wanted) {
      strangers.add(name);
    }
    return wanted;
  }

  private Map<String, NdArray> matched() {
    List<String> open = required.stream().filter(name -> !inputs.containsKey(name)).toList();
    if (unnamed.size() > open.size()) {
      throw new ModelException(
          "There are "
              + Units.counted(unnamed.size(), "array")
              + " without an input's name, for "
              + Units.counted(open.size(), "input"),
          "Name them after the inputs: " + String.join(", ", required) + ".");
    }
    for (int i = 0; i < unnamed.size(); i++) {
      put(open.get(i), unnamed.get(i));
    }
    if (open.size() > unnamed.size() && !strangers.isEmpty()) {
      // It may be a misspelling, which random inputs would hide.
      String missing = open.get(unnamed.size());
      throw new ModelException(
          "There is no input '"
              + Spelling.nearest(missing, strangers).orElseThrow()
              + "', and the input '"
              + missing
              + "' has no array",
          "Expected: " + String.join(", ", required) + ".");
    }
    return inputs;
  }

  private void put(String name, NdArray array) {
    ElementType type =
        Optional.ofNullable(declared.get(name))
            .flatMap(ValueInfo::tensorType)
            .map(TensorType::type)
            .orElse(array.type());
    if (inputs.put(name, converted(name, array, type)) != null) {
      throw new ModelException("The input '" + name + "' is given twice", "");
    }
  }

  /** Floats may round, as any float input does. Nothing may overflow, wrap or lose its fraction. */
  private static NdArray converted(String name, NdArray array, ElementType type) {
    if (array.type() == type || !(type.isNumeric() || type == ElementType.BOOL)) {
      return array;
    }
    NdArray result = array.cast(type);
    for (long i = 0; i < array.size(); i++) {
      double given = array.getDouble(i);
      boolean kept =
          type.isFloat()
              ? Double.isFinite(result.getDouble(i)) || !Double.isFinite(given)
              : result.getDouble(i) == given;
      if (!kept) {
        throw new ModelException(
            "The input '"
                + name
                + "' is "
                + type.label()
                + ", which cannot hold the value "
                + (array.type().isFloat()
                    ? String.valueOf(given)
                    : String.valueOf(array.getLong(i)))
                + " at position "
                + i
                + " of its "
                + array.type().label()
                + " array",
            "");
      }
    }
    return result;
  }
}
