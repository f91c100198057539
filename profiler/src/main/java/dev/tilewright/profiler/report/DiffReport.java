package dev.tilewright.profiler.report;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.text.Verdicts;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The difference between two profiles, and whether it is a regression. */
public final class DiffReport {
  private static final List<Metric> GUARDED = List.of(Metric.TOTAL_CYCLES, Metric.LARGEST_TILE);

  private DiffReport() {}

  /** Writes the figures side by side, and the {@code top} ops that changed most. */
  public static void write(NamedProfile before, NamedProfile after, int top, PrintWriter out) {
    out.println(PlainText.of("A  " + before.name() + ": " + Verdicts.headline(before.profile())));
    out.println(PlainText.of("B  " + after.name() + ": " + Verdicts.headline(after.profile())));
    out.println();
    print("lrrr", figures(before.profile(), after.profile()), out);
    var comparison = new Comparison(before.name(), before.profile(), after.profile());
    int changed = comparison.changes().size();
    if (changed > 0) {
      out.println();
      out.println(
          Units.counted(changed, "op")
              + " changed"
              + (changed > top ? "; the " + top + " that changed most:" : ":"));
      print("llrrrr", ops(comparison, top), out);
    }
  }

  /** Whether any figure or op that both record differs. */
  public static boolean differ(Profile before, Profile after) {
    return Stream.of(Metric.values())
            .anyMatch(
                figure ->
                    figure.of(before).isPresent()
                        && figure.of(after).isPresent()
                        && !figure.of(before).equals(figure.of(after)))
        || !regressions(before, after, 0).isEmpty()
        || !new Comparison("", before, after).changes().isEmpty();
  }

  /** Why {@code after} is worse than {@code before} by more than a percentage, if it is. */
  public static List<String> regressions(Profile before, Profile after, double percent) {
    List<String> reasons = new ArrayList<>();
    if (before.fits() && after.hasCapacity() && !after.fits()) {
      reasons.add(after.overflows() ? "it no longer fits" : "it is no longer known to fit");
    }
    for (Metric figure : GUARDED) {
      Optional<Double> old = figure.of(before);
      if (old.isPresent()
          && figure.of(after).filter(now -> now > old.get() * (1 + percent / 100)).isPresent()) {
        reasons.add(
            "%s went from %s to %s (%s)"
                .formatted(
                    figure.label().toLowerCase(Locale.ROOT),
                    figure.text(before),
                    figure.text(after),
                    figure.change(before, after).orElseThrow()));
      }
    }
    return reasons;
  }

  /** Whether a threshold has anything to guard: both record their cycles, or both their memory. */
  public static boolean comparable(Profile before, Profile after) {
    return GUARDED.stream().anyMatch(figure -> figure.change(before, after).isPresent());
  }

  static List<List<String>> figures(Profile before, Profile after) {
    List<List<String>> rows = new ArrayList<>(List.of(List.of("", "Before", "After", "Change")));
    for (Metric figure : Metric.values()) {
      rows.add(
          List.of(
              figure.label(),
              figure.text(before),
              figure.text(after),
              figure.change(before, after).orElse("")));
    }
    return rows;
  }

  static List<List<String>> ops(Comparison comparison, int top) {
    List<List<String>> rows =
        new ArrayList<>(List.of(List.of("Node", "Type", "Before", "After", "Cycles", "Memory")));
    Function<Optional<OpGroup>, String> cycles =
        side -> side.map(op -> Units.exact(op.cycles().total())).orElse("");
    comparison.changes().stream()
        .limit(top)
        .forEach(
            change ->
                rows.add(
                    List.of(
                        change.label(),
                        change.type(),
                        cycles.apply(change.before()),
                        cycles.apply(change.after()),
                        Units.signed(change.cycles(), Units::exact),
                        comparison.covers(ProfilePart.OP_MEMORY)
                            ? Units.signed(change.tempBytes(), Units::bytes)
                            : "")));
    return rows;
  }

  private static void print(String alignments, List<List<String>> rows, PrintWriter out) {
    TextTable table = new TextTable(alignments);
    rows.forEach(row -> table.add(row.toArray(String[]::new)));
    table.print(out);
  }
}
