package dev.tilewright.compiler.ir;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Use;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A formula around an operator on tensors of the IR, whose nodes go to an {@link Emitter}. */
public class OpFormula extends Formula {
  private final List<? extends @Nullable Tensor> inputs;
  private Emitter emit;

  /** An omitted input or output is null. */
  public OpFormula(
      Emitter emit,
      Operator operator,
      List<? extends @Nullable Tensor> inputs,
      List<? extends @Nullable Tensor> outputs) {
    super(
        operator.use(Use.valuesOf(inputs, Emitter::facts), Use.valuesOf(outputs, Emitter::facts)));
    this.emit = emit;
    this.inputs = inputs;
  }

  public Emitter emitter() {
    return emit;
  }

  /** Builds a term whose tensors, and those on the way to it, have a name of their own. */
  protected Term named(String name, Supplier<Term> build) {
    Emitter usual = emit;
    emit = usual.named(name);
    Term result = build.get();
    emit = usual;
    return result;
  }

  /** A null tensor is an absent term. */
  public Term term(@Nullable Tensor tensor) {
    return tensor == null ? absent() : new Term(this, tensor, Emitter.facts(tensor));
  }

  public List<Term> terms(List<Tensor> tensors) {
    return tensors.stream().map(this::term).toList();
  }

  public static List<Tensor> tensors(List<Term> terms) {
    return terms.stream().map(Emitter::tensor).toList();
  }

  /** An op whose one result has a given type and shape. */
  public Term emit(Operator operator, TensorInfo result, Term... operands) {
    return term(
        emit.emit(operator, result, Emitter.operands(List.of(operands)).toArray(new Tensor[0])));
  }

  @Override
  protected Term operand(int index) {
    return new Term(
        this, requireNonNull(inputs.get(index)), use().inputs().get(index).orElseThrow());
  }

  @Override
  public Term constant(NdArray values) {
    return emit.constant(values).in(this);
  }

  @Override
  protected List<Value> accept(String type, Inferred inferred) {
    return emit.accept(type, inferred);
  }

  @Override
  protected List<Term> write(Use node, List<Term> operands) {
    return emit.write(node, operands).stream().map(result -> result.in(this)).toList();
  }
}
