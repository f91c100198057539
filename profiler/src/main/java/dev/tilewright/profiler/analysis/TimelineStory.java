package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.text.Verdicts;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** Tells what the timeline shows: the whole run, a range of it, or one event. */
public final class TimelineStory {
  private TimelineStory() {}

  public static Details overview(Subject subject, List<Track> tracks) {
    Profile profile = subject.profile();
    CycleSplit cycles = profile.cycles();
    var story =
        Details.titled(length(profile, cycles.total()) + " (" + Verdicts.basis(profile) + ")");
    story.say(overlap(profile));
    subject
        .comparing(ProfilePart.CYCLES)
        .ifPresent(
            pinned -> {
              story.say(
                  Comparison.sentence(
                      pinned.before().cycles().total(), cycles.total(), Units::count));
              if (pinned.covers(ProfilePart.TIMELINE)) {
                story.say("In the pinned run: " + overlap(pinned.before()));
              }
            });
    addLoads(story, tracks, 0, cycles.total());
    return story
        .say(
            "W and S zoom, A and D pan, F fits the selection, comma and full stop step, Esc clears. Drag to measure a range, or with Shift to pan. Click a step to see its tiles.")
        .build();
  }

  public static Details range(Profile profile, List<Track> tracks, long from, long to) {
    var story =
        Details.titled(length(profile, to - from) + " selected")
            .say("From cycle " + Units.exact(from) + " to " + Units.exact(to));
    addLoads(story, tracks, from, to);
    return story.build();
  }

  public static Details event(Profile profile, Span.Event event) {
    StepProfile step = profile.steps().get(event.step());
    OpProfile op = profile.ops().get(step.op());
    var story =
        Details.titled(step.name())
            .about(List.of(step.op()))
            .link(Verdicts.name(op), Destination.op(step.op()))
            .say(
                Units.exact(event.end() - event.start())
                    + " cycles from "
                    + Units.exact(event.start()))
            .say(
                "IPU "
                    + event.ipu()
                    + " "
                    + Track.laneLabel(event.lane())
                    + OpStory.place(op)
                    + (profile.run().microBatches() > 1
                        ? ", micro-batch " + event.microBatch()
                        : ""));
    OpStory.terms(step.work()).forEach(story::say);
    return story.build();
  }

  private static String overlap(Profile profile) {
    CycleSplit cycles = profile.cycles();
    if (!profile.has(ProfilePart.CYCLE_SPLIT)) {
      return "The split of the cycles is not recorded.";
    }
    String waiting =
        "Compute waits for transfers for "
            + Units.count(cycles.io())
            + " cycles ("
            + Units.percent(cycles.io(), cycles.total())
            + ")";
    long transfers = transfers(profile.timeline(), profile);
    return waiting
        + (cycles.overlapped() == 0
            ? "; none is hidden behind it."
            : "; another " + Units.count(cycles.overlapped()) + " are hidden behind it.")
        + (transfers > 1
            ? " Each of " + Units.exact(transfers) + " loads and stores pays the link's latency."
            : "");
  }

  private static long transfers(List<Span> spans, Profile profile) {
    return spans.stream()
        .mapToLong(
            span ->
                switch (span) {
                  case Span.Event event ->
                      profile.steps().get(event.step()).kind() == StepProfile.Kind.TRANSFER ? 1 : 0;
                  case Span.Loop loop -> loop.count() * transfers(loop.body(), profile);
                })
        .sum();
  }

  private static void addLoads(Details.Builder story, List<Track> tracks, long from, long to) {
    Map<Integer, StringJoiner> byIpu = new TreeMap<>();
    for (Track track : tracks) {
      byIpu
          .computeIfAbsent(track.ipu(), ipu -> new StringJoiner(", ", "IPU " + ipu + " busy: ", ""))
          .add(
              Track.laneLabel(track.lane()) + " " + Units.percent(track.busy(from, to), to - from));
    }
    byIpu.values().forEach(line -> story.say(line.toString()));
  }

  private static String length(Profile profile, long cycles) {
    return Units.count(cycles)
        + " cycles"
        + (profile.has(ProfilePart.TARGET)
            ? ", " + Units.seconds((double) cycles / profile.target().clockHz())
            : "");
  }
}
