package dev.tilewright.device.expand;

import dev.tilewright.onnx.infer.Algebra;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Use;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * An algebra that writes into another and can then be run backwards: reverse-mode differentiation
 * of the few operators from which recurrent cells are made.
 */
final class Tape extends Algebra {
  private final Algebra target;
  private final Deque<Runnable> backwards = new ArrayDeque<>();
  private final Map<Object, Term> gradients = new HashMap<>();

  Tape(Algebra target) {
    this.target = target;
  }

  @Override
  public Term constant(NdArray values) {
    return target.constant(values).in(this);
  }

  @Override
  protected List<Term> write(Use node, List<Term> operands) {
    List<Term> inputs = operands.stream().map(x -> x.in(target)).toList();
    Term y = target.apply(node.type(), node.attributes(), inputs);
    backwards.push(
        () ->
            Optional.ofNullable(gradients.get(y.tensor()))
                .ifPresent(dy -> reverse(node, inputs, y, dy)));
    return List.of(y.in(this));
  }

  /** Adds to a term's gradient. */
  void receive(Term x, Term part) {
    gradients.merge(x.tensor(), part.sumTo(x.shape()), Term::plus);
  }

  /** Passes every gradient received so far back to the terms that it came from. */
  void unwind() {
    backwards.forEach(Runnable::run);
  }

  Term gradient(Term x) {
    return Optional.ofNullable(gradients.get(x.tensor()))
        .orElseGet(() -> target.filled(x.info(), 0));
  }

  private void reverse(Use node, List<Term> inputs, Term y, Term dy) {
    Term a = inputs.getFirst();
    Term b = inputs.getLast();
    List<Term> parts =
        switch (node.type()) {
          case "Add" -> List.of(dy, dy);
          case "Sub" -> List.of(dy, dy.negated());
          case "Mul" -> List.of(dy.times(b), dy.times(a));
          // A cell multiplies only by the transposes of its weights.
          case "Gemm" ->
              List.of(dy.matMul(b), dy.apply("Gemm", Attributes.EMPTY.with("transA", 1), a));
          case "Clip" ->
              List.of(
                  a.apply("Greater", inputs.get(1)).apply("And", a.apply("Less", b)).select(dy));
          default -> {
            Definition.Slope slope = Definition.of(Domains.ONNX, node.type()).slope().orElseThrow();
            yield List.of(dy.times(slope.at().apply(slope.fromOutput() ? y : a, node)));
          }
        };
    IntStream.range(0, parts.size()).forEach(i -> receive(inputs.get(i), parts.get(i)));
  }
}
