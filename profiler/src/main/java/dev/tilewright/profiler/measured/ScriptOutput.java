package dev.tilewright.profiler.measured;

import dev.tilewright.device.poplar.PvaScript;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileRuns;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The file that {@code read_profile.py} writes from a {@code profile.pop}. */
final class ScriptOutput {
  static final String FORMAT = "tilewright-pva";
  private static final int VERSION = 1;

  /** Small enough for sums over tiles and steps not to overflow unnoticed. */
  private static final long LARGEST = 1L << 46;

  private final JsonNode root;
  private final Measurement measurement = new Measurement();
  private final int tiles;
  private final int tilesPerIpu;
  private final Steps steps;

  private ScriptOutput(JsonNode root) {
    this.root = root;
    JsonNode target = root.path("target");
    long all = number(target.path("tiles"), "target.tiles");
    long each = number(target.path("tilesPerIpu"), "target.tilesPerIpu");
    if (each == 0 || all % each != 0) {
      throw new Malformed("its " + all + " tiles do not divide into IPUs of " + each);
    }
    measurement.target(
        all / each,
        target.path("replicas").asLong(1),
        each,
        number(target.path("bytesPerTile"), "target.bytesPerTile"),
        number(target.path("clockHz"), "target.clockHz"));
    tiles = (int) all;
    tilesPerIpu = (int) each;
    steps = new Steps(tilesPerIpu);
  }

  static Profile read(Path file) throws IOException {
    try (var in = Files.newInputStream(file)) {
      JsonNode root = JsonMapper.shared().readTree(in);
      if (!root.path("format").asString("").equals(FORMAT)) {
        throw new Malformed("it was not written by " + PvaScript.FILE_NAME);
      }
      if (root.path("version").asInt(1) > VERSION) {
        throw new Malformed(
            "it is of version " + root.path("version") + ", which needs a newer Tilewright");
      }
      return new ScriptOutput(root).profile();
    } catch (JacksonException e) {
      throw new Malformed("it is damaged (" + e.getOriginalMessage() + ")");
    }
  }

  private Profile profile() {
    if (root.has("poplar")) {
      measurement.notes.add("Measured by Poplar " + root.path("poplar").asString("") + ".");
    }
    readExecution(root.path("execution"));
    if (root.path("memory").has("bytes")) {
      readMemory(root.path("memory"), root.path("liveness"));
    }
    return measurement.profile(steps.ops(), steps.profiles(), steps.timeline());
  }

  private void readExecution(JsonNode execution) {
    JsonNode programs = execution.path("steps");
    Map<List<Long>, Integer> known = new HashMap<>();
    for (JsonNode event : execution.path("events")) {
      long program = number(event.path(0), "an event's step");
      int ipu = ipu(event.path(1));
      long start = number(event.path(2), "an event's start");
      long end = number(event.path(3), "an event's end");
      if (program >= programs.size() || end < start) {
        throw new Malformed("the event " + event + " is impossible");
      }
      JsonNode step = programs.path((int) program);
      steps.ran(
          known.computeIfAbsent(
              List.of(program, (long) ipu),
              _ -> add(step, ipu, byIpu(step.path("cyclesByTile"), "cyclesByTile").get(ipu))),
          start,
          end);
    }
    if (known.isEmpty()) {
      measurement.notes.add(
          "The profile has no run: the program ran out of memory, was only compiled, or ran without an execution profile.");
    } else {
      measurement.cycles(steps.split());
      measurement.has(ProfilePart.OPS, ProfilePart.TIMELINE);
    }
  }

  private int add(JsonNode step, int ipu, TileRuns cycles) {
    return steps.add(step.path("type").asString(""), step.path("name").asString(""), ipu, cycles);
  }

