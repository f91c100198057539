package dev.tilewright.profiler.file;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProgramNode;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.target.TargetFile;
import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Turns a profile into the JSON that {@link ProfileReader} reads. */
final class ProfileWriter {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  private final Table<TileRuns> tiles = new Table<>(new HashMap<>(), ProfileWriter::runs);
  private final Table<PlanReport> plans = new Table<>(new HashMap<>(), ProfileWriter::plan);
  private final Table<TileMapping> mappings = new Table<>(new HashMap<>(), ProfileWriter::mapping);
  private final Table<Work> works = new Table<>(new IdentityHashMap<>(), this::work);
  private final Table<ProgramNode.Group> groups = new Table<>(new IdentityHashMap<>(), this::group);

  /** Values that many parts share. Each is written once, after any that it refers to. */
  private static final class Table<T> {
    final ArrayNode rows = JSON.arrayNode();
    private final Map<T, Integer> indices;
    private final Function<T, JsonNode> encode;

    Table(Map<T, Integer> indices, Function<T, JsonNode> encode) {
      this.indices = indices;
      this.encode = encode;
    }

    int indexOf(T value) {
      Integer known = indices.get(value);
      if (known != null) {
        return known;
      }
      rows.add(encode.apply(value));
      indices.put(value, rows.size() - 1);
      return rows.size() - 1;
    }
  }

  private ProfileWriter() {}

  static ObjectNode toJson(NamedProfile named) {
    return new ProfileWriter().file(named.name(), named.profile());
  }

  private ObjectNode file(String name, Profile profile) {
    Profile.Run run = profile.run();
    ObjectNode file =
        JSON.objectNode()
            .put("format", Vocabulary.FORMAT)
            .put("version", Vocabulary.VERSION)
            .put("model", name)
            .put("source", Vocabulary.of(profile.source()))
            .put("target", TargetFile.toToml(profile.target()));
    file.putObject("run")
        .put("ipus", run.ipus())
        .put("replicas", run.replicas())
        .put("ioTiles", run.ioTiles())
        .put("microBatches", run.microBatches())
        .put("batchSize", run.batchSize());
    return file.set(
            "absent", strings(profile.absent().stream().sorted().map(Vocabulary::of).toList()))
        .set("cycles", cycles(profile.cycles()))
        .set("memory", memory(profile.memory()))
        .set("ops", array(profile.ops(), this::op))
        .set("steps", array(profile.steps(), this::step))
        .set("program", programNode(profile.program()))
        .set("timeline", array(profile.timeline(), ProfileWriter::span))
        .set("unmodelled", strings(profile.unmodelled()))
        .set("hostOps", strings(profile.hostOps()))
        .set("uncounted", array(profile.uncounted(), ProfileWriter::uncounted))
        .set("warnings", strings(profile.warnings()))
        .set("groups", groups.rows)
        .set("works", works.rows)
        .set("plans", plans.rows)
        .set("mappings", mappings.rows)
        .set("tiles", tiles.rows);
  }

  private ObjectNode memory(MemoryProfile memory) {
    ObjectNode json =
        JSON.objectNode()
            .put("remoteBytes", memory.remoteBytes())
            .set("ipus", array(memory.ipus(), this::ipu))
            .set("variables", array(memory.variables(), this::variable))
            .set(
                "liveness",
                array(
                    memory.liveness(),
                    point ->
                        JSON.arrayNode()
                            .add(point.step())
                            .add(point.totalBytes())
                            .add(point.maxTileBytes())));
    memory
        .totals()
        .ifPresent(
            totals -> {
              ObjectNode categories =
                  json.putObject("totals")
                      .put("bytes", totals.bytes())
                      .put("maxTileBytes", totals.maxTileBytes())
                      .put("maxTileBytesWithGaps", totals.maxTileBytesWithGaps())
                      .putObject("byCategory");
              totals
                  .byCategory()
                  .forEach((category, bytes) -> categories.put(Vocabulary.of(category), bytes));
            });
    return json;
  }

