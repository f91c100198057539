package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.operators.standard.Heads;
import java.util.function.IntFunction;

/** What is added to the scores of attention for the distance between two positions. */
final class PositionBiases {
  private PositionBiases() {}

  static void define(Definitions ops) {
    ops.add("RelativePositionBias").as(PositionBiases::relativeBias);
    ops.add(
            "GatedRelativePositionBias",
            call ->
                call.gives(
                    Dims.replace(call.dims(2, 4, 4), 0, call.dims(call.has(6) ? 6 : 0).getFirst())))
        .is(Trait.MATMUL)
        .as(PositionBiases::gated);
  }

  /**
   * Near distances have a bucket each, and far ones share buckets that widen logarithmically. The
   * table's elements lie head by head, whatever its shape says.
   */
  private static Term relativeBias(Formula f) {
    Term table = f.input(0);
    boolean bothWays = f.flag("is_bidirectional");
    long buckets = bothWays ? table.dim(0) / 2 : table.dim(0);
    long near = buckets / 2;
    IntFunction<Term> positions =
        input -> f.index(0).apply("Range", f.input(input).reshape(), f.index(1)).asFloat();
    Term ahead = positions.apply(2).minus(positions.apply(1).unsqueeze(1));
    Term distance = bothWays ? ahead.apply("Abs") : ahead.apply("Neg").apply("Relu");
    Term far =
        distance
            .times(1.0 / (double) near)
            .apply("Max", distance.number(1))
            .apply("Log")
            .over(
                distance.number(
                    Math.log((double) f.attributes().getLong("max_distance") / (double) near)))
            .times((double) (buckets - near))
            .apply("Floor")
            .plus((double) near)
            .apply("Min", distance.number((double) (buckets - 1)));
    Term bucket = distance.below((double) near).choose(distance, far);
    if (bothWays) {
      bucket = ahead.above(0).choose(bucket.plus((double) buckets), bucket);
    }
    return table.reshape(1, table.dim(1), table.dim(0)).gather(2, bucket.asIndex());
  }

  /** Each query scales its row of the bias by two gates, each the sum of half a projection. */
  private static Term gated(Formula f) {
    Term queries = f.has(6) ? PackedSequences.restored(f, f.input(0), f.input(6)) : f.input(0);
    Term projected =
        Heads.apart(queries.plus(f.input(1)), f.attributes().getLong("num_heads"))
            .matMul(f.input(3))
            .plus(f.input(4));
    long half = projected.dim(3) / 2;
    Term update = projected.slice(3, 0, half).sum(3).apply("Sigmoid");
    Term reset = projected.slice(3, half, 2 * half).sum(3).apply("Sigmoid");
    return update.times(reset.times(f.input(5)).plus(-1)).plus(2).times(f.input(2));
  }
}
