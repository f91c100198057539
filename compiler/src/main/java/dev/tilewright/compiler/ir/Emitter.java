package dev.tilewright.compiler.ir;

import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.formula.Algebra;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Appends ops in one context, inferring the shapes of standard operators and folding those that are
 * constant.
 */
public final class Emitter implements Algebra<Tensor> {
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

  public Tensor op(String type, @Nullable Tensor... inputs) {
    return op(type, Attributes.EMPTY, inputs);
  }

  public Tensor op(String type, Attributes attributes, @Nullable Tensor... inputs) {
    return op(Operator.standard(type, attributes), 1, Arrays.asList(inputs)).getFirst();
  }

  /** An operator whose results' shapes follow from its inputs. */
  public List<Tensor> op(
      Operator operator, int resultCount, List<? extends @Nullable Tensor> inputs) {
    List<Optional<Value>> operands = new ArrayList<>();
    for (Tensor input : inputs) {
      operands.add(Optional.ofNullable(input).map(Emitter::facts));
    }
    Inferred inferred =
        NodeInference.infer(
            operator.domain(),
            operator.type(),
            operator.opset(),
            operator.attributes(),
            resultCount,
            operands);
    if (!(inferred instanceof Inferred.Outputs(List<Value> values))) {
      String cause =
          inferred instanceof Inferred.Mismatch(String message)
              ? message
              : "a shape depends on data";
      throw new ModelException(
          Culprits.error(
              "Cannot compile the "
                  + context.origin().pass()
                  + " pass ("
                  + operator.type()
                  + ": "
                  + cause
                  + ")",
              List.of(Op.around(new Action.Copy(), context)),
              "Make the operands that decide shapes constant."));
    }
    if (values.stream().allMatch(value -> value.constant().isPresent())) {
      return values.stream()
          .map(value -> Tensor.constant(name, value.constant().orElseThrow()))
          .toList();
    }
    List<Tensor> results =
        values.stream().map(value -> Tensor.activation(name, value.info().orElseThrow())).toList();
    add(new Action.Compute(operator), inputs, results);
    return results;
  }

  @Override
  public Optional<TensorInfo> infoOf(Tensor x) {
    return x.isDynamic() ? Optional.empty() : Optional.of(x.info());
  }

  @Override
  public Optional<NdArray> known(Tensor x) {
    return Optional.ofNullable(x.known());
  }

  @Override
  public Tensor constant(NdArray values) {
    return Tensor.constant(name + "/constant", values);
  }

  @Override
  public Tensor apply(String type, Attributes attributes, List<Tensor> operands) {
    return op(Operator.standard(type, attributes), 1, operands).getFirst();
  }

  @Override
  public List<Tensor> split(Tensor x, int axis, long[] sizes) {
    return op(
        Operator.standard("Split", Attributes.EMPTY.with("axis", axis)),
        sizes.length,
        List.of(x, longs(sizes)));
  }

  /** What inference may know of a tensor. */
  public static Value facts(Tensor tensor) {
    NdArray known = tensor.known();
    return known == null ? Value.of(tensor.info()) : Value.of(known);
  }

  public Tensor number(ElementType type, double value) {
    return Tensor.constant(String.valueOf(value), NdArray.scalar(type, value));
  }

  @Override
  public Tensor number(Tensor like, double value) {
    return number(like.type(), value);
  }

  @Override
  public Tensor longs(long... values) {
    return Tensor.constant(Arrays.toString(values), NdArray.vector(values));
  }

  public Tensor filled(TensorInfo info, double value) {
    return expand(number(info.type(), value), info.shape());
  }

  public Tensor plus(Tensor a, Tensor b) {
    return op("Add", a, b);
  }

  public Tensor minus(Tensor a, Tensor b) {
    return op("Sub", a, b);
  }

  public Tensor times(Tensor a, Tensor b) {
    return op("Mul", a, b);
  }

  public Tensor over(Tensor a, Tensor b) {
    return op("Div", a, b);
  }

  /** A tensor where a condition holds, and zero elsewhere. */
  public Tensor masked(Tensor condition, Tensor x) {
    return op("Where", condition, x, number(x.type(), 0));
  }

  /** Moves one axis to another position. */
  public Tensor moveAxis(Tensor x, int from, int to) {
    List<Long> order =
        LongStream.range(0, x.rank()).boxed().collect(Collectors.toCollection(ArrayList::new));
    order.add(to, order.remove(from));
    return from == to ? x : transpose(x, order.stream().mapToLong(Long::longValue).toArray());
  }

  /** The sum over some axes, which are kept with length 1. */
  public Tensor sum(Tensor x, long... axes) {
    return axes.length == 0 ? x : op("ReduceSum", x, longs(axes));
  }

  /** Undoes broadcasting: sums a tensor down to a shape that broadcasts to its own. */
  public Tensor sumTo(Tensor x, Shape shape) {
    int added = x.rank() - shape.rank();
    long[] axes =
        IntStream.range(0, x.rank())
            .filter(axis -> x.dim(axis) != 1 && (axis < added || shape.dim(axis - added) == 1))
            .asLongStream()
            .toArray();
    return reshape(sum(x, axes), shape);
  }
}
