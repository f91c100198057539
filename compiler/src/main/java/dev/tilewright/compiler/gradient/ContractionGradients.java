package dev.tilewright.compiler.gradient;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.EinsumEquation;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Gradients of matmuls, Einsum and the recurrent layers. Each is planned like its forward op, whose
 * hints it inherits.
 */
final class ContractionGradients {
  private ContractionGradients() {}

  static void addTo(GradientRules rules) {
    rules.onnx("MatMul", ContractionGradients::matMul);
    rules.onnx("Gemm", ContractionGradients::gemm);
    rules.onnx(
        "Einsum",
        b ->
            IntStream.range(0, b.op().inputs().size())
                .forEach(i -> b.give(i, e -> einsum(b, e, i))));
    rules.onnx("LSTM GRU RNN", ContractionGradients::recurrent);
  }

  private static void matMul(Backward b) {
    Emitter shared = b.emit();
    Shape left = b.x(0).rank() == 1 ? Shape.of(1, b.x(0).dim(0)) : b.x(0).shape();
    Shape right = b.x(1).rank() == 1 ? Shape.of(b.x(1).dim(0), 1) : b.x(1).shape();
    if (right.rank() == 2) {
      // With one matrix for the whole batch, the batch is just more rows, and the weights' gradient
      // needs no reduction.
      left = Shape.of(left.slice(0, left.rank() - 1).elements(), left.dim(-1));
    }
    int rank = Math.max(left.rank(), right.rank());
    Tensor a = shared.reshape(b.x(0), padded(left, rank));
    Tensor w = shared.reshape(b.x(1), padded(right, rank));
    Tensor dy = shared.reshape(b.dy(), batched(a, w, a.dim(-2), w.dim(-1)));
    b.give(0, e -> e.sumTo(product(e, dy, false, w, true, 0), a.shape()));
    b.give(1, e -> e.sumTo(product(e, a, true, dy, false, 1), w.shape()));
  }

  private static void gemm(Backward b) {
    boolean transA = b.attributes().getBoolean("transA", false);
    boolean transB = b.attributes().getBoolean("transB", false);
    float alpha = b.attributes().getFloat("alpha", 1);
    Tensor dy = b.dy();
    b.give(
        0,
        e ->
            e.times(
                transA
                    ? product(e, b.x(1), transB, dy, true, 0)
                    : product(e, dy, false, b.x(1), !transB, 0),
                alpha));
    b.give(
        1,
        e ->
            e.times(
                transB
                    ? product(e, dy, true, b.x(0), transA, 1)
                    : product(e, b.x(0), !transA, dy, false, 1),
                alpha));
    b.give(2, e -> e.times(e.sumTo(dy, b.x(2).shape()), b.attributes().getFloat("beta", 1)));
  }

  private static Tensor product(
      Emitter e, Tensor a, boolean transA, Tensor b, boolean transB, int operand) {
    Attributes attributes =
        Attributes.EMPTY
            .with("transA", transA ? 1 : 0)
            .with("transB", transB ? 1 : 0)
            .with("operand", operand);
    return e.emit(
        InternalOp.MATMUL_GRAD.with(attributes),
        a.info().withShape(batched(a, b, a.dim(transA ? -1 : -2), b.dim(transB ? -2 : -1))),
        a,
        e.cast(b, a.type()));
  }

  private static Shape batched(Tensor a, Tensor b, long rows, long columns) {
    Shape batch = Broadcast.of(a.shape().slice(0, a.rank() - 2), b.shape().slice(0, b.rank() - 2));
    return Shape.of(
        LongStream.concat(LongStream.of(batch.dims()), LongStream.of(rows, columns)).toArray());
  }

  /** A shape with leading ones up to a rank. */
  static Shape padded(Shape shape, int rank) {
    return Shape.of(
        LongStream.concat(
                LongStream.generate(() -> 1).limit(rank - shape.rank()),
                LongStream.of(shape.dims()))
            .toArray());
  }

  /**
   * Contracts dy with the other operands. Axes that only this operand has were summed away, so the
   * gradient is constant along them.
   */
  private static Tensor einsum(Backward b, Emitter e, int input) {
    List<Tensor> operands = new ArrayList<>(b.op().reads());
    EinsumEquation equation =
        EinsumEquation.parse(
            b.attributes().getString("equation"),
            operands.stream().mapToInt(Tensor::rank).toArray());
    List<String> terms = new ArrayList<>(equation.inputs());
    String own = terms.set(input, equation.output());
    operands.set(input, b.dy());
    String reachable = String.join("", terms);
    String kept =
        own.chars()
            .distinct()
            .filter(c -> reachable.indexOf(c) >= 0)
            .mapToObj(Character::toString)
            .collect(Collectors.joining());
    Tensor contracted =
        e.op(
                Operator.standard(
                    "Einsum",
                    Attributes.EMPTY.with(
                        "equation", inLetters(String.join(",", terms) + "->" + kept))),
                1,
                operands)
            .getFirst();
    Tensor dx =
        e.reshape(
            contracted,
            IntStream.range(0, own.length())
                .mapToLong(
                    i ->
                        own.indexOf(own.charAt(i)) == i && kept.indexOf(own.charAt(i)) >= 0
                            ? contracted.dim(kept.indexOf(own.charAt(i)))
                            : 1)
                .toArray());
    Tensor x = b.x(input);
    for (int axis = 0; axis < own.length(); axis++) {
      int first = own.indexOf(own.charAt(axis));
      if (first != axis) {
        dx = e.masked(e.op("Equal", positions(e, x, first), positions(e, x, axis)), dx);
      }
    }
    return e.expand(dx, Broadcast.of(dx.shape(), x.shape()));
  }

  /** Each element's index along an axis, in a shape that broadcasts to the tensor's. */
  static Tensor positions(Emitter e, Tensor x, int axis) {
    return e.reshape(
        e.longs(LongStream.range(0, x.dim(axis)).toArray()),
        padded(Shape.SCALAR, x.rank()).withDim(axis, x.dim(axis)));
  }

  /**
   * The parser names the axes of an ellipsis with other characters, which an equation cannot hold.
   */
  private static String inLetters(String equation) {
    String names =
        equation
            .replaceAll(",|->", "")
            .chars()
            .distinct()
            .mapToObj(Character::toString)
            .collect(Collectors.joining());
    return equation
        .chars()
        .map(c -> names.indexOf(c) < 0 ? c : 'a' + names.indexOf(c))
        .mapToObj(Character::toString)
        .collect(Collectors.joining());
  }

  private static void recurrent(Backward b) {
    int[] differentiable = {0, 1, 2, 3, 5, 6, 7};
    List<@Nullable Tensor> inputs = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      inputs.add(b.op().optionalInput(i));
    }
    inputs.add(b.op().optionalOutput(0));
    for (int i = 0; i < 3; i++) {
      inputs.add(b.optionalDy(i));
    }
    List<@Nullable Tensor> outputs = new ArrayList<>();
    for (int input : differentiable) {
      outputs.add(b.wants(input) ? b.x(input).like(Ir.GRADIENT_PREFIX + b.x(input).name()) : null);
    }
    b.emit()
        .add(
            new Action.Compute(
                InternalOp.RECURRENT_GRAD.with(b.attributes().with("of", b.operator().type()))),
            inputs,
            outputs);
    IntStream.range(0, differentiable.length)
        .forEach(i -> b.give(differentiable[i], _ -> requireNonNull(outputs.get(i))));
  }
}
