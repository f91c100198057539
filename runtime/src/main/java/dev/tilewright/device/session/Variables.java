package dev.tilewright.device.session;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.io.Checkpoints;
import dev.tilewright.onnx.model.DataFile;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The weights and optimiser state of a program, and the model in which they are saved. */
final class Variables {
  private static final String STATE_SEPARATOR = "___";

  /** The buffers that hold each weight or state tensor: one, or the whole and its shard. */
  private final Map<String, List<Buffer>> buffers = new LinkedHashMap<>();

  private Model model;

  Variables(Model model, Program program) {
    this.model = model;
    for (Buffer buffer : program.buffers()) {
      Buffer.Initial initial = buffer.initial();
      if (initial != null && buffer.role() != Role.CONSTANT && buffer.role() != Role.STATE) {
        buffers.computeIfAbsent(initial.name(), _ -> new ArrayList<>()).add(buffer);
      }
    }
  }

  Model model() {
    return model;
  }

  List<Buffer> buffersOf(String name) {
    return requireNonNull(buffers.get(name));
  }

  /** Each variable in the type in which the model stores it. */
  Map<String, TensorInfo> hostInfos() {
    Map<String, TensorInfo> infos = new LinkedHashMap<>();
    buffers.forEach(
        (name, holders) -> {
          TensorInfo whole = requireNonNull(holders.getFirst().initial()).whole();
          infos.put(
              name,
              whole.withType(
                  model
                      .graph()
                      .initializer(name)
                      .map(stored -> stored.info().type())
                      .orElse(whole.type())));
        });
    return infos;
  }

  /** Refuses weights with a wrong name, type or shape. */
  void checkWritable(Map<String, NdArray> weights) {
    List<Problem> problems = RunInputs.mismatches("weight", weights, hostInfos(), Set.of());
    if (!problems.isEmpty()) {
      throw buffers.isEmpty()
          ? new ModelException(
              "The weights are constants, so they cannot be written",
              "Set constantWeights = false.")
          : new ModelException(problems);
    }
  }

  Model checkpoint(Map<String, NdArray> current) {
    // PopART appends optimiser state in byte order of the names.
    Map<String, NdArray> values =
        new TreeMap<>(
            Comparator.comparing(
                (String name) -> name.getBytes(StandardCharsets.UTF_8), Arrays::compareUnsigned));
    values.putAll(current);
    Map<String, String> weightOfState = new HashMap<>();
    values.keySet().stream()
        .filter(name -> buffersOf(name).getFirst().role() == Role.OPTIMIZER_STATE)
        .forEach(
            name ->
                weightOfState.put(
                    name,
                    name.substring(name.indexOf(STATE_SEPARATOR) + STATE_SEPARATOR.length())));
    return Checkpoints.withValues(model, values, weightOfState);
  }

  void moveDataFile(String from, String to) {
    DataFolder folder =
        StoredTensors.of(model).stream()
            .flatMap(tensor -> tensor.payload().dataFile().stream())
            .map(DataFile::folder)
            .findFirst()
            .orElseThrow(
                () ->
                    new ModelException(
                        "No ONNX model initializers have external location set to '" + from + "'",
                        ""));
    model = Checkpoints.moveDataFile(model, folder, from, to);
  }
}
