package dev.tilewright.profiler.report;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Track;
import dev.tilewright.profiler.text.Verdicts;
import java.io.Writer;
import java.util.List;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** The timeline in Chrome's trace event format: a process for each IPU, a thread for each lane. */
final class ChromeTrace {
  /** A run of a million iterations would otherwise fill the disk. */
  private static final double MOST_EVENTS = 300_000;

  private final Profile profile;
  private final JsonGenerator json;
  private final long mostIterations;

  private ChromeTrace(Profile profile, JsonGenerator json) {
    this.profile = profile;
    this.json = json;
    long iterations = 1 << 19;
    while (iterations > 1 && count(profile.timeline(), iterations) > MOST_EVENTS) {
      iterations /= 2;
    }
    mostIterations = iterations;
  }

  static void write(Profile profile, Writer out) {
    try (JsonGenerator json = new JsonFactory().createGenerator(ObjectWriteContext.empty(), out)) {
      new ChromeTrace(profile, json).write();
    }
  }

  private static double count(List<Span> spans, long iterations) {
    return spans.stream()
        .mapToDouble(
            span ->
                span instanceof Span.Loop loop
                    ? Math.min(iterations, loop.count()) * count(loop.body(), iterations)
                    : 1)
        .sum();
  }

  private void write() {
    json.writeStartObject()
        .writeStringProperty("displayTimeUnit", "ns")
        .writeArrayPropertyStart("traceEvents");
    for (Track track : Track.of(profile)) {
      name("process_name", track, "IPU " + track.ipu() + " (" + Verdicts.basis(profile) + ")");
      name("thread_name", track, Track.laneLabel(track.lane()));
    }
    write(profile.timeline(), 0, 0);
    json.writeEndArray().writeEndObject();
  }

  private void name(String kind, Track track, String name) {
    start("M", kind, track.ipu(), track.lane());
    json.writeObjectPropertyStart("args")
        .writeStringProperty("name", name)
        .writeEndObject()
        .writeEndObject();
  }

  private void write(List<Span> spans, long shift, long batches) {
    for (Span span : spans) {
      switch (span) {
        case Span.Event event -> write(event, shift, batches);
        case Span.Loop loop -> {
          long written = Math.min(mostIterations, loop.count());
          for (long round = 0; round < written; round++) {
            write(
                loop.body(),
                shift + round * loop.period(),
                batches + round * loop.microBatchStride());
          }
          if (written < loop.count()) {
            writeRest(loop, written, shift);
          }
        }
      }
    }
  }

  private void write(Span.Event event, long shift, long batches) {
    StepProfile step = profile.steps().get(event.step());
    OpProfile op = profile.ops().get(step.op());
    start("X", step.name(), event.ipu(), event.lane());
    times(event.start() + shift, event.end() + shift);
    json.writeStringProperty("cat", op.pass().toString())
        .writeObjectPropertyStart("args")
        .writeStringProperty("node", op.node())
        .writeNumberProperty("cycles", event.end() - event.start())
        .writeNumberProperty("microBatch", event.microBatch() + batches);
    op.phase().ifPresent(phase -> json.writeNumberProperty("phase", phase));
    op.stage().ifPresent(stage -> json.writeNumberProperty("stage", stage));
    json.writeEndObject().writeEndObject();
  }

  private void writeRest(Span.Loop loop, long written, long shift) {
    for (Track track : Track.of(loop.body())) {
      start(
          "X", Units.counted(loop.count() - written, "more iteration"), track.ipu(), track.lane());
      times(loop.start() + written * loop.period() + shift, loop.end() + shift);
      json.writeEndObject();
    }
  }

  /** Perfetto keeps id 0 for the idle task, and wants thread ids to differ between processes. */
  private void start(String phase, String name, int ipu, Span.Lane lane) {
    int thread =
        switch (lane) {
          case COMPUTE_TILES -> 1;
          case IO_TILES -> 2;
          case LINKS -> 3;
        };
    int process = 10 * (ipu + 1);
    json.writeStartObject()
        .writeStringProperty("ph", phase)
        .writeStringProperty("name", name)
        .writeNumberProperty("pid", process)
        .writeNumberProperty("tid", process + thread);
  }

  /** Both ends are rounded to nanoseconds first, or neighbours could overlap by one. */
  private void times(long start, long end) {
    json.writeNumberProperty("ts", java.math.BigDecimal.valueOf(nanos(start), 3))
        .writeNumberProperty("dur", java.math.BigDecimal.valueOf(nanos(end) - nanos(start), 3));
  }

  private long nanos(long cycles) {
    return Math.round(cycles * 1e9 / profile.target().clockHz());
  }
}
