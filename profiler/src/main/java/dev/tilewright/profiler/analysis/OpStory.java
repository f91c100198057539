package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.Work;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** Tells what ops cost and why. */
public final class OpStory {
  private static final int MOST_LINKS = 8;
  private static final int MOST_TERMS = 24;
  private static final double POOR_BALANCE = 0.6;

  private OpStory() {}

  /**
   * One op in full, or the sum of several with links to the costliest. What is rarer than a
   * micro-batch would swamp that sum, and is given apart.
   */
  public static Details of(Subject subject, List<Integer> ops) {
    BitSet rare = OpGroup.rare(subject.profile());
    List<Integer> usual = ops.stream().filter(op -> !rare.get(op)).toList();
    if (usual.isEmpty() || usual.size() == ops.size()) {
      return together(subject, ops);
    }
    Details main = together(subject, usual);
    OpGroup apart = OpGroup.of("", ops.stream().filter(rare::get).toList(), subject.profile());
    return Details.titled(main.title())
        .about(ops)
        .add(main.rows())
        .link(
            "Not in every micro-batch: " + Units.count(apart.cycles().total()) + " cycles more",
            new Destination.Ops(apart.ops()))
        .build();
  }

  private static Details together(Subject subject, List<Integer> ops) {
    Profile profile = subject.profile();
    OpGroup group =
        ops.size() == 1
            ? OpGroup.of(ops.getFirst(), profile)
            : OpGroup.of(Units.counted(ops.size(), "op"), ops, profile);
    return of(
        subject,
        group,
        subject
            .comparing(ProfilePart.OPS, ProfilePart.CYCLES)
            .map(comparison -> comparison.pinned(ops)));
  }

  /** The same, set against the group that corresponds to it in the pinned profile. */
  public static Details of(Subject subject, OpGroup group, Optional<OpGroup> pinned) {
    Profile profile = subject.profile();
    var story = Details.titled(group.label()).about(group.ops());
    if (profile.has(ProfilePart.CYCLES)) {
      story.say(
          Units.exact(group.cycles().total())
              + " cycles"
              + group.shareOfPeak(profile).stream()
                  .mapToObj(
                      share ->
                          ", "
                              + Units.count(group.macs())
                              + " MACs at "
                              + Units.percent(share)
                              + " of peak")
                  .collect(Collectors.joining()));
      pinned.ifPresent(
          old ->
              story.say(
                  Comparison.sentence(old.cycles().total(), group.cycles().total(), Units::count)));
    }
    if (profile.has(ProfilePart.CYCLES, ProfilePart.CYCLE_SPLIT) && group.cycles().total() > 0) {
      story.say(Verdicts.split(group.cycles()));
    }
    if (group.ops().size() == 1) {
      addOp(story, profile, profile.ops().get(group.ops().getFirst()));
    } else {
      story.add(costliest(profile, group.ops(), MOST_LINKS));
    }
    return story.build();
  }

  /** The name of the one node that these ops belong to, or else their number. */
  public static String title(Profile profile, BitSet ops) {
    List<String> nodes =
        ops.stream().mapToObj(op -> profile.ops().get(op).node()).distinct().limit(2).toList();
    return nodes.size() == 1 ? nodes.getFirst() : Units.counted(ops.cardinality(), "op");
  }

  /** Links to the costliest of these ops, each with its share of them all. */
  public static List<Details.Row> costliest(Profile profile, List<Integer> ops, int count) {
    return costliestSets(profile, ops.stream().map(List::of).toList(), count);
  }

  /** As {@link #costliest}, with one link for all the ops that cost the same. */
  public static List<Details.Row> costliestKinds(Profile profile, List<Integer> ops, int count) {
    return costliestSets(profile, OpGroup.alike(profile, ops), count);
  }

  private static List<Details.Row> costliestSets(
      Profile profile, List<List<Integer>> sets, int count) {
    ToLongFunction<List<Integer>> cycles =
        set -> set.size() * profile.ops().get(set.getFirst()).cycles().total();
    long sum = sets.stream().mapToLong(cycles).sum();
    return sets.stream()
        .filter(set -> cycles.applyAsLong(set) > 0)
        .sorted(Comparator.comparingLong(cycles).reversed())
        .limit(count)
        .map(
            set -> {
              OpProfile op = profile.ops().get(set.getFirst());
              return new Details.Row(
                  Units.percent(cycles.applyAsLong(set), sum)
                      + "  "
                      + (set.size() > 1 ? set.size() + " like " : "")
                      + Verdicts.name(op)
                      + (op.pass() == Pass.IO ? " " + op.type() : ""),
                  Optional.of(new Destination.Ops(set)));
            })
        .toList();
  }

