package dev.tilewright.compiler.gradient;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.OpFormula;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One forward op as its gradient rule sees it, and the place where the rule puts the gradients of
 * its inputs.
 */
public final class Backward extends OpFormula {
  /** Stands in for the operator of a collective, which has none. */
  private static final Operator PLAIN = Operator.standard("Identity", Attributes.EMPTY);

  private final Op op;
  private final Function<Tensor, @Nullable Tensor> gradients;
  private final Predicate<Tensor> wanted;
  private final BiConsumer<Tensor, Tensor> receiver;

  public Backward(
      Op op,
      Emitter emit,
      Function<Tensor, @Nullable Tensor> gradients,
      Predicate<Tensor> wanted,
      BiConsumer<Tensor, Tensor> receiver) {
    super(emit, requireNonNullElse(op.operator(), PLAIN), op.inputs(), op.outputs());
    this.op = op;
    this.gradients = gradients;
    this.wanted = wanted;
    this.receiver = receiver;
  }

  Operator operator() {
    return requireNonNull(op.operator());
  }

  Term x() {
    return input(0);
  }

  Term y() {
    return y(0);
  }

  /** An output, which may be absent. */
  Term y(int output) {
    return term(op.optionalOutput(output));
  }

  Term dy() {
    return dy(0);
  }

  /** An output's gradient, which is zero if the loss does not depend on it. */
  Term dy(int output) {
    return optionalDy(output).orElseGet(() -> filled(result(output), 0));
  }

  Optional<Term> optionalDy(int output) {
    return Optional.ofNullable(op.optionalOutput(output)).map(gradients).map(this::term);
  }

  boolean wants(int input) {
    return has(input) && wanted.test(op.input(input));
  }

  /** A tensor for the gradient of a term, which an op with several results will write. */
  Term gradientFor(Term x) {
    Tensor tensor = Emitter.tensor(x);
    return term(tensor.like(Ir.GRADIENT_PREFIX + tensor.name()));
  }

  /** An op with several results. */
  void emit(Operator operator, List<Term> operands, List<Term> results) {
    emitter()
        .add(new Action.Compute(operator), Emitter.operands(operands), Emitter.operands(results));
  }

  /** The gradient of the first input, by an op that has the attributes for it. */
  Term dx(InternalOp gradient, Attributes attributes, Term... operands) {
    return emit(gradient.with(attributes), x().info(), operands);
  }

  /** Each index along an axis of a term, in a shape that broadcasts to the term's. */
  Term positions(Term x, int axis) {
    return longs(LongStream.range(0, x.dim(axis)).toArray())
        .reshape(Broadcast.along(axis, x.shape()));
  }

  /**
   * Builds an input's gradient if it is wanted. It is summed down to the input's shape where the op
   * broadcast it.
   */
  void give(int input, Supplier<Term> gradient) {
    if (wants(input)) {
      Tensor x = op.input(input);
      Term fitted = named(Ir.GRADIENT_PREFIX + x.name(), () -> fit(gradient.get(), x.info()));
      receiver.accept(x, Emitter.tensor(fitted));
    }
  }

  void giveEach(IntFunction<Term> gradient) {
    IntStream.range(0, inputCount()).forEach(i -> give(i, () -> gradient.apply(i)));
  }

  private static Term fit(Term raw, TensorInfo x) {
    return (raw.info().elements() == x.elements() ? raw.reshape(x.shape()) : raw.sumTo(x.shape()))
        .cast(x.type());
  }

  @Override
  protected RuntimeException notConstant(Term input, String role) {
    return unsupported("its input '" + input.tensor() + "' is not constant");
  }

  ModelException unsupported(String why) {
    return new ModelException(
        "There is no gradient for " + Culprits.describe(List.of(op)) + " because " + why,
        "Put an ai.graphcore Detach after it, or replace it.",
        Culprits.nodes(List.of(op)));
  }
}
