package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.compiler.vertex.VertexCycles;
import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.function.LongUnaryOperator;

/**
 * What it costs to reduce or gather a tensor over a ring of IPUs. With more than two members the
 * shards travel both ways and meet in the middle, which takes half as many steps as there are
 * members. A ring that spans racks is two: one in each rack, and one over the gateways that carries
 * a single shard of the first.
 */
public final class Collectives {
  private Collectives() {}

  /**
   * Who takes part.
   *
   * @param spacing the IPUs from one member to the next
   */
  public record Ring(int members, int spacing) {}

  /**
   * The work of one member.
   *
   * @param elements of the whole tensor
   * @param merged whether it continues the collective before it, and so waits for nothing itself
   */
  public static Work of(
      CollectiveKind kind,
      long elements,
      int elementBytes,
      Ring ring,
      boolean merged,
      Target target) {
    Target.Links links = target.links();
    int inRack = Math.clamp(links.ipusPerRack() / ring.spacing, 1, ring.members);
    int racks = Math.ceilDiv(ring.members, inRack);
    // The IPUs of a rack form a ladder, so a step passes one IPU for every two of the spacing.
    long hops = target.cycles(Math.max(0, ring.spacing / 2 - 1) * links.hopNanos());
    Layout shard = Layout.linear(Math.ceilDiv(elements, inRack), elementBytes, target);
    Layout part = Layout.linear(Math.ceilDiv(elements, ring.members), elementBytes, target);
    int gatewayUsers = Math.max(1, links.ipusPerMachine() / ring.spacing);
    WorkBuilder work = new WorkBuilder(target).exchange("lay out shards", shard.bytes());
    if (!merged) {
      // The sync that starts it climbs a tree over all the IPUs.
      int levels = Integer.SIZE - Integer.numberOfLeadingZeros(ring.members * ring.spacing - 1);
      work.transfer(new Work.Transfer(target.cycles(levels * links.collectiveNanos()), 0, 0));
    }
    LongUnaryOperator wait = latency -> merged ? 0 : links.syncCycles() + latency;
    long nearby = wait.applyAsLong(target.latencyCycles(links.ipu()) + hops);
    long distant = wait.applyAsLong(target.latencyCycles(links.gateway()));
    steps(work, kind, inRack, shard, links.ipu(), nearby, target);
    steps(work, kind, racks, part, links.gateway().sharedBy(gatewayUsers), distant, target);
    Transfers.packetCode(work, shard.bytes(), target);
    return work.build();
  }

  private static void steps(
      WorkBuilder work,
      CollectiveKind kind,
      int members,
      Layout shard,
      Target.Link link,
      long latency,
      Target target) {
    if (members == 1) {
      return;
    }
    long bytes = shard.bytes().sum();
    int directions = members > 2 ? 2 : 1;
    long cycles =
        Math.max(
            target.transferCycles(link, bytes),
            directions * Transfers.tileCycles(shard.bytes(), target));
    Work.Transfer step = new Work.Transfer(latency, cycles, bytes * (members - 1) / (members / 2));
    if (kind != CollectiveKind.ALL_GATHER) {
      VertexCycles vertices = new VertexCycles(target);
      Precision precision = Precision.ofBytes(shard.elementBytes());
      TileRuns adding = shard.perTile(count -> vertices.accumulate(directions * count, precision));
      work.repeat(
          new WorkBuilder(target).compute("add shard", "Add", adding).transfer(step).build(),
          members / 2);
    }
    if (kind != CollectiveKind.REDUCE_SCATTER) {
      work.repeat(new WorkBuilder(target).transfer(step).build(), members / 2);
    }
  }
}