  /** What holds an op back most, in a sentence. */
  public static String whySlow(OpProfile op) {
    CycleSplit cycles = op.cycles();
    long total = cycles.total();
    if (2 * cycles.io() > total) {
      return "It is bound by a link: "
          + Units.percent(cycles.io(), total)
          + " of its time moves data on or off the IPU.";
    }
    if (op.plan().filter(plan -> plan.limit() == PlanReport.Limit.BINDING).isPresent()) {
      return "Its memory limit rules out a faster plan; a higher proportion would allow one.";
    }
    if (cycles.exchange() + cycles.sync() > cycles.compute()) {
      return "It is bound by exchange: its tiles spend "
          + Units.percent(cycles.exchange() + cycles.sync(), total)
          + " of its time syncing and fetching operands.";
    }
    if (op.tileBalance() < POOR_BALANCE) {
      return "Its work is uneven: the mean tile computes for "
          + Units.percent(op.tileBalance())
          + " as long as the slowest, and then waits.";
    }
    return "It is bound by compute, which is spread evenly over the tiles.";
  }

  private static void addOp(Details.Builder story, Profile profile, OpProfile op) {
    if (profile.has(ProfilePart.CYCLES, ProfilePart.CYCLE_SPLIT) && op.cycles().total() > 0) {
      story.say(whySlow(op));
    }
    op.plan()
        .ifPresent(
            plan -> {
              story.draw("Plan: " + plan.summary(), plan.layout());
              story.say(
                  "Uses %s per tile of the %s that proportion %s allows (%s)"
                      .formatted(
                          Units.bytes(plan.tempBytes()),
                          Units.bytes(plan.limitBytes()),
                          Units.count(plan.proportion()),
                          Verdicts.limit(plan)));
              plan.details().forEach(story::say);
            });
    story.say(op.type() + " on IPU " + op.ipu() + place(op));
    if (profile.has(ProfilePart.CYCLES) && op.cycles().total() > 0) {
      addSum(story, profile, op);
    }
  }

  /** Its phase and stage, each after a comma. */
  public static String place(OpProfile op) {
    return (op.phase().isPresent() ? ", phase " + op.phase().getAsInt() : "")
        + (op.stage().isPresent() ? ", stage " + op.stage().getAsInt() : "");
  }

  private static void addSum(Details.Builder story, Profile profile, OpProfile op) {
    List<Work> works = op.steps().stream().map(step -> profile.steps().get(step).work()).toList();
    List<String> terms = works.stream().flatMap(work -> terms(work).stream()).toList();
    story.say("How its cycles add up, each part as long as its slowest tile:");
    terms.stream().limit(MOST_TERMS).forEach(story::say);
    if (terms.size() > MOST_TERMS) {
      story.say("and " + Units.counted(terms.size() - (long) MOST_TERMS, "more part"));
    }
    long once = works.stream().mapToLong(Work::cycles).sum();
    long total = op.cycles().total();
    story.say(
        "= "
            + Units.exact(once)
            + (total > once
                ? ", and " + Units.exact(total) + " with the repeats of its loop"
                : total < once
                    ? ", of which " + Units.exact(total) + " are its share of a merged transfer"
                    : " cycles"));
  }

  /** One line for each superstep and transfer of a step. */
  public static List<String> terms(Work work) {
    List<String> terms = new ArrayList<>();
    for (Superstep step : work.supersteps()) {
      StringJoiner parts = new StringJoiner(" + ");
      BiConsumer<Long, String> add =
          (cycles, kind) -> {
            if (cycles > 0) {
              parts.add(Units.exact(cycles) + " " + kind);
            }
          };
      add.accept(step.sync(), "sync");
      add.accept(step.exchange().max(), "exchange");
      add.accept(step.compute().max(), "compute");
      if (step.cycles() > 0) {
        terms.add(
            "• "
                + step.name()
                + ": "
                + (step.repeats() > 1
                    ? Units.exact(step.repeats()) + " × (" + parts + ")"
                    : parts));
      }
    }
    Work.Transfer transfer = work.transfer();
    if (transfer.total() > 0) {
      terms.add(
          "• transfer%s: %s latency + %s on the link"
              .formatted(
                  transfer.bytes() > 0 ? " of " + Units.bytes(transfer.bytes()) : "",
                  Units.exact(transfer.latency()),
                  Units.exact(transfer.cycles())));
    }
    return terms;
  }
}
