package dev.tilewright.device.session;

import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.settings.Spelling;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/** Checks the inputs of a run, and makes up random ones. */
public final class RunInputs {
  private RunInputs() {}

  /** The inputs that a caller must give, each with its type and shape for a whole run. */
  public static Map<String, TensorInfo> expected(DataFlow flow) {
    Map<String, TensorInfo> expected = new LinkedHashMap<>();
    flow.inputs().stream()
        .filter(input -> !input.name().equals(DataFlow.SEED_STREAM))
        .forEach(input -> expected.put(input.name(), input.info().withShape(flow.shapeOf(input))));
    return expected;
  }

  /** Those, and the carried inputs, which a caller may give. */
  public static Map<String, TensorInfo> accepted(DataFlow flow) {
    Map<String, TensorInfo> accepted = expected(flow);
    flow.carried().forEach(state -> accepted.put(state.name(), state.info()));
    return accepted;
  }

  static TensorInfo expected(DataFlow flow, String name) {
    Map<String, TensorInfo> expected = expected(flow);
    TensorInfo info = expected.get(name);
    if (info == null) {
      throw new ModelException(List.of(unknown("input", name, expected.keySet())));
    }
    return info;
  }

  /** Normal floats, and integers of 0 or 1, which are valid as tokens, labels and masks alike. */
  public static Map<String, NdArray> random(DataFlow flow, long seed) {
    Map<String, NdArray> inputs = new LinkedHashMap<>();
    expected(flow).forEach((name, info) -> inputs.put(name, fill(NdArray.zeros(info), name, seed)));
    return withKept(inputs, flow, seed);
  }

  /** One such input. */
  public static NdArray random(String name, TensorInfo info, long seed) {
    return fill(NdArray.zeros(info), name, seed);
  }

  /** The given inputs, and {@link #random} ones for the rest in the session's own memory. */
  public static Map<String, NdArray> completed(
      Map<String, NdArray> given, Session session, long seed) {
    Map<String, NdArray> inputs = new LinkedHashMap<>(given);
    for (String name : expected(session.dataFlow()).keySet()) {
      inputs.computeIfAbsent(name, _ -> fill(session.allocateInput(name), name, seed));
    }
    return withKept(inputs, session.dataFlow(), seed);
  }

  private static Map<String, NdArray> withKept(
      Map<String, NdArray> inputs, DataFlow flow, long seed) {
    for (DataFlow.Input state : flow.carried()) {
      if (flow.kept().contains(state.name())) {
        inputs.computeIfAbsent(state.name(), name -> random(name, state.info(), seed));
      }
    }
    return inputs;
  }

  private static NdArray fill(NdArray array, String name, long seed) {
    SplittableRandom random = new SplittableRandom(seed * 31 + name.hashCode());
    for (long i = 0; i < array.size(); i++) {
      array.setDouble(i, array.type().isFloat() ? random.nextGaussian() : random.nextInt(2));
    }
    return array;
  }

  private static Problem unknown(String what, String name, Set<String> known) {
    return Problem.error(
        "There is no " + what + " '" + name + "'",
        Spelling.nearest(name, known)
            .map(
                nearest ->
                    known.size() > 8
                        ? "Did you mean '" + nearest + "'?"
                        : "Expected: " + String.join(", ", known) + ".")
            .orElse("The session has none."));
  }

  /** Reports every given tensor that is unknown, or not as expected. */
  static List<Problem> mismatches(
      String what,
      Map<String, NdArray> given,
      Map<String, TensorInfo> expected,
      Set<String> ignored) {
    List<Problem> problems = new ArrayList<>();
    given.forEach(
        (name, array) -> {
          TensorInfo wanted = expected.get(name);
          if (wanted == null && !ignored.contains(name)) {
            problems.add(unknown(what, name, expected.keySet()));
          } else if (wanted != null && !wanted.equals(array.info())) {
            problems.add(
                Problem.error(
                    "The "
                        + what
                        + " '"
                        + name
                        + "' should be "
                        + wanted
                        + ", but is "
                        + array.info(),
                    ""));
          }
        });
    return problems;
  }

  /**
   * Refuses inputs that do not suit a run. An input of the model that the program does not read may
   * be given or not.
   */
  static void check(Map<String, NdArray> given, Map<String, TensorInfo> expected, Model model) {
    List<Problem> problems =
        mismatches(
            "input",
            given,
            expected,
            model.graph().requiredInputs().stream()
                .map(ValueInfo::name)
                .collect(Collectors.toSet()));
    expected.forEach(
        (name, info) -> {
          if (!given.containsKey(name)) {
            problems.add(
                Problem.error(
                    "The input '" + name + "' of " + info + " is missing",
                    given.isEmpty() ? "" : "Found: " + String.join(", ", given.keySet()) + "."));
          }
        });
    if (!problems.isEmpty()) {
      throw new ModelException(problems);
    }
  }
}
