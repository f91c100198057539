package dev.tilewright.compiler.gradient;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Gradients of matmuls and the recurrent layers. Each is planned like its forward op, whose hints
 * it inherits.
 */
final class ContractionGradients {
  private ContractionGradients() {}

  static void addTo(GradientRules rules) {
    rules.onnx("MatMul", ContractionGradients::matMul);
    rules.onnx("Gemm", ContractionGradients::gemm);

    rules.onnx("LSTM GRU RNN", ContractionGradients::recurrent);
  }

  private static void matMul(Backward b) {
    Shape left = Broadcast.padded(b.x().shape(), 2);
    Shape right = b.input(1).rank() == 1 ? Shape.of(b.input(1).dim(0), 1) : b.input(1).shape();
    if (right.rank() == 2) {
      // With one matrix for the whole batch, the batch is just more rows, and the weights' gradient
      // needs no reduction.
      left = Shape.of(left.slice(0, left.rank() - 1).elements(), left.dim(-1));
    }
    Term a = b.x().reshape(Broadcast.padded(left, right.rank()));
    Term w = b.input(1).reshape(Broadcast.padded(right, left.rank()));
    Term dy = b.dy().reshape(productShape(a, false, w, false));
    b.give(0, () -> product(b, 0, dy, false, w, true).sumTo(a.shape()));
    b.give(1, () -> product(b, 1, a, true, dy, false).sumTo(w.shape()));
  }

  private static void gemm(Backward b) {
    boolean transA = b.flag("transA");
    boolean transB = b.flag("transB");
    double alpha = b.setting("alpha");
    Term a = b.x();
    Term w = b.input(1);
    Term dy = b.dy();
    Supplier<Term> da =
        () -> transA ? product(b, 0, w, transB, dy, true) : product(b, 0, dy, false, w, !transB);
    Supplier<Term> dw =
        () -> transB ? product(b, 1, dy, true, a, transA) : product(b, 1, a, !transA, dy, false);
    b.give(0, () -> da.get().times(alpha));
    b.give(1, () -> dw.get().times(alpha));
    b.give(2, () -> dy.sumTo(b.input(2).shape()).times(b.setting("beta")));
  }

  private static Term product(
      Backward b, int operand, Term x, boolean transA, Term y, boolean transB) {
    Attributes attributes =
        Attributes.EMPTY
            .with("transA", transA ? 1 : 0)
            .with("transB", transB ? 1 : 0)
            .with("operand", operand);
    TensorInfo result = x.info().withShape(productShape(x, transA, y, transB));
    return b.emit(InternalOp.MATMUL_GRAD.with(attributes), result, x, y.cast(x.type()));
  }

  private static Shape productShape(Term x, boolean transA, Term y, boolean transB) {
    Shape rows = x.shape().withDim(-2, x.dim(transA ? -1 : -2)).withDim(-1, 1);
    Shape columns = y.shape().withDim(-1, y.dim(transB ? -2 : -1)).withDim(-2, 1);
    return Broadcast.of(rows, columns);
  }

  private static void recurrent(Backward b) {
    List<Integer> differentiable = List.of(0, 1, 2, 3, 5, 6, 7);
    List<Term> operands = new ArrayList<>(IntStream.range(0, 8).mapToObj(b::orAbsent).toList());
    operands.add(b.y());
    IntStream.range(0, 3).forEach(i -> operands.add(b.optionalDy(i).orElse(b.absent())));
    List<Term> results =
        differentiable.stream()
            .map(i -> b.wants(i) ? b.gradientFor(b.input(i)) : b.absent())
            .toList();
    b.emit(InternalOp.RECURRENT_GRAD.with(b.attributes().with("of", b.type())), operands, results);
    b.giveEach(i -> results.get(differentiable.indexOf(i)));
  }
}
