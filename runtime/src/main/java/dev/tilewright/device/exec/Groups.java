package dev.tilewright.device.exec;

import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.Machine;
import java.util.List;
import java.util.stream.IntStream;

/** The ranks of a program that take part in one collective, or hold one tensor between them. */
final class Groups {
  private Groups() {}

  /** The indices in each group. Ranks are numbered replica by replica. */
  static List<List<Integer>> all(Machine machine, CollectiveGroup group) {
    int ranks = machine.tensorParallel();
    return group == CollectiveGroup.TENSOR
        ? IntStream.range(0, machine.replicas())
            .mapToObj(
                replica ->
                    IntStream.range(0, ranks).map(rank -> replica * ranks + rank).boxed().toList())
            .toList()
        : IntStream.range(0, ranks)
            .mapToObj(
                rank ->
                    IntStream.range(0, machine.replicas())
                        .map(replica -> replica * ranks + rank)
                        .boxed()
                        .toList())
            .toList();
  }
}
