package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.MemoryStory;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.ChartTheme.Hue;
import dev.tilewright.profiler.text.Verdicts;
import java.awt.Color;
import java.awt.Graphics2D;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A heat map with a cell for each tile, in rows by tile number, and a panel for each IPU. */
public final class ChipMap implements Chart {
  private static final int LEGEND_HEIGHT = 22;
  private static final int CAPTION_HEIGHT = 14;
  private static final int MARGIN = 8;
  private static final List<Hue> RAMP = List.of(Hue.PURPLE, Hue.BLUE, Hue.GREEN, Hue.YELLOW);
  private static final double MOST_ZOOM = 32;

  private final Subject subject;
  private final ChartTheme theme;
  private final Heat heat;
  private final List<Integer> ipus;
  private final int tiles;
  private final BitSet marked = new BitSet();
  private Destination.@Nullable Tile picked;
  private Grid grid = new Grid(1, 1, 1, 1, 1, 1);
  private double width = 1;
  private double zoom = 1;
  private double offset;

  /** Bytes by IPU and tile; {@code full} of them have the strongest colour. */
  private record Heat(String title, List<long[]> bytes, long full, Kind kind, Details overview) {}

  private enum Kind {
    USE,
    DIFFERENCE,
    TENSORS
  }

  private record Grid(
      int panelsAcross,
      double panelWidth,
      double panelHeight,
      int across,
      double cellWidth,
      double cellHeight) {}

  private ChipMap(Subject subject, OptionalInt only, ChartTheme theme, Heat heat) {
    this.subject = subject;
    this.theme = theme;
    this.heat = heat;
    ipus =
        only.isPresent()
            ? List.of(only.getAsInt())
            : IntStream.range(0, heat.bytes.size()).boxed().toList();
    tiles = subject.profile().target().tilesPerIpu();
  }

  /** How full each tile is, or with a pinned profile how that has changed. */
  public static ChipMap ofMemory(Subject subject, OptionalInt only, ChartTheme theme) {
    Profile profile = subject.profile();
    List<long[]> bytes =
        profile.memory().ipus().stream()
            .map(ipu -> ipu.bytes().toArray(profile.target().tilesPerIpu()))
            .toList();
    Details overview = MemoryStory.overview(subject);
    if (subject.comparing(ProfilePart.TILE_MEMORY).isEmpty()) {
      long full =
          Math.min(
              largest(bytes),
              profile.hasCapacity() ? profile.target().bytesPerTile() : Long.MAX_VALUE);
      return new ChipMap(
          subject,
          only,
          theme,
          new Heat("Bytes at each tile's peak", bytes, full, Kind.USE, overview));
    }
    for (int ipu = 0; ipu < bytes.size(); ipu++) {
      for (int tile = 0; tile < bytes.get(ipu).length; tile++) {
        bytes.get(ipu)[tile] -=
            MemoryStory.pinnedBytes(subject, new Destination.Tile(ipu, tile)).orElse(0);
      }
    }
    return new ChipMap(
        subject,
        only,
        theme,
        new Heat(
            "Change from the pinned profile", bytes, largest(bytes), Kind.DIFFERENCE, overview));
  }

  /** Where some of the profile's tensors lie. */
  public static ChipMap ofTensors(
      Subject subject, List<Integer> variables, OptionalInt only, ChartTheme theme) {
    Profile profile = subject.profile();
    List<long[]> bytes =
        Stream.generate(() -> new long[profile.target().tilesPerIpu()])
            .limit(profile.run().ipusPerReplica())
            .toList();
    String title =
        variables.size() == 1
            ? profile.memory().variables().get(variables.getFirst()).name()
            : Units.counted(variables.size(), "tensor");
    var story = Details.titled(title);
    for (int index : variables) {
      MemoryProfile.Variable variable = profile.memory().variables().get(index);
      TileRuns held = variable.bytes();
      held.addTo(bytes.get(variable.ipu() % bytes.size()), 0, 1);
      if (variables.size() <= MemoryStory.MOST_LISTED) {
        story
            .link(variable.name(), new Destination.Tensor(index))
            .say(
                "%s on %s of IPU %s, at most %s each; %s"
                    .formatted(
                        Units.bytes(held.sum()),
                        Units.counted(held.countAbove(0), "tile"),
                        variable.ipu(),
                        Units.bytes(held.max()),
                        variable.alwaysLive() ? "always live" : "temporary"));
      }
    }
    OptionalInt inReplica = only.stream().map(ipu -> ipu % bytes.size()).findFirst();
    return new ChipMap(
        subject,
        inReplica,
        theme,
        new Heat(
            "Bytes of " + Verdicts.shortened(title, 40),
            bytes,
            largest(bytes),
            Kind.TENSORS,
            story.build()));
  }

