package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A block of the model with its cycles or bytes, and the blocks inside it in the order of the
 * program. The innermost level is the operator.
 *
 * @param path its own name last; empty for the whole model
 * @param amounts one for each of the measure's kinds
 */
public record BlockTree(
    List<String> path, List<Long> amounts, List<Integer> ops, List<BlockTree> children) {
  /** What is added up. */
  public enum Measure {
    CYCLES("Cycles"),
    MEMORY("Memory");

    private final String label;

    Measure(String label) {
      this.label = label;
    }

    /** The parts of an amount. */
    public List<String> kinds() {
      return this == CYCLES
          ? Metric.TIME_SPLIT.stream().map(Metric::label).toList()
          : List.of("Weights", "State", "Activations", "Temporary");
    }

    public String format(long amount) {
      return this == CYCLES ? Units.count(amount) + " cycles" : Units.bytes(amount);
    }

    @Override
    public String toString() {
      return label;
    }
  }

  private record Entry(List<String> path, int op, List<Long> amounts) {}

  private static final int KINDS = 4;

  /**
   * The cycles of one micro-batch, or the data that each IPU holds when it is fullest.
   *
   * @param drawn the blocks around nodes, as the graph shows them; other ops are placed by their
   *     names
   */
  public static BlockTree of(Profile profile, Measure measure, Map<NodeId, List<String>> drawn) {
    IntFunction<List<String>> path = paths(profile, drawn);
    Stream<Entry> entries =
        measure == Measure.CYCLES
            ? OpGroup.ofEveryMicroBatch(profile).stream()
                .map(
                    op -> {
                      CycleSplit cycles = profile.ops().get(op).cycles();
                      return new Entry(
                          path.apply(op),
                          op,
                          List.of(cycles.compute(), cycles.exchange(), cycles.sync(), cycles.io()));
                    })
            : heldAtPeaks(profile, path);
    return gather(
        List.of(),
        0,
        entries.filter(entry -> entry.amounts.stream().anyMatch(amount -> amount > 0)).toList());
  }

  public long total() {
    return amounts.stream().mapToLong(Long::longValue).sum();
  }

  public String name() {
    return path.isEmpty() ? "Whole model" : path.getLast();
  }

  /** Such as "layer.3 › attention". */
  public String title() {
    return path.isEmpty() ? name() : String.join(" › ", path);
  }

  /** The levels from this block down. */
  public int depth() {
    return 1 + children.stream().mapToInt(BlockTree::depth).max().orElse(0);
  }

  private static Stream<Entry> heldAtPeaks(Profile profile, IntFunction<List<String>> path) {
    List<MemoryProfile.Ipu> ipus = profile.memory().ipus();
    int[] peaks =
        ipus.stream()
            .limit(profile.run().ipusPerReplica())
            .mapToInt(ipu -> (int) ipu.peakPoint().get(ipu.bytes().maxTile()) - 1)
            .toArray();
    Stream<Entry> tensors =
        profile.memory().variables().stream()
            .filter(variable -> variable.isLiveAt(peaks[variable.ipu()]))
            .map(
                variable -> {
                  long bytes = variable.bytes().sum() * profile.tensorParallel();
                  return new Entry(
                      path.apply(variable.op()),
                      variable.op(),
                      switch (variable.category()) {
                        case WEIGHTS -> List.of(bytes, 0L, 0L, 0L);
                        case ACTIVATIONS -> List.of(0L, 0L, bytes, 0L);
                        default -> List.of(0L, bytes, 0L, 0L);
                      });
                });
    Stream<Entry> scratch =
        IntStream.of(peaks)
            .filter(point -> point >= 0)
            .distinct()
            .mapToObj(point -> profile.steps().get(profile.memory().liveness().get(point).step()))
            .map(
                step ->
                    new Entry(
                        path.apply(step.op()),
                        step.op(),
                        List.of(
                            0L,
                            0L,
                            0L,
                            step.work().temporaryBytes().sum() * profile.tensorParallel())));
    return Stream.concat(tensors, scratch).sorted(Comparator.comparingInt(Entry::op));
  }

  /** An update is named after its weight, and belongs where that is first read. */
  private static IntFunction<List<String>> paths(Profile profile, Map<NodeId, List<String>> drawn) {
    Map<String, Integer> readers = new HashMap<>();
    profile
        .memory()
        .variables()
        .forEach(variable -> readers.putIfAbsent(variable.name(), variable.op()));
    Function<OpProfile, List<String>> blocks =
        op -> op.id().map(drawn::get).orElseGet(() -> Grouping.path(op));
    boolean flat =
        profile.ops().stream()
            .filter(op -> op.id().isPresent() || op.pass() == Pass.FORWARD)
            .allMatch(op -> blocks.apply(op).isEmpty());
    return index -> {
      OpProfile op = profile.ops().get(index);
      OpProfile owner =
          op.id().isPresent() ? op : profile.ops().get(readers.getOrDefault(op.node(), index));
      List<String> path =
          new ArrayList<>(
              flat && profile.run().ipusPerReplica() > 1
                  ? List.of("IPU " + op.ipu())
                  : flat ? List.of() : blocks.apply(owner));
      path.add(owner.type());
      if (flat) {
        path.add(owner.node());
      }
      return path;
    };
  }

  /** A block that is alone in its parent says nothing, and gets no level. */
  private static BlockTree gather(List<String> path, int level, List<Entry> entries) {
    Map<String, List<Entry>> inside =
        entries.stream()
            .filter(entry -> entry.path.size() > level)
            .collect(
                Collectors.groupingBy(
                    entry -> entry.path.get(level), LinkedHashMap::new, Collectors.toList()));
    if (inside.size() == 1 && entries.stream().allMatch(entry -> entry.path.size() > level + 1)) {
      return gather(path, level + 1, entries);
    }
    return new BlockTree(
        path,
        IntStream.range(0, KINDS)
            .mapToObj(kind -> entries.stream().mapToLong(entry -> entry.amounts.get(kind)).sum())
            .toList(),
        entries.stream().map(Entry::op).distinct().toList(),
        inside.entrySet().stream()
            .map(
                block ->
                    gather(
                        Stream.concat(path.stream(), Stream.of(block.getKey())).toList(),
                        level + 1,
                        block.getValue()))
            .toList());
  }
}