  private void readMemory(JsonNode memory, JsonNode liveness) {
    List<TileRuns> bytes = byIpu(memory.path("bytes"), "memory.bytes");
    List<TileRuns> none = Collections.nCopies(bytes.size(), TileRuns.ZERO);
    List<TileRuns> withGaps =
        memory.has("bytesWithGaps")
            ? byIpu(memory.path("bytesWithGaps"), "memory.bytesWithGaps")
            : bytes;
    boolean live = memory.has("alwaysLive") && !liveness.path("points").isEmpty();
    List<TileRuns> always = live ? byIpu(memory.path("alwaysLive"), "memory.alwaysLive") : none;
    List<TileRuns> peaks = live ? byIpu(liveness.path("peakPoint"), "liveness.peakPoint") : none;
    List<MemoryProfile.Point> points = live ? points(liveness.path("points")) : List.of();
    if (peaks.stream().anyMatch(peak -> peak.max() > points.size())) {
      throw new Malformed("a tile peaks at a step that it does not list");
    }
    Map<MemoryCategory, List<TileRuns>> categories = categories(memory.path("categories"));
    List<MemoryProfile.Ipu> ipus = new ArrayList<>();
    for (int ipu = 0; ipu < bytes.size(); ipu++) {
      ipus.add(
          new MemoryProfile.Ipu(
              bytes.get(ipu),
              shares(categories, ipu, bytes.get(ipu)),
              always.get(ipu),
              excess(withGaps.get(ipu), bytes.get(ipu)),
              peaks.get(ipu)));
    }
    measurement.memory(new MemoryProfile(ipus, List.of(), points, 0));
    measurement.has(ProfilePart.TILE_MEMORY);
    if (memory.has("bytesWithGaps")) {
      measurement.has(ProfilePart.GAPS);
    }
    if (live) {
      measurement.has(ProfilePart.LIVENESS);
    }
    if (!categories.isEmpty()) {
      measurement.hasCategories();
      measurement.notes.add(
          "Poplar counts data that shares addresses once for each use, so activations are what the other categories leave of each tile, and include exchange buffers and temporaries.");
    }
  }

  private List<MemoryProfile.Point> points(JsonNode all) {
    List<MemoryProfile.Point> points = new ArrayList<>();
    for (JsonNode point : all) {
      int ipu = ipu(point.path("ipu"));
      int step =
          steps
              .find(point.path("type").asString(""), point.path("name").asString(""), ipu)
              .orElseGet(() -> add(point, ipu, TileRuns.ZERO));
      points.add(
          new MemoryProfile.Point(
              step,
              number(point.path("bytes"), "a step's bytes"),
              number(point.path("maxTileBytes"), "a step's maxTileBytes")));
    }
    return points;
  }

  /** The categories whose bytes share no addresses. */
  private Map<MemoryCategory, List<TileRuns>> categories(JsonNode all) {
    Map<MemoryCategory, List<TileRuns>> categories = new EnumMap<>(MemoryCategory.class);
    for (Map.Entry<String, JsonNode> entry : all.properties()) {
      Measurement.categoryOf(entry.getKey())
          .filter(category -> category.isCode() || category == MemoryCategory.WEIGHTS)
          .ifPresent(
              category ->
                  categories.merge(
                      category,
                      byIpu(entry.getValue(), entry.getKey()),
                      (a, b) ->
                          IntStream.range(0, a.size())
                              .mapToObj(i -> a.get(i).plus(b.get(i)))
                              .toList()));
    }
    return categories;
  }

  private Map<MemoryCategory, TileRuns> shares(
      Map<MemoryCategory, List<TileRuns>> categories, int ipu, TileRuns total) {
    Map<MemoryCategory, TileRuns> shares = new EnumMap<>(MemoryCategory.class);
    categories.forEach((category, bytes) -> shares.put(category, bytes.get(ipu)));
    shares.put(
        MemoryCategory.ACTIVATIONS,
        excess(total, shares.values().stream().reduce(TileRuns.ZERO, TileRuns::plus)));
    return shares;
  }

  private TileRuns excess(TileRuns more, TileRuns less) {
    long[] difference = more.toArray(tilesPerIpu);
    less.addTo(difference, 0, -1);
    return TileRuns.of(LongStream.of(difference).map(bytes -> Math.max(0, bytes)).toArray());
  }

  private List<TileRuns> byIpu(JsonNode byTile, String what) {
    if (!byTile.isArray()
        || byTile.size() > tiles
        || byTile.size() % tilesPerIpu != 0
        || byTile.isEmpty()) {
      throw new Malformed(what + " has " + byTile.size() + " entries for " + tiles + " tiles");
    }
    // A replicated program is reported for one replica; the others are the same.
    return IntStream.range(0, tiles / tilesPerIpu)
        .mapToObj(
            ipu ->
                TileRuns.of(
                    IntStream.range(0, tilesPerIpu)
                        .mapToLong(
                            tile ->
                                number(
                                    byTile.path((ipu * tilesPerIpu + tile) % byTile.size()), what))
                        .toArray()))
        .toList();
  }

  private int ipu(JsonNode node) {
    long ipu = number(node, "an IPU");
    if (ipu >= tiles / tilesPerIpu) {
      throw new Malformed("it has no IPU " + ipu);
    }
    return (int) ipu;
  }

  private static long number(JsonNode node, String what) {
    if (!node.isIntegralNumber()
        || !node.canConvertToLong()
        || node.asLong() < 0
        || node.asLong() > LARGEST) {
      throw new Malformed(what + (node.isMissingNode() ? " is missing" : " must be a count"));
    }
    return node.asLong();
  }
}
