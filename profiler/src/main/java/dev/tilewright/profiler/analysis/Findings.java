package dev.tilewright.profiler.analysis;

import static dev.tilewright.device.profile.ProfilePart.CYCLES;
import static dev.tilewright.device.profile.ProfilePart.CYCLE_SPLIT;
import static dev.tilewright.device.profile.ProfilePart.TILE_MEMORY;
import static dev.tilewright.device.profile.ProfilePart.TIMELINE;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** What stands out in a profile, in plain sentences that each lead to their evidence. */
public final class Findings {
  /** The share of the run from which a kind of cycle is worth a sentence. */
  private static final double NOTABLE_SHARE = 0.25;

  /** An IPU that works for less of the run than this counts as idle. */
  private static final double WELL_USED = 0.75;

  private final Profile profile;
  private final List<Integer> ops;
  private final List<Finding> found = new ArrayList<>();

  /** A sentence, and where its evidence is. */
  public record Finding(String text, Optional<Destination> destination, Weight weight) {}

  /** How much a finding matters. */
  public enum Weight {
    /** It keeps the model from running. */
    GRAVE,
    /** The verdict or the figures must not be read without it. */
    CAVEAT,
    REMARK
  }

  private Findings(Profile profile) {
    this.profile = profile;
    this.ops = OpGroup.firstReplica(profile);
  }

  /** The most urgent first. */
  public static List<Finding> of(Profile profile) {
    Findings findings = new Findings(profile);
    findings.fit();
    if (profile.has(CYCLES, CYCLE_SPLIT)) {
      findings.transfers();
      findings.exchange();
      findings.costliestOp();
    }
    findings.wholeRun();
    findings.idleIpus();
    findings.limits();
    findings.onHost();
    findings.range();
    return List.copyOf(findings.found);
  }

  private void add(String text, Destination destination) {
    found.add(new Finding(text, Optional.of(destination), Weight.REMARK));
  }

  private void fit() {
    Optional<Destination> worst =
        profile.has(TILE_MEMORY) ? Optional.of(MemoryStory.worstTile(profile)) : Optional.empty();
    Verdicts.overflow(profile).ifPresent(why -> found.add(new Finding(why, worst, Weight.GRAVE)));
    profile
        .uncounted()
        .forEach(
            gap ->
                found.add(new Finding(Verdicts.explain(gap), opsOf(gap.names()), Weight.CAVEAT)));
    if (profile.fits() && profile.marginal()) {
      long spare = profile.target().bytesPerTile() - profile.memory().maxTileBytes();
      found.add(
          new Finding(
              "It only just fits: the largest tile has "
                  + Units.bytes(spare)
                  + " to spare, which gaps or an error in the figures could take.",
              worst,
              Weight.CAVEAT));
    }
  }

  private void range() {
    Verdicts.likely(profile)
        .ifPresent(
            range ->
                found.add(
                    new Finding(
                        "Real IPUs are "
                            + range.replace("likely ", "likely to reach ")
                            + " samples/s: nine in ten published systems lie that near their estimate.",
                        Optional.empty(),
                        Weight.REMARK)));
  }

  private void wholeRun() {
    if (profile.has(ProfilePart.OPS) && !profile.has(ProfilePart.THROUGHPUT)) {
      found.add(
          new Finding(
              "Poplar does not mark micro-batches, so each op's cycles are those of the whole run.",
              Optional.empty(),
              Weight.REMARK));
    }
  }

  private void transfers() {
    CycleSplit cycles = profile.cycles();
    if (isNotable(cycles.io())) {
      String hidden =
          cycles.overlapped() > 0
              ? "Another "
                  + Units.count(cycles.overlapped())
                  + " cycles of transfer are hidden behind compute."
              : profile.has(TIMELINE) ? "None of them overlaps compute." : "";
      add(
          (Units.percent(cycles.io(), cycles.total())
                  + " of the run waits for transfers on and off the IPU. "
                  + hidden)
              .strip(),
          Destination.Page.TIMELINE);
    }
  }

