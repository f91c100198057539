package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.profiler.analysis.Track;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/**
 * A lane's place in the timeline.
 *
 * @param band the top of the strip of phases and stages above it; the same as {@code top} for none
 */
record TimelineRow(Run run, Track track, double band, double top, double bottom) {
  private static final double MOST_PER_WEIGHT = 22;

  /** The lanes of one profile. */
  record Run(Profile profile, List<Track> tracks, boolean pinned, boolean banded) {
    static Run of(Profile profile, OptionalInt only, boolean pinned) {
      List<Track> tracks =
          Track.of(profile).stream()
              .filter(track -> only.isEmpty() || track.ipu() == only.getAsInt())
              .toList();
      boolean banded =
          profile.run().microBatches() > 1
              || profile.firstReplicaOps().stream()
                  .anyMatch(op -> op.phase().isPresent() || op.stage().isPresent());
      return new Run(profile, tracks, pinned, banded);
    }
  }

  /** Shares the height out. Short of room, the bands go first, so that the lanes stay visible. */
  static List<TimelineRow> arrange(List<Run> runs, double top, double bottom) {
    double unit = (bottom - top) / weight(runs, true);
    boolean bands = unit >= 3;
    unit = Math.min(MOST_PER_WEIGHT, (bottom - top) / weight(runs, bands));
    List<TimelineRow> rows = new ArrayList<>();
    double y = top;
    for (Run run : runs) {
      for (Track track : run.tracks) {
        double laneTop = y + (bands ? bandWeight(run, track) * unit : 0);
        double next = laneTop + laneWeight(track) * unit;
        rows.add(
            new TimelineRow(run, track, y, laneTop, next - (unit >= 3 ? 2 : unit >= 1.5 ? 1 : 0)));
        y = next;
      }
      y += unit / 2;
    }
    return rows;
  }

  private static double weight(List<Run> runs, boolean bands) {
    return runs.stream()
        .mapToDouble(
            run ->
                0.5
                    + run.tracks.stream()
                        .mapToDouble(
                            track -> laneWeight(track) + (bands ? bandWeight(run, track) : 0))
                        .sum())
        .sum();
  }

  private static double laneWeight(Track track) {
    return track.lane() == Span.Lane.LINKS ? 1 : 2;
  }

  private static double bandWeight(Run run, Track track) {
    return run.banded && track.lane() == Span.Lane.COMPUTE_TILES ? 1.3 : 0;
  }

  StepProfile step(Span.Event event) {
    return run.profile.steps().get(event.step());
  }

  OpProfile op(Span.Event event) {
    return run.profile.ops().get(step(event).op());
  }
}
