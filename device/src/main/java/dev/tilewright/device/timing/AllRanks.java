package dev.tilewright.device.timing;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.program.Machine;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Widens the profile of one rank of each tensor-parallel group to all their IPUs, which do the same
 * at the same time. Steps and tensors are listed for the first IPU of each group.
 */
final class AllRanks {
  private final int ranks;

  private AllRanks(int ranks) {
    this.ranks = ranks;
  }

  static Profile of(Profile one, Machine machine) {
    return machine.tensorParallel() == 1
        ? one
        : new AllRanks(machine.tensorParallel()).widen(one, machine);
  }

  private Profile widen(Profile one, Machine machine) {
    MemoryProfile memory = one.memory();
    List<MemoryProfile.Ipu> ipus =
        IntStream.range(0, machine.ipus()).mapToObj(ipu -> memory.ipus().get(ipu / ranks)).toList();
    List<MemoryProfile.Variable> variables =
        memory.variables().stream()
            .map(
                v ->
                    new MemoryProfile.Variable(
                        v.name(),
                        v.op(),
                        v.category(),
                        v.ipu() * ranks,
                        v.firstTile(),
                        v.mapping(),
                        v.alwaysLive(),
                        v.from(),
                        v.to()))
            .toList();
    List<OpProfile> ops =
        each(
            one.ops(),
            (op, rank) -> op.copiedTo(op.ipu() * ranks + rank, op.replica() * ranks + rank));
    List<StepProfile> steps =
        one.steps().stream()
            .map(
                step ->
                    new StepProfile(
                        step.kind(),
                        step.name(),
                        step.op(),
                        step.ipu() * ranks,
                        step.onIoTiles(),
                        step.work()))
            .toList();
    return new Profile(
        one.source(),
        one.target(),
        one.run(),
        one.cycles(),
        new MemoryProfile(ipus, variables, memory.liveness(), memory.remoteBytes() * ranks),
        ops,
        steps,
        one.program(),
        widen(one.timeline()),
        one.unmodelled(),
        one.hostOps(),
        one.uncounted(),
        one.warnings(),
        one.absent());
  }

  /** The first rank's come first, so that indices into the list still hold. */
  private <T> List<T> each(List<T> items, BiFunction<T, Integer, T> onRank) {
    return IntStream.range(0, ranks)
        .boxed()
        .flatMap(rank -> items.stream().map(item -> onRank.apply(item, rank)))
        .toList();
  }

  private List<Span> widen(List<Span> spans) {
    return spans.stream()
        .<Span>flatMap(
            span ->
                switch (span) {
                  case Span.Event event ->
                      IntStream.range(0, ranks)
                          .mapToObj(
                              rank ->
                                  new Span.Event(
                                      event.step(),
                                      event.ipu() * ranks + rank,
                                      event.lane(),
                                      event.start(),
                                      event.end(),
                                      event.microBatch()));
                  case Span.Loop loop ->
                      Stream.of(
                          new Span.Loop(
                              loop.start(),
                              loop.end(),
                              loop.period(),
                              loop.count(),
                              loop.microBatchStride(),
                              widen(loop.body())));
                })
        .toList();
  }
}
