package dev.tilewright.profiler.file;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.ProgramNode;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.TargetFile;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** Reads a profile's JSON. It checks every reference and size, so that no view has to. */
final class ProfileReader {
  /** The largest figure for one tile, so that a sum over all tiles of all IPUs cannot overflow. */
  private static final long MAX_PER_TILE = 1L << 42;

  private static final int MAX_IPUS = 4096;
  private static final int MAX_DEPTH = 200;

  private final Field file;
  private final Target target;
  private final Profile.Run run;
  private final List<TileRuns> tiles;
  private final List<PlanReport> plans;
  private final int opCount;
  private final int stepCount;
  private final List<ProgramNode.Group> groups = new ArrayList<>();
  private final IdentityHashMap<ProgramNode, Integer> depths = new IdentityHashMap<>();

  private ProfileReader(Field file) {
    this.file = file;
    target = TargetFile.fromToml(file.get("target").text());
    run = run(file.get("run"));
    tiles = file.get("tiles").list(this::runs);
    plans = file.get("plans").list(ProfileReader::plan);
    opCount = file.get("ops").json().size();
    stepCount = file.get("steps").json().size();
  }

  static int versionOf(JsonNode root) {
    Field format = new Field("file", root).get("format");
    format.require(format.text().equals(Vocabulary.FORMAT), Vocabulary.FORMAT);
    return new Field("file", root)
        .find("version")
        .map(version -> version.within(1, Integer.MAX_VALUE))
        .orElse(1);
  }

  static NamedProfile read(JsonNode root) {
    Field file = new Field("file", root);
    return new NamedProfile(file.get("model").text(), new ProfileReader(file).profile());
  }

  private Profile profile() {
    List<Work> works = file.get("works").list(this::work);
    file.get("groups").list(Function.identity()).forEach(this::addGroup);
    var absent =
        Set.copyOf(
            file.get("absent").list(part -> part.oneOf(ProfilePart.values(), Vocabulary::of)));
    MemoryProfile memory = memory(file.get("memory"));
    file.get("memory")
        .require(
            memory.ipus().size() == run.ipus()
                || (memory.ipus().isEmpty() && absent.contains(ProfilePart.TILE_MEMORY)),
            "given for each IPU");
    return new Profile(
        file.get("source").oneOf(Profile.Source.values(), Vocabulary::of),
        target,
        run,
        cycles(file.get("cycles")),
        memory,
        file.get("ops").list(this::op),
        file.get("steps").list(step -> step(step, works)),
        programNode(file.get("program")),
        file.get("timeline").list(this::span),
        file.get("unmodelled").list(Field::text),
        file.get("hostOps").list(Field::text),
        uncounted(),
        file.get("warnings").list(Field::text),
        absent);
  }

  /** Version 1 names only the operators that had no rule. */
  private List<Uncounted> uncounted() {
    List<String> unmodelled = file.get("unmodelled").list(Field::text);
    return file.find("uncounted")
        .map(
            all ->
                all.list(
                    gap ->
                        new Uncounted(
                            gap.get("cause").oneOf(Uncounted.Cause.values(), Vocabulary::of),
                            gap.get("names").list(Field::text),
                            gap.get("remedy").text())))
        .orElse(
            unmodelled.isEmpty()
                ? List.of()
                : List.of(new Uncounted(Uncounted.Cause.NO_RULE, unmodelled, "")));
  }

  private Profile.Run run(Field json) {
    int ipus = json.get("ipus").within(1, MAX_IPUS);
    return new Profile.Run(
        ipus,
        json.get("replicas").within(1, ipus),
        json.get("ioTiles").index(target.tilesPerIpu()),
        json.get("microBatches").count(),
        json.get("batchSize").count());
  }

  private TileRuns runs(Field json) {
    int count = target.tilesPerIpu();
    return TileRuns.ofRuns(
        json.list(
            row ->
                new TileRuns.Run(
                    row.get(0).index(count), row.get(1).within(0, count), row.get(2).count())));
  }

  private TileRuns bytes(Field json) {
    TileRuns bytes = json.in(tiles);
    json.require(bytes.max() <= MAX_PER_TILE, "a possible number of bytes");
    return bytes;
  }

