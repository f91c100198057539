package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Dim;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** A convolution of each channel over its own past, whose last positions are the layer's state. */
final class CausalConvolution {
  private static final int PAST = 3;

  private CausalConvolution() {}

  static void define(Definitions ops) {
    ops.add("CausalConvWithState", CausalConvolution::shapes)
        .is(Trait.CONVOLUTION)
        .asSeveral(CausalConvolution::decompose);
  }

  private static List<Value> shapes(Call call) {
    List<Dim> x = call.dimsAtLeast(0, 3);
    long dilation = call.attributes().getLong("dilation", 1);
    List<Dim> state =
        StateWindow.around(
            call,
            Dims.replace(
                x,
                call.attributes().getBoolean("channels_last", false) ? 1 : x.size() - 1,
                Dims.map(call.dimsAtLeast(1, 3).getLast(), taps -> (taps - 1) * dilation)));
    call.expect(PAST, state);
    return call.givesEach(List.of(x, state));
  }

  private static List<Term> decompose(Formula f) {
    f.require(f.attributes().getInt("ndim", 1) == 1, "more than one spatial axis");
    String activation = f.attributes().getString("activation", "none");
    f.require(Set.of("none", "silu", "swish").contains(activation), "the activation " + activation);
    boolean last = f.flag("channels_last");
    UnaryOperator<Term> inward = x -> last ? x.regroup(2, -1).swap(1, 2) : x;
    UnaryOperator<Term> outward =
        x -> last ? x.swap(1, 2).reshape(f.input(0).shape().withDim(1, x.dim(2))) : x;
    Term x = inward.apply(f.input(0));
    long dilation = f.attributes().getLong("dilation", 1);
    long kept = (f.input(1).dim(2) - 1) * dilation;
    Term history =
        StateWindow.latest(f, PAST)
            .map(past -> f.concat(2, List.of(inward.apply(past), x)))
            .orElseGet(() -> x.pad(2, kept, 0));
    Term y =
        history.apply(
            "Conv",
            Attributes.EMPTY.with("group", x.dim(1)).withInts("dilations", dilation),
            f.input(1),
            f.orAbsent(2));
    List<Term> states =
        LongStream.rangeClosed(Math.max(1, x.dim(2) - StateWindow.size(f) + 1), x.dim(2))
            .mapToObj(end -> outward.apply(history.slice(2, end, end + kept)))
            .toList();
    return List.of(
        outward.apply(activation.equals("none") ? y : y.apply("Swish")), StateWindow.of(f, states));
  }
}
