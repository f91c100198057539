package dev.tilewright.compiler.plan;

import static java.lang.Math.ceilDiv;

import dev.tilewright.compiler.plan.ConvProblem.Axis;
import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.compiler.vertex.VertexCycles;
import dev.tilewright.device.target.Target;
import java.util.Arrays;
import java.util.List;

/**
 * The cycles and temporary bytes of one tile, once the form, the method and the serial split are
 * chosen. What remains open is the parallel split of each dimension.
 *
 * <p>The dimensions are numbered in tile order, outermost first: groups, batch, the output axes,
 * output channels, the kernel axes, input channels. Tiles that add up the same outputs are
 * therefore neighbours.
 */
final class ConvModel {
  static final int GROUPS = 0;
  static final int BATCH = 1;
  static final int FIRST_AXIS = 2;

  private final Target target;
  private final VertexCycles vertices;
  private final ConvForm form;
  private final ConvProblem shape;
  private final ConvMethod method;
  private final Serial serial;
  private final long[] extents;
  private final int[] grains;
  private final Rearrangement before;
  private final long deferredBytes;

  /** A loop over output channels or over input channels; one of the two counts is 1. */
  record Serial(int outChannels, int inChannels) {
    static final Serial NONE = new Serial(1, 1);

    int iterations() {
      return outChannels * inChannels;
    }
  }

  /** A copy of an operand, spread over all tiles, that is contiguous in pieces of some size. */
  private record Rearrangement(long bytesPerTile, long pieceBytes) {}

  ConvModel(Target target, ConvForm form, ConvMethod method, Serial serial) {
    this.target = target;
    this.vertices = new VertexCycles(target);
    this.form = form;
    this.shape = form.shape();
    this.method = method;
    this.serial = serial;
    int axes = shape.axes().size();
    extents = new long[4 + 2 * axes];
    grains = new int[extents.length];
    Arrays.fill(grains, 1);
    define(GROUPS, shape.groups(), method.groupGrain(), 1);
    extents[BATCH] = shape.batch();
    for (int i = 0; i < axes; i++) {
      extents[FIRST_AXIS + i] = shape.axes().get(i).output();
      extents[outChannels() + 1 + i] = shape.axes().get(i).kernel();
    }
    define(outChannels(), shape.outChannels(), method.outGrain(), serial.outChannels);
    define(inChannels(), shape.inChannels(), method.inGrain(), serial.inChannels);
    before = rearrangement();
    deferredBytes =
        form.defersDilation() ? spread(form.original().outputElements(), shape.result()) : 0;
  }

  private void define(int dimension, long extent, int grain, int iterations) {
    grains[dimension] = grain;
    extents[dimension] =
        iterations == 1 ? extent : ceilDiv(ceilDiv(extent, grain), iterations) * grain;
  }

  /**
   * The exchange can gather whole channel groups from anywhere, so expanding an axis is free as
   * long as it moves whole groups. Smaller pieces have to be packed by a copy first.
   */
  private Rearrangement rearrangement() {
    ConvProblem original = form.original();
    Precision operands = shape.operands();
    if (form.mergedGroups() > 1) {
      return new Rearrangement(
          spread(shape.weightElements(), operands), original.inChannels() * operands.bytes());
    }
    if (form.duplicatesInput() && original.inChannels() % method.inGrain() != 0) {
      long expanded = form.swapped() ? shape.weightElements() : shape.inputElements();
      return new Rearrangement(
          spread(expanded, operands), original.inChannels() * operands.bytes());
    }
    if (shape.inChannels() % method.inGrain() != 0) {
      // Both operands are padded with zeros to whole groups.
      return new Rearrangement(
          spread(shape.inputElements() + shape.weightElements(), operands),
          shape.inChannels() * operands.bytes());
    }
    return new Rearrangement(0, 0);
  }

  private long spread(long elements, Precision precision) {
    return ceilDiv(elements, target.tilesPerIpu()) * precision.bytes();
  }

