package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The ops, each by how much arithmetic it does for a byte of exchange and by the rate that it
 * reaches on one IPU. A multiply-accumulate is two operations. An op without matrix products counts
 * as the float32 additions that its tiles could have done while they computed.
 *
 * @param points the costliest first
 * @param computePeaks operations a second, for each kind of arithmetic that occurs, the highest
 *     first
 * @param vectorPeak the one among them that is not the matrix units', whether or not it occurs
 * @param exchangePeak bytes a second between all tiles
 * @param otherCycles those of the ops that only move data, and so have no point
 */
public record Roofline(
    List<Point> points,
    List<Double> computePeaks,
    double vectorPeak,
    double exchangePeak,
    long otherCycles) {
  /**
   * Ops that cost the same, as those of repeated layers do.
   *
   * @param intensity operations for each byte exchanged; infinite where none is
   * @param rate operations a second
   * @param peak the rate of the units that it runs on, with these operands
   */
  public record Point(OpGroup ops, Pass pass, double intensity, double rate, double peak) {}

  public static Roofline of(Profile profile) {
    List<Integer> drawn = new ArrayList<>();
    long others = 0;
    for (int index : OpGroup.ofEveryMicroBatch(profile)) {
      OpProfile op = profile.ops().get(index);
      if (computes(op)) {
        drawn.add(index);
      } else if (op.pass() != Pass.IO) {
        others += op.cycles().total();
      }
    }
    List<Point> points =
        OpGroup.alike(profile, drawn).stream()
            .map(ops -> point(profile, ops))
            .sorted(Comparator.comparingLong(point -> -point.ops().cycles().total()))
            .toList();
    Target target = profile.target();
    return new Roofline(
        points,
        points.stream().map(Point::peak).distinct().sorted(Comparator.reverseOrder()).toList(),
        vectorPeak(target),
        target.exchange().rate() * target.tilesPerIpu() * target.clockHz(),
        others);
  }

  /** Whether an op has a point. */
  public static boolean computes(OpProfile op) {
    return multiplies(op)
        || (op.pass() != Pass.IO && op.cycles().compute() > 0 && op.tileBalance() > 0);
  }

  private static double vectorPeak(Target target) {
    return (double) target.tilesPerIpu() * target.clockHz() / target.rates().add().perFloat();
  }

  private static boolean multiplies(OpProfile op) {
    return op.macs() > 0
        && op.cycles().total() > 0
        && op.plan().filter(plan -> plan.peakMacs() > 0).isPresent();
  }

  /** Whether the exchange's peak is lower than that of the arithmetic at a point. */
  public boolean isUnderExchange(Point point) {
    return point.intensity() * exchangePeak < point.peak();
  }

  /** The most that the IPU could do at a point's intensity. */
  public double roofAt(Point point) {
    return Math.min(point.peak(), point.intensity() * exchangePeak);
  }

  /** The name of a point that stands for {@code count} ops, after one of them. */
  public static String label(OpProfile op, int count) {
    return Verdicts.name(op) + (count > 1 ? " and " + (count - 1) + " alike" : "");
  }

  private static Point point(Profile profile, List<Integer> ops) {
    OpProfile op = profile.ops().get(ops.getFirst());
    Target target = profile.target();
    double operations =
        multiplies(op)
            ? 2.0 * op.macs()
            : op.cycles().compute() * op.tileBalance() * vectorPeak(target) / target.clockHz();
    String label = label(op, ops.size());
    return new Point(
        OpGroup.of(label, ops, profile),
        op.pass(),
        operations / exchangedBytes(profile, op),
        operations * target.clockHz() / op.cycles().total(),
        multiplies(op)
            ? 2.0 * op.plan().orElseThrow().peakMacs() * target.tilesPerIpu() * target.clockHz()
            : vectorPeak(target));
  }

  /** What the tiles' exchange cycles would carry. */
  private static double exchangedBytes(Profile profile, OpProfile op) {
    double allTiles = 0;
    double slowestTile = 0;
    for (int step : op.steps()) {
      for (Superstep round : profile.steps().get(step).work().supersteps()) {
        allTiles += (double) round.exchange().sum() * round.repeats();
        slowestTile += (double) round.exchange().max() * round.repeats();
      }
    }
    double runs = slowestTile == 0 ? 1 : op.cycles().exchange() / slowestTile;
    return allTiles * runs * profile.target().exchange().rate();
  }
}
