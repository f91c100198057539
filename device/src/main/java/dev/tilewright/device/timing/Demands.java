package dev.tilewright.device.timing;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.StepProfile.Kind;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.Choices;
import java.util.BitSet;
import java.util.List;

/** What each step of a program asks of the {@link Clocks}. */
final class Demands {
  private final BitSet everyClock = new BitSet();
  private final BitSet[] single;
  private final Demand[] ofLeaves;
  private final Demand[] ofGroups;

  /**
   * @param clocks those that the step occupies
   * @param cycles for a group, the sum of its steps' along the slower side of each branch
   * @param serial whether the step does no more than add those cycles to one clock
   */
  record Demand(BitSet clocks, Kind kind, CycleSplit cycles, boolean serial) {}

  Demands(StepTable table, int ipus) {
    single = new BitSet[Clocks.of(ipus, Choices.TileSet.COMPUTE)];
    everyClock.set(0, single.length);
    for (int clock = 0; clock < single.length; clock++) {
      single[clock] = new BitSet();
      single[clock].set(clock);
    }
    ofLeaves = new Demand[table.leaves().size()];
    ofGroups = new Demand[table.groups().size()];
    for (StepTable.Entry leaf : table.leaves()) {
      ofLeaves[leaf.index] = ofLeaf(leaf.leaf());
    }
    for (StepTable.Entry group : table.groups()) {
      ofGroups[group.index] = ofGroup(group);
    }
  }

  Demand of(StepTable.Entry entry) {
    return (entry.bodies.isEmpty() ? ofLeaves : ofGroups)[entry.index];
  }

  BitSet everyClock() {
    return everyClock;
  }

  /**
   * Whatever crosses between tile sets or leaves over the links stops its whole IPU. The replicas
   * exchange gradients and weights in a sync of all their IPUs.
   */
  private Demand ofLeaf(Step.Leaf leaf) {
    Kind kind = StepTable.kindOf(leaf);
    CycleSplit cycles = CycleSplit.of(leaf.work());
    Placement placement = leaf.placement();
    if (kind == Kind.COMPUTE || kind == Kind.TRANSFER) {
      return new Demand(single[Clocks.of(placement.ipu(), placement.tiles())], kind, cycles, true);
    }
    if (kind == Kind.COLLECTIVE && leaf.origin().pass() == Pass.UPDATE) {
      return new Demand(everyClock, kind, cycles, false);
    }
    BitSet occupied = new BitSet();
    occupy(occupied, placement.ipu());
    for (List<Buffer> buffers : List.of(leaf.reads(), leaf.writes())) {
      for (Buffer buffer : buffers) {
        if (buffer.home() instanceof Home.OnChip home) {
          occupy(occupied, home.ipu());
        }
      }
    }
    return new Demand(occupied, kind, cycles, false);
  }

  private static void occupy(BitSet clocks, int ipu) {
    clocks.set(Clocks.of(ipu, Choices.TileSet.COMPUTE));
    clocks.set(Clocks.of(ipu, Choices.TileSet.IO));
  }

  private Demand ofGroup(StepTable.Entry group) {
    BitSet occupied = new BitSet();
    CycleSplit longest = CycleSplit.ZERO;
    boolean serial = true;
    for (List<StepTable.Entry> body : group.bodies) {
      CycleSplit sum = CycleSplit.ZERO;
      for (StepTable.Entry step : body) {
        Demand demand = of(step);
        occupied.or(demand.clocks);
        sum = sum.plus(demand.cycles);
        serial &= demand.serial;
      }
      longest = sum.total() > longest.total() ? sum : longest;
    }
    long count = group.step instanceof Step.Repeat loop ? loop.count() : 1;
    return new Demand(
        occupied, Kind.COMPUTE, longest.times(count), serial && occupied.cardinality() == 1);
  }
}
