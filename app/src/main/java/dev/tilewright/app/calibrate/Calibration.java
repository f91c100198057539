package dev.tilewright.app.calibrate;

import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.TargetFile;
import dev.tilewright.device.target.Targets;
import dev.tilewright.onnx.io.Drafts;
import dev.tilewright.onnx.report.Units;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A target fitted to measurements, and how much better it agrees with them.
 *
 * @param fitted the constants that the measurements determine
 * @param leftAlone those that bear on the model, but which the measurements cannot tell from others
 * @param operators the most costly first
 * @param leftOut the error on operators that took no part in the fit, if any could be spared
 */
public record Calibration(
    Target start,
    Target target,
    List<Fitted> fitted,
    List<String> leftAlone,
    List<Row> operators,
    List<Row> code,
    Optional<Miss> inFit,
    Optional<Miss> leftOut) {

  /**
   * A constant, the factor by which it changed, and that factor's standard deviation as a share.
   */
  public record Fitted(String name, double factor, double deviation) {}

  /** A figure as measured, and as estimated before and after. */
  public record Row(String name, double measured, double before, double after) {}

  /** The mean relative error of some operators' cycles, before and after. */
  public record Miss(int operators, double before, double after) {
    @Override
    public String toString() {
      return "%s before and %s after, over %s"
          .formatted(
              Units.percent(before), Units.percent(after), Units.counted(operators, "operator"));
    }
  }

  /** What the fit achieved, a sentence each. */
  public List<String> summary() {
    List<String> lines = new ArrayList<>();
    inFit.ifPresent(miss -> lines.add("Mean error of the operators in the fit: " + miss + "."));
    lines.add(
        leftOut
            .map(miss -> "Mean error of those left out of the fit: " + miss + ".")
            .orElse("No operator could be left out of the fit, so nothing checks it."));
    if (!leftAlone.isEmpty()) {
      lines.add("Not determined, and left alone: " + String.join(", ", leftAlone) + ".");
    }
    return lines;
  }

  /** The text of the target's file: only what changed, if it started as a built-in one. */
  public String toToml() {
    if (!Targets.all().contains(start)) {
      return TargetFile.toToml(target);
    }
    Map<String, Number> before = TargetFile.numbers(start);
    return TargetFile.numbers(target).entrySet().stream()
        .filter(number -> !number.getValue().equals(before.get(number.getKey())))
        .map(number -> number.getKey() + " = " + number.getValue() + "\n")
        .collect(
            Collectors.joining(
                "", "version = 1\nbase = \"" + start.name() + "\"\ncalibrated = true\n", ""));
  }

  /** Replaces a target file in one step. */
  public void write(Path file) {
    Drafts.replace(file, out -> out.write(toToml().getBytes(StandardCharsets.UTF_8)));
  }
}
