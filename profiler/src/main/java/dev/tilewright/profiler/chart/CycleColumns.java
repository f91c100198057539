package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Pass;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.Grouping;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The cycles of ops or groups of ops, split by what they are spent on. */
public final class CycleColumns implements Columns {
  private static final List<Series> SPLIT =
      List.of(
          new Series("Compute", Hue.BLUE),
          new Series("Exchange", Hue.ORANGE),
          new Series("Sync", Hue.PINK),
          new Series("IO", Hue.GREEN));

  private final Subject subject;
  private final Options options;
  private final boolean split;
  private final List<Column> columns = new ArrayList<>();

  /**
   * Without {@code allSteps}, the ops that only move data are left out, and so are those that run
   * less often than a micro-batch, which would dwarf the others.
   */
  public record Options(Grouping grouping, boolean costliestFirst, boolean allSteps) {
    public static final Options DEFAULT = new Options(Grouping.OP, false, false);
  }

  private record Column(OpGroup now, Optional<OpGroup> pinned) {}

  /** Whatever costs nothing in either profile is left out. */
  public CycleColumns(Subject subject, Options options) {
    this.subject = subject;
    this.options = options;
    Profile profile = subject.profile();
    split = profile.has(ProfilePart.CYCLE_SPLIT);
    Function<OpProfile, String> labels = options.grouping().labels(profile);
    List<OpGroup> groups =
        options.grouping().apply(counted(OpGroup.firstReplica(profile), profile), profile, labels);
    subject
        .comparing(ProfilePart.OPS, ProfilePart.CYCLES)
        .ifPresentOrElse(
            comparison -> addCompared(groups, comparison, labels),
            () -> groups.forEach(group -> columns.add(new Column(group, Optional.empty()))));
    columns.removeIf(
        column ->
            column.now.cycles().total() == 0
                && column.pinned.filter(old -> old.cycles().total() > 0).isEmpty());
    if (options.costliestFirst()) {
      columns.sort(Comparator.comparingLong(column -> -column.now.cycles().total()));
    }
  }

  private List<Integer> counted(List<Integer> ops, Profile profile) {
    Set<Integer> frequent = Set.copyOf(OpGroup.ofEveryMicroBatch(profile));
    return ops.stream()
        .filter(
            op ->
                options.allSteps()
                    || (profile.ops().get(op).pass() != Pass.IO && frequent.contains(op)))
        .toList();
  }

  private void addCompared(
      List<OpGroup> groups, Comparison comparison, Function<OpProfile, String> labels) {
    Profile before = comparison.before();
    Collection<OpGroup> gone;
    if (options.grouping() == Grouping.OP) {
      groups.forEach(op -> columns.add(new Column(op, Optional.of(comparison.pinned(op.ops())))));
      gone = Grouping.OP.apply(counted(comparison.removed(), before), before);
    } else {
      Map<String, OpGroup> pinned = new LinkedHashMap<>();
      options
          .grouping()
          .apply(counted(OpGroup.firstReplica(before), before), before, labels)
          .forEach(group -> pinned.put(group.label(), group));
      groups.forEach(
          group ->
              columns.add(
                  new Column(
                      group,
                      Optional.ofNullable(pinned.remove(group.label()))
                          .or(() -> Optional.of(nothing(group.label()))))));
      gone = pinned.values();
    }
    gone.forEach(
        group -> columns.add(new Column(nothing(group.label() + " (gone)"), Optional.of(group))));
  }

  private OpGroup nothing(String label) {
    return OpGroup.of(label, List.of(), subject.profile());
  }

  @Override
  public int size() {
    return columns.size();
  }

  @Override
  public List<Series> series() {
    return split ? SPLIT : List.of(new Series("Cycles", Hue.BLUE));
  }

  @Override
  public double value(int series, int column) {
    CycleSplit cycles = columns.get(column).now.cycles();
    return (double)
        switch (series) {
          case 0 -> split ? cycles.compute() : cycles.total();
          case 1 -> cycles.exchange();
          case 2 -> cycles.sync();
          default -> cycles.io();
        };
  }

  @Override
  public double pinned(int column) {
    return columns.get(column).pinned.map(old -> (double) old.cycles().total()).orElse(Double.NaN);
  }

  @Override
  public String columnAxis() {
    return (options.grouping() == Grouping.OP
            ? Units.counted(size(), "op")
            : "by " + options.grouping().noun())
        + (options.costliestFirst() ? ", costliest first" : ", in program order");
  }

  @Override
  public String valueAxis() {
    return "cycles";
  }

  @Override
  public List<Tick> ticks(int from, int to, int most) {
    return Tick.named(from, to, most, column -> columns.get(column).now.label());
  }

  @Override
  public Details overview() {
    Profile profile = subject.profile();
    var story =
        Details.titled(
            Units.count(profile.cycles().total()) + " cycles (" + Verdicts.basis(profile) + ")");
    subject
        .comparing(ProfilePart.CYCLES)
        .ifPresent(
            pinned ->
                story.say(
                    Comparison.sentence(
                        pinned.before().cycles().total(), profile.cycles().total(), Units::count)));
    if (split) {
      story.say(Verdicts.split(profile.cycles()));
    }
    long sum = columns.stream().mapToLong(column -> column.now.cycles().total()).sum();
    columns.stream()
        .map(Column::now)
        .sorted(Comparator.comparingLong(group -> -group.cycles().total()))
        .limit(8)
        .forEach(
            group ->
                story.link(
                    Units.percent(group.cycles().total(), sum) + "  " + group.label(),
                    new Destination.Ops(group.ops())));
    return story.build();
  }

  @Override
  public Details details(int column) {
    return OpStory.of(subject, columns.get(column).now, columns.get(column).pinned);
  }

  @Override
  public boolean belongsTo(int column, BitSet ops) {
    return columns.get(column).now.ops().stream().anyMatch(ops::get);
  }

  @Override
  public Optional<Details> details(BitSet ops) {
    List<Integer> shown = counted(ops.stream().boxed().toList(), subject.profile());
    return shown.isEmpty() ? Optional.empty() : Optional.of(OpStory.of(subject, shown));
  }
}
