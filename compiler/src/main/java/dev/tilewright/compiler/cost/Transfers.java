package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.vertex.VertexCycles;
import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What it costs to move tensors between tile sets, IPUs, the host and streaming memory. */
public final class Transfers {
  /** The payload of one packet to or from outside the chip; each needs its own instructions. */
  private static final int PACKET_BYTES = 1024;

  /** The largest remote transfer; a larger tensor takes several. */
  private static final long MAX_REMOTE_BYTES = 128L << 20;

  private Transfers() {}

  /**
   * One tensor of a merged transfer.
   *
   * @param bytes on each tile
   * @param period it moves only once in so many executions
   */
  public record Stream(TileRuns bytes, boolean remote, int period) {}

  /**
   * One tensor of a copy.
   *
   * @param local whether each element stays on its tile
   */
  public record Copied(
      int fromIpu, int toIpu, TileRuns source, TileRuns destination, boolean local) {}

  static Work.Transfer toHost(long bytes, Target target) {
    Target.Link host = target.links().host();
    return new Work.Transfer(target.latencyCycles(host), target.transferCycles(host, bytes), bytes);
  }

  /**
   * Streams run back to back after one latency. None goes faster than its fullest tile can.
   *
   * @param users the IPUs of a machine that transfer at the same time
   */
  public static Work streams(List<Stream> streams, int users, Target target) {
    WorkBuilder work = new WorkBuilder(target);
    long latency = 0;
    for (Stream stream : streams) {
      Target.Link link =
          (stream.remote ? target.links().remote() : target.links().host()).sharedBy(users);
      long bytes = stream.bytes.sum();
      long further = stream.remote ? Math.max(0, bytes - 1) / MAX_REMOTE_BYTES : 0;
      long cycles =
          further * target.latencyCycles(link)
              + Math.max(target.transferCycles(link, bytes), tileCycles(stream.bytes, target));
      latency = Math.max(latency, target.latencyCycles(link) / stream.period);
      work.transfer(new Work.Transfer(0, cycles / stream.period, bytes / stream.period));
      packetCode(work, stream.bytes, target);
    }
    return work.transfer(new Work.Transfer(latency, 0, 0)).build();
  }

  /** An op that runs on the host: its operands go there and its results come back. */
  public static Work roundTrip(long bytesOut, long bytesBack, Target target) {
    return new WorkBuilder(target)
        .transfer(toHost(bytesOut, target))
        .transfer(toHost(bytesBack, target))
        .build();
  }

  /**
   * Copies that happen at once. Those between IPUs take as long as the busiest link, and each IPU
   * that a copy passes through adds latency.
   *
   * @param target the tiles of the destinations
   */
  public static Work copies(List<Copied> copies, Target target) {
    WorkBuilder work = new WorkBuilder(target);
    TileRuns local = TileRuns.ZERO;
    TileRuns exchanged = TileRuns.ZERO;
    long sending = 0;
    for (Copied copy : copies) {
      if (copy.fromIpu != copy.toIpu) {
        packetCode(work, copy.destination, target);
      } else if (copy.local) {
        local = local.plus(copy.destination);
      } else {
        exchanged = exchanged.plus(copy.destination);
        sending += copy.source.max();
      }
    }
    VertexCycles vertices = new VertexCycles(target);
    // A few IO tiles feeding many compute tiles are limited by how fast they can send.
    long floor = sending;
    TileRuns exchange = exchanged.map(bytes -> vertices.exchange(Math.max(bytes, floor)));
    work.add(new Superstep("copy", target.exchange().syncCycles(), exchange, TileRuns.ZERO, 1), 4);
    work.compute("copy", "Copy", local.map(vertices::copy));
    return work.transfer(overLinks(copies, target)).build();
  }

  private static Work.Transfer overLinks(List<Copied> copies, Target target) {
    // Keyed by the IPU that a link leaves, and negative for the links that lead down the chain.
    Map<Integer, Long> bytesByLink = new HashMap<>();
    long bytes = 0;
    long slowestTile = 0;
    int hops = 0;
    for (Copied copy : copies) {
      int direction = Integer.signum(copy.toIpu - copy.fromIpu);
      for (int ipu = copy.fromIpu; ipu != copy.toIpu; ipu += direction) {
        bytesByLink.merge(direction * (ipu + 1), copy.destination.sum(), Long::sum);
      }
      if (direction != 0) {
        bytes += copy.destination.sum();
        slowestTile = Math.max(slowestTile, tileCycles(copy.destination, target));
        hops = Math.max(hops, Math.abs(copy.toIpu - copy.fromIpu));
      }
    }
    if (hops == 0) {
      return Work.Transfer.NONE;
    }
    Target.Links links = target.links();
    long further = target.cycles((hops - 1) * links.hopNanos());
    long busiest = target.transferCycles(links.ipu(), Collections.max(bytesByLink.values()));
    return new Work.Transfer(
        links.syncCycles() + target.latencyCycles(links.ipu()) + further,
        Math.max(busiest, slowestTile),
        bytes);
  }

  static long tileCycles(TileRuns bytes, Target target) {
    return Math.ceilDiv(bytes.max(), target.exchange().bytesPerCycle());
  }

  static void packetCode(WorkBuilder work, TileRuns bytes, Target target) {
    long packets = 1 + Math.ceilDiv(bytes.max(), PACKET_BYTES);
    work.code(
        MemoryCategory.EXCHANGE_CODE,
        TileRuns.uniform(bytes.extent(), packets * target.code().exchangeBytesPerMessage()));
  }
}
