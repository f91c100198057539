package dev.tilewright.compiler;

import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.diff.TensorDiff;
import dev.tilewright.onnx.diff.Tolerance;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.NdArray;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;

/** Runs ONNX test folders on the IPU model and compares the results with the recorded outputs. */
public final class Verifier {
  private static final Tolerance TOLERANCE = new Tolerance(1e-3, 1e-5);
  private static final String MODEL = "model.onnx";
  private static final String DATA_SET = "test_data_set_";

  /** An input that decides a shape is no longer than two entries for each axis. */
  private static final int LONGEST_SHAPE_INPUT = 16;

  /** The outcome of one folder; the reason is empty when it passed. */
  public record Verdict(Path folder, String reason) {
    public boolean passed() {
      return reason.isEmpty();
    }
  }

  private Verifier() {}

  /** The test folders at or below a folder. */
  public static List<Path> cases(Path root) throws IOException {
    try (Stream<Path> all = Files.walk(root, java.nio.file.FileVisitOption.FOLLOW_LINKS)) {
      return all.filter(
              folder ->
                  Files.isRegularFile(folder.resolve(MODEL))
                      && Files.isDirectory(folder.resolve(DATA_SET + 0)))
          .sorted()
          .toList();
    }
  }

  /** Runs every data set of a folder. Whatever goes wrong is that folder's verdict. */
  public static Verdict verify(Path folder) {
    try {
      Model model = ModelReader.read(folder.resolve(MODEL));
      for (int set = 0; Files.isDirectory(folder.resolve(DATA_SET + set)); set++) {
        Optional<String> difference = firstDifference(model, folder.resolve(DATA_SET + set));
        if (difference.isPresent()) {
          return new Verdict(folder, difference.get());
        }
      }
      return new Verdict(folder, "");
    } catch (CancellationException e) {
      throw e;
    } catch (RuntimeException e) {
      return new Verdict(
          folder,
          e instanceof ModelException || e instanceof SettingsException
              ? String.valueOf(e.getMessage())
              : e.toString());
    }
  }

  private static Optional<String> firstDifference(Model model, Path dataSet) {
    Map<String, NdArray> inputs = read(dataSet, "input_", model.graph().requiredInputs());
    Map<String, NdArray> expected = read(dataSet, "output_", model.graph().outputs());
    if (expected.isEmpty()) {
      return Optional.of(dataSet + " holds no output_0.pb to compare with");
    }
    Settings settings = Settings.DEFAULTS;
    for (Map.Entry<String, NdArray> input : inputs.entrySet()) {
      settings =
          settings.with(InputOptions.SHAPES, input.getKey(), input.getValue().shape().toList());
    }
    Compilation compiled = Compiler.toRun(model, settings, Map.of());
    if (!compiled.profile().hostOps().isEmpty()) {
      compiled = Compiler.toRun(model, settings, decidingShapes(model, compiled.program(), inputs));
    }
    try (Session session = Sessions.open(model, settings, compiled)) {
      Map<String, NdArray> found = new LinkedHashMap<>(session.run(inputs));
      found.keySet().retainAll(expected.keySet());
      return TensorDiff.between(found, expected, TOLERANCE).stream()
          .findFirst()
          .map(difference -> difference.subject() + ": " + difference.detail());
    }
  }

  /** The small inputs that lead to the ops which had to run on the host. */
  private static Map<String, NdArray> decidingShapes(
      Model model, Program program, Map<String, NdArray> inputs) {
    Deque<String> pending = new ArrayDeque<>();
    for (Step step : program.steps()) {
      if (step instanceof Step.OnHost host) {
        Node node = host.node().node();
        // The first operand is data, except where it is the only one or a count.
        boolean firstIsData = node.inputs().size() > 1 && !node.is("Range") && !node.is("Loop");
        node.reads().stream()
            .filter(name -> !firstIsData || !name.equals(node.input(0)))
            .forEach(pending::add);
      }
    }
    Set<String> upstream = new HashSet<>();
    while (!pending.isEmpty()) {
      String name = pending.remove();
      if (upstream.add(name)) {
        model
            .graph()
            .producer(name)
            .filter(node -> !node.is("Shape") && !node.is("Size"))
            .ifPresent(node -> pending.addAll(node.reads()));
      }
    }
    Map<String, NdArray> pinned = new HashMap<>(inputs);
    pinned
        .entrySet()
        .removeIf(
            input ->
                !upstream.contains(input.getKey())
                    || input.getValue().size() > LONGEST_SHAPE_INPUT);
    return pinned;
  }

  private static Map<String, NdArray> read(Path dataSet, String prefix, List<ValueInfo> values) {
    Map<String, NdArray> tensors = new LinkedHashMap<>();
    for (int i = 0; i < values.size() && Files.exists(dataSet.resolve(prefix + i + ".pb")); i++) {
      tensors.put(values.get(i).name(), TensorFiles.readOne(dataSet.resolve(prefix + i + ".pb")));
    }
    return tensors;
  }
}
