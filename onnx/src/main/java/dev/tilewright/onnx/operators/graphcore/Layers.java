package dev.tilewright.onnx.operators.graphcore;

import static dev.tilewright.onnx.infer.Call.check;

import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** PopART's LSTM and MultiConv, which are standard layers in another arrangement. */
final class Layers {
  /** Data, weights and a bias that may be omitted. */
  private static final int INPUTS_PER_CONV = 3;

  /**
   * Where ONNX's gates (input, output, forget, cell) are among PopART's (forget, input, cell,
   * output).
   */
  private static final long[] ONNX_GATES = {1, 3, 0, 2};

  private Layers() {}

  static void define(Definitions ops) {
    ops.add("LSTM").is(Trait.RECURRENT).asSeveral(Layers::lstm);
    ops.add("MultiConv").is(Trait.CONVOLUTION).asSeveral(Layers::multiConv);
  }

  private static List<Term> lstm(Formula f) {
    long features = f.input(0).dim(2);
    long hidden = f.input(1).dim(2);
    Shape gates = Shape.of(4, features + hidden, hidden);
    check(f.input(1).shape().equals(gates), "the weights must have the shape %s", gates);
    Term weights = f.input(1).gather(0, f.longs(ONNX_GATES)).swap(1, 2);
    Term w = weights.slice(2, 0, features).reshape(1, 4 * hidden, features);
    Term r = weights.slice(2, features, features + hidden).reshape(1, 4 * hidden, hidden);
    Term bias =
        f.has(2)
            ? f.input(2).gather(0, f.longs(ONNX_GATES)).reshape(1, 4 * hidden).pad(1, 0, 4 * hidden)
            : f.absent();
    Term lengths = f.has(4) ? f.input(4).cast(ElementType.INT32) : f.absent();
    IntFunction<Term> state = part -> f.has(3) ? f.input(3).slice(0, part, part + 1L) : f.absent();
    List<Term> operands = List.of(f.input(0), w, r, bias, lengths, state.apply(0), state.apply(1));
    List<Term> results = f.node("LSTM", Attributes.EMPTY.with("hidden_size", hidden), 3, operands);
    return List.of(
        f.flag("output_full_sequence")
            ? results.get(0).regroup(1, -1, hidden)
            : results.get(1).reshape(-1, hidden),
        results.get(2).reshape(-1, hidden));
  }

  private static List<Term> multiConv(Formula f) {

    int[] ranks =
        IntStream.range(0, Math.ceilDiv(f.inputCount(), INPUTS_PER_CONV))
            .map(i -> f.input(i * INPUTS_PER_CONV).rank() - 2)
            .toArray();
    List<Term> results = new ArrayList<>();
    for (int i = 0; i < ranks.length; i++) {
      int first = i * INPUTS_PER_CONV;
      Attributes own = attributesOf(f.attributes(), ranks, i);
      results.add(convolved(own, f.input(first), f.input(first + 1), f.orAbsent(first + 2)));
    }
    return results;
  }

  /** There is no group attribute: the weights imply it. The bias reaches the output's pads too. */
  private static Term convolved(Attributes own, Term data, Term weights, Term bias) {
    Term x = data.dilated(own.getLongs("inDilations"));
    Attributes plain =
        own.without("inDilations").without("outPads").with("group", x.dim(1) / weights.dim(1));
    long[] pads = own.getLongs("outPads");
    if (LongStream.of(pads).allMatch(pad -> pad == 0)) {
      return x.apply("Conv", plain, weights, bias);
    }
    Term y = x.apply("Conv", plain, weights);
    for (int i = 0; i < pads.length / 2; i++) {
      y = y.pad(i + 2, pads[i], pads[i + pads.length / 2]);
    }
    return bias.isAbsent() ? y : y.plus(bias.reshape(Broadcast.along(1, y.rank(), bias.dim(0))));
  }

  /** One convolution's share of the concatenated attributes. */
  private static Attributes attributesOf(Attributes all, int[] spatialRanks, int convolution) {
    int before = Arrays.stream(spatialRanks, 0, convolution).sum();
    int total = Arrays.stream(spatialRanks).sum();
    Attributes own = Attributes.EMPTY;
    for (String name : List.of("strides", "dilations", "inDilations", "pads", "outPads")) {
      long[] values = all.getLongs(name);
      int width = name.equals("pads") || name.equals("outPads") ? 2 : 1;
      if (values.length > 0) {
        int needed = width * total;
        check(values.length == needed, "%s needs %s values, not %s", name, needed, values.length);
        int end = width * (before + spatialRanks[convolution]);
        own = own.withInts(name, Arrays.copyOfRange(values, width * before, end));
      }
    }
    return own;
  }
}
