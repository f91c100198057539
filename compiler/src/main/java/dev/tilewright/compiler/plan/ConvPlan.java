package dev.tilewright.compiler.plan;

import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.Range;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A convolution's form, method and splits, and what follows from them for each tile. */
final class ConvPlan implements Plan {
  private final ConvModel model;
  private final int[] splits;
  private final long cycles;
  private final long tempBytes;

  ConvPlan(ConvModel model, int[] splits, long cycles, long tempBytes) {
    this.model = model;
    this.splits = splits;
    this.cycles = cycles;
    this.tempBytes = tempBytes;
  }

  @Override
  public long cycles() {
    return cycles;
  }

  @Override
  public long tempBytes() {
    return tempBytes;
  }

  @Override
  public String summary() {
    return new ConvPlanText(this).summary();
  }

  ConvModel model() {
    return model;
  }

  int split(int dimension) {
    return splits[dimension];
  }

  int depth() {
    return model.depth(splits);
  }

  int tiles() {
    return Arrays.stream(splits).reduce(1, (a, b) -> a * b);
  }

  /** The range of each dimension that {@code tile} multiplies in every serial iteration. */
  Range[] share(int tile) {
    Range[] ranges = new Range[splits.length];
    int rest = tile;
    for (int d = splits.length - 1; d >= 0; d--) {
      ranges[d] = Range.part(model.extent(d), model.grain(d), splits[d], rest % splits[d]);
      rest /= splits[d];
    }
    return ranges;
  }

  /** The supersteps, scratch space and code of every tile. */
  Work work() {
    StageRecorder stages = new StageRecorder();
    TileRuns.Builder messages = new TileRuns.Builder();
    TileRuns.Builder temporaries = new TileRuns.Builder();
    int tiles = tiles();
    long[] sizes = paddedShare(0);
    for (int first = 0, end = 1; first < tiles; end++) {
      long[] next = end < tiles ? paddedShare(end) : new long[0];
      if (!Arrays.equals(sizes, next)) {
        TileLoad load = model.load(sizes);
        model.describe(load, splits, stages.nextTiles(end - first));
        messages.add(end - first, model.messageBytes(load));
        temporaries.add(
            end - first,
            model.tempBytes(load, splits)
                - model.messageBytes(load)
                - model.sharedWithResult(load, splits));
        sizes = next;
        first = end;
      }
    }
    Target target = model.target();
    WorkBuilder work = new WorkBuilder(target);
    stages.addTo(work, target, this::messages);
    return work.vertex(model.method().label(), tiles, target.code().matrixVertexBytes())
        .scratch(messages.build(), temporaries.build())
        .build();
  }

  private long[] paddedShare(int tile) {
    Range[] ranges = share(tile);
    long[] sizes = new long[ranges.length];
    Arrays.setAll(sizes, d -> Math.ceilDiv(ranges[d].size(), model.grain(d)) * model.grain(d));
    return sizes;
  }

  /** A block of an operand comes from the tiles that share it, one message from each. */
  private long messages(String stage) {
    if (ConvStage.named(stage) != ConvStage.PARTIAL_SUMS) {
      return 2L * Math.min(depth(), 8);
    }
    return 2L + sharers(inputAxes(), true) + sharers(weightAxes(), true);
  }

  /** Where the left operand is best kept: spread over the tiles that read each block of it. */
  TileMapping inputMapping() {
    ConvProblem problem = model.form().original();
    return home(model.form().swapped() ? weightAxes() : inputAxes(), problem.inputElements());
  }

  /** Where the right operand is best kept. */
  TileMapping weightMapping() {
    ConvProblem problem = model.form().original();
    return home(model.form().swapped() ? inputAxes() : weightAxes(), problem.weightElements());
  }

  /** Where the result ends up: each block on the tiles that summed it. */
  TileMapping outputMapping() {
    ConvProblem problem = model.form().original();
    List<TileMapping.Axis> axes = axes(IntStream.rangeClosed(0, model.outChannels()));
    return mapping(axes, depth(), problem.outputElements(), problem.result().bytes());
  }

  private List<TileMapping.Axis> inputAxes() {
    return axes(
        IntStream.concat(
            IntStream.range(0, model.outChannels()), IntStream.of(model.inChannels())));
  }

  private List<TileMapping.Axis> weightAxes() {
    return axes(
        IntStream.concat(
            IntStream.of(ConvModel.GROUPS), IntStream.range(model.outChannels(), splits.length)));
  }

  private List<TileMapping.Axis> axes(IntStream dimensions) {
    ConvProblem shape = model.form().shape();
    ConvPlanText text = new ConvPlanText(this);
    List<TileMapping.Axis> axes = new ArrayList<>();
    dimensions.forEach(
        d -> {
          long extent =
              d == model.outChannels()
                  ? shape.outChannels()
                  : d == model.inChannels() ? shape.inChannels() : model.extent(d);
          axes.add(new TileMapping.Axis(text.name(d), extent, model.grain(d), splits[d]));
        });
    return axes;
  }

  /** How many tiles need each block; if {@code worthSending}, how many hold a piece of it. */
  private int sharers(List<TileMapping.Axis> axes, boolean worthSending) {
    int blocks = 1;
    long blockBytes = model.form().shape().operands().bytes();
    for (TileMapping.Axis axis : axes) {
      blocks *= axis.parts();
      blockBytes *= Math.ceilDiv(axis.extent(), axis.parts());
    }
    int readers = tiles() / blocks;
    long pieces = Math.ceilDiv(blockBytes, model.target().memory().minBytesPerTile());
    return worthSending ? (int) Math.min(readers, pieces) : readers;
  }

  private TileMapping home(List<TileMapping.Axis> axes, long elements) {
    return mapping(axes, sharers(axes, false), elements, model.form().shape().operands().bytes());
  }

  /** A grid that is not a plain reshape of the tensor, as after im2col, cannot be its home. */
  private TileMapping mapping(List<TileMapping.Axis> axes, int sharers, long elements, int bytes) {
    long gridElements =
        axes.stream().mapToLong(TileMapping.Axis::extent).reduce(1, (a, b) -> a * b);
    return gridElements == elements
        ? new TileMapping.Blocked(axes, sharers, bytes)
        : TileMapping.linear(elements, bytes, tiles(), model.target().memory().minBytesPerTile());
  }

  @Override
  public PlanLayout layout() {
    return new ConvPlanText(this).layout();
  }
}
