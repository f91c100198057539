package dev.tilewright.compiler.gradient;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One forward op as its gradient rule sees it, and the place where the rule puts the gradients of
 * its inputs.
 */
public final class Backward {
  private final Op op;
  private final Emitter emit;
  private final Function<Tensor, @Nullable Tensor> gradients;
  private final Predicate<Tensor> wanted;
  private final BiConsumer<Tensor, Tensor> receiver;

  public Backward(
      Op op,
      Emitter emit,
      Function<Tensor, @Nullable Tensor> gradients,
      Predicate<Tensor> wanted,
      BiConsumer<Tensor, Tensor> receiver) {
    this.op = op;
    this.emit = emit;
    this.gradients = gradients;
    this.wanted = wanted;
    this.receiver = receiver;
  }

  Op op() {
    return op;
  }

  Operator operator() {
    return requireNonNull(op.operator());
  }

  Attributes attributes() {
    return operator().attributes();
  }

  /** For what several inputs' gradients share. */
  Emitter emit() {
    return emit;
  }

  Tensor x(int input) {
    return op.input(input);
  }

  Tensor y() {
    return op.output(0);
  }

  /** The axis attribute, counted from the front of the first input. */
  int axis(int fallback) {
    return Math.floorMod(attributes().getInt("axis", fallback), x(0).rank());
  }

  /** The elements of an input that decides shapes, if it is present. */
  Optional<NdArray> known(int input) {
    Tensor tensor = op.optionalInput(input);
    if (tensor != null && tensor.known() == null) {
      throw unsupported("its input '" + tensor.name() + "' is not constant");
    }
    return Optional.ofNullable(tensor == null ? null : tensor.known());
  }

  Tensor dy() {
    return dy(0);
  }

  /** An output's gradient, which is zero if the loss does not depend on it. */
  Tensor dy(int output) {
    Tensor gradient = optionalDy(output);
    return gradient != null ? gradient : emit.filled(op.output(output).info(), 0);
  }

  @Nullable Tensor optionalDy(int output) {
    Tensor tensor = op.optionalOutput(output);
    return tensor == null ? null : gradients.apply(tensor);
  }

  boolean wants(int input) {
    Tensor tensor = op.optionalInput(input);
    return tensor != null && wanted.test(tensor);
  }

  /**
   * Builds an input's gradient if it is wanted. It is summed down to the input's shape where the op
   * broadcast it.
   */
  void give(int input, Function<Emitter, Tensor> gradient) {
    if (wants(input)) {
      Tensor x = x(input);
      Emitter named = emit.named(Ir.GRADIENT_PREFIX + x.name());
      Tensor raw = gradient.apply(named);
      receiver.accept(
          x,
          named.cast(
              raw.info().elements() == x.info().elements()
                  ? named.reshape(raw, x.shape())
                  : named.sumTo(raw, x.shape()),
              x.type()));
    }
  }

  /** Refuses a rule that covers only the first output when the loss depends on another. */
  void requireOnlyFirstOutput() {
    if (IntStream.range(1, op.outputs().size()).anyMatch(output -> optionalDy(output) != null)) {
      throw unsupported("the loss depends on its statistics");
    }
  }

  ModelException unsupported(String why) {
    return new ModelException(
        "There is no gradient for " + Culprits.describe(List.of(op)) + " because " + why,
        "Put an ai.graphcore Detach after it, or replace it.",
        Culprits.nodes(List.of(op)));
  }
}