  private ObjectNode ipu(MemoryProfile.Ipu ipu) {
    ObjectNode json =
        JSON.objectNode()
            .put("bytes", tiles.indexOf(ipu.bytes()))
            .put("alwaysLive", tiles.indexOf(ipu.alwaysLive()))
            .put("gaps", tiles.indexOf(ipu.gaps()))
            .put("peakPoint", tiles.indexOf(ipu.peakPoint()));
    ObjectNode categories = json.putObject("byCategory");
    ipu.byCategory()
        .forEach((category, runs) -> categories.put(Vocabulary.of(category), tiles.indexOf(runs)));
    return json;
  }

  private ObjectNode variable(MemoryProfile.Variable variable) {
    ObjectNode json =
        JSON.objectNode()
            .put("name", variable.name())
            .put("op", variable.op())
            .put("category", Vocabulary.of(variable.category()))
            .put("ipu", variable.ipu())
            .put("firstTile", variable.firstTile())
            .put("mapping", mappings.indexOf(variable.mapping()));
    return json.put("alwaysLive", variable.alwaysLive())
        .put("from", variable.from())
        .put("to", variable.to());
  }

  private ObjectNode op(OpProfile op) {
    ObjectNode json =
        JSON.objectNode()
            .put("node", op.node())
            .put("type", op.type())
            .put("pass", Vocabulary.of(op.pass()))
            .put("ipu", op.ipu())
            .put("replica", op.replica())
            .put("macs", op.macs())
            .put("tempBytes", op.tempBytes())
            .put("codeBytes", op.codeBytes())
            .put("tileBalance", op.tileBalance())
            .set("cycles", cycles(op.cycles()))
            .set("steps", array(op.steps(), JSON::numberNode));
    op.phase().ifPresent(phase -> json.put("phase", phase));
    op.stage().ifPresent(stage -> json.put("stage", stage));
    op.plan().ifPresent(plan -> json.put("plan", plans.indexOf(plan)));
    return json;
  }

  private ObjectNode step(StepProfile step) {
    return JSON.objectNode()
        .put("kind", Vocabulary.of(step.kind()))
        .put("name", step.name())
        .put("op", step.op())
        .put("ipu", step.ipu())
        .put("onIoTiles", step.onIoTiles())
        .put("work", works.indexOf(step.work()));
  }

  private ObjectNode work(Work work) {
    Work.Transfer transfer = work.transfer();
    ObjectNode json =
        JSON.objectNode()
            .put("macs", work.macs())
            .set("supersteps", array(work.supersteps(), this::superstep))
            .set(
                "memory",
                array(
                    work.memory(),
                    bytes ->
                        JSON.objectNode()
                            .put("category", Vocabulary.of(bytes.category()))
                            .put("bytes", tiles.indexOf(bytes.bytes()))))
            .set(
                "vertices",
                array(
                    work.vertices(),
                    vertex ->
                        JSON.objectNode()
                            .put("name", vertex.name())
                            .put("bytes", tiles.indexOf(vertex.codeBytes()))));
    json.putObject("transfer")
        .put("latency", transfer.latency())
        .put("cycles", transfer.cycles())
        .put("bytes", transfer.bytes());
    work.plan().ifPresent(plan -> json.put("plan", plans.indexOf(plan)));
    return json;
  }

  private ObjectNode superstep(Superstep step) {
    return JSON.objectNode()
        .put("name", step.name())
        .put("sync", step.sync())
        .put("exchange", tiles.indexOf(step.exchange()))
        .put("compute", tiles.indexOf(step.compute()))
        .put("repeats", step.repeats());
  }

  private JsonNode programNode(ProgramNode node) {
    return switch (node) {
      case ProgramNode.Leaf leaf -> JSON.numberNode(leaf.step());
      case ProgramNode.Group group -> JSON.objectNode().put("group", groups.indexOf(group));
    };
  }

