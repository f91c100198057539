package dev.tilewright.device.timing;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Sweeps the live ranges and the steps' scratch space over the tiles. */
final class MemoryAnalysis {
  /** Multiples of the golden ratio spread evenly however many there are. */
  private static final double GOLDEN_SHARE = 0.6180339887;

  private final Machine machine;
  private final StepTable steps;
  private final LiveRanges ranges;
  private final List<TileLedger> ledgers = new ArrayList<>();
  private final IdentityHashMap<TileMapping, TileRuns> bytesByMapping = new IdentityHashMap<>();

  private final Map<TileMapping, TileRuns> bytesByEqualMapping = new HashMap<>();

  private MemoryAnalysis(Program program, StepTable steps) {
    this.machine = program.machine();
    this.steps = steps;
    this.ranges = new LiveRanges(program);
    for (int ipu = 0; ipu < machine.ipusPerReplica(); ipu++) {
      ledgers.add(new TileLedger(machine.target()));
    }
  }

  static MemoryProfile of(Program program, StepTable steps, OpTable ops) {
    MemoryAnalysis analysis = new MemoryAnalysis(program, steps);
    analysis.addCode();
    List<MemoryProfile.Variable> variables = analysis.variables(ops);
    List<MemoryProfile.Point> liveness = analysis.sweep(variables);
    List<MemoryProfile.Ipu> replica = analysis.ledgers.stream().map(TileLedger::close).toList();
    List<MemoryProfile.Ipu> ipus = new ArrayList<>();
    for (int ipu = 0; ipu < program.machine().ipus(); ipu++) {
      ipus.add(replica.get(ipu % replica.size()));
    }
    long remote =
        program.buffers().stream()
            .filter(buffer -> buffer.home() instanceof Home.Remote)
            .mapToLong(buffer -> buffer.info().bytes())
            .sum();
    return new MemoryProfile(ipus, variables, liveness, remote * program.machine().replicas());
  }

  private int firstTile(Choices.TileSet tiles) {
    return tiles == Choices.TileSet.IO && machine.ioTiles() > 0
        ? machine.target().tilesPerIpu() - machine.ioTiles()
        : 0;
  }

  /**
   * A step that is too small for all tiles is costed as if it began on the first. The library
   * starts each on another tile, so here each step's code is turned by a further share of the
   * tiles.
   */
  private void addCode() {
    Map<Home.OnChip, Set<Work>> seen = new HashMap<>();
    int[] placed = new int[ledgers.size()];
    for (Step.Leaf leaf : steps.leaves()) {
      Home.OnChip home = leaf.placement().home();
      TileLedger ledger = ledgers.get(home.ipu());
      int first = firstTile(home.tiles());
      int tiles =
          first > 0 ? machine.ioTiles() : machine.target().tilesPerIpu() - machine.ioTiles();
      Work work = leaf.work();
      if (seen.computeIfAbsent(home, _ -> Collections.newSetFromMap(new IdentityHashMap<>()))
          .add(work)) {
        work.vertices().forEach(vertex -> ledger.addVertex(vertex, first));
      }
      int turn = (int) (placed[home.ipu()] * GOLDEN_SHARE % 1 * tiles);
      boolean any = false;
      for (Work.Allocation bytes : work.memory()) {
        if (bytes.category().isCode()) {
          ledger.addCode(
              bytes.category(),
              bytes.bytes(),
              first,
              Math.max(tiles, bytes.bytes().extent()),
              turn);
          any = true;
        }
      }
      placed[home.ipu()] += any ? 1 : 0;
    }
  }

  private List<MemoryProfile.Variable> variables(OpTable ops) {
    List<MemoryProfile.Variable> variables = new ArrayList<>();
    for (LiveRanges.Range range : ranges.ranges()) {
      Buffer buffer = range.buffer;
      if (buffer.home() instanceof Home.OnChip home
          && range.from <= range.to
          && range.to < ranges.points().size()
          && !bytes(buffer.mapping()).isZero()) {
        variables.add(
            new MemoryProfile.Variable(
                buffer.name(),
                ops.opOf(steps.indexOf(ranges.points().get(range.firstUse))),
                category(buffer.role()),
                home.ipu(),
                firstTile(home.tiles()),
                buffer.mapping(),
                buffer.role().isPersistent(),
                range.from,
                range.to));
      }
    }
    return variables;
  }

  private static MemoryCategory category(Role role) {
    return switch (role) {
      case ACTIVATION, STASH -> MemoryCategory.ACTIVATIONS;
      case STATE -> MemoryCategory.CARRIED_STATE;
      case CONSTANT, WEIGHT -> MemoryCategory.WEIGHTS;
      case OPTIMIZER_STATE, ACCUMULATOR -> MemoryCategory.OPTIMIZER_STATE;
    };
  }

  private TileRuns bytes(TileMapping mapping) {
    return bytesByMapping.computeIfAbsent(
        mapping, _ -> bytesByEqualMapping.computeIfAbsent(mapping, TileMapping::bytes));
  }

  private List<MemoryProfile.Point> sweep(List<MemoryProfile.Variable> variables) {
    List<MemoryProfile.Variable> starts = new ArrayList<>();
    for (MemoryProfile.Variable variable : variables) {
      if (variable.alwaysLive()) {
        ledgers
            .get(variable.ipu())
            .addAlwaysLive(variable.category(), bytes(variable.mapping()), variable.firstTile(), 1);
      } else {
        starts.add(variable);
      }
    }
    List<MemoryProfile.Variable> ends = new ArrayList<>(starts);
    starts.sort(Comparator.comparingInt(MemoryProfile.Variable::from));
    ends.sort(Comparator.comparingInt(MemoryProfile.Variable::to));
    List<MemoryProfile.Point> points = new ArrayList<>();
    int started = 0;
    int ended = 0;
    for (int point = 0; point < ranges.points().size(); point++) {
      Step.Leaf leaf = ranges.points().get(point);
      BitSet others = new BitSet();
      for (; started < starts.size() && starts.get(started).from() == point; started++) {
        change(starts.get(started), 1);
        others.set(starts.get(started).ipu());
      }
      others.clear(leaf.placement().ipu());
      for (int ipu = others.nextSetBit(0); ipu >= 0; ipu = others.nextSetBit(ipu + 1)) {
        ledgers.get(ipu).live().observe(point);
      }
      points.add(observe(leaf, point));
      for (; ended < ends.size() && ends.get(ended).to() == point; ended++) {
        change(ends.get(ended), -1);
      }
    }
    return points;
  }

  private MemoryProfile.Point observe(Step.Leaf leaf, int point) {
    changeScratch(leaf, 1);
    LiveBytes.Level level = ledgers.get(leaf.placement().ipu()).live().observe(point);
    changeScratch(leaf, -1);
    return new MemoryProfile.Point(steps.indexOf(leaf), level.totalBytes(), level.maxTileBytes());
  }

  private void changeScratch(Step.Leaf leaf, int sign) {
    Placement placement = leaf.placement();
    for (Work.Allocation bytes : leaf.work().memory()) {
      if (!bytes.category().isCode()) {
        ledgers
            .get(placement.ipu())
            .live()
            .change(bytes.category(), bytes.bytes(), firstTile(placement.tiles()), sign);
      }
    }
  }

  private void change(MemoryProfile.Variable variable, int sign) {
    ledgers
        .get(variable.ipu())
        .live()
        .change(variable.category(), bytes(variable.mapping()), variable.firstTile(), sign);
  }
}
