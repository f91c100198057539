package dev.tilewright.compiler.serialise;

import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.onnx.model.Annotations;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * The pieces into which matmuls have been cut. Using the same ones again lets the backward pass be
 * reused too. Several threads may share it.
 */
public final class KnownPieces {
  private final Map<Cut, List<Op>> pieces = new ConcurrentHashMap<>();

  private record Cut(List<Tensor> operands, Tensor result, Annotations.MatMulSerialization how) {}

  public int size() {
    return pieces.size();
  }

  /** The ops that replace a matmul, in its context. */
  List<Op> of(Op matMul, Annotations.MatMulSerialization how, Supplier<List<Op>> cut) {
    return pieces
        .computeIfAbsent(new Cut(matMul.reads(), matMul.output(0), how), _ -> cut.get())
        .stream()
        .map(piece -> piece.with(matMul.context()))
        .toList();
  }
}
