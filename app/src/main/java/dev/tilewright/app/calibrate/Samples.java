package dev.tilewright.app.calibrate;

import static java.util.Objects.requireNonNull;

import dev.tilewright.app.calibrate.Observables.Part;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.profiler.analysis.NodeCosts;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.measured.MeasuredProfiles;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/**
 * The measured figures that an estimate also has, divided into those to fit and those to check
 * with.
 */
final class Samples {
  /** Of this many different operators of one type, one is left out of the fit. */
  private static final int ONE_IN = 4;

  private final boolean byNode;
  private final Map<Observables.Id, Double> measured = new LinkedHashMap<>();
  private final Map<Observables.Id, Double> estimated;
  private final Set<NodeCosts.Key> leftOut = new HashSet<>();

  /**
   * @throws ModelException for a profile that is not of this model and target
   */
  Samples(List<NamedProfile> profiles, Profile estimate) {
    byNode =
        profiles.stream()
            .anyMatch(named -> named.profile().has(ProfilePart.OPS, ProfilePart.CYCLES));
    estimated = Observables.of(estimate, byNode);
    Map<Observables.Id, List<Double>> all = new LinkedHashMap<>();
    for (NamedProfile named : profiles) {
      requireAlike(named, estimate);
      Map<Observables.Id, Double> figures =
          Observables.of(MeasuredProfiles.matchedTo(named.profile(), estimate), byNode);
      double known =
          figures.entrySet().stream()
              .filter(
                  figure -> isCompute(figure.getKey()) && estimated.containsKey(figure.getKey()))
              .mapToDouble(Map.Entry::getValue)
              .sum();
      if (2 * known
          < figures.entrySet().stream()
              .filter(figure -> isCompute(figure.getKey()))
              .mapToDouble(Map.Entry::getValue)
              .sum()) {
        throw new ModelException(
            "Most of the work in " + named.name() + " belongs to no node of this model",
            "Measure the model's own export, with the same settings.");
      }
      figures.forEach((id, figure) -> all.computeIfAbsent(id, _ -> new ArrayList<>()).add(figure));
    }
    estimated.keySet().stream()
        .filter(all::containsKey)
        .forEach(
            id ->
                measured.put(
                    id,
                    requireNonNull(all.get(id)).stream()
                        .mapToDouble(x -> x)
                        .average()
                        .orElseThrow()));
    if (measured.isEmpty()) {
      throw new ModelException(
          "The profiles record neither cycles nor categories of memory, so there is nothing to fit",
          "");
    }
    leaveSomeOut();
  }

  private static boolean isCompute(Observables.Id id) {
    return id.part() == Part.COMPUTE;
  }

  private static void requireAlike(NamedProfile named, Profile estimate) {
    Profile profile = named.profile();
    Function<Profile, List<Long>> machine =
        each ->
            List.of(
                (long) each.run().ipus(),
                (long) each.target().tilesPerIpu(),
                each.target().bytesPerTile());
    if (profile.has(ProfilePart.TARGET)
        && !machine.apply(profile).equals(machine.apply(estimate))) {
      throw new ModelException(
          named.name()
              + " was measured on "
              + Verdicts.machine(profile)
              + ", but the settings give "
              + Verdicts.machine(estimate),
          "Use the settings with which it was measured.");
    }
  }

  /** Repeated layers stay on one side, or the check would only repeat the fit. */
  private void leaveSomeOut() {
    Map<String, Map<Double, List<NodeCosts.Key>>> byType = new LinkedHashMap<>();
    measured.keySet().stream()
        .filter(Samples::isCompute)
        .forEach(
            id ->
                byType
                    .computeIfAbsent(id.type(), _ -> new TreeMap<>())
                    .computeIfAbsent(estimated.get(id), _ -> new ArrayList<>())
                    .add(id.node()));
    for (Map<Double, List<NodeCosts.Key>> sizes : byType.values()) {
      List<List<NodeCosts.Key>> alike = List.copyOf(sizes.values());
      for (int i = 1; i < alike.size() - 1; i += ONE_IN) {
        leftOut.addAll(alike.get(i));
      }
    }
  }

  Map<Observables.Id, Double> figuresOf(Profile estimate) {
    return Observables.of(estimate, byNode);
  }

  double measured(Observables.Id id) {
    return requireNonNull(measured.get(id));
  }

  /**
   * The figures to fit. Those of repeated layers form one group, as their errors are not
   * independent.
   */
  List<List<Observables.Id>> toFit() {
    return List.copyOf(
        measured.keySet().stream()
            .filter(id -> !leftOut.contains(id.node()))
            .collect(
                Collectors.groupingBy(
                    id -> List.of(id.type(), id.part(), requireNonNull(estimated.get(id))),
                    LinkedHashMap::new,
                    Collectors.toList()))
            .values());
  }

  /** The error of the operators that were left out of the fit, or of those in it. */
  Optional<Calibration.Miss> miss(boolean ofLeftOut, Map<Observables.Id, Double> after) {
    List<Calibration.Row> rows =
        rows(
            id -> id.part() != Part.CODE && leftOut.contains(id.node()) == ofLeftOut,
            id -> id.node().toString(),
            after);
    ToDoubleFunction<ToDoubleFunction<Calibration.Row>> mean =
        figure ->
            rows.stream()
                .mapToDouble(row -> Math.abs(figure.applyAsDouble(row) / row.measured() - 1))
                .average()
                .orElseThrow();
    return rows.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Calibration.Miss(
                rows.size(),
                mean.applyAsDouble(Calibration.Row::before),
                mean.applyAsDouble(Calibration.Row::after)));
  }

  /** Some figures summed by name, the largest first. */
  List<Calibration.Row> rows(
      Predicate<Observables.Id> wanted,
      Function<Observables.Id, String> name,
      Map<Observables.Id, Double> after) {
    Map<String, Calibration.Row> rows = new LinkedHashMap<>();
    measured.keySet().stream()
        .filter(wanted)
        .forEach(
            id ->
                rows.merge(
                    name.apply(id),
                    new Calibration.Row(
                        name.apply(id),
                        measured(id),
                        estimated.getOrDefault(id, 0.0),
                        after.getOrDefault(id, 0.0)),
                    (a, b) ->
                        new Calibration.Row(
                            a.name(),
                            a.measured() + b.measured(),
                            a.before() + b.before(),
                            a.after() + b.after())));
    return rows.values().stream()
        .sorted(Comparator.comparingDouble(row -> -row.measured()))
        .toList();
  }
}
