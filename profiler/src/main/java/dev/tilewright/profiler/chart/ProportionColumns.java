package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import dev.tilewright.profiler.text.Verdicts;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** For each planned op, the share of a tile that it may use against the share that it does. */
public final class ProportionColumns implements Columns {
  private static final List<Series> SERIES =
      List.of(
          new Series("Fastest plan", Hue.BLUE),
          new Series("Limit binds", Hue.ORANGE),
          new Series("Beyond the limit", Hue.RED),
          new Series("Allowed, unused", Hue.PALE));

  private final Subject subject;
  private final Profile profile;
  private final List<Integer> ops;

  public ProportionColumns(Subject subject) {
    this.subject = subject;
    profile = subject.profile();
    ops =
        OpGroup.firstReplica(profile).stream()
            .filter(op -> profile.ops().get(op).plan().isPresent())
            .toList();
  }

  private PlanReport plan(int column) {
    return profile.ops().get(ops.get(column)).plan().orElseThrow();
  }

  private Optional<OpProfile> pinnedOp(int column) {
    return subject
        .comparison()
        .flatMap(pinned -> pinned.counterpart(ops.get(column)).map(pinned.before().ops()::get));
  }

  private String name(int column) {
    return Verdicts.name(profile.ops().get(ops.get(column)));
  }

  @Override
  public int size() {
    return ops.size();
  }

  @Override
  public List<Series> series() {
    return SERIES;
  }

  @Override
  public double value(int series, int column) {
    PlanReport plan = plan(column);
    long allowed = Math.min(plan.tempBytes(), plan.limitBytes());
    boolean slack = plan.limit() == PlanReport.Limit.SLACK;
    long bytes =
        switch (series) {
          case 0 -> slack ? allowed : 0;
          case 1 -> slack ? 0 : allowed;
          case 2 -> plan.tempBytes() - allowed;
          default -> plan.limitBytes() - allowed;
        };
    return (double) bytes / profile.target().bytesPerTile();
  }

  @Override
  public double pinned(int column) {
    return pinnedOp(column)
        .flatMap(OpProfile::plan)
        .map(old -> (double) old.tempBytes() / profile.target().bytesPerTile())
        .orElse(Double.NaN);
  }

  @Override
  public String columnAxis() {
    return Units.counted(size(), "planned op") + ", in program order";
  }

  @Override
  public String valueAxis() {
    return "share of a tile";
  }

  @Override
  public List<Tick> ticks(int from, int to, int most) {
    return Tick.named(from, to, most, this::name);
  }

  @Override
  public Details overview() {
    long limited =
        IntStream.range(0, size()).filter(op -> plan(op).limit() != PlanReport.Limit.SLACK).count();
    long over =
        IntStream.range(0, size())
            .filter(op -> plan(op).tempBytes() > plan(op).limitBytes())
            .count();
    var story =
        Details.titled(Units.counted(size(), "planned op"))
            .say(
                limited == 0
                    ? "Each has its fastest plan. A proportion takes effect once it is below the share used."
                    : "The limit affects " + limited + " of them.");
    if (over > 0) {
      story.say("For " + over + " no plan fits, so they use more than they were given.");
    }
    IntStream.range(0, size())
        .boxed()
        .sorted(Comparator.comparingLong(op -> -plan(op).tempBytes()))
        .limit(8)
        .forEach(
            op ->
                story.link(
                    Units.bytes(plan(op).tempBytes()) + "  " + name(op),
                    Destination.op(ops.get(op))));
    return story.build();
  }

  @Override
  public Details details(int column) {
    PlanReport plan = plan(column);
    long cycles = profile.ops().get(ops.get(column)).cycles().total();
    var story =
        Details.titled(name(column))
            .about(List.of(ops.get(column)))
            .say(
                "Proportion %s allows %s per tile; it uses %s (%s)"
                    .formatted(
                        Units.count(plan.proportion()),
                        Units.bytes(plan.limitBytes()),
                        Units.bytes(plan.tempBytes()),
                        Verdicts.limit(plan)));
    Optional<OpProfile> pinned = pinnedOp(column);
    pinned
        .flatMap(OpProfile::plan)
        .ifPresent(
            old -> story.say(Comparison.sentence(old.tempBytes(), plan.tempBytes(), Units::bytes)));
    story.say(Units.exact(cycles) + " cycles");
    pinned.ifPresent(
        old -> story.say(Comparison.sentence(old.cycles().total(), cycles, Units::count)));
    story.draw("Plan: " + plan.summary(), plan.layout());
    plan.details().forEach(story::say);
    return story.build();
  }

  @Override
  public boolean belongsTo(int column, BitSet selected) {
    return selected.get(ops.get(column));
  }

  @Override
  public Optional<Details> details(BitSet selected) {
    return IntStream.range(0, size())
        .filter(column -> belongsTo(column, selected))
        .mapToObj(this::details)
        .findFirst();
  }
}
