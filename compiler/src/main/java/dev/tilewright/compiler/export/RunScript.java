package dev.tilewright.compiler.export;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.poplar.SessionPlan;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.settings.AnchorType;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes the Python script that creates the session of a plan and runs it. */
final class RunScript {
  private static final String SLOT = "# SESSION\n";
  private static final List<String> LOCATION_ENUMS =
      List.of("TensorStorage", "TileSet", "TileSet", "ReplicatedTensorSharding");

  /** The fields that only PopART's C++ interface has. */
  private static final Set<String> NOT_IN_PYTHON =
      Set.of(
          "autodiffSettings.stitchStrategy",
          "compilationProgressTotal",
          "developerSettings.timePartitionLoggerThresholdPercentage",
          "enableSerializedMatmuls",
          "ensureFp32LossScaleTensor",
          "looseThresholdAtPeak",
          "throwIfLog2ScaleTensorNotInRange");

  private final SessionPlan plan;
  private final StringBuilder out = new StringBuilder();

  private RunScript(SessionPlan plan) {
    this.plan = plan;
  }

  static String text(SessionPlan plan, DataFlow flow) {
    var script = new RunScript(plan);
    script.constants(flow);
    script.options();
    script.patterns();
    script.dataFlow();
    script.optimizer();
    try (InputStream in =
        requireNonNull(RunScript.class.getResourceAsStream(PopartExport.RUN_SCRIPT))) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8).replace(SLOT, script.out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void constants(DataFlow flow) {
    SessionPlan.Hardware hardware = plan.hardware();
    line("DEVICE = " + quoted(hardware.real() ? "ipu" : "poplar-model"));
    line("IPUS = " + hardware.ipus());
    line("TILES_PER_IPU = " + hardware.tiles());
    line("WHOLE_CHIP = " + bool(hardware.allTiles()));
    line("ARCHITECTURE = " + quoted(hardware.architecture()));
    line("SYNC_PATTERN = popart.SyncPattern." + hardware.syncPattern());
    line("SEED = " + plan.seed());
    line("LOSS = " + plan.training().map(training -> quoted(training.loss())).orElse("None"));
    line("\n# The type and shape of each input, for all the batches of one step.\nINPUTS = {");
    flow.inputs()
        .forEach(
            input ->
                line(
                    "    "
                        + quoted(input.name())
                        + ": ("
                        + quoted(input.info().type().label())
                        + ", "
                        + flow.shapeOf(input).toList()
                        + "),"));
    line("}");
  }

  private void options() {
    line("\n\ndef session_options(on_hardware):\n    options = popart.SessionOptions()");
    if (plan.options().stream()
        .noneMatch(field -> field.path().equals(SessionPlan.CYCLE_COUNTER))) {
      line("    options." + SessionPlan.CYCLE_COUNTER + " = on_hardware");
    }
    for (SessionPlan.Field field : plan.options()) {
      line(
          (NOT_IN_PYTHON.contains(field.path()) ? "    # Only in C++: options." : "    options.")
              + field.path()
              + " = "
              + value(field)
              + (field.path().equals(SessionPlan.CYCLE_COUNTER) ? " and on_hardware" : ""));
    }
    plan.maps()
        .forEach((name, entries) -> dictionary("options." + name, entries, RunScript::quoted));
    plan.members()
        .forEach(
            (name, entries) ->
                dictionary(
                    "options." + name,
                    entries.stream()
                        .collect(
                            Collectors.toMap(
                                SessionPlan.Field::path,
                                entry -> entry,
                                (a, _) -> a,
                                TreeMap::new)),
                    entry -> value(new SessionPlan.Field(name, entry.values(), entry.list()))));
    if (!plan.overrides().isEmpty()) {
      dictionary(
          "options.tensorLocationSettingsOverride",
          plan.overrides(),
          parts ->
              IntStream.range(0, parts.size())
                  .mapToObj(i -> member(LOCATION_ENUMS.get(i), parts.get(i)))
                  .collect(Collectors.joining(", ", "popart.TensorLocation(", ")")));
    }
    line("    return options");
  }

  private static String value(SessionPlan.Field field) {
    String values =
        field.values().stream()
            .map(
                word ->
                    field
                        .enumeration()
                        .map(type -> member(type, word))
                        .orElseGet(() -> literal(word)))
            .collect(Collectors.joining(", "));
    return !field.list()
        ? values
        : field.enumeration().isPresent() || field.path().equals("dotChecks")
            ? "set([" + values + "])"
            : "[" + values + "]";
  }

  private static String literal(String word) {
    if (word.matches("true|false")) {
      return bool(Boolean.parseBoolean(word));
    }
    if (word.matches("(?i)-?inf(inity)?")) {
      return "float(" + quoted(word) + ")";
    }
    return word.matches("-?\\d[\\d.eE+-]*") ? word : quoted(word);
  }

  /** None is a keyword in Python, so the bindings rename it. */
  private static String member(String type, String name) {
    return "popart."
        + type
        + "."
        + (!name.equals("None") ? name : type.equals("MergeVarUpdateType") ? "Off" : "NoRecompute");
  }

  private void patterns() {
    line(
        "\n\ndef patterns():\n    chosen = popart.Patterns("
            + member("PatternsLevel", plan.patterns().level())
            + ")");
    if (plan.patterns().level().equals("NoPatterns")) {
      // The check demands the mandatory patterns.
      line("    chosen.enableRuntimeAsserts(False)");
    }
    plan.patterns()
        .changes()
        .forEach(
            (name, on) -> line("    chosen.enablePattern(" + quoted(name) + ", " + bool(on) + ")"));
    line("    return chosen");
  }

  private void dataFlow() {
    String route =
        plan.exchange().equals("JustInTime")
            ? ""
            : ", popart.TileSet.IO, " + member("ExchangeStrategy", plan.exchange());
    line("\n\ndef data_flow():");
    dictionary(
        "anchors",
        plan.anchors(),
        type ->
            "popart.AnchorReturnType("
                + quoted(SessionPlan.returnType(type))
                + (type.kind() == AnchorType.Kind.EVERY_N ? ", " + type.period() : "")
                + route
                + ")");
    line("    return popart.DataFlow(" + plan.batchesPerStep() + ", anchors)");
  }

  private void optimizer() {
    line("\n\ndef optimizer():");
    if (plan.training().isEmpty()) {
      line("    return None");
      return;
    }
    SessionPlan.Training training = plan.training().get();
    dictionary(
        "values", training.hyperparameters(), value -> "(" + literal(value.toString()) + ", True)");
    String choices =
        training.optimizer().equals("SGD")
            ? "accumulatorAndMomentum=" + member("SGDAccumulatorAndMomentum", training.mode())
            : "mode="
                + member(training.optimizer() + "Mode", training.mode())
                + ", weight_decay_mode="
                + member("WeightDecayMode", training.weightDecayMode());
    List<String> names =
        switch (training.optimizer()) {
          case "SGD" -> List.of("accumType", "accl1Type");
          case "Adam" -> List.of("accum_type", "accl1_type", "accl2_type");
          default -> List.of("accum_type", "accl1_type", "accl2_type", "accl3_type");
        };
    StringBuilder more = new StringBuilder();
    for (int i = 0; i < names.size(); i++) {
      more.append(", ")
          .append(names.get(i))
          .append("=")
          .append(member("DataType", training.types().get(i).name()));
    }
    training
        .maxNorm()
        .ifPresent(
            norm ->
                more.append(
                    ", clip_norm_settings=[popart.ClipNormSettings.clipAllWeights(" + norm + ")]"));
    if (training.scaledState() && training.optimizer().equals("Adam")) {
      more.append(", scaled_optimizer_state=True");
    }
    line("    return popart." + training.optimizer() + "(values, " + choices + more + ")");
  }

  private <T> void dictionary(String target, Map<String, T> entries, Function<T, String> python) {
    line("    " + target + " = {");
    entries.forEach(
        (key, value) -> line("        " + quoted(key) + ": " + python.apply(value) + ","));
    line("    }");
  }

  private void line(String text) {
    out.append(text).append('\n');
  }

  private static String bool(boolean value) {
    return value ? "True" : "False";
  }

  /** A string literal of printable ASCII alone, which no name from a model can break out of. */
  private static String quoted(String text) {
    return text.codePoints()
        .mapToObj(
            c ->
                c == '"' || c == '\\'
                    ? "\\" + (char) c
                    : c >= ' ' && c <= '~' ? Character.toString(c) : "\\U%08x".formatted(c))
        .collect(Collectors.joining("", "\"", "\""));
  }
}