  private MemoryProfile memory(Field json) {
    List<MemoryProfile.Point> liveness =
        json.get("liveness")
            .list(
                row ->
                    new MemoryProfile.Point(
                        row.get(0).index(stepCount), row.get(1).count(), row.get(2).count()));
    List<TileMapping> mappings = file.get("mappings").list(this::mapping);
    List<Integer> extents = mappings.stream().map(mapping -> mapping.bytes().extent()).toList();
    return new MemoryProfile(
        json.get("ipus").list(ipu -> ipu(ipu, liveness.size())),
        json.get("variables")
            .list(
                variable ->
                    variable(
                        variable,
                        variable.get("mapping").in(mappings),
                        variable.get("mapping").in(extents),
                        liveness.size())),
        liveness,
        json.get("remoteBytes").count(),
        json.find("totals")
            .map(
                totals ->
                    new MemoryProfile.Totals(
                        totals.get("bytes").count(),
                        byCategory(totals, Field::count),
                        totals.get("maxTileBytes").count(),
                        totals.get("maxTileBytesWithGaps").count())));
  }

  private MemoryProfile.Ipu ipu(Field json, int points) {
    TileRuns peakPoint = json.get("peakPoint").in(tiles);
    json.get("peakPoint").require(peakPoint.max() <= points, "within the program");
    return new MemoryProfile.Ipu(
        bytes(json.get("bytes")),
        byCategory(json, this::bytes),
        bytes(json.get("alwaysLive")),
        bytes(json.get("gaps")),
        peakPoint);
  }

  private static <T> Map<MemoryCategory, T> byCategory(Field owner, Function<Field, T> read) {
    Map<MemoryCategory, T> values = new EnumMap<>(MemoryCategory.class);
    for (MemoryCategory category : MemoryCategory.values()) {
      owner
          .get("byCategory")
          .find(Vocabulary.of(category))
          .ifPresent(value -> values.put(category, read.apply(value)));
    }
    return values;
  }

  private MemoryProfile.Variable variable(Field json, TileMapping mapping, int extent, int points) {
    boolean always = json.get("alwaysLive").flag();
    int from = always ? json.get("from").integer() : json.get("from").index(points);
    int to = always ? json.get("to").integer() : json.get("to").within(from, points - 1);
    return new MemoryProfile.Variable(
        json.get("name").text(),
        json.get("op").index(opCount),
        category(json),
        json.get("ipu").index(run.ipus()),
        json.get("firstTile").within(0, target.tilesPerIpu() - extent),
        mapping,
        always,
        from,
        to);
  }

  private TileMapping mapping(Field json) {
    int most = target.tilesPerIpu();
    int elementBytes = json.get("elementBytes").within(0, 1024);
    if (json.find("axes").isEmpty()) {
      return new TileMapping.Linear(
          json.get("elements").between(0, MAX_PER_TILE),
          elementBytes,
          json.get("grain").within(1, Integer.MAX_VALUE),
          json.get("firstTile").index(most),
          json.get("tiles").within(1, most));
    }
    List<TileMapping.Axis> axes =
        json.get("axes")
            .list(
                axis ->
                    new TileMapping.Axis(
                        axis.get("name").text(),
                        axis.get("extent").count(),
                        axis.get("grain").within(1, Integer.MAX_VALUE),
                        axis.get("parts").within(1, most)));
    int sharers = json.get("sharers").within(1, most);
    long used =
        axes.stream().mapToLong(TileMapping.Axis::parts).reduce(sharers, Math::multiplyExact);
    long elements =
        axes.stream().mapToLong(TileMapping.Axis::extent).reduce(1, Math::multiplyExact);
    json.require(
        used <= most && elements <= MAX_PER_TILE && axes.size() <= MAX_DEPTH, "within one IPU");
    return new TileMapping.Blocked(axes, sharers, elementBytes);
  }

  private OpProfile op(Field json) {
    return new OpProfile(
        Optional.empty(),
        json.get("node").text(),
        json.get("type").text(),
        json.get("pass").oneOf(Pass.values(), Vocabulary::of),
        json.get("ipu").index(run.ipus()),
        json.get("replica").index(run.ipus()),
        optional(json, "phase"),
        optional(json, "stage"),
        cycles(json.get("cycles")),
        json.get("macs").count(),
        json.get("tempBytes").count(),
        json.get("codeBytes").count(),
        json.get("tileBalance").share(),
        json.find("plan").map(plan -> plan.in(plans)),
        json.get("steps").list(step -> step.index(stepCount)));
  }

  private StepProfile step(Field json, List<Work> works) {
    return new StepProfile(
        json.get("kind").oneOf(StepProfile.Kind.values(), Vocabulary::of),
        json.get("name").text(),
        json.get("op").index(opCount),
        json.get("ipu").index(run.ipus()),
        json.get("onIoTiles").flag(),
        json.get("work").in(works));
  }

