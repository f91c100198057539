package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.StorageOptions;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Says in words what a design changes and what that achieves. */
public final class Explanation {
  static final String AS_IT_IS = "As it is";

  private static final Map<String, String> ANNOTATIONS =
      Map.of(
          Annotations.IPU,
          "IPU",
          Annotations.PIPELINE_STAGE,
          "pipeline stage",
          Annotations.EXECUTION_PHASE,
          "execution phase",
          Annotations.AVAILABLE_MEMORY,
          "memory proportion",
          Annotations.PARTIALS_TYPE,
          "partials type",
          Annotations.RECOMPUTE,
          "recompute mark (1 is a checkpoint)",
          Annotations.SERIALIZE_MODE,
          "matmul serialisation");

  private Explanation() {}

  static List<String> of(Branch branch, List<Trial> trials, int ruledOut, List<Line> searched) {
    Trial best = branch.trial();
    Workshop workshop = branch.situation().workshop();
    List<String> lines =
        new ArrayList<>(
            List.of(
                outcome(best)
                    + " Best of "
                    + trials.size()
                    + " trials"
                    + (ruledOut > 0 ? "; " + ruledOut + " more could not be faster." : ".")));
    trials.stream()
        .filter(trial -> trial.title().equals(AS_IT_IS) && trial.number() != best.number())
        .findFirst()
        .ifPresent(before -> lines.add("Before: " + outcome(before)));
    lines.addAll(Reasons.of(branch, searched));
    lines.addAll(changes(workshop.start(), best.design()));
    workshop
        .blockers(best.design())
        .forEach(why -> lines.add("It cannot be exported. " + why + "."));
    if (!best.fits()) {
      lines.add(whatWouldFit(best, workshop.goal()));
      if (best.withinTile()) {
        lines.add("A headroom of 0 accepts this design, which the real compiler may not fit.");
      }
    }
    return lines;
  }

  /** A trial's figures in one sentence. */
  public static String outcome(Trial trial) {
    String fit =
        !trial.withinTile()
            ? "Does not fit"
            : !trial.fits()
                ? "Fits only without the margin"
                : trial.marginal() ? "Fits, marginally" : "Fits";
    long over = trial.maxTileBytes() - trial.tileBytes();
    return String.format(
        Locale.ROOT,
        "%s: largest tile %s%s, %,.1f samples/s (estimated).",
        fit,
        kibibytes(trial.maxTileBytes()),
        over > 0 ? ", " + kibibytes(over) + " over " + kibibytes(trial.tileBytes()) : "",
        trial.samplesPerSecond());
  }

  /** A line for each kind of annotation and each setting that differs. */
  public static List<String> changes(Design before, Design after) {
    List<String> lines = new ArrayList<>();
    Map<NodeId, Attributes> old =
        before.nodes().collect(Collectors.toMap(Node::id, Node::attributes));
    List<Node> changed = after.changedFrom(before.model());
    new TreeMap<>(ANNOTATIONS)
        .forEach(
            (name, words) -> {
              Map<String, Long> counts =
                  changed.stream()
                      .filter(
                          node ->
                              !node.attributes()
                                  .get(name)
                                  .equals(old.getOrDefault(node.id(), Attributes.EMPTY).get(name)))
                      .collect(
                          Collectors.groupingBy(
                              node ->
                                  node.attributes()
                                      .get(name)
                                      .map(Attribute::display)
                                      .orElse("none"),
                              LinkedHashMap::new,
                              Collectors.counting()));
              if (!counts.isEmpty()) {
                lines.add(
                    "Sets the "
                        + words
                        + ": "
                        + counts.entrySet().stream()
                            .map(
                                each ->
                                    each.getKey()
                                        + " on "
                                        + each.getValue()
                                        + (each.getValue() == 1 ? " node" : " nodes"))
                            .collect(Collectors.joining(", "))
                        + ".");
              }
            });
    Map<String, String> was = before.settings().entries();
    Map<String, String> now = after.settings().entries();
    Predicate<String> override =
        key -> Settings.optionFor(key).equals(StorageOptions.OVERRIDES.storage());
    Predicate<String> named =
        override.or(key -> Settings.optionFor(key).equals(StorageOptions.OVERRIDES.sharding()));
    now.forEach(
        (key, value) -> {
          if (!value.equals(was.get(key)) && !named.test(key)) {
            lines.add("Sets " + key + " = " + value + ".");
          }
        });
    was.keySet().stream()
        .filter(key -> !now.containsKey(key))
        .forEach(key -> lines.add("Clears " + key + "."));
    long kept =
        now.keySet().stream().filter(key -> override.test(key) && !was.containsKey(key)).count();
    if (kept > 0) {
      lines.add("Keeps " + Units.counted(kept, "large tensor") + " on chip, by name.");
    }
    return lines.isEmpty() ? List.of("Changes nothing.") : lines;
  }

  private static String whatWouldFit(Trial nearest, Goal goal) {
    List<Fixes.Fix> fixes = Fixes.of(nearest.design(), goal.headroom());
    List<String> enough =
        fixes.stream().filter(fix -> fix.trial().fits()).map(Fixes.Fix::title).limit(3).toList();
    if (!enough.isEmpty()) {
      return "Nothing allowed fits. Any one of these would: " + String.join("; ", enough) + ".";
    }
    return "Nothing fits, and no further changes were found that are enough."
        + fixes.stream()
            .findFirst()
            .map(
                fix ->
                    " The most is saved by: "
                        + fix.title()
                        + " ("
                        + kibibytes(fix.bytesSaved())
                        + ").")
            .orElse("");
  }

  static String kibibytes(long bytes) {
    return String.format(Locale.ROOT, "%,.1f KiB", bytes / 1024.0);
  }
}
