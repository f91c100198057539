package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.MemoryStory;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** The bytes of each tile at its own peak, by category or by liveness. */
public final class MemoryColumns implements Columns {
  private static final double KIB = 1024;

  private final Subject subject;
  private final Profile profile;
  private final int tiles;
  private final int firstIpu;
  private final int ipus;
  private final List<Series> series = new ArrayList<>();
  private final List<Layer> layers = new ArrayList<>();

  private interface Layer {
    long bytes(MemoryProfile.Ipu ipu, int tile);
  }

  /** Shows one IPU, or all of them. A split that the profile lacks leaves one plain layer. */
  public MemoryColumns(Subject subject, boolean byLiveness, OptionalInt only) {
    this.subject = subject;
    profile = subject.profile();
    tiles = profile.target().tilesPerIpu();
    firstIpu = only.orElse(0);
    ipus = only.isPresent() ? 1 : profile.memory().ipus().size();
    if (byLiveness && profile.has(ProfilePart.LIVENESS)) {
      add("Always live", Hue.BLUE, (ipu, tile) -> ipu.alwaysLive().get(tile));
      add(
          "Temporary, at the peak",
          Hue.ORANGE,
          (ipu, tile) -> ipu.bytes().get(tile) - ipu.alwaysLive().get(tile));
    } else if (!byLiveness && profile.has(ProfilePart.CATEGORIES)) {
      for (MemoryCategory category : MemoryCategory.values()) {
        add(
            category.label(),
            hue(category),
            (ipu, tile) -> ipu.byCategory().getOrDefault(category, TileRuns.ZERO).get(tile));
      }
    } else {
      add("In use (its split is not recorded)", Hue.BLUE, (ipu, tile) -> ipu.bytes().get(tile));
    }
    add("Gaps", Hue.PALE, (ipu, tile) -> ipu.gaps().get(tile));
  }

  private void add(String label, Hue hue, Layer layer) {
    series.add(new Series(label, hue));
    layers.add(layer);
  }

  private static Hue hue(MemoryCategory category) {
    return switch (category) {
      case STACK -> Hue.SLATE;
      case CONTROL_CODE -> Hue.GREY;
      case VERTEX_CODE -> Hue.PURPLE;
      case EXCHANGE_CODE -> Hue.PINK;
      case VERTEX_STATE -> Hue.RED;
      case WEIGHTS -> Hue.BLUE;
      // Only training has the one, and only inference the other.
      case OPTIMIZER_STATE, CARRIED_STATE -> Hue.SKY;
      case ACTIVATIONS -> Hue.GREEN;
      case MESSAGES -> Hue.ORANGE;
      case TEMPORARIES -> Hue.YELLOW;
    };
  }

  public OptionalInt columnOf(Destination.Tile tile) {
    int column = (tile.ipu() - firstIpu) * tiles + tile.tile();
    return column >= 0 && column < size() ? OptionalInt.of(column) : OptionalInt.empty();
  }

  private Destination.Tile tile(int column) {
    return new Destination.Tile(firstIpu + column / tiles, column % tiles);
  }

  private MemoryProfile.Ipu ipu(int column) {
    return profile.memory().ipus().get(firstIpu + column / tiles);
  }

  @Override
  public int size() {
    return ipus * tiles;
  }

  @Override
  public List<Series> series() {
    return Collections.unmodifiableList(series);
  }

  @Override
  public double value(int layer, int column) {
    return layers.get(layer).bytes(ipu(column), column % tiles) / KIB;
  }

  @Override
  public double total(int column) {
    return (ipu(column).bytes().get(column % tiles) + ipu(column).gaps().get(column % tiles)) / KIB;
  }

  /** With its gaps, as the column has them on top. */
  @Override
  public double pinned(int column) {
    Destination.Tile at = tile(column);
    OptionalLong bytes = MemoryStory.pinnedBytes(subject, at);
    return bytes.isEmpty()
        ? Double.NaN
        : (bytes.getAsLong()
                + subject
                    .comparison()
                    .orElseThrow()
                    .before()
                    .memory()
                    .ipus()
                    .get(at.ipu())
                    .gaps()
                    .get(at.tile()))
            / KIB;
  }

  @Override
  public String columnAxis() {
    return ipus == 1 ? "tiles of IPU " + firstIpu : Units.exact(tiles) + " tiles on each IPU";
  }

  @Override
  public String valueAxis() {
    return "KiB";
  }

  @Override
  public Optional<Threshold> threshold() {
    long capacity = profile.target().bytesPerTile();
    return profile.has(ProfilePart.TARGET)
        ? Optional.of(new Threshold("capacity " + Units.bytes(capacity), capacity / KIB))
        : Optional.empty();
  }

  @Override
  public List<Band> bands() {
    int ioTiles = profile.run().ioTiles();
    List<Band> bands = new ArrayList<>();
    for (int end = tiles; end <= size(); end += tiles) {
      if (ioTiles > 0) {
        bands.add(new Band(end - ioTiles, end, ipus <= 8 ? "IO" : ""));
      } else if (end / tiles % 2 == 0) {
        bands.add(new Band(end - tiles, end, ""));
      }
    }
    return bands;
  }

  @Override
  public List<Tick> ticks(int from, int to, int most) {
    List<Tick> ticks = new ArrayList<>();
    if (to - from > tiles * 3 / 2) {
      int stride = Math.ceilDiv(Math.ceilDiv(to - from, tiles), 2 * most);
      for (int ipu = from / tiles; ipu * tiles < to; ipu += stride) {
        ticks.add(new Tick((ipu + 0.5) * tiles, "IPU " + ipu));
      }
      return ticks;
    }
    int stride = 2 * Integer.highestOneBit(Math.max(1, (to - from) / most));
    for (int column = from; column < to; column++) {
      if (to - from <= most || column % tiles % stride == 0) {
        ticks.add(
            new Tick(
                column + 0.5, (ipus == 1 ? "" : "IPU " + column / tiles + ": ") + column % tiles));
      }
    }
    return ticks;
  }

  @Override
  public Details overview() {
    return MemoryStory.overview(subject);
  }

  @Override
  public Details details(int column) {
    return MemoryStory.of(subject, tile(column), false);
  }

  @Override
  public Details inDepth(int column) {
    return MemoryStory.of(subject, tile(column), true);
  }

  @Override
  public boolean belongsTo(int column, BitSet ops) {
    OptionalInt step = profile.memory().peakStep(firstIpu + column / tiles, column % tiles);
    return step.isPresent() && ops.get(profile.steps().get(step.getAsInt()).op());
  }

  @Override
  public Optional<Details> details(BitSet ops) {
    if (ops.isEmpty() || !profile.has(ProfilePart.OP_MEMORY)) {
      return Optional.empty();
    }
    OpGroup group = OpGroup.of("", ops.stream().boxed().toList(), profile);
    long peaking = IntStream.range(0, size()).filter(column -> belongsTo(column, ops)).count();
    return Optional.of(
        Details.titled(OpStory.title(profile, ops))
            .say(
                "Up to "
                    + Units.bytes(group.tempBytes())
                    + " temporary and "
                    + Units.bytes(group.codeBytes())
                    + " of code per tile")
            .say(
                peaking == 0
                    ? "No tile has its peak here."
                    : "The peak of " + Units.counted(peaking, "marked tile") + ".")
            .add(overview().rows())
            .build());
  }
}