  private Work work(Field json) {
    Field transfer = json.get("transfer");
    return new Work(
        json.get("supersteps").list(this::superstep),
        new Work.Transfer(
            transfer.get("latency").count(),
            transfer.get("cycles").count(),
            transfer.get("bytes").count()),
        json.get("memory")
            .list(held -> new Work.Allocation(category(held), bytes(held.get("bytes")))),
        json.get("vertices")
            .list(vertex -> new Work.Vertex(vertex.get("name").text(), bytes(vertex.get("bytes")))),
        json.get("macs").count(),
        json.find("plan").map(plan -> plan.in(plans)));
  }

  private Superstep superstep(Field json) {
    var step =
        new Superstep(
            json.get("name").text(),
            json.get("sync").count(),
            json.get("exchange").in(tiles),
            json.get("compute").in(tiles),
            json.get("repeats").count());
    json.require(step.cycles() >= 0, "of a length that can be counted");
    return step;
  }

  private ProgramNode programNode(Field json) {
    return json.json().isObject()
        ? json.get("group").in(groups)
        : new ProgramNode.Leaf(json.index(stepCount));
  }

  /** A group can refer only to those before it, so there are no cycles. */
  private void addGroup(Field json) {
    var group =
        new ProgramNode.Group(
            json.get("label").text(),
            json.get("count").count(),
            json.get("children").list(this::programNode));
    int depth =
        1
            + group.children().stream()
                .mapToInt(child -> depths.getOrDefault(child, 0))
                .max()
                .orElse(0);
    json.require(depth <= MAX_DEPTH, "nested no more than " + MAX_DEPTH + " deep");
    depths.put(group, depth);
    groups.add(group);
  }

  private Span span(Field json) {
    if (json.json().isArray()) {
      long start = json.get(3).count();
      return new Span.Event(
          json.get(0).index(stepCount),
          json.get(1).index(run.ipus()),
          json.get(2).oneOf(Span.Lane.values(), Vocabulary::of),
          start,
          json.get(4).between(start, Long.MAX_VALUE),
          json.get(5).count());
    }
    long start = json.get("start").count();
    long period = json.get("period").between(1, Long.MAX_VALUE);
    long count = json.get("count").between(1, Long.MAX_VALUE);
    long end = Math.addExact(start, Math.multiplyExact(period, count));
    List<Span> body = json.get("body").list(this::span);
    json.get("body")
        .require(
            body.stream().allMatch(span -> span.start() >= start && span.end() <= start + period),
            "within the loop's first period");
    return new Span.Loop(
        start,
        json.get("end").between(end, end),
        period,
        count,
        json.get("microBatchStride").count(),
        body);
  }

  private static PlanReport plan(Field json) {
    Field problem = json.get("problem");
    return new PlanReport(
        json.get("proportion").share(),
        json.get("limitBytes").count(),
        json.get("tempBytes").count(),
        json.get("limit").oneOf(PlanReport.Limit.values(), Vocabulary::of),
        json.get("summary").text(),
        json.get("details").list(Field::text),
        json.find("layout").map(ProfileReader::layout),
        new PlanReport.Problem(
            problem.get("kind").text(),
            problem.get("tiles").within(1, Target.MAX_TILES),
            problem.get("parameters").list(value -> value.between(Long.MIN_VALUE, Long.MAX_VALUE))),
        json.get("peakMacs").within(0, Integer.MAX_VALUE));
  }

  private static PlanLayout layout(Field json) {
    return new PlanLayout(
        json.get("left").text(),
        json.get("right").text(),
        json.get("result").text(),
        json.get("operandBytes").within(1, Long.BYTES * 2),
        json.get("splits")
            .list(
                split ->
                    new PlanLayout.Split(
                        split.get("name").text(),
                        split.get("side").oneOf(PlanLayout.Side.values(), PlanLayout.Side::name),
                        split.get("extent").count(),
                        split.get("parts").within(1, Target.MAX_TILES),
                        split.get("largest").count(),
                        split.get("loops").within(1, Integer.MAX_VALUE))));
  }

  private static CycleSplit cycles(Field json) {
    var cycles =
        new CycleSplit(
            json.get("compute").count(),
            json.get("exchange").count(),
            json.get("sync").count(),
            json.get("io").count(),
            json.get("overlapped").count());
    json.require(
        (double) cycles.compute() + cycles.exchange() + cycles.sync() + cycles.io()
            < Long.MAX_VALUE,
        "of a sum that can be counted");
    return cycles;
  }

  private static MemoryCategory category(Field owner) {
    return owner.get("category").oneOf(MemoryCategory.values(), Vocabulary::of);
  }

  private static OptionalInt optional(Field owner, String key) {
    return owner.find(key).stream().mapToInt(Field::integer).findFirst();
  }
}
