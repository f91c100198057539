package dev.tilewright.profiler.report;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.text.Verdicts;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A profile for the terminal: the verdict first, then time, memory and the costliest ops. */
public final class TextReport {
  private static final int BAR_WIDTH = 24;
  private static final int NAME_WIDTH = 44;

  private final Profile profile;
  private final PrintWriter out;

  private TextReport(Profile profile, PrintWriter out) {
    this.profile = profile;
    this.out = out;
  }

  /** Writes the report of the model called {@code name}, listing at most {@code top} ops. */
  public static void write(String name, Profile profile, int top, PrintWriter out) {
    TextReport report = new TextReport(profile, out);
    report.verdict(name);
    if (profile.has(ProfilePart.CYCLES)) {
      report.time();
    }
    if (profile.has(ProfilePart.TILE_MEMORY)) {
      report.memory();
    } else if (profile.has(ProfilePart.MEMORY)) {
      report.totalMemory();
    }
    if (profile.has(ProfilePart.OPS, ProfilePart.CYCLES)) {
      if (profile.has(ProfilePart.TILE_MEMORY)) {
        report.ipus();
      }
      report.ops(top);
    }
    report.plans(top);
    report.notes();
  }

  private void line(String text) {
    out.println(PlainText.of(text));
  }

  private void heading(String text) {
    out.println();
    line(text);
  }

  private void verdict(String name) {
    line("%s on %s (%s)".formatted(name, Verdicts.machine(profile), Verdicts.basis(profile)));
    if (profile.has(ProfilePart.MEMORY)) {
      line(
          Verdicts.fit(profile)
              + ": "
              + Verdicts.largestTile(profile)
              + (profile.has(ProfilePart.GAPS)
                  ? ", " + Units.bytes(profile.memory().maxTileBytesWithGaps()) + " with gaps"
                  : ""));
    }
    Verdicts.overflow(profile).ifPresent(this::line);
    profile.uncounted().forEach(gap -> line(Verdicts.explain(gap)));
  }

  private void time() {
    CycleSplit cycles = profile.cycles();
    long microBatches = profile.run().microBatches();
    heading(
        "%s: %s cycles%s%s%s"
            .formatted(
                profile.uncounted().isEmpty() ? "Time" : "Counted time",
                Units.exact(cycles.total()),
                profile.has(ProfilePart.TARGET) ? ", " + Units.seconds(profile.seconds()) : "",
                microBatches > 1 ? " for " + Units.exact(microBatches) + " micro-batches" : "",
                Metric.SAMPLES
                    .of(profile)
                    .map(_ -> ", " + Verdicts.throughput(profile))
                    .orElse("")));
    if (!profile.has(ProfilePart.CYCLE_SPLIT)) {
      return;
    }
    TextTable table = new TextTable("lrrl");
    share(table, "Compute", Units.exact(cycles.compute()), cycles.compute(), cycles.total());
    share(table, "Exchange", Units.exact(cycles.exchange()), cycles.exchange(), cycles.total());
    share(table, "Sync", Units.exact(cycles.sync()), cycles.sync(), cycles.total());
    share(table, "IO", Units.exact(cycles.io()), cycles.io(), cycles.total());
    if (cycles.overlapped() > 0) {
      table.add("Hidden IO", Units.exact(cycles.overlapped()), "", "");
    }
    table.print(out);
  }

  private void memory() {
    MemoryProfile memory = profile.memory();
    int index = memory.fullestIpu();
    MemoryProfile.Ipu ipu = memory.ipus().get(index);
    int tile = ipu.bytes().maxTile();
    heading(
        "Memory: %s in all; tile %s of IPU %s is fullest%s"
            .formatted(
                Units.bytes(memory.totalBytes()),
                tile,
                index,
                Verdicts.peakOp(profile, index, tile).map(op -> ", at " + name(op)).orElse("")));
    TextTable table = new TextTable("lrrl");
    ipu.byCategory()
        .forEach(
            (category, runs) -> {
              long bytes = runs.get(tile);
              if (bytes > 0) {
                share(table, category.label(), Units.bytes(bytes), bytes, ipu.bytes().max());
              }
            });
    table.print(out);
    if (memory.remoteBytes() > 0) {
      line("Streaming memory: " + Units.bytes(memory.remoteBytes()));
    }
  }

  private void totalMemory() {
    MemoryProfile memory = profile.memory();
    heading("Memory: " + Units.bytes(memory.totalBytes()) + " in all");
    TextTable table = new TextTable("lrrl");
    for (MemoryCategory category : MemoryCategory.values()) {
      long bytes = memory.totalBytes(category);
      if (bytes > 0) {
        share(
            table,
            category.label(),
            Units.bytes(bytes),
            bytes,
            Math.max(bytes, memory.totalBytes()));
      }
    }
    table.print(out);
  }