  Target target() {
    return target;
  }

  ConvForm form() {
    return form;
  }

  ConvMethod method() {
    return method;
  }

  Serial serial() {
    return serial;
  }

  int dimensions() {
    return extents.length;
  }

  int outChannels() {
    return FIRST_AXIS + shape.axes().size();
  }

  int inChannels() {
    return extents.length - 1;
  }

  /** The size of a dimension in one serial iteration. */
  long extent(int dimension) {
    return extents[dimension];
  }

  int grain(int dimension) {
    return grains[dimension];
  }

  long grainCount(int dimension) {
    return ceilDiv(extents[dimension], grains[dimension]);
  }

  /** The padded size of the largest part of a dimension. */
  long largestPart(int dimension, int split) {
    return ceilDiv(grainCount(dimension), split) * grains[dimension];
  }

  /** The load of a tile that has {@code sizes} of the dimensions. */
  TileLoad load(long[] sizes) {
    List<Axis> axes = shape.axes();
    long positions = sizes[BATCH];
    long perTap = positions;
    long inputs = positions;
    long row = positions;
    for (int i = 0; i < axes.size(); i++) {
      Axis axis = axes.get(i);
      long outputs = sizes[FIRST_AXIS + i];
      positions *= outputs;
      perTap *= axis.outputsPerTap(outputs);
      inputs *= axis.inputsFor(outputs, sizes[outChannels() + 1 + i]);
      // Axes are ordered so that workers run along the longest.
      row = Math.max(row, axis.outputsPerTap(outputs));
    }
    return load(sizes, positions, perTap, row, inputs);
  }

  /**
   * A load no larger than any that splits the batch and the output axes over {@code tiles}: an even
   * share of the positions in one row, with no halo.
   */
  TileLoad idealLoad(long[] sizes, int tiles) {
    long positions = shape.batch();
    long perTap = positions;
    long inputs = positions;
    for (Axis axis : shape.axes()) {
      positions *= axis.output();
      perTap *= axis.outputsPerTap(axis.output());
      inputs *= Math.min(axis.input(), axis.outputsPerTap(axis.output()));
    }
    long share = ceilDiv(positions, tiles);
    return load(sizes, share, ceilDiv(perTap, tiles), share, ceilDiv(inputs, tiles));
  }

  private TileLoad load(long[] sizes, long positions, long perTap, long row, long inputs) {
    long rows = 1;
    long columns = 1;
    for (int kernel = outChannels() + 1; kernel < inChannels(); kernel++) {
      rows *= columns;
      columns = sizes[kernel];
    }
    return new TileLoad(
        sizes[GROUPS],
        sizes[inChannels()],
        sizes[outChannels()],
        positions,
        perTap,
        row,
        inputs,
        rows,
        columns);
  }

  /** How many tiles contribute to each output. */
  int depth(int[] splits) {
    int depth = 1;
    for (int dimension = outChannels() + 1; dimension < splits.length; dimension++) {
      depth *= splits[dimension];
    }
    return depth;
  }

  long cycles(TileLoad load, int[] splits) {
    Stages.Total total = new Stages.Total(target);
    describe(load, splits, total);
    return total.cycles();
  }

