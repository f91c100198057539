package dev.tilewright.profiler.report;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.tile.MemoryCategory;
import java.io.Writer;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;

/** The figures of a profile as one line of JSON. docs/profiling.md describes the fields. */
public final class JsonReport {
  private static final int FORMAT_VERSION = 1;
  private static final JsonFactory FACTORY =
      JsonFactory.builder().disable(StreamWriteFeature.AUTO_CLOSE_TARGET).build();

  private final Profile profile;
  private final JsonGenerator json;

  private JsonReport(Profile profile, JsonGenerator json) {
    this.profile = profile;
    this.json = json;
  }

  /** Writes the report of the model called {@code name}, without a line end. */
  public static void write(String name, Profile profile, Writer out) {
    try (JsonGenerator json = FACTORY.createGenerator(ObjectWriteContext.empty(), out)) {
      new JsonReport(profile, json).write(name);
    }
  }

  private void write(String name) {
    json.writeStartObject()
        .writeNumberProperty("version", FORMAT_VERSION)
        .writeStringProperty("model", name)
        .writeStringProperty("source", profile.source().label())
        .writeBooleanProperty("calibrated", profile.target().calibrated());
    writeIf("target", this::writeTarget, ProfilePart.TARGET);
    boolean decided = profile.verdict() != Profile.Verdict.UNKNOWN;
    writeIf("fits", decided, () -> json.writeBoolean(profile.fits()));
    writeIf("marginal", profile.hasCapacity(), () -> json.writeBoolean(profile.marginal()));
    writeIf(
        "samplesPerSecond",
        profile.knowsThroughput(),
        () -> json.writeNumber(profile.samplesPerSecond()));
    writeIf(
        "likelySamplesPerSecond",
        profile.likelyRange().isPresent(),
        () ->
            profile
                .likelyRange()
                .ifPresent(
                    range -> json.writeArray(new double[] {range.low(), range.high()}, 0, 2)));
    writeIf("cycles", () -> writeCycles(profile.cycles()), ProfilePart.CYCLES);
    writeIf("memory", () -> writeMemory(profile.memory()), ProfilePart.MEMORY);
    writeIf("ops", this::writeOps, ProfilePart.OPS);
    writeStrings("unmodelled", profile.unmodelled());
    writeStrings("hostOps", profile.hostOps());
    writeUncounted();
    writeStrings("warnings", profile.warnings());
    json.writeEndObject();
  }

  /** What the profile does not record is null. */
  private void writeIf(String name, Runnable value, ProfilePart... needs) {
    writeIf(name, profile.has(needs), value);
  }

  private void writeIf(String name, boolean known, Runnable value) {
    json.writeName(name);
    if (known) {
      value.run();
    } else {
      json.writeNull();
    }
  }

  private void writeIf(String name, long value, ProfilePart... needs) {
    writeIf(name, () -> json.writeNumber(value), needs);
  }

  private void writeUncounted() {
    json.writeArrayPropertyStart("uncounted");
    for (Uncounted gap : profile.uncounted()) {
      json.writeStartObject().writeStringProperty("cause", camelCase(gap.cause()));
      writeStrings("names", gap.names());
      json.writeStringProperty("remedy", gap.remedy()).writeEndObject();
    }
    json.writeEndArray();
  }

  private void writeTarget() {
    json.writeStartObject()
        .writeStringProperty("name", profile.target().name())
        .writeNumberProperty("ipus", profile.run().ipus())
        .writeNumberProperty("tilesPerIpu", profile.target().tilesPerIpu())
        .writeNumberProperty("ioTiles", profile.run().ioTiles())
        .writeNumberProperty("bytesPerTile", profile.target().bytesPerTile())
        .writeNumberProperty("clockHz", profile.target().clockHz())
        .writeEndObject();
  }

  private void writeCycles(CycleSplit cycles) {
    json.writeStartObject().writeNumberProperty("total", cycles.total());
    writeIf("compute", cycles.compute(), ProfilePart.CYCLE_SPLIT);
    writeIf("exchange", cycles.exchange(), ProfilePart.CYCLE_SPLIT);
    writeIf("sync", cycles.sync(), ProfilePart.CYCLE_SPLIT);
    writeIf("io", cycles.io(), ProfilePart.CYCLE_SPLIT);
    writeIf("overlapped", cycles.overlapped(), ProfilePart.CYCLE_SPLIT, ProfilePart.TIMELINE);
    json.writeEndObject();
  }

  private void writeMemory(MemoryProfile memory) {
    json.writeStartObject()
        .writeNumberProperty("totalBytes", memory.totalBytes())
        .writeNumberProperty("maxTileBytes", memory.maxTileBytes());
    writeIf("maxTileBytesWithGaps", memory.maxTileBytesWithGaps(), ProfilePart.GAPS);
    writeIf("remoteBytes", memory.remoteBytes(), ProfilePart.VARIABLES);
    writeIf("byCategory", () -> writeCategories(memory), ProfilePart.CATEGORIES);
    writeIf("tileBytes", () -> writeTiles(memory), ProfilePart.TILE_MEMORY);
    json.writeEndObject();
  }

  private void writeCategories(MemoryProfile memory) {
    json.writeStartObject();
    for (MemoryCategory category : MemoryCategory.values()) {
      json.writeNumberProperty(camelCase(category), memory.totalBytes(category));
    }
    json.writeEndObject();
  }

  private void writeTiles(MemoryProfile memory) {
    int tiles = profile.target().tilesPerIpu();
    json.writeStartArray();
    memory.ipus().forEach(ipu -> json.writeArray(ipu.bytes().toArray(tiles), 0, tiles));
    json.writeEndArray();
  }

  private void writeOps() {
    json.writeStartArray();
    profile.ops().forEach(this::writeOp);
    json.writeEndArray();
  }

  private void writeOp(OpProfile op) {
    json.writeStartObject()
        .writeStringProperty("node", op.node())
        .writeStringProperty("type", op.type())
        .writeStringProperty("pass", op.pass().toString())
        .writeNumberProperty("ipu", op.ipu());
    writeOptional("phase", op.phase());
    writeOptional("stage", op.stage());
    writeIf("cycles", op.cycles().total(), ProfilePart.CYCLES);
    writeIf("macs", op.macs(), ProfilePart.OP_MEMORY);
    op.plan()
        .ifPresent(
            plan ->
                json.writeNumberProperty("availableMemoryProportion", plan.proportion())
                    .writeNumberProperty("memoryLimitBytes", plan.limitBytes())
                    .writeNumberProperty("tempBytesPerTile", plan.tempBytes())
                    .writeStringProperty("memoryLimit", camelCase(plan.limit()))
                    .writeStringProperty("plan", plan.summary()));
    json.writeEndObject();
  }

  private void writeOptional(String name, OptionalInt value) {
    value.ifPresentOrElse(
        number -> json.writeNumberProperty(name, number), () -> json.writeNullProperty(name));
  }

  private void writeStrings(String name, List<String> values) {
    json.writeArrayPropertyStart(name);
    values.forEach(json::writeString);
    json.writeEndArray();
  }

  private static String camelCase(Enum<?> constant) {
    return Pattern.compile("_(.)")
        .matcher(constant.name().toLowerCase(Locale.ROOT))
        .replaceAll(match -> match.group(1).toUpperCase(Locale.ROOT));
  }
}
