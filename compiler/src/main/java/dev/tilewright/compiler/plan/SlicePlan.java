package dev.tilewright.compiler.plan;

import static java.lang.Math.ceilDiv;

import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.compiler.vertex.VertexCycles;
import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A split of a gather or scatter. The exchange pattern is fixed at compile time and the indices are
 * not, so a tile that holds some rows has to look at every index of its share of the lookups.
 *
 * @param loops the serial split of the lookups
 */
record SlicePlan(
    SliceProblem problem,
    Target target,
    int groupSplit,
    int rowSplit,
    int widthSplit,
    int lookupSplit,
    int loops)
    implements Plan {

  private static final int INDEX_BYTES = 4;
  private static final int WORD_BYTES = 4;
  private static final int NEGLIGIBLE_BYTES = 1024;

  /**
   * Offers {@code goal} the splits that spread the table nearly as well as any. The table stays
   * where the plan puts it, so speed must not be bought by piling it onto a few tiles.
   */
  static void search(SliceProblem problem, Target target, Goal<SlicePlan> goal) {
    List<SlicePlan> splits = parallelSplits(problem, target);
    long least = splits.stream().mapToLong(SlicePlan::homeBytes).min().orElseThrow();
    long most = least + Math.max(least / 8, NEGLIGIBLE_BYTES);
    int[] serial = Splits.serial(problem.lookups());
    splits.stream()
        .filter(plan -> plan.homeBytes() <= most)
        .forEach(plan -> plan.offerTo(goal, serial));
  }

  private static List<SlicePlan> parallelSplits(SliceProblem problem, Target target) {
    List<SlicePlan> splits = new ArrayList<>();
    int tiles = target.tilesPerIpu();
    long words = ceilDiv(problem.width(), grain(problem));
    for (int groups : Splits.parallel(problem.groups(), tiles)) {
      for (int width : Splits.parallel(words, tiles / groups)) {
        int left = tiles / groups / width;
        for (int rows : rowSplits(problem, left)) {
          int lookups = Splits.widest(problem.lookups(), left / rows);
          for (int split : lookups == 1 ? new int[] {1} : new int[] {lookups, 1}) {
            splits.add(new SlicePlan(problem, target, groups, rows, width, split, 1));
          }
        }
      }
    }
    return splits;
  }

  /** The largest row split for each number of tiles left to the lookups, and small splits. */
  private static int[] rowSplits(SliceProblem problem, int tiles) {
    return Arrays.stream(Splits.parallel(tiles, tiles))
        .flatMap(split -> IntStream.of(split, tiles / split))
        .map(split -> Splits.widest(problem.rows(), split))
        .distinct()
        .toArray();
  }

  private void offerTo(Goal<SlicePlan> goal, int[] serial) {
    long cycles = cycles();
    if (goal.wants(cycles, tempBytes())) {
      goal.take(this);
    }
    // A loop is never faster, so it matters only if this speed at less memory would.
    for (int i = 0; i < serial.length && goal.wants(cycles, tableCopyBytes()); i++) {
      var looped =
          new SlicePlan(problem, target, groupSplit, rowSplit, widthSplit, lookupSplit, serial[i]);
      cycles = looped.cycles();
      if (goal.wants(cycles, looped.tempBytes())) {
        goal.take(looped);
      }
    }
  }

  /** Rows are cut at whole 32-bit words, the unit of exchange and of atomic stores. */
  private static int grain(SliceProblem problem) {
    return Math.max(1, WORD_BYTES / problem.elementBytes());
  }

  private int tiles() {
    return groupSplit * rowSplit * widthSplit * lookupSplit;
  }

  private long rowBytes() {
    int grain = grain(problem);
    return ceilDiv(ceilDiv(problem.width(), grain), widthSplit) * grain * problem.elementBytes();
  }

  private long lookups() {
    return ceilDiv(problem.groups(), groupSplit)
        * ceilDiv(problem.lookups(), (long) lookupSplit * loops);
  }

  /** Tiles that split the lookups each need their own copy of a piece of the table. */
  private long tableCopyBytes() {
    return lookupSplit > 1 ? pieceBytes() : 0;
  }

  private long pieceBytes() {
    return ceilDiv(problem.groups(), groupSplit) * ceilDiv(problem.rows(), rowSplit) * rowBytes();
  }

  /** The part of the table that lives on the fullest tile. */
  private long homeBytes() {
    return ceilDiv(pieceBytes(), lookupSplit);
  }

  private long messageBytes() {
    return tableCopyBytes() + lookups() * INDEX_BYTES;
  }

  @Override
  public long tempBytes() {
    long rows = lookups() * rowBytes();
    long second =
        problem.scatter()
            ? (widening() - 1) * rows + (2 * widening() - 1) * tableCopyBytes()
            : rowSplit > 1 ? rows : 0;
    return messageBytes() + rows + second;
  }

  @Override
  public long cycles() {
    Stages.Total total = new Stages.Total(target);
    describe(total);
    return total.cycles();
  }

  private void describe(Stages stages) {
    VertexCycles vertices = new VertexCycles(target);
    if (problem.scatter()) {
      describeScatter(vertices, stages);
    } else {
      describeGather(vertices, stages);
    }
  }

  private void describeGather(VertexCycles vertices, Stages stages) {
    long lookups = lookups();
    if (lookupSplit > 1) {
      stages.add("broadcast table", vertices.exchange(tableCopyBytes()), "", 0, 1);
    }
    long indices = vertices.exchange(lookups * INDEX_BYTES);
    stages.add("look up", indices, "MultiSlice", lookUp(vertices, lookups), loops);
    if (rowSplit > 1) {
      // Each piece of the table gave a candidate for every lookup, and only one is right.
      long mine = ceilDiv(lookups, rowSplit);
      long candidates = vertices.exchange(mine * rowSplit * rowBytes());
      stages.add("select", candidates, "MultiSlice", lookUp(vertices, mine), loops);
    }
  }

  private long lookUp(VertexCycles vertices, long lookups) {
    long perLookup = 19 + 2 * ceilDiv(rowBytes(), WORD_BYTES) + (rowSplit > 1 ? 8 : 0);
    return 30L * target.workers() + vertices.perWorker(lookups, 1, perLookup);
  }

  /** Tiles that split the lookups sum halves in float. */
  private int widening() {
    return lookupSplit > 1 ? Math.max(1, WORD_BYTES / problem.elementBytes()) : 1;
  }

  private void describeScatter(VertexCycles vertices, Stages stages) {
    long lookups = lookups();
    long copy = widening() * tableCopyBytes();
    int sumBytes = widening() * problem.elementBytes();
    if (lookupSplit > 1) {
      stages.add("zero sums", 0, "Copy", vertices.copy(copy), 1);
    }
    // Two indices may name the same row, so one worker takes them all, in order.
    long perIndex = 11 + 3 * ceilDiv(widening() * rowBytes(), WORD_BYTES);
    if (widening() > 1) {
      stages.add(
          "widen rows",
          0,
          "Cast",
          vertices.cast(lookups * rowBytes() / problem.elementBytes()),
          loops);
    }
    long update = target.workers() * (30 + lookups * perIndex);
    long received = vertices.exchange(lookups * (INDEX_BYTES + rowBytes()));
    stages.add("update", received, "MultiUpdate", update, loops);
    long outputs = copy / sumBytes;
    Precision precision = Precision.ofBytes(sumBytes);
    for (int depth : Splits.reductionStages(lookupSplit)) {
      outputs = ceilDiv(outputs, depth);
      stages.add(
          "reduce tables",
          vertices.exchange(outputs * depth * sumBytes),
          "ReduceAdd",
          vertices.reducePartials(outputs, depth, precision),
          1);
    }
  }

  Work work() {
    StageRecorder stages = new StageRecorder();
    describe(stages.nextTiles(tiles()));
    WorkBuilder work = new WorkBuilder(target);
    stages.addTo(work, target, _ -> 2L * Math.min(16, Math.max(rowSplit, lookupSplit)));
    return work.scratch(
            TileRuns.uniform(tiles(), messageBytes()),
            TileRuns.uniform(tiles(), tempBytes() - messageBytes()))
        .build();
  }

  TileMapping tableMapping() {
    return grid(new TileMapping.Axis("rows", problem.rows(), 1, rowSplit), lookupSplit);
  }

  /** The home of the rows that are read or written, one for each lookup. */
  TileMapping rowsMapping() {
    return grid(new TileMapping.Axis("lookups", problem.lookups(), 1, lookupSplit), rowSplit);
  }

  private TileMapping grid(TileMapping.Axis rows, int sharers) {
    return new TileMapping.Blocked(
        List.of(
            new TileMapping.Axis("groups", problem.groups(), 1, groupSplit),
            rows,
            new TileMapping.Axis("width", problem.width(), grain(problem), widthSplit)),
        sharers,
        problem.elementBytes());
  }

  @Override
  public String summary() {
    return (problem.scatter() ? "Scatter" : "Gather")
        + " on "
        + tiles()
        + (tiles() == 1 ? " tile: " : " tiles: ")
        + (groupSplit > 1 ? "groups " + groupSplit + " × " : "")
        + ("rows " + rowSplit + " × width " + widthSplit + " × lookups " + lookupSplit)
        + (loops > 1 ? ", in " + loops + " serial steps" : "");
  }

  @Override
  public PlanLayout layout() {
    return new PlanLayout(
        "indices",
        "table",
        problem.scatter() ? "updates" : "result",
        problem.elementBytes(),
        Stream.of(
                split("groups", PlanLayout.Side.GROUPS, problem.groups(), groupSplit, 1),
                split("lookups", PlanLayout.Side.ROWS, problem.lookups(), lookupSplit, loops),
                split("table rows", PlanLayout.Side.INNER, problem.rows(), rowSplit, 1),
                new PlanLayout.Split(
                    "width",
                    PlanLayout.Side.COLUMNS,
                    problem.width(),
                    widthSplit,
                    Math.min(problem.width(), rowBytes() / problem.elementBytes()),
                    1))
            .filter(split -> split.extent() > 1)
            .toList());
  }

  private static PlanLayout.Split split(
      String name, PlanLayout.Side side, long extent, int parts, int loops) {
    return new PlanLayout.Split(
        name, side, extent, parts, ceilDiv(extent, (long) parts * loops), loops);
  }

  List<String> details() {
    List<String> lines = new ArrayList<>();
    lines.add(
        "Each tile handles "
            + Units.exact(lookups())
            + " indices, for "
            + Units.bytes(rowBytes())
            + " of a row.");
    if (lookupSplit > 1) {
      lines.add(lookupSplit + " tiles each work on a copy of the same piece of the table.");
    }
    if (rowSplit > 1) {
      lines.add("An index is checked by " + rowSplit + " tiles, of which one holds its row.");
    }
    return lines;
  }
}
