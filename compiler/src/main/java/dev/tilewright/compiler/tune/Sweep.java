package dev.tilewright.compiler.tune;

import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.edit.Edit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Profiles a design at every combination of the values of one or two settings. */
public record Sweep(List<Axis> axes) {
  /** Stands for the micro-batch, wherever the model or the settings give it. */
  public static final String BATCH = "batch";

  private static final int MOST_POINTS = 1024;

  /** A settings key, or {@link #BATCH}, and the values to try, as {@code --set} takes them. */
  public record Axis(String key, List<String> values) {
    /** Commas, semicolons and spaces part values, except within brackets. */
    private static final Pattern VALUE = Pattern.compile("(?:\\[[^\\]]*]|\\([^)]*\\)|[^,;\\s])+");

    public Axis {
      if (!key.equals(BATCH)) {
        Settings.optionFor(key);
      }
      if (values.isEmpty()) {
        throw new SettingsException("a sweep over " + key + " needs at least one value");
      }
      values = values.stream().distinct().toList();
    }

    /** An axis as a user types it. */
    public static Axis of(String key, String values) {
      return new Axis(
          key.strip(), VALUE.matcher(values).results().map(MatchResult::group).toList());
    }
  }

  /**
   * One combination.
   *
   * @param values one for each axis
   * @param trial empty if the combination was refused
   * @param edits what turns the model into the trial's
   * @param note why it was refused, or how its IPUs are used
   */
  public record Point(List<String> values, Optional<Trial> trial, List<Edit> edits, String note) {
    public boolean fits() {
      return trial.filter(Trial::withinTile).isPresent();
    }

    public String verdict() {
      return trial
          .map(
              known ->
                  (known.withinTile() ? "fits" : "does not fit")
                      + (known.marginal() ? " (marginal)" : ""))
          .orElse("refused");
    }
  }

  public Sweep {
    axes = List.copyOf(axes);
    if (axes.isEmpty()
        || axes.size() > 2
        || (axes.size() == 2 && axes.getFirst().key.equals(axes.getLast().key))) {
      throw new SettingsException("a sweep takes one setting, or two different ones");
    }
    long points = axes.stream().mapToLong(axis -> axis.values.size()).reduce(1, (a, b) -> a * b);
    if (points > MOST_POINTS) {
      throw new SettingsException(
          "a sweep has at most " + MOST_POINTS + " points, but this one has " + points);
    }
  }

  /** The combinations, with the first axis changing fastest. */
  public List<List<String>> combinations() {
    List<String> first = axes.getFirst().values;
    return axes.size() == 1
        ? first.stream().map(List::of).toList()
        : axes.getLast().values.stream()
            .flatMap(second -> first.stream().map(value -> List.of(value, second)))
            .toList();
  }

  /** Such as "batch = 8, ipus = 4". */
  public String describe(Point point) {
    return IntStream.range(0, axes.size())
        .mapToObj(i -> axes.get(i).key + " = " + point.values.get(i))
        .collect(Collectors.joining(", "));
  }

  /** Compiles the combinations on every core, and shows {@code progress} each point in order. */
  public List<Point> run(Design start, Consumer<Point> progress) {
    try (Workshop workshop = new Workshop(start, Goal.DEFAULT)) {
      List<Point> points = new ArrayList<>();
      List<Future<Point>> running =
          combinations().stream()
              .map(
                  values -> workshop.submit(() -> new SweepPoint(axes, values, workshop).compile()))
              .toList();
      for (Future<Point> point : running) {
        points.add(Workshop.await(point));
        progress.accept(points.getLast());
      }
      return points;
    }
  }

  /** The fastest point that fits; a marginal one only if no other does. */
  public static Optional<Point> best(List<Point> points) {
    return points.stream()
        .filter(Point::fits)
        .max(
            Comparator.<Point, Boolean>comparing(point -> point.trial.orElseThrow().fits())
                .thenComparingDouble(point -> point.trial.orElseThrow().samplesPerSecond()));
  }
}