  /** Reports the supersteps of a tile with {@code load}. */
  void describe(TileLoad load, int[] splits, Stages stages) {
    if (before.bytesPerTile > 0) {
      stages.add(
          "rearrange operands",
          vertices.exchange(before.bytesPerTile),
          "Rearrange",
          vertices.rearrange(before.bytesPerTile, before.pieceBytes),
          1);
    }
    int bytes = shape.operands().bytes();
    int sharing = target.exchange().tilesPerSharedBus();
    long inputTraffic =
        load.inputs() * bytes / (splits[outChannels()] % sharing == 0 ? sharing : 1);
    long traffic = load.weights() * bytes;
    long sliced = shape.weightElements();
    if (serial.outChannels > 1) {
      stages.add(ConvStage.BROADCAST_INPUTS.label(), vertices.exchange(inputTraffic), "", 0, 1);
    } else {
      traffic += inputTraffic;
      sliced += shape.inputElements();
    }
    int loops = serial.iterations();
    if (loops > 1) {
      long slice = spread(sliced / loops, shape.operands());
      stages.add("slice operands", 0, "DynamicSlice", vertices.copy(slice), loops);
    }
    if (method instanceof ConvMethod.Slic) {
      // Its window skips nothing, so the zeros of padding and dilation are written out first.
      long padded = Math.max(load.inputs(), load.outputs()) * bytes;
      stages.add("pad inputs", 0, "Rearrange", vertices.rearrange(padded, Long.BYTES), loops);
    }
    stages.add(
        ConvStage.PARTIAL_SUMS.label(),
        vertices.exchange(traffic),
        method.label(),
        method.cycles(load, target),
        loops);
    describeResult(load.outputs(), depth(splits), stages);
  }

  private void describeResult(long partials, int depth, Stages stages) {
    int loops = serial.iterations();
    Precision sums = shape.partials();
    long outputs = partials;
    for (int stageDepth : Splits.reductionStages(depth)) {
      outputs = ceilDiv(outputs, stageDepth);
      stages.add(
          ConvStage.REDUCE_PARTIALS.label(),
          vertices.exchange(outputs * stageDepth * sums.bytes()),
          "ReduceAdd",
          vertices.reducePartials(outputs, stageDepth, sums),
          loops);
    }
    if (serial.inChannels > 1) {
      stages.add("accumulate", 0, "Add", vertices.accumulate(outputs, sums), loops);
    }
    // The last reduction stage converts as it writes, unless the sum goes on in the next iteration.
    if (sums != shape.result() && (depth == 1 || serial.inChannels > 1)) {
      stages.add("cast", 0, "Cast", vertices.cast(outputs), serial.outChannels);
    }
    if (form.transposesResult()) {
      long regroup = vertices.transpose(outputs, shape.result());
      stages.add("regroup result", 0, "Transpose", regroup, serial.outChannels);
    }
    if (serial.outChannels > 1) {
      long stored = outputs * shape.result().bytes();
      stages.add("store slice", 0, "DynamicUpdate", vertices.copy(stored), loops);
    }
    if (deferredBytes > 0) {
      stages.add("dilate", 0, "Copy", vertices.copy(deferredBytes), 1);
    }
  }

  /** The copies of inputs and weights that a tile receives. */
  long messageBytes(TileLoad load) {
    return (load.inputs() + load.weights()) * shape.operands().bytes();
  }

  /**
   * The temporary bytes that the result's own buffer can provide. Without a loop it is written
   * last, so it is either the partial sums themselves or takes the place of the spent messages.
   */
  long sharedWithResult(TileLoad load, int[] splits) {
    if (serial.iterations() > 1 || depth(splits) > 1) {
      return 0;
    }
    long result = load.outputs() * shape.result().bytes();
    return shape.partials() == shape.result() ? result : Math.min(result, messageBytes(load));
  }

  /** All temporary bytes of a tile at their peak, messages included. */
  long tempBytes(TileLoad load, int[] splits) {
    int depth = depth(splits);
    long partials = load.outputs() * shape.partials().bytes();
    long kept = serial.outChannels > 1 ? load.inputs() * shape.operands().bytes() : 0;
    long sums = serial.inChannels > 1 ? ceilDiv(partials, depth) : 0;
    long multiplying = messageBytes(load) - kept + partials;
    // A reduction receives as much as it sends, and holds both.
    long reducing = depth > 1 ? 2 * partials : 0;
    long rearranged = before.bytesPerTile;
    return kept + sums + Math.max(2 * rearranged, Math.max(multiplying, reducing));
  }
}