  private void exchange() {
    CycleSplit cycles = profile.cycles();
    if (isNotable(cycles.exchange() + cycles.sync())) {
      add(
          "Exchange and sync between tiles take "
              + Units.percent(cycles.exchange() + cycles.sync(), cycles.total())
              + " of the run.",
          Destination.Page.CYCLES);
    }
  }

  private void costliestOp() {
    List<Integer> computing =
        OpGroup.ofEveryMicroBatch(profile).stream()
            .filter(op -> profile.ops().get(op).pass() != Pass.IO)
            .toList();
    long all = OpGroup.of("", computing, profile).cycles().total();
    if (all == 0) {
      return;
    }
    Comparator<OpGroup> byCycles = Comparator.comparingLong(group -> group.cycles().total());
    OpGroup type = Collections.max(Grouping.TYPE.apply(computing, profile), byCycles);
    OpGroup worst = Collections.max(Grouping.OP.apply(computing, profile), byCycles);
    add(
        "The costliest op is %s, with %s of the cycles outside transfers. %s"
            .formatted(
                worst.label(),
                Units.percent(worst.cycles().total(), all),
                OpStory.whySlow(profile.ops().get(worst.ops().getFirst()))),
        new Destination.Ops(worst.ops()));
    if (type.ops().size() > 1) {
      add(
          "%s take %s of the cycles outside transfers."
              .formatted(
                  Units.counted(type.ops().size(), type.label() + " op"),
                  Units.percent(type.cycles().total(), all)),
          new Destination.Ops(type.ops()));
    }
  }

  private void idleIpus() {
    long total = profile.cycles().total();
    if (profile.run().ipusPerReplica() == 1 || !profile.has(TIMELINE, CYCLES) || total == 0) {
      return;
    }
    long[] busy = Track.busyByIpu(profile);
    List<Integer> order =
        IntStream.range(0, busy.length)
            .boxed()
            .sorted(Comparator.comparingLong(ipu -> busy[ipu]))
            .toList();
    if (busy[order.getFirst()] < WELL_USED * total) {
      add(
          busy[order.getFirst()] == busy[order.getLast()]
              ? "Each IPU works for only " + Units.percent(busy[0], total) + " of the run."
              : "IPU %s works for only %s of the run; the busiest, IPU %s, for %s."
                  .formatted(
                      order.getFirst(),
                      Units.percent(busy[order.getFirst()], total),
                      order.getLast(),
                      Units.percent(busy[order.getLast()], total)),
          Destination.Page.TIMELINE);
    }
  }

  private void limits() {
    List<PlanReport> plans =
        ops.stream().flatMap(op -> profile.ops().get(op).plan().stream()).toList();
    long binding = plans.stream().filter(plan -> plan.limit() == PlanReport.Limit.BINDING).count();
    long beyond = plans.stream().filter(plan -> plan.tempBytes() > plan.limitBytes()).count();
    if (binding > 0) {
      add(
          "A higher memory proportion would speed up "
              + Units.counted(binding, "op")
              + ", at a cost in memory.",
          Destination.Page.PROPORTION);
    }
    if (beyond > 0) {
      add(
          "For "
              + Units.counted(beyond, "op")
              + " no plan meets the memory proportion, so the limit is exceeded.",
          Destination.Page.PROPORTION);
    }
  }

  private void onHost() {
    List<String> types =
        profile.hostOps().stream()
            .filter(
                type -> profile.uncounted().stream().noneMatch(gap -> gap.names().contains(type)))
            .toList();
    if (!types.isEmpty()) {
      found.add(
          new Finding(
              "Only the transfers are counted for "
                  + String.join(", ", types)
                  + ", which the host runs.",
              opsOf(types),
              Weight.REMARK));
    }
  }

  private Optional<Destination> opsOf(List<String> types) {
    List<Integer> named =
        ops.stream().filter(op -> types.contains(profile.ops().get(op).type())).toList();
    return named.isEmpty() ? Optional.empty() : Optional.of(new Destination.Ops(named));
  }

  private boolean isNotable(long cycles) {
    return cycles > 0 && cycles >= NOTABLE_SHARE * profile.cycles().total();
  }
}
