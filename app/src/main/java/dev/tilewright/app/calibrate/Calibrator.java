package dev.tilewright.app.calibrate;

import dev.tilewright.app.calibrate.Observables.Part;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.poplar.Scratch;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.TargetFile;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.text.Verdicts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.hipparchus.linear.MatrixUtils;

/**
 * Fits a target to measurements of one model. While the plans stay the same, a figure is linear in
 * each constant, so one compilation for each gives its slope; a few more then correct for plans
 * that change.
 */
public final class Calibrator {
  private static final double PROBE = 0.25;
  private static final int CORRECTIONS = 4;

  /** A constant counts as determined when the data leaves it less uncertain than this share. */
  private static final double DETERMINED = 0.15;

  private static final double LEAST_FACTOR = 0.1;
  private static final double MOST_FACTOR = 10;

  private final Model model;
  private final Settings settings;
  private final Target start;
  private final Path trialFile;
  private final Samples samples;
  private final List<List<Observables.Id>> groups;

  private Calibrator(Model model, Settings settings, List<NamedProfile> measured, Path scratch) {
    this.model = model;
    this.settings = settings;
    start = TargetFile.resolve(settings.get(DeviceOptions.TARGET));
    trialFile = scratch.resolve("trial.toml");
    Profile estimate = Compiler.compile(model, settings).profile();
    estimate.uncounted().stream()
        .findFirst()
        .ifPresent(
            gap -> {
              throw new ModelException(
                  Verdicts.consequence(gap) + ", so nothing can be fitted to it", gap.remedy());
            });
    samples = new Samples(measured, estimate);
    groups = samples.toFit();
  }

  /**
   * Calibrates the target that the settings name.
   *
   * @param settings those with which the profiles were measured
   * @throws ModelException if the profiles are not of this model, or determine no constant
   */
  public static Calibration calibrate(Model model, Settings settings, List<NamedProfile> measured) {
    try (var scratch = new Scratch()) {
      return new Calibrator(model, settings, measured, scratch.path()).fit();
    }
  }

  private Calibration fit() {
    double[] errors = errors(start);
    Map<Constant, double[]> slopes = new LinkedHashMap<>();
    for (Constant constant : Constant.of(start)) {
      double[] probed = errors(TargetFile.withNumbers(start, constant.scaled(1 + PROBE)));
      if (!Arrays.equals(probed, errors)) {
        slopes.put(
            constant,
            IntStream.range(0, errors.length)
                .mapToDouble(i -> (errors[i] - probed[i]) / PROBE)
                .toArray());
      }
    }
    List<Constant> bearing = List.copyOf(slopes.keySet());
    double[] deviations =
        bearing.isEmpty()
            ? new double[0]
            : regression(bearing, slopes, errors).solve().deviations().toArray();
    List<Constant> free =
        bearing.stream()
            .filter(constant -> deviations[bearing.indexOf(constant)] < DETERMINED)
            .toList();
    if (free.isEmpty()) {
      throw new ModelException(
          "These profiles determine none of the target's constants",
          "A profile with the cycles of each op, from read_profile.py or 'tilewright measure', determines more than a summary.");
    }
    double[] costs = costs(free, slopes, errors);
    Target fitted = scaled(free, costs).asCalibrated();
    Map<Observables.Id, Double> after = figures(fitted);
    return new Calibration(
        start,
        fitted,
        IntStream.range(0, costs.length)
            .mapToObj(
                i ->
                    new Calibration.Fitted(
                        free.get(i).name(),
                        free.get(i).inverse() ? 1 / costs[i] : costs[i],
                        deviations[bearing.indexOf(free.get(i))]))
            .toList(),
        bearing.stream().filter(constant -> !free.contains(constant)).map(Constant::name).toList(),
        samples.rows(id -> id.part() != Part.CODE, Observables.Id::type, after),
        samples.rows(id -> id.part() == Part.CODE, Observables.Id::type, after),
        samples.miss(false, after),
        samples.miss(true, after));
  }

  /**
   * The factors on the constants' costs. Each round starts from the errors that the last one's
   * target really has.
   */
  private double[] costs(List<Constant> free, Map<Constant, double[]> slopes, double[] first) {
    Regression regression = regression(free, slopes, first);
    double[] costs = new double[free.size()];
    for (int round = 0; round < CORRECTIONS; round++) {
      if (round > 0) {
        var explained =
            regression.slopes().operate(MatrixUtils.createRealVector(costs).mapSubtract(1));
        regression =
            new Regression(
                regression.slopes(),
                explained.add(MatrixUtils.createRealVector(errors(scaled(free, costs)))));
      }
      costs =
          DoubleStream.of(regression.solve().values().toArray())
              .map(change -> Math.clamp(1 + change, LEAST_FACTOR, MOST_FACTOR))
              .toArray();
    }
    return costs;
  }

  private static Regression regression(
      List<Constant> constants, Map<Constant, double[]> slopes, double[] errors) {
    return new Regression(
        MatrixUtils.createRealMatrix(constants.stream().map(slopes::get).toArray(double[][]::new))
            .transpose(),
        MatrixUtils.createRealVector(errors));
  }

  private Target scaled(List<Constant> constants, double[] costs) {
    Map<String, Number> numbers = new HashMap<>();
    IntStream.range(0, costs.length)
        .forEach(i -> numbers.putAll(constants.get(i).scaled(costs[i])));
    return TargetFile.withNumbers(start, numbers);
  }

  /** For each group, the share of the measured figure by which a target's estimate falls short. */
  private double[] errors(Target target) {
    Map<Observables.Id, Double> figures = figures(target);
    return groups.stream()
        .mapToDouble(
            group ->
                1
                    - group.stream().mapToDouble(id -> figures.getOrDefault(id, 0.0)).sum()
                        / group.stream().mapToDouble(samples::measured).sum())
        .toArray();
  }

  private Map<Observables.Id, Double> figures(Target target) {
    try {
      Files.writeString(trialFile, TargetFile.toToml(target));
    } catch (IOException e) {
      throw ModelException.cannot("write", trialFile, e);
    }
    return samples.figuresOf(
        Compiler.compile(model, settings.with(DeviceOptions.TARGET, trialFile.toString()))
            .profile());
  }
}
