package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.Liveness;
import dev.tilewright.profiler.analysis.MemoryStory;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import dev.tilewright.profiler.text.Verdicts;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** The bytes of an IPU or of one tile along the program, with the peak marked. */
public final class LivenessColumns implements Columns {
  private final Profile profile;
  private final Liveness liveness;
  private final String place;
  private final long capacity;
  private final double unit;
  private final boolean wholeIpu;
  private final long alwaysLive;
  private final long[] temporary;
  private final long[] scratch;
  private final OptionalInt peak;
  private final Map<Integer, Long> pinnedByColumn = new HashMap<>();

  public LivenessColumns(Subject subject, int ipu, OptionalInt tile) {
    profile = subject.profile();
    liveness = new Liveness(profile, ipu, tile);
    wholeIpu = tile.isEmpty();
    place = "IPU " + ipu + (wholeIpu ? "" : ", tile " + tile.getAsInt());
    capacity = wholeIpu ? profile.target().bytesPerIpu() : profile.target().bytesPerTile();
    unit = wholeIpu ? 1 << 20 : 1 << 10;
    alwaysLive = liveness.alwaysLive();
    temporary = IntStream.range(0, liveness.size()).mapToLong(liveness::temporary).toArray();
    scratch = IntStream.range(0, liveness.size()).mapToLong(liveness::scratch).toArray();
    peak = liveness.peak();
    subject
        .comparing(ProfilePart.LIVENESS, ProfilePart.TILE_MEMORY)
        .filter(
            pinned ->
                ipu < pinned.before().run().ipus()
                    && (wholeIpu || pinned.covers(ProfilePart.VARIABLES)))
        .ifPresent(pinned -> compare(pinned, new Liveness(pinned.before(), ipu, tile)));
  }

  private void compare(Comparison comparison, Liveness before) {
    Map<Integer, Long> byStep = new HashMap<>();
    long always = before.alwaysLive();
    for (int position = 0; position < before.size(); position++) {
      byStep.merge(before.step(position), always + before.temporary(position), Math::max);
    }
    for (int column = 0; column < size(); column++) {
      Long bytes =
          comparison.counterpartOfStep(liveness.step(column)).map(byStep::get).orElse(null);
      if (bytes != null) {
        pinnedByColumn.put(column, bytes);
      }
    }
  }

  public OptionalInt columnOf(int point) {
    return liveness.positionOf(point);
  }

  private StepProfile step(int column) {
    return profile.steps().get(liveness.step(column));
  }

  private String name(int column) {
    return Verdicts.name(profile.ops().get(step(column).op()));
  }

  @Override
  public int size() {
    return temporary.length;
  }

  @Override
  public List<Series> series() {
    return List.of(
        new Series("Always live", Hue.BLUE),
        new Series("Temporary tensors", Hue.GREEN),
        new Series("The step's scratch space", Hue.ORANGE));
  }

  @Override
  public double value(int series, int column) {
    return (series == 0
            ? alwaysLive
            : series == 1 ? temporary[column] - scratch[column] : scratch[column])
        / unit;
  }

  @Override
  public double total(int column) {
    return (alwaysLive + temporary[column]) / unit;
  }

  @Override
  public double pinned(int column) {
    Long bytes = pinnedByColumn.get(column);
    return bytes == null ? Double.NaN : bytes / unit;
  }

  @Override
  public String columnAxis() {
    return Units.counted(size(), "step") + " on " + place;
  }

  @Override
  public String valueAxis() {
    return wholeIpu ? "MiB" : "KiB";
  }

  /** A capacity far above the peak would flatten the chart, so it is left to the text. */
  @Override
  public Optional<Threshold> threshold() {
    boolean near =
        profile.has(ProfilePart.TARGET)
            && peak.isPresent()
            && total(peak.getAsInt()) * unit > capacity / 2.0;
    return near
        ? Optional.of(new Threshold("capacity " + Units.bytes(capacity), capacity / unit))
        : Optional.empty();
  }

  @Override
  public Optional<Tick> flag() {
    return peak.stream()
        .mapToObj(
            column -> new Tick(column + 0.5, "peak " + Units.bytes(alwaysLive + temporary[column])))
        .findFirst();
  }

  @Override
  public List<Tick> ticks(int from, int to, int most) {
    return Tick.named(from, to, most, this::name);
  }

  @Override
  public Details overview() {
    return peak.isPresent() ? inDepth(peak.getAsInt()) : Details.titled(place).build();
  }

  @Override
  public Details details(int column) {
    return story(column).build();
  }

  @Override
  public Details inDepth(int column) {
    Details.Builder story = story(column);
    return (profile.has(ProfilePart.VARIABLES)
            ? story.add(MemoryStory.rows(profile, liveness, liveness.point(column)))
            : story.say("This profile does not record tensors."))
        .build();
  }

  private Details.Builder story(int column) {
    long bytes = alwaysLive + temporary[column];
    var story =
        Details.titled(
                (peak.equals(OptionalInt.of(column)) ? "Peak: " : "")
                    + Units.bytes(bytes)
                    + " at "
                    + name(column))
            .about(List.of(step(column).op()))
            .say(
                Units.bytes(alwaysLive)
                    + " always live, "
                    + Units.bytes(temporary[column])
                    + " temporary");
    Optional.ofNullable(pinnedByColumn.get(column))
        .ifPresent(before -> story.say(Comparison.sentence(before, bytes, Units::bytes)));
    return story;
  }

  @Override
  public boolean belongsTo(int column, BitSet ops) {
    return ops.get(step(column).op());
  }

  @Override
  public Optional<Details> details(BitSet ops) {
    return IntStream.range(0, size())
        .filter(column -> belongsTo(column, ops))
        .boxed()
        .max(Comparator.comparingLong(column -> temporary[column]))
        .map(this::inDepth);
  }
}
