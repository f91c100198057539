package dev.tilewright.compiler.cost;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.Targets;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class TransfersTest {
  private static final Target TARGET = Targets.MK2;
  private static final TileRuns BYTES = TileRuns.uniform(1000, 1024);

  private static long copyCycles(int... ipus) {
    List<Transfers.Copied> copies = new ArrayList<>();
    for (int i = 0; i < ipus.length; i += 2) {
      copies.add(new Transfers.Copied(ipus[i], ipus[i + 1], BYTES, BYTES, false));
    }
    return Transfers.copies(copies, TARGET).cycles();
  }

  @Test
  void aMergedTransferPaysItsLatencyOnce() {
    Transfers.Stream load = new Transfers.Stream(BYTES, true, 1);
    long one = Transfers.streams(List.of(load), 1, TARGET).cycles();

    assertThat(Transfers.streams(List.of(load, load), 1, TARGET).cycles())
        .isEqualTo(2 * one - TARGET.latencyCycles(TARGET.links().remote()));
  }

  @Test
  void copiesWaitForOneAnotherOnlyOnASharedLink() {
    assertThat(copyCycles(0, 1, 1, 2, 1, 0)).isEqualTo(copyCycles(0, 1));
    assertThat(copyCycles(0, 3)).isGreaterThan(copyCycles(0, 1));
    assertThat(copyCycles(0, 2, 1, 2)).isGreaterThan(copyCycles(0, 2) * 3 / 2);
  }

  @Test
  void anAllReduceIsAReduceScatterAndAnAllGather() {
    Function<CollectiveKind, Work> ring =
        kind -> Collectives.of(kind, 1 << 20, 4, new Collectives.Ring(4, 1), true, TARGET);

    assertThat(ring.apply(CollectiveKind.ALL_REDUCE).transfer().total())
        .isEqualTo(
            ring.apply(CollectiveKind.REDUCE_SCATTER).transfer().total()
                + ring.apply(CollectiveKind.ALL_GATHER).transfer().total());
    assertThat(ring.apply(CollectiveKind.ALL_GATHER).transfer().bytes()).isEqualTo(3L << 20);
  }

  @Test
  void ipusOfOneMachineShareItsLink() {
    List<Transfers.Stream> input = List.of(new Transfers.Stream(BYTES, false, 1));

    assertThat(Transfers.streams(input, 4, TARGET).transfer().cycles())
        .isCloseTo(4 * Transfers.streams(input, 1, TARGET).transfer().cycles(), within(4L));
  }

  @Test
  void aRingThatLeavesItsRackCrossesTheGatewaysWithOneShard() {
    IntFunction<Long> cycles =
        members ->
            Collectives.of(
                    CollectiveKind.ALL_REDUCE,
                    1 << 26,
                    2,
                    new Collectives.Ring(members, 1),
                    false,
                    TARGET)
                .cycles();

    assertThat(cycles.apply(256)).isBetween(cycles.apply(64) * 105 / 100, cycles.apply(64) * 3 / 2);
  }
}