  private static long largest(List<long[]> bytes) {
    return bytes.stream().flatMapToLong(LongStream::of).map(Math::abs).max().orElse(0);
  }

  @Override
  public void paint(Graphics2D graphics, double fullWidth, double height) {
    Pen pen = new Pen(graphics, theme);
    width = fullWidth;
    pan(0);
    grid = arrange(width - MARGIN, height - LEGEND_HEIGHT);
    pen.fill(theme.background(), 0, 0, width + 1, height + 1);
    legend(pen);
    double gap = Math.min(grid.cellWidth, grid.cellHeight) >= 5 ? 1 : 0;
    for (int panel = 0; panel < ipus.size(); panel++) {
      int ipu = ipus.get(panel);
      pen.text("IPU " + ipu, theme.text(), left(panel), top(panel) - CAPTION_HEIGHT / 2.0);
      for (int tile = 0; tile < tiles; tile++) {
        double x = left(panel) + tile % grid.across * grid.cellWidth;
        double y = top(panel) + Math.floorDiv(tile, grid.across) * grid.cellHeight;
        pen.fill(
            colour(heat.bytes.get(ipu)[tile]),
            x,
            y,
            x + grid.cellWidth - gap,
            y + grid.cellHeight - gap);
        if (picked != null && picked.ipu() == ipu && picked.tile() == tile) {
          pen.frame(theme.text(), x, y, x + grid.cellWidth - gap, y + grid.cellHeight - gap);
        } else if (marked.get(ipu * tiles + tile)) {
          double middleX = x + grid.cellWidth / 2 - gap;
          double middleY = y + grid.cellHeight / 2 - gap;
          pen.fill(theme.text(), middleX, middleY, middleX + 2 * gap, middleY + 2 * gap);
        }
      }
    }
  }

  /** Of all ways to arrange the panels, the one with the largest cells. */
  private Grid arrange(double room, double height) {
    return IntStream.rangeClosed(1, ipus.size())
        .mapToObj(
            panelsAcross -> {
              double panelWidth = room / panelsAcross;
              double panelHeight = height / Math.ceilDiv(ipus.size(), panelsAcross);
              double free = Math.max(1, panelHeight - CAPTION_HEIGHT - 2);
              int across =
                  Math.clamp(
                      Math.round(Math.sqrt(tiles * Math.max(1, panelWidth - MARGIN) / free)),
                      1,
                      tiles);
              return new Grid(
                  panelsAcross,
                  panelWidth * zoom,
                  panelHeight,
                  across,
                  (panelWidth * zoom - MARGIN) / across,
                  free / Math.ceilDiv(tiles, across));
            })
        .max(Comparator.comparingDouble(option -> option.cellWidth * option.cellHeight))
        .orElseThrow();
  }

  private double left(int panel) {
    return MARGIN + panel % grid.panelsAcross * grid.panelWidth - offset;
  }

  private double top(int panel) {
    return LEGEND_HEIGHT
        + CAPTION_HEIGHT
        + Math.floorDiv(panel, grid.panelsAcross) * grid.panelHeight;
  }

