package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.tensor.Dim;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * An LSTM with weights of bytes. Its input is rounded to bytes by its range, and so is its state at
 * every step, which only steps that are written out can do.
 */
final class QuantisedLstm {
  private static final int GATES = 4;

  /** More steps than this would make a graph that PopART takes hours over. */
  private static final long MOST_STEPS = 1024;

  private QuantisedLstm() {}

  static void define(Definitions ops) {
    ops.add("DynamicQuantizeLSTM", QuantisedLstm::shapes)
        .is(Trait.RECURRENT, Trait.NO_GRADIENT)
        .asSeveral(QuantisedLstm::decompose);
  }

  private static List<Value> shapes(Call call) {
    List<Dim> x = call.dims(0, 3, 3);
    List<Dim> recurrent = call.dims(2, 3, 3);
    call.expect(1, List.of(recurrent.get(0), x.get(2), recurrent.get(2)));
    List<Dim> state = List.of(recurrent.get(0), x.get(1), recurrent.get(1));
    return call.givesEach(List.of(Dims.insert(state, 0, x.get(0)), state, state));
  }

  private static List<Term> decompose(Formula f) {
    long steps = f.input(0).dim(0);
    f.require(steps <= MOST_STEPS, "more than " + MOST_STEPS + " steps");
    f.require(!f.has(4), "sequence_lens");
    f.require(
        !f.has(7)
            && !f.flag("input_forget")
            && !f.attributes().has("clip")
            && !f.attributes().has("activations"),
        "peepholes, input_forget, clip or other activations");
    boolean reversed = f.attributes().getString("direction", "forward").equals("reverse");
    List<List<Term>> directions =
        LongStream.range(0, f.input(1).dim(0))
            .mapToObj(direction -> run(f, direction, reversed || direction == 1))
            .toList();
    return IntStream.range(0, 3)
        .mapToObj(i -> f.stack(i == 0 ? 1 : 0, directions.stream().map(own -> own.get(i)).toList()))
        .toList();
  }

  /** Every step's output, the last one and the last cell. */
  private static List<Term> run(Formula f, long direction, boolean backwards) {
    IntFunction<Term> own = input -> f.input(input).gather(0, f.index(direction));
    long size = f.input(2).dim(1);
    IntFunction<Term> initial =
        input -> f.has(input) ? own.apply(input) : f.zeros(f.input(0).dim(1), size);
    BiFunction<Term, Integer, Term> product =
        (x, weights) ->
            LinearQuantised.dynamicProduct(
                f,
                x,
                own.apply(weights),
                own.apply(6 + 2 * weights),
                Optional.of(own.apply(7 + 2 * weights)));
    Term driven = product.apply(f.input(0), 1);
    if (f.has(3)) {
      driven = driven.plus(own.apply(3).reshape(2, -1).sum(0));
    }
    Term hidden = initial.apply(5);
    Term cell = initial.apply(6);
    List<Term> outputs = new ArrayList<>();
    long steps = driven.dim(0);
    for (long step = 0; step < steps; step++) {
      // In the order input, output, forget, cell.
      List<Term> gates =
          driven
              .gather(0, f.index(backwards ? steps - 1 - step : step))
              .plus(product.apply(hidden, 2))
              .split(1, LongStream.generate(() -> size).limit(GATES).toArray());
      cell =
          cell.times(gates.get(2).apply("Sigmoid"))
              .plus(gates.get(0).apply("Sigmoid").times(gates.get(3).apply("Tanh")));
      hidden = gates.get(1).apply("Sigmoid").times(cell.apply("Tanh"));
      outputs.add(hidden);
    }
    return List.of(f.stack(0, backwards ? outputs.reversed() : outputs), hidden, cell);
  }
}
