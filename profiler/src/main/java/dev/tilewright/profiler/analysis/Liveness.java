package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What one IPU, or one tile of it, holds at each point of the program that concerns that IPU. */
public final class Liveness {
  private final Profile profile;
  private final int ipu;
  private final int representative;
  private final OptionalInt tile;
  private final Map<TileMapping, TileRuns> bytesByMapping = new HashMap<>();
  private final int[] points;
  private final long[] tensorBytes;

  /** A tensor, or with no variable a step's scratch space, and its bytes here. */
  public record Holding(String name, OptionalInt variable, boolean alwaysLive, long bytes) {}

  /** Without the profile's tensors, only the whole IPU can be followed. */
  public Liveness(Profile profile, int ipu, OptionalInt tile) {
    this.profile = profile;
    this.ipu = ipu;
    representative = profile.representative(ipu);
    this.tile = tile;
    List<MemoryProfile.Point> all = profile.memory().liveness();
    BitSet relevant = new BitSet();
    for (int point = 0; point < all.size(); point++) {
      relevant.set(point, isHere(stepAt(point).ipu()));
    }
    tensorBytes = new long[all.size() + 1];
    for (MemoryProfile.Variable variable : profile.memory().variables()) {
      if (isHere(variable.ipu()) && !variable.alwaysLive()) {
        // A copy that another IPU sends can be this one's peak.
        relevant.set(variable.from());
        long bytes = bytes(variable);
        tensorBytes[variable.from()] += bytes;
        tensorBytes[variable.to() + 1] -= bytes;
      }
    }
    for (int point = 1; point < tensorBytes.length; point++) {
      tensorBytes[point] += tensorBytes[point - 1];
    }
    points = relevant.stream().toArray();
  }

  public int size() {
    return points.length;
  }

  /** The index in the whole program of the point at this position. */
  public int point(int position) {
    return points[position];
  }

  public OptionalInt positionOf(int point) {
    int position = Arrays.binarySearch(points, point);
    return position < 0 ? OptionalInt.empty() : OptionalInt.of(position);
  }

  /** The index of the step that runs at this position. */
  public int step(int position) {
    return profile.memory().liveness().get(points[position]).step();
  }

  public long alwaysLive() {
    return here(profile.memory().ipus().get(ipu).alwaysLive(), 0);
  }

  /** The bytes that are not always live, the step's scratch space included. */
  public long temporary(int position) {
    return profile.has(ProfilePart.VARIABLES)
        ? tensorBytes[points[position]] + scratch(position)
        : profile.memory().liveness().get(points[position]).totalBytes();
  }

  /** The bytes that the step needs only while it runs. */
  public long scratch(int position) {
    return scratchOf(points[position]).mapToLong(Holding::bytes).sum();
  }

  /** The first position with the most bytes. */
  public OptionalInt peak() {
    return IntStream.range(0, size())
        .reduce((best, next) -> temporary(next) > temporary(best) ? next : best);
  }

  /** All but the code that is held at a point, the largest first; at -1, what is always live. */
  public List<Holding> holdings(int point) {
    List<Holding> held = new ArrayList<>(point < 0 ? List.of() : scratchOf(point).toList());
    List<MemoryProfile.Variable> variables = profile.memory().variables();
    for (int index = 0; index < variables.size(); index++) {
      MemoryProfile.Variable variable = variables.get(index);
      if (isHere(variable.ipu()) && variable.isLiveAt(point)) {
        held.add(
            new Holding(
                variable.name(), OptionalInt.of(index), variable.alwaysLive(), bytes(variable)));
      }
    }
    return held.stream()
        .filter(holding -> holding.bytes() > 0)
        .sorted(Comparator.comparingLong(Holding::bytes).reversed())
        .toList();
  }

  private Stream<Holding> scratchOf(int point) {
    StepProfile step = stepAt(point);
    if (!isHere(step.ipu())) {
      return Stream.empty();
    }
    int first = step.onIoTiles() && profile.run().ioTiles() > 0 ? profile.computeTiles() : 0;
    return step.work().memory().stream()
        .filter(held -> !held.category().isCode())
        .map(
            held ->
                new Holding(
                    held.category().label(),
                    OptionalInt.empty(),
                    false,
                    here(held.bytes(), first)));
  }

  private StepProfile stepAt(int point) {
    return profile.steps().get(profile.memory().liveness().get(point).step());
  }

  private boolean isHere(int ipuOfReplica) {
    return ipuOfReplica == representative;
  }

  private long bytes(MemoryProfile.Variable variable) {
    return here(
        bytesByMapping.computeIfAbsent(variable.mapping(), TileMapping::bytes),
        variable.firstTile());
  }

  private long here(TileRuns bytes, int firstTile) {
    if (tile.isEmpty()) {
      return bytes.sum();
    }
    return tile.getAsInt() < firstTile ? 0 : bytes.get(tile.getAsInt() - firstTile);
  }
}