  private Color colour(long bytes) {
    if (heat.kind == Kind.USE && bytes > heat.full) {
      return theme.color(Hue.RED);
    }
    if (bytes == 0) {
      return theme.grid();
    }
    double share = Math.abs((double) bytes) / heat.full;
    if (heat.kind == Kind.DIFFERENCE) {
      return Pen.blend(
          theme.grid(), theme.color(bytes > 0 ? Hue.ORANGE : Hue.BLUE), 0.15 + 0.85 * share);
    }
    // Tiles are often nearly alike, and shades of one hue would hide what differs.
    double along = share * (RAMP.size() - 1);
    int stop = Math.min((int) along, RAMP.size() - 2);
    return Pen.blend(theme.color(RAMP.get(stop)), theme.color(RAMP.get(stop + 1)), along - stop);
  }

  private void legend(Pen pen) {
    double middle = LEGEND_HEIGHT / 2.0;
    pen.text(heat.title, theme.text(), MARGIN, middle);
    double x = MARGIN + pen.width(heat.title) + 16;
    boolean signed = heat.kind == Kind.DIFFERENCE;
    for (long bytes :
        (signed
                ? LongStream.of(-heat.full, 0, heat.full)
                : LongStream.rangeClosed(0, 4).map(quarters -> heat.full * quarters / 4))
            .distinct()
            .toArray()) {
      x =
          pen.key(
              signed ? Units.signed(bytes, Units::bytes) : Units.bytes(bytes),
              colour(bytes),
              x,
              middle);
    }
    if (heat.kind == Kind.USE && largest(heat.bytes) > heat.full) {
      pen.key("Over capacity", theme.color(Hue.RED), x, middle);
    }
  }

  private Optional<Destination.Tile> tileAt(double x, double y) {
    for (int panel = 0; panel < ipus.size(); panel++) {
      int column = (int) Math.floor((x - left(panel)) / grid.cellWidth);
      int row = (int) Math.floor((y - top(panel)) / grid.cellHeight);
      if (column >= 0 && column < grid.across && row >= 0 && row * grid.across + column < tiles) {
        return Optional.of(new Destination.Tile(ipus.get(panel), row * grid.across + column));
      }
    }
    return Optional.empty();
  }

  @Override
  public Details overview() {
    return heat.overview;
  }

  @Override
  public Optional<Details> describe(double x, double y) {
    return tileAt(x, y)
        .map(
            tile ->
                heat.kind == Kind.TENSORS
                    ? Details.titled("IPU " + tile.ipu() + ", tile " + tile.tile())
                        .say(
                            heat.title
                                + ": "
                                + Units.bytes(heat.bytes.get(tile.ipu())[tile.tile()]))
                        .build()
                    : MemoryStory.of(subject, tile, false));
  }

  /** On a map of tensors a click leaves the selection alone, as the map is made from it. */
  @Override
  public Optional<Details> pick(double x, double y) {
    return tileAt(x, y)
        .map(this::pick)
        .map(
            told ->
                heat.kind == Kind.TENSORS
                    ? new Details(told.title(), told.rows(), List.of())
                    : told);
  }

  public Details pick(Destination.Tile tile) {
    picked = tile;
    return MemoryStory.of(subject, tile, true);
  }

  /** Puts a dot on the tiles that peak at these ops. */
  @Override
  public Optional<Details> mark(BitSet ops) {
    Profile profile = subject.profile();
    marked.clear();
    for (int cell = 0;
        heat.kind != Kind.TENSORS && !ops.isEmpty() && cell < heat.bytes.size() * tiles;
        cell++) {
      OptionalInt step = profile.memory().peakStep(cell / tiles, cell % tiles);
      marked.set(cell, step.isPresent() && ops.get(profile.steps().get(step.getAsInt()).op()));
    }
    return Optional.empty();
  }

  @Override
  public void zoom(double factor, double x) {
    double next = Math.clamp(zoom / factor, 1, MOST_ZOOM);
    offset = (offset + x) * next / zoom - x;
    zoom = next;
  }

  @Override
  public void pan(double pixels) {
    offset = Math.clamp(offset + pixels, 0, width * (zoom - 1));
  }

  @Override
  public void showAll() {
    zoom = 1;
    offset = 0;
  }
}