  private void ipus() {
    if (profile.run().ipus() == 1) {
      return;
    }
    long[] cycles = new long[profile.run().ipusPerReplica()];
    firstReplica().forEach(op -> cycles[op.ipu()] += op.cycles().total());
    heading(profile.run().replicas() > 1 ? "IPUs of each replica" : "IPUs");
    TextTable table = new TextTable("rrrr").add("IPU", "Cycles", "Largest tile", "All tiles");
    for (int ipu = 0; ipu < cycles.length; ipu++) {
      TileRuns bytes = profile.memory().ipus().get(ipu).bytes();
      table.add(
          String.valueOf(ipu),
          Units.exact(cycles[profile.representative(ipu)]),
          Units.bytes(bytes.max()),
          Units.bytes(bytes.sum()));
    }
    table.print(out);
  }

  private Stream<OpProfile> firstReplica() {
    return profile.firstReplicaOps().stream();
  }

  private void ops(int top) {
    long all = firstReplica().mapToLong(op -> op.cycles().total()).sum();
    heading(
        "Costliest ops, for "
            + (profile.has(ProfilePart.THROUGHPUT) ? "one micro-batch" : "the whole run"));
    TextTable table = new TextTable("rrlll").add("Cycles", "Share", "Type", "Node", "Plan or size");
    firstReplica()
        .filter(op -> op.cycles().total() > 0)
        .sorted(Comparator.comparingLong(op -> -op.cycles().total()))
        .limit(top)
        .forEach(
            op ->
                table.add(
                    Units.exact(op.cycles().total()),
                    Units.percent(op.cycles().total(), all),
                    op.type(),
                    name(op),
                    op.plan().map(PlanReport::summary).orElseGet(() -> transferred(op))));
    table.print(out);
  }

  /** The size of the transfers in which an op takes part. */
  private String transferred(OpProfile op) {
    List<StepProfile> steps = op.steps().stream().map(profile.steps()::get).toList();
    long bytes = steps.stream().mapToLong(step -> step.work().transfer().bytes()).sum();
    return bytes == 0
        ? ""
        : Units.bytes(bytes)
            + (steps.stream().anyMatch(step -> !profile.ops().get(step.op()).equals(op))
                ? " with others"
                : "");
  }

  /** Only the ops whose plan the limit has changed, those that exceed it first. */
  private void plans(int top) {
    List<OpProfile> limited =
        firstReplica()
            .filter(
                op -> op.plan().filter(plan -> plan.limit() != PlanReport.Limit.SLACK).isPresent())
            .sorted(
                Comparator.comparing((OpProfile op) -> op.plan().orElseThrow().limit()).reversed())
            .toList();
    if (limited.isEmpty()) {
      return;
    }
    heading("Ops whose plan the memory proportion affects: " + limited.size());
    TextTable table = new TextTable("rrrll").add("Proportion", "Limit", "Used", "Effect", "Node");
    for (OpProfile op : limited.subList(0, Math.min(top, limited.size()))) {
      PlanReport plan = op.plan().orElseThrow();
      table.add(
          Units.count(plan.proportion()),
          Units.bytes(plan.limitBytes()),
          Units.bytes(plan.tempBytes()),
          Verdicts.limit(plan),
          name(op));
    }
    table.print(out);
  }

  private void notes() {
    if (!profile.absent().isEmpty()) {
      heading(
          "Not recorded: "
              + profile.absent().stream()
                  .sorted()
                  .map(ProfilePart::label)
                  .collect(Collectors.joining("; ")));
    }
    if (!profile.hostOps().isEmpty()) {
      heading(
          "Run on the host, whose own time is not counted: "
              + String.join(", ", profile.hostOps()));
    }
    if (!profile.unmodelled().isEmpty()) {
      heading(
          "No cost rule, so charged only for transfers: "
              + String.join(", ", profile.unmodelled()));
    }
  }

  private static void share(TextTable table, String label, String figure, long part, long whole) {
    int length =
        whole == 0 ? 0 : Math.clamp(Math.round((double) BAR_WIDTH * part / whole), 0, BAR_WIDTH);
    table.add(label, figure, Units.percent(part, whole), "█".repeat(length));
  }

  private static String name(OpProfile op) {
    return Verdicts.shortened(Verdicts.name(op), NAME_WIDTH);
  }
}
