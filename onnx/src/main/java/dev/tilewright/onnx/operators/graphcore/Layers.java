package dev.tilewright.onnx.operators.graphcore;

import static dev.tilewright.onnx.infer.Call.check;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.standard.Windows;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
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
    ops.add("LSTM", Layers::lstmShapes).is(Trait.RECURRENT).asSeveral(Layers::lstm);
    ops.add("MultiConv", Layers::multiConvShapes)
        .is(Trait.CONVOLUTION)
        .asSeveral(Layers::multiConv);
  }

  private static List<Value> lstmShapes(Call call) {
    List<Dim> x = call.dims(0, 3, 3);
    Dim hidden = call.dims(1, 3, 3).get(2);
    call.expect(1, List.of(Dim.of(4), x.get(2).plus(hidden), hidden));
    List<Dim> last = List.of(x.get(1), hidden);
    List<Dim> all = call.flag("output_full_sequence") ? Dims.insert(last, 0, x.get(0)) : last;
    return call.givesEach(List.of(all, last));
  }

  private static List<Term> lstm(Formula f) {
    long features = f.input(0).dim(2);
    long hidden = f.input(1).dim(2);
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

  private static List<Value> multiConvShapes(Call call) {
    int[] ranks =
        IntStream.range(0, call.outputCount())
            .map(i -> call.dimsAtLeast(i * INPUTS_PER_CONV, 3).size() - 2)
            .toArray();
    List<List<Dim>> results = new ArrayList<>();
    for (int i = 0; i < ranks.length; i++) {
      Attributes own = attributesOf(call.attributes(), ranks, i);
      List<Dim> data = new ArrayList<>(call.dims(i * INPUTS_PER_CONV));
      List<Dim> weights = call.dimsAtLeast(i * INPUTS_PER_CONV + 1, 3);
      long[] spread = own.getLongs("inDilations");
      for (int axis = 0; axis < spread.length; axis++) {
        long gap = spread[axis];
        data.set(axis + 2, Dims.map(data.get(axis + 2), size -> (size - 1) * gap + 1));
      }
      // MultiConv has no group attribute: the weights imply it.
      Dim groups = data.get(1).dividedBy(weights.get(1));
      List<Dim> result =
          Windows.convolved(own.with("group", groups.isFixed() ? groups.size() : 1), data, weights);
      long[] outPads = own.getLongs("outPads");
      for (int side = 0; side < outPads.length; side++) {
        int axis = 2 + side % ranks[i];
        result = Dims.replace(result, axis, result.get(axis).plus(Dim.of(outPads[side])));
      }
      results.add(result);
    }
    return call.givesEach(results);
  }

  private static List<Term> multiConv(Formula f) {
    f.require(
        LongStream.of(f.ints("inDilations")).allMatch(gap -> gap == 1)
            && LongStream.of(f.ints("outPads")).allMatch(pad -> pad == 0),
        "inDilations or outPads");
    int[] ranks =
        IntStream.range(0, Math.ceilDiv(f.inputCount(), INPUTS_PER_CONV))
            .map(i -> f.input(i * INPUTS_PER_CONV).rank() - 2)
            .toArray();
    List<Term> results = new ArrayList<>();
    for (int i = 0; i < ranks.length; i++) {
      Term x = f.input(i * INPUTS_PER_CONV);
      Term w = f.input(i * INPUTS_PER_CONV + 1);
      Attributes own = attributesOf(f.attributes(), ranks, i).with("group", x.dim(1) / w.dim(1));
      Term bias = f.orAbsent(i * INPUTS_PER_CONV + 2);
      results.add(x.apply("Conv", own.without("inDilations").without("outPads"), w, bias));
    }
    return results;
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
