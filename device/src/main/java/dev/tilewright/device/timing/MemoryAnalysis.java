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
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;

/** Enters a program's code, live ranges and scratch space in the ledger of each IPU. */
final class MemoryAnalysis {
  /** Multiples of the golden ratio spread evenly however many there are. */
  private static final double GOLDEN_SHARE = 0.6180339887;

  private static final int NONE = -1;

  private final Program program;
  private final Machine machine;
  private final List<StepTable.Entry> points;

  /** The ranges that take tile memory. */
  private final List<LiveRanges.Range> ranges = new ArrayList<>();

  private final List<TileLedger> ledgers = new ArrayList<>();

  MemoryAnalysis(Program program, StepTable steps) {
    this.program = program;
    machine = program.machine();
    LiveRanges all = new LiveRanges(program, steps);
    points = all.points();
    for (LiveRanges.Range range : all.ranges()) {
      if (range.buffer.home() instanceof Home.OnChip
          && range.from <= range.to
          && range.to < points.size()
          && !range.buffer.bytes().isZero()) {
        ranges.add(range);
      }
    }
    for (int ipu = 0; ipu < machine.ipusPerReplica(); ipu++) {
      ledgers.add(new TileLedger(machine.target()));
    }
    addCode(steps);
    sweep();
  }

  /** The fullest tile of each IPU of a replica. */
  List<Estimate.Ipu> fullest() {
    return ledgers.stream().map(TileLedger::fullest).toList();
  }

  MemoryProfile profile(OpTable ops) {
    MemoryProfile.Point[] liveness = new MemoryProfile.Point[points.size()];
    List<MemoryProfile.Ipu> ipus = new ArrayList<>();
    for (TileLedger ledger : ledgers) {
      int ipu = ipus.size();
      ipus.add(
          ledger.profile(
              (point, totalBytes, maxTileBytes) -> {
                StepTable.Entry step = points.get(point);
                if (step.leaf().placement().ipu() == ipu) {
                  liveness[point] = new MemoryProfile.Point(step.index, totalBytes, maxTileBytes);
                }
              }));
    }
    while (ipus.size() < machine.ipus()) {
      ipus.add(ipus.get(ipus.size() % ledgers.size()));
    }
    long remote =
        program.buffers().stream()
            .filter(buffer -> buffer.home() instanceof Home.Remote)
            .mapToLong(buffer -> buffer.info().bytes())
            .sum();
    return new MemoryProfile(
        ipus,
        ranges.stream().map(range -> variable(range, ops)).toList(),
        List.of(liveness),
        remote * machine.replicas());
  }

  private MemoryProfile.Variable variable(LiveRanges.Range range, OpTable ops) {
    Buffer buffer = range.buffer;
    return new MemoryProfile.Variable(
        buffer.name(),
        ops.opOf(points.get(range.firstUse).index),
        category(buffer.role()),
        home(range).ipu(),
        firstTile(home(range).tiles()),
        buffer.mapping(),
        buffer.role().isPersistent(),
        range.from,
        range.to);
  }

  private static Home.OnChip home(LiveRanges.Range range) {
    return (Home.OnChip) range.buffer.home();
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
  private void addCode(StepTable steps) {
    // The clock of the tiles that last ran each piece of work, which have its vertices.
    IdentityHashMap<Work, Integer> lastRun = new IdentityHashMap<>(256);
    int[] placed = new int[ledgers.size()];
    for (StepTable.Entry step : steps.leaves()) {
      Placement at = step.leaf().placement();
      Work work = step.leaf().work();
      TileLedger ledger = ledgers.get(at.ipu());
      int first = firstTile(at.tiles());
      Integer clock = Clocks.of(at.ipu(), at.tiles());
      if (!work.vertices().isEmpty() && !clock.equals(lastRun.put(work, clock))) {
        work.vertices().forEach(vertex -> ledger.addVertex(vertex, first));
      }
      int tiles =
          first > 0 ? machine.ioTiles() : machine.target().tilesPerIpu() - machine.ioTiles();
      double share = placed[at.ipu()] * GOLDEN_SHARE;
      int turn = (int) ((share - Math.floor(share)) * tiles);
      boolean any = false;
      for (Work.Allocation code : work.memory()) {
        if (code.category().isCode()) {
          ledger.add(
              code.category(), code.bytes(), first, Math.max(tiles, code.bytes().extent()), turn);
          any = true;
        }
      }
      placed[at.ipu()] += any ? 1 : 0;
    }
    ledgers.forEach(TileLedger::closeVertices);
  }

  private static MemoryCategory category(Role role) {
    return switch (role) {
      case ACTIVATION, STASH -> MemoryCategory.ACTIVATIONS;
      case STATE -> MemoryCategory.CARRIED_STATE;
      case CONSTANT, WEIGHT -> MemoryCategory.WEIGHTS;
      case OPTIMIZER_STATE, ACCUMULATOR -> MemoryCategory.OPTIMIZER_STATE;
    };
  }

  private void sweep() {
    // The ranges that start and that end at each point, as linked lists.
    int[] starting = new int[points.size()];
    int[] ending = new int[points.size()];
    int[] nextStarting = new int[ranges.size()];
    int[] nextEnding = new int[ranges.size()];
    Arrays.fill(starting, NONE);
    Arrays.fill(ending, NONE);
    for (int i = 0; i < ranges.size(); i++) {
      LiveRanges.Range range = ranges.get(i);
      if (range.buffer.role().isPersistent()) {
        TileRuns bytes = range.buffer.bytes();
        ledgers
            .get(home(range).ipu())
            .add(
                category(range.buffer.role()),
                bytes,
                firstTile(home(range).tiles()),
                bytes.extent(),
                0);
      } else {
        nextStarting[i] = starting[range.from];
        starting[range.from] = i;
        nextEnding[i] = ending[range.to];
        ending[range.to] = i;
      }
    }
    int[] allocations = new int[ranges.size()];
    BitSet receivers = new BitSet();
    for (int point = 0; point < points.size(); point++) {
      for (int i = starting[point]; i != NONE; i = nextStarting[i]) {
        Buffer buffer = ranges.get(i).buffer;
        Home.OnChip home = home(ranges.get(i));
        allocations[i] =
            live(home.ipu())
                .allocate(category(buffer.role()), buffer.bytes(), firstTile(home.tiles()));
        receivers.set(home.ipu());
      }
      Step.Leaf leaf = points.get(point).leaf();
      receivers.clear(leaf.placement().ipu());
      for (int ipu = receivers.nextSetBit(0); ipu >= 0; ipu = receivers.nextSetBit(ipu + 1)) {
        live(ipu).observe(point);
      }
      receivers.clear();
      observe(leaf, point, 0);
      for (int i = ending[point]; i != NONE; i = nextEnding[i]) {
        live(home(ranges.get(i)).ipu()).free(allocations[i]);
      }
    }
  }

  /** Observes a step's IPU while it holds the step's scratch space, from one allocation on. */
  private void observe(Step.Leaf leaf, int point, int from) {
    LiveEvents live = live(leaf.placement().ipu());
    List<Work.Allocation> memory = leaf.work().memory();
    for (int i = from; i < memory.size(); i++) {
      Work.Allocation scratch = memory.get(i);
      if (!scratch.category().isCode()) {
        int held =
            live.allocate(scratch.category(), scratch.bytes(), firstTile(leaf.placement().tiles()));
        observe(leaf, point, i + 1);
        live.free(held);
        return;
      }
    }
    live.observe(point);
  }

  private LiveEvents live(int ipu) {
    return ledgers.get(ipu).live();
  }
}
