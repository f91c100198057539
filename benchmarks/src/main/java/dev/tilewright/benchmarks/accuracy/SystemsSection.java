package dev.tilewright.benchmarks.accuracy;

import dev.tilewright.device.tile.MemoryCategory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The text and tables of the accuracy page that are about whole systems. */
record SystemsSection(List<PublishedSystem> systems, List<Row> code) {
  private static final Map<String, MemoryCategory> CODE_COLUMNS =
      new TreeMap<>(
          Map.of(
              "control_code",
              MemoryCategory.CONTROL_CODE,
              "exchange_code",
              MemoryCategory.EXCHANGE_CODE,
              "vertex_code",
              MemoryCategory.VERTEX_CODE,
              "vertex_state",
              MemoryCategory.VERTEX_STATE));

  static SystemsSection of(Optional<Path> folder) {
    return new SystemsSection(
        folder.map(PublishedSystem::of).orElse(List.of()),
        folder.map(path -> Row.read(path, "code")).orElse(List.of()));
  }

  /** The throughputs of inference and of training. */
  List<ErrorGroup> byTask() {
    return Stream.of("inference", "training")
        .map(
            task ->
                new ErrorGroup(
                    task,
                    systems.stream()
                        .filter(system -> system.row().text("task").equals(task))
                        .flatMap(system -> system.throughput().stream())
                        .toList()))
        .filter(group -> !group.comparisons().isEmpty())
        .toList();
  }

  String summary() {
    double[] ratios =
        systems.stream()
            .flatMap(system -> system.throughput().stream())
            .mapToDouble(c -> c.error() + 1)
            .toArray();
    if (ratios.length == 0) {
      return "None was compared.";
    }
    double[] off = Arrays.stream(ratios).map(ratio -> Math.max(ratio, 1 / ratio)).toArray();
    List<PublishedSystem> wrong = systems.stream().filter(PublishedSystem::verdictIsWrong).toList();
    long verdicts = systems.stream().filter(PublishedSystem::hasVerdict).count();
    return String.format(
        Locale.ROOT,
        "Over %d measured throughputs the estimate is off by %.2f times at the median, %.2f at nine in ten and %.2f at worst. Nine in ten real figures lie between %.2f and %.2f times their estimate.%n%n%d of %d verdicts on memory are right.%s",
        ratios.length,
        ErrorGroup.percentile(off, 0.5),
        ErrorGroup.percentile(off, 0.9),
        ErrorGroup.percentile(off, 1),
        1 / ErrorGroup.percentile(ratios, 0.95),
        1 / ErrorGroup.percentile(ratios, 0.05),
        verdicts - wrong.size(),
        verdicts,
        wrong.stream()
            .map(
                system ->
                    String.format(
                        Locale.ROOT,
                        " `%s` (%s) is estimated at %.0f%% of a tile%s.",
                        system.name(),
                        system.row().text("outcome"),
                        100 * system.estimate().fullness(),
                        system.estimate().marginal() ? ", which is called marginal" : ""))
            .collect(Collectors.joining()));
  }

  String families() {
    Map<String, List<PublishedSystem>> families =
        systems.stream()
            .collect(
                Collectors.groupingBy(
                    system -> system.row().text("family"), TreeMap::new, Collectors.toList()));
    return AccuracyPage.table(
        "| Family | Cases | Estimated over real throughput | Right verdicts | Largest tile |\n|---|--:|--:|--:|--:|",
        families.entrySet().stream()
            .map(
                family -> {
                  List<PublishedSystem> cases = family.getValue();
                  long verdicts = cases.stream().filter(PublishedSystem::hasVerdict).count();
                  return List.of(
                      family.getKey(),
                      String.valueOf(cases.size()),
                      span(
                          "%.2f",
                          cases.stream()
                              .flatMap(system -> system.throughput().stream())
                              .mapToDouble(c -> c.error() + 1)),
                      verdicts == 0
                          ? ""
                          : (verdicts
                                  - cases.stream().filter(PublishedSystem::verdictIsWrong).count())
                              + " of "
                              + verdicts,
                      span(
                          "%.0f%%",
                          cases.stream()
                              .mapToDouble(system -> 100 * system.estimate().fullness())));
                }));
  }

  /** The estimated bytes of each kind of code over the real ones. */
  String codeSizes() {
    return AccuracyPage.table(
        "| Case | Control code | Exchange code | Vertex code | Vertex state | All |\n|---|--:|--:|--:|--:|--:|",
        code.stream()
            .flatMap(
                row ->
                    systems.stream()
                        .filter(system -> system.name().equals(row.text("case")))
                        .map(
                            system -> {
                              List<String> cells =
                                  new ArrayList<>(List.of("`" + system.name() + "`"));
                              ToDoubleFunction<String> ours =
                                  column ->
                                      system
                                          .estimate()
                                          .bytes()
                                          .getOrDefault(CODE_COLUMNS.get(column), 0L);
                              CODE_COLUMNS
                                  .keySet()
                                  .forEach(
                                      column ->
                                          cells.add(
                                              span(
                                                  "%.2f",
                                                  DoubleStream.of(
                                                      ours.applyAsDouble(column)
                                                          / row.real(column)))));
                              double all =
                                  CODE_COLUMNS.keySet().stream().mapToDouble(ours).sum()
                                      / CODE_COLUMNS.keySet().stream().mapToDouble(row::real).sum();
                              cells.add(span("%.2f", DoubleStream.of(all)));
                              return cells;
                            })));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private static String span(String format, DoubleStream values) {
    var range = values.summaryStatistics();
    return range.getCount() == 0
        ? ""
        : DoubleStream.of(range.getMin(), range.getMax())
            .mapToObj(value -> String.format(Locale.ROOT, format, value))
            .distinct()
            .collect(Collectors.joining(" to "));
  }
}
