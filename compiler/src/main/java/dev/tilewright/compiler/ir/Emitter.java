package dev.tilewright.compiler.ir;

import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Algebra;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Use;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Appends ops in one context. As an algebra, its terms stand for {@link Tensor}s. */
public final class Emitter extends Algebra {
  /** The most integers that a constant is named by. */
  private static final int SHORT_LIST = 16;

  private final List<Op> ops;
  private final Op.Context context;
  private final String name;

  /** Appends to a list; the results all get the given name. */
  public Emitter(List<Op> ops, Op.Context context, String name) {
    this.ops = ops;
    this.context = context;
    this.name = name;
  }

  public Op.Context context() {
    return context;
  }

  public Emitter named(String other) {
    return new Emitter(ops, context, other);
  }

  public void add(
      Action action,
      List<? extends @Nullable Tensor> inputs,
      List<? extends @Nullable Tensor> outputs) {
    ops.add(new Op(action, inputs, outputs, context));
  }

  /** An op whose one result has a given type and shape. */
  public Tensor emit(Operator operator, TensorInfo result, @Nullable Tensor... inputs) {
    Tensor output = Tensor.activation(name, result);
    add(new Action.Compute(operator), Arrays.asList(inputs), List.of(output));
    return output;
  }

  /** An op with one result, whose shape follows from its inputs. */
  public Tensor op(Operator operator, Tensor... inputs) {
    List<Term> operands = Stream.of(inputs).map(this::term).toList();
    return tensor(
        node(
                operator.domain(),
                operator.type(),
                operator.opset(),
                operator.attributes(),
                1,
                operands)
            .getFirst());
  }

  public Term term(Tensor tensor) {
    return new Term(this, tensor, facts(tensor));
  }

  public static Tensor tensor(Term term) {
    return (Tensor) term.tensor();
  }

  /** The tensors of some terms, with null for an absent one. */
  public static List<@Nullable Tensor> operands(List<Term> terms) {
    List<@Nullable Tensor> tensors = new ArrayList<>(terms.size());
    terms.forEach(term -> tensors.add(term.isAbsent() ? null : tensor(term)));
    return tensors;
  }

  /** What inference may know of a tensor. */
  public static Value facts(Tensor tensor) {
    NdArray known = tensor.known();
    return known != null
        ? Value.of(known)
        : tensor.isDynamic() ? Value.UNKNOWN : Value.of(tensor.info());
  }

  /** A single number or a short list is named by its value. */
  @Override
  public Term constant(NdArray values) {
    String label = name + "/constant";
    if (values.type().isFloat() && values.shape().rank() == 0) {
      label = String.valueOf(values.getDouble(0));
    } else if (values.type().isInteger() && values.size() <= SHORT_LIST) {
      label = Arrays.toString(values.toLongs());
    }
    return term(Tensor.constant(label, values));
  }

  @Override
  protected List<Value> accept(String type, Inferred inferred) {
    if (inferred instanceof Inferred.Outputs(List<Value> values)) {
      return values;
    }
    throw new ModelException(
        Culprits.error(
            "Cannot compile the %s pass (%s: %s)"
                .formatted(context.origin().pass(), type, inferred.obstacle()),
            List.of(Op.around(new Action.Copy(), context)),
            "Make the operands that decide shapes constant."));
  }

  @Override
  protected List<Term> write(Use node, List<Term> operands) {
    List<Term> results = new ArrayList<>();
    for (Optional<Value> output : node.outputs()) {
      Value value = output.orElseThrow();
      results.add(new Term(this, Tensor.activation(name, value.info().orElseThrow()), value));
    }
    add(
        new Action.Compute(
            new Operator(node.domain(), node.type(), node.opset(), node.attributes())),
        operands(operands),
        operands(results));
    return results;
  }
}