  private ObjectNode group(ProgramNode.Group group) {
    return JSON.objectNode()
        .put("label", group.label())
        .put("count", group.count())
        .set("children", array(group.children(), this::programNode));
  }

  private static JsonNode span(Span span) {
    return switch (span) {
      case Span.Event event ->
          JSON.arrayNode(6)
              .add(event.step())
              .add(event.ipu())
              .add(Vocabulary.of(event.lane()))
              .add(event.start())
              .add(event.end())
              .add(event.microBatch());
      case Span.Loop loop ->
          JSON.objectNode()
              .put("start", loop.start())
              .put("end", loop.end())
              .put("period", loop.period())
              .put("count", loop.count())
              .put("microBatchStride", loop.microBatchStride())
              .set("body", array(loop.body(), ProfileWriter::span));
    };
  }

  private static ObjectNode plan(PlanReport plan) {
    ObjectNode json =
        JSON.objectNode()
            .put("proportion", plan.proportion())
            .put("limitBytes", plan.limitBytes())
            .put("tempBytes", plan.tempBytes())
            .put("limit", Vocabulary.of(plan.limit()))
            .put("summary", plan.summary())
            .put("peakMacs", plan.peakMacs())
            .set("details", strings(plan.details()));
    plan.layout().ifPresent(layout -> json.set("layout", layout(layout)));
    json.putObject("problem")
        .put("kind", plan.problem().kind())
        .put("tiles", plan.problem().tiles())
        .set("parameters", array(plan.problem().parameters(), JSON::numberNode));
    return json;
  }

  private static ObjectNode layout(PlanLayout layout) {
    return JSON.objectNode()
        .put("left", layout.left())
        .put("right", layout.right())
        .put("result", layout.result())
        .put("operandBytes", layout.operandBytes())
        .set(
            "splits",
            array(
                layout.splits(),
                split ->
                    JSON.objectNode()
                        .put("name", split.name())
                        .put("side", split.side().name())
                        .put("extent", split.extent())
                        .put("parts", split.parts())
                        .put("largest", split.largest())
                        .put("loops", split.loops())));
  }

  private static ObjectNode mapping(TileMapping mapping) {
    ObjectNode json = JSON.objectNode().put("elementBytes", mapping.elementBytes());
    return switch (mapping) {
      case TileMapping.Linear linear ->
          json.put("elements", linear.elements())
              .put("grain", linear.grain())
              .put("firstTile", linear.firstTile())
              .put("tiles", linear.tiles());
      case TileMapping.Blocked blocked ->
          json.put("sharers", blocked.sharers())
              .set(
                  "axes",
                  array(
                      blocked.axes(),
                      axis ->
                          JSON.objectNode()
                              .put("name", axis.name())
                              .put("extent", axis.extent())
                              .put("grain", axis.grain())
                              .put("parts", axis.parts())));
    };
  }

  private static ArrayNode runs(TileRuns runs) {
    return array(
        runs.runs(), run -> JSON.arrayNode(3).add(run.from()).add(run.to()).add(run.value()));
  }

  private static ObjectNode cycles(CycleSplit cycles) {
    return JSON.objectNode()
        .put("compute", cycles.compute())
        .put("exchange", cycles.exchange())
        .put("sync", cycles.sync())
        .put("io", cycles.io())
        .put("overlapped", cycles.overlapped());
  }

  private static ArrayNode strings(List<String> values) {
    return array(values, JSON::stringNode);
  }

  private static <T> ArrayNode array(List<T> values, Function<T, JsonNode> encode) {
    ArrayNode array = JSON.arrayNode(values.size());
    values.forEach(value -> array.add(encode.apply(value)));
    return array;
  }

  private static JsonNode uncounted(Uncounted gap) {
    return JSON.objectNode()
        .put("cause", Vocabulary.of(gap.cause()))
        .put("remedy", gap.remedy())
        .set("names", strings(gap.names()));
  }
}
