package dev.tilewright.device.expand;

import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reverse-mode differentiation of the few matrix operations from which recurrent cells are made.
 */
final class Tape {
  private final Formula formula;
  private final Deque<Runnable> backwards = new ArrayDeque<>();

  Tape(Formula formula) {
    this.formula = formula;
  }

  /** A matrix, and the gradient that has reached it so far. */
  final class Variable {
    private final Term value;
    private @Nullable Term gradient;

    private Variable(Term value) {
      this.value = value;
    }

    void receive(Term part) {
      gradient = gradient == null ? part : gradient.plus(part);
    }

    Term gradient() {
      return gradient == null ? formula.zeros(1).apply("Expand", value.apply("Shape")) : gradient;
    }

    Variable plus(Variable other) {
      return derived(
          value.plus(other.value),
          dy -> {
            receive(dy);
            other.receive(dy);
          });
    }

    Variable times(Variable other) {
      return derived(
          value.times(other.value),
          dy -> {
            receive(dy.times(other.value));
            other.receive(dy.times(value));
          });
    }

    Variable times(Term constant) {
      return derived(value.times(constant), dy -> receive(dy.times(constant)));
    }

    /** One minus this. */
    Variable complement() {
      return derived(value.from(1), dy -> receive(dy.times(-1)));
    }

    /** This row, repeated for each sample. */
    Variable repeated(long samples) {
      return derived(value.expand(samples, 1), dy -> receive(dy.sum(0)));
    }

    /** This times the transpose of a weight matrix. */
    Variable project(Variable weights) {
      return derived(
          value.apply("Gemm", Attributes.EMPTY.with("transB", 1), weights.value),
          dy -> {
            receive(dy.matMul(weights.value));
            weights.receive(dy.apply("Gemm", Attributes.EMPTY.with("transA", 1), value));
          });
    }

    Variable clip(double bound) {
      return derived(
          value.clip(-bound, bound), dy -> receive(dy.times(value.between(-bound, bound))));
    }

    /** This times a number, plus another. */
    Variable affine(double factor, double offset) {
      return derived(value.times(factor).plus(offset), dy -> receive(dy.times(factor)));
    }

    Variable activate(String function, Attributes attributes) {
      Term y = value.apply(function, attributes);
      Definition.Slope slope = slope(function);
      return derived(
          y, dy -> receive(dy.times(slope.at().apply(slope.fromOutput() ? y : value, attributes))));
    }
  }

  static Definition.Slope slope(String function) {
    return Definition.of(Domains.ONNX, function).slope().orElseThrow();
  }

  Variable variable(Term value) {
    return new Variable(value);
  }

  /** Passes every gradient received so far back to the variables that it came from. */
  void unwind() {
    backwards.forEach(Runnable::run);
  }

  private Variable derived(Term value, Consumer<Term> backward) {
    Variable result = new Variable(value);
    backwards.push(
        () -> {
          if (result.gradient != null) {
            backward.accept(result.gradient);
          }
        });
    return result;
  }
}
