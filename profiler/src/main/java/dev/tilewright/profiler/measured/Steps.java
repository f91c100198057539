package dev.tilewright.profiler.measured;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Poplar's steps and their executions, gathered into ops by the node names that they start with.
 */
final class Steps {

  private record Key(String type, String name, int ipu) {
    boolean is(String kind) {
      return type.replace("_", "").toLowerCase(Locale.ROOT).contains(kind);
    }

    boolean isTransfer() {
      return is("streamcopy") || is("globalexchange");
    }

    CycleSplit split(long cycles) {
      return isTransfer()
          ? new CycleSplit(0, 0, 0, cycles, 0)
          : is("exchange")
              ? new CycleSplit(0, cycles, 0, 0, 0)
              : is("sync") || is("sans")
                  ? new CycleSplit(0, 0, cycles, 0, 0)
                  : new CycleSplit(cycles, 0, 0, 0, 0);
    }
  }

  private record Owner(String node, Pass pass, int ipu) {}

  private final int tilesPerIpu;
  private final List<Key> keys = new ArrayList<>();
  private final List<TileRuns> cyclesByTile = new ArrayList<>();
  private final Map<Key, Integer> firstOf = new HashMap<>();
  private final Map<Owner, List<Integer>> owned = new LinkedHashMap<>();
  private final List<Span.Event> events = new ArrayList<>();
  private final Map<String, Pass> passOfOp = new HashMap<>();
  private final Set<Integer> pastTheLoss = new HashSet<>();

  Steps(int tilesPerIpu) {
    this.tilesPerIpu = tilesPerIpu;
  }

  int add(String type, String name, int ipu, TileRuns cycles) {
    Key key = new Key(type, name, ipu);
    int index = keys.size();
    keys.add(key);
    cyclesByTile.add(cycles);
    firstOf.putIfAbsent(key, index);
    owned.computeIfAbsent(ownerOf(key), _ -> new ArrayList<>()).add(index);
    return index;
  }

  OptionalInt find(String type, String name, int ipu) {
    Integer index = firstOf.get(new Key(type, name, ipu));
    return index == null ? OptionalInt.empty() : OptionalInt.of(index);
  }

  void ran(int step, long start, long end) {
    events.add(new Span.Event(step, keys.get(step).ipu(), Span.Lane.COMPUTE_TILES, start, end, 0));
  }

  /**
   * Steps come in the order of their first run, so an op that first runs after a gradient op is one
   * too.
   */
  private Owner ownerOf(Key key) {
    StepName name = StepName.of(key.name().isEmpty() ? key.type() : key.name());
    if (key.isTransfer()) {
      return new Owner(name.node(), Pass.IO, key.ipu());
    }
    Pass pass =
        name.pass()
            .orElseGet(
                () ->
                    passOfOp.getOrDefault(
                        name.op(), pastTheLoss.contains(key.ipu()) ? Pass.BACKWARD : Pass.FORWARD));
    passOfOp.put(name.op(), pass);
    if (pass == Pass.BACKWARD) {
      pastTheLoss.add(key.ipu());
    }
    return new Owner(name.node(), pass, key.ipu());
  }

  /**
   * From cycle 0. Tiles start a step while others finish the last, so on each IPU a step begins
   * where the last ends.
   */
  private List<Span.Event> inTurn() {
    long origin = events.stream().mapToLong(Span.Event::start).min().orElse(0);
    Map<Integer, Long> clocks = new HashMap<>();
    List<Span.Event> clipped = new ArrayList<>();
    for (Span.Event event :
        events.stream().sorted(Comparator.comparingLong(Span.Event::end)).toList()) {
      long start = Math.max(event.start() - origin, clocks.getOrDefault(event.ipu(), 0L));
      clocks.put(event.ipu(), event.end() - origin);
      clipped.add(
          new Span.Event(event.step(), event.ipu(), event.lane(), start, event.end() - origin, 0));
    }
    return clipped;
  }

  List<Span> timeline() {
    return inTurn().stream()
        .sorted(Comparator.comparingLong(Span.Event::start))
        .map(Span.class::cast)
        .toList();
  }

  /** That of the busiest IPU, whose waiting is counted as sync. */
  CycleSplit split() {
    Map<Integer, CycleSplit> byIpu = new TreeMap<>();
    long end = 0;
    for (Span.Event event : inTurn()) {
      byIpu.merge(
          event.ipu(), keys.get(event.step()).split(event.end() - event.start()), CycleSplit::plus);
      end = event.end();
    }
    CycleSplit busiest =
        Collections.max(
            byIpu.values(), Comparator.comparingLong(split -> split.total() - split.sync()));
    return busiest.plus(new CycleSplit(0, 0, end - busiest.total(), 0, 0));
  }

  List<OpProfile> ops() {
    long[] spent = new long[keys.size()];
    inTurn().forEach(event -> spent[event.step()] += event.end() - event.start());
    List<OpProfile> ops = new ArrayList<>();
    owned.forEach(
        (owner, steps) -> {
          CycleSplit cycles =
              steps.stream()
                  .map(step -> keys.get(step).split(spent[step]))
                  .reduce(CycleSplit.ZERO, CycleSplit::plus);
          ops.add(
              new OpProfile(
                  Optional.empty(),
                  owner.node(),
                  keys.get(steps.getFirst()).type(),
                  owner.pass(),
                  owner.ipu(),
                  0,
                  OptionalInt.empty(),
                  OptionalInt.empty(),
                  cycles,
                  0,
                  0,
                  0,
                  balance(steps),
                  Optional.empty(),
                  steps));
        });
    return ops;
  }

  private double balance(List<Integer> steps) {
    List<TileRuns> computing =
        steps.stream()
            .filter(step -> keys.get(step).split(1).compute() > 0)
            .map(cyclesByTile::get)
            .toList();
    double slowest = computing.stream().mapToDouble(TileRuns::max).sum();
    return slowest == 0
        ? 1
        : computing.stream().mapToDouble(TileRuns::sum).sum() / tilesPerIpu / slowest;
  }

  List<StepProfile> profiles() {
    int[] opOf = new int[keys.size()];
    int op = 0;
    for (List<Integer> steps : owned.values()) {
      for (int step : steps) {
        opOf[step] = op;
      }
      op++;
    }
    return IntStream.range(0, keys.size())
        .mapToObj(step -> profile(keys.get(step), cyclesByTile.get(step), opOf[step]))
        .toList();
  }

  private static StepProfile profile(Key key, TileRuns cycles, int op) {
    String name = key.name().isEmpty() ? key.type() : key.name();
    CycleSplit split = key.split(cycles.max());
    List<Superstep> supersteps =
        key.isTransfer()
            ? List.of()
            : List.of(
                new Superstep(
                    key.type(),
                    split.sync(),
                    split.exchange() > 0 ? cycles : TileRuns.ZERO,
                    split.compute() > 0 ? cycles : TileRuns.ZERO,
                    1));
    var work =
        new Work(
            supersteps,
            new Work.Transfer(0, split.io(), 0),
            List.of(),
            List.of(),
            0,
            Optional.empty());
    return new StepProfile(
        key.is("globalexchange")
            ? StepProfile.Kind.IPU_COPY
            : key.isTransfer() ? StepProfile.Kind.TRANSFER : StepProfile.Kind.COMPUTE,
        name,
        op,
        key.ipu(),
        false,
        work);
  }
}
