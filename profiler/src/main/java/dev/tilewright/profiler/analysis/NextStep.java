package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.onnx.report.Units;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The one thing most worth trying: what makes the model fit, or else what bears on the largest
 * share of its time.
 *
 * @param action the label of the button that goes to {@code destination}
 */
public record NextStep(String advice, String action, Destination destination) {
  /** A smaller share of the time is not worth advice of its own. */
  private static final double WORTHWHILE = 0.1;

  /** A tile that is less full than this has room for more samples or larger plans. */
  private static final double ROOMY = 0.8;

  /** A step, and roughly the share of the time that it could save. */
  private record Chance(double share, NextStep step) {}

  /** There is none for figures that are incomplete: what they lack comes first. */
  public static Optional<NextStep> of(Profile profile) {
    if (profile.overflows() || profile.marginal()) {
      return Optional.of(
          new NextStep(
              profile.overflows()
                  ? "Make it fit: each fix shows its price in cycles."
                  : "Leave more room on the fullest tiles: each fix shows its price in cycles.",
              "Suggest fixes",
              Destination.Page.FIXES));
    }
    if (!profile.knowsThroughput()
        || !profile.has(ProfilePart.CYCLE_SPLIT, ProfilePart.TIMELINE, ProfilePart.OP_MEMORY)
        || profile.cycles().total() == 0) {
      return Optional.empty();
    }
    return Stream.of(
            transfers(profile),
            idleIpus(profile),
            floatProducts(profile),
            tightPlans(profile),
            smallBatch(profile))
        .filter(chance -> chance.share >= WORTHWHILE)
        .max(Comparator.comparingDouble(Chance::share))
        .map(Chance::step)
        .or(
            () ->
                Optional.of(
                    new NextStep(
                        "No one cause stands out. The tuner tries batch sizes, splits and proportions together.",
                        "Tune",
                        Destination.Page.TUNE)));
  }

  private static Chance transfers(Profile profile) {
    double share = (double) profile.cycles().io() / profile.cycles().total();
    long host = ioCycles(profile, IoKind.HOST_LOAD, IoKind.HOST_STORE);
    long remote = ioCycles(profile, IoKind.REMOTE_LOAD, IoKind.REMOTE_STORE);
    long links = ioCycles(profile) - host - remote;
    String remedy =
        links > Math.max(host, remote)
            ? "Most are between IPUs: cut the model where its tensors are small, or do more work between collectives."
            : profile.cycles().overlapped() > 0
                ? "A larger batch would hide more of them behind compute."
                : remote > host
                    ? "Keep more on the chip, or let IO tiles stream while the others compute (numIOTiles)."
                    : "Send narrower inputs and fewer outputs, or overlap them with compute (exchangeStrategy).";
    return new Chance(
        share,
        new NextStep(
            Units.percent(share) + " of the run waits for transfers. " + remedy,
            "Show the timeline",
            Destination.Page.TIMELINE));
  }

  /** Roughly the run's transfer cycles in the ops of some kinds or, with none, in all. */
  private static long ioCycles(Profile profile, IoKind... kinds) {
    Set<Integer> frequent = Set.copyOf(OpGroup.ofEveryMicroBatch(profile));
    long sum = 0;
    for (int index : OpGroup.firstReplica(profile)) {
      OpProfile op = profile.ops().get(index);
      if (kinds.length == 0 || Stream.of(kinds).anyMatch(kind -> kind.label().equals(op.type()))) {
        sum += op.cycles().io() * (frequent.contains(index) ? profile.run().microBatches() : 1);
      }
    }
    return sum;
  }

  private static Chance idleIpus(Profile profile) {
    List<Long> busy = LongStream.of(Track.busyByIpu(profile)).boxed().toList();
    double mean = busy.stream().mapToLong(Long::longValue).average().orElseThrow();
    long most = Collections.max(busy);
    long total = profile.cycles().total();
    boolean pipelined = profile.ops().stream().anyMatch(op -> op.stage().isPresent());
    boolean phased = profile.ops().stream().anyMatch(op -> op.phase().isPresent());
    if (!pipelined && !phased && mean * busy.size() <= total) {
      return new Chance(
          mean * (busy.size() - 1) / total * (total - profile.cycles().io()) / total,
          new NextStep(
              "The IPUs take turns. With enablePipelining they would work on several micro-batches at once.",
              "Show the timeline",
              Destination.Page.TIMELINE));
    }
    double uneven = (most - mean) / total;
    double ramps = pipelined ? (double) (total - most - profile.cycles().io()) / total : 0;
    return ramps > uneven
        ? new Chance(
            ramps,
            new NextStep(
                "Even the busiest IPU works for only "
                    + Units.percent(most, total)
                    + " of the run. More micro-batches in a row would make the pipeline's fill and flush count for less.",
                "Show the timeline",
                Destination.Page.TIMELINE))
        : new Chance(
            uneven,
            new NextStep(
                "Move work from IPU %s, which is busy for %s of the run, towards IPU %s, at %s."
                    .formatted(
                        busy.indexOf(most),
                        Units.percent(most, total),
                        busy.indexOf(Collections.min(busy)),
                        Units.percent(Collections.min(busy), total)),
                "Show the timeline",
                Destination.Page.TIMELINE));
  }

  private static Chance floatProducts(Profile profile) {
    double share =
        shareOf(
            profile,
            plan ->
                plan.peakMacs() > 0
                    && plan.layout()
                        .filter(layout -> layout.operandBytes() == Float.BYTES)
                        .isPresent());
    return new Chance(
        share / 2,
        new NextStep(
            "Products in float32 take "
                + Units.percent(share)
                + " of the work. With precision = half they are at least twice as fast.",
            "Show the roofline",
            Destination.Page.ROOFLINE));
  }

  private static Chance tightPlans(Profile profile) {
    double share =
        isRoomy(profile) ? shareOf(profile, plan -> plan.limit() == PlanReport.Limit.BINDING) : 0;
    return new Chance(
        share / 4,
        new NextStep(
            "Ops with "
                + Units.percent(share)
                + " of the work have faster plans, and the tiles have room for them. Raise their memory proportion.",
            "Show the proportions",
            Destination.Page.PROPORTION));
  }

  private static Chance smallBatch(Profile profile) {
    double share =
        isRoomy(profile)
            ? (double) (profile.cycles().exchange() + profile.cycles().sync())
                / profile.cycles().total()
            : 0;
    return new Chance(
        share / 2,
        new NextStep(
            "Exchange and sync take "
                + Units.percent(share)
                + " of the run, and the tiles have room. A larger batch would do more work for each exchange.",
            "Tune",
            Destination.Page.TUNE));
  }

  private static boolean isRoomy(Profile profile) {
    return profile.memory().maxTileBytes() < ROOMY * profile.target().bytesPerTile();
  }

  /** The share of a micro-batch's cycles in the ops with some kind of plan. */
  private static double shareOf(Profile profile, Predicate<PlanReport> kind) {
    List<OpProfile> ops =
        OpGroup.ofEveryMicroBatch(profile).stream().map(profile.ops()::get).toList();
    double all = (double) ops.stream().mapToLong(op -> op.cycles().total()).sum();
    return ops.stream()
            .filter(op -> op.plan().filter(kind).isPresent())
            .mapToLong(op -> op.cycles().total())
            .sum()
        / Math.max(1, all);
  }
}
