package dev.tilewright.compiler.tune;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Says why the tuner chose what it did: what each kind of choice gained, and what it beat. */
final class Reasons {
  private static final int MOST_RIVALS = 4;

  private Reasons() {}

  static List<String> of(Branch best, List<Line> searched) {
    Map<Topic, List<Branch.Step>> byTopic =
        best.path().stream()
            .collect(
                Collectors.groupingBy(
                    Branch.Step::topic, () -> new EnumMap<>(Topic.class), Collectors.toList()));
    List<String> lines = new ArrayList<>();
    byTopic.forEach(
        (topic, steps) -> {
          String title = steps.getLast().after().title();
          if (!title.equals(Explanation.AS_IT_IS)) {
            lines.add(
                topic.label()
                    + ": "
                    + title
                    + (steps.size() > 1 ? ", the last of " + steps.size() + " steps" : "")
                    + effect(steps)
                    + ". "
                    + topic.reason()
                    + ".");
          }
        });
    Goal goal = best.situation().goal();
    searched.stream()
        .filter(
            line ->
                line.leader().filter(leader -> leader.number() != best.trial().number()).isPresent()
                    && !line.name().equals(Explanation.AS_IT_IS))
        .sorted(Comparator.comparing(line -> line.leader().orElseThrow(), goal.ranking()))
        .limit(MOST_RIVALS)
        .forEach(
            line ->
                lines.add(
                    "Not chosen: "
                        + line.name()
                        + ". "
                        + Explanation.outcome(line.leader().orElseThrow())));
    return lines;
  }

  private static String effect(List<Branch.Step> steps) {
    double gain = 1;
    long bytes = 0;
    for (Branch.Step step : steps) {
      Trial before = step.before();
      if (before == null) {
        return "";
      }
      gain *= step.after().samplesPerSecond() / before.samplesPerSecond();
      bytes += step.after().maxTileBytes() - before.maxTileBytes();
    }
    return String.format(
        Locale.ROOT,
        " (%+.1f%% throughput, %+,.0f KiB on the largest tile)",
        100 * (gain - 1),
        bytes / 1024.0);
  }
}
