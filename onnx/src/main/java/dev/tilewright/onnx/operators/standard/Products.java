package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Call.check;
import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.tensor.Dim;
import java.util.ArrayList;
import java.util.List;

/** Matrix products and the recurrent layers. */
final class Products {
  private Products() {}

  static void define(Definitions ops) {
    ops.shaped("MatMul", call -> matMul(call, 1)).is(MATMUL);
    ops.shaped("MatMulInteger", call -> matMul(call, 1))
        .is(MATMUL)
        .as(f -> Quantisation.ofIntegers(f, "MatMul"));
    ops.shaped("QLinearMatMul", call -> matMul(call, 3))
        .is(MATMUL)
        .as(f -> Quantisation.ofQuantised(f, "MatMul"));
    ops.shaped("Gemm", Products::gemm).is(MATMUL);
    ops.shaped("Einsum", Einsum::shape).is(MATMUL).as(Einsum::apply);
    ops.add("RNN", call -> recurrent(call, 1)).is(RECURRENT);
    ops.add("GRU", call -> recurrent(call, 3)).is(RECURRENT);
    ops.add("LSTM", call -> recurrent(call, 4)).is(RECURRENT);
  }

  private static List<Dim> matMul(Call call, int second) {
    List<Dim> a = call.dimsAtLeast(0, 1);
    List<Dim> b = call.dimsAtLeast(second, 1);
    checkInner(a, b, a.getLast(), b.get(Math.max(0, b.size() - 2)));
    List<Dim> result = new ArrayList<>(Broadcast.of(batchOf(a), batchOf(b)));
    if (a.size() > 1) {
      result.add(a.get(a.size() - 2));
    }
    if (b.size() > 1) {
      result.add(b.getLast());
    }
    return result;
  }

  private static List<Dim> batchOf(List<Dim> matrices) {
    return matrices.subList(0, Math.max(0, matrices.size() - 2));
  }

  static void checkInner(List<Dim> a, List<Dim> b, Dim columns, Dim rows) {
    String mismatch = "cannot multiply %s by %s: the inner sizes %s and %s differ";
    check(!Dims.conflict(columns, rows), mismatch, a, b, columns, rows);
  }

  private static List<Dim> gemm(Call call) {
    List<Dim> a = call.flag("transA") ? call.dims(0, 2, 2).reversed() : call.dims(0, 2, 2);
    List<Dim> b = call.flag("transB") ? call.dims(1, 2, 2).reversed() : call.dims(1, 2, 2);
    checkInner(a, b, a.get(1), b.get(0));
    List<Dim> result = List.of(a.get(0), b.get(1));
    call.expectWithin(2, result, "the bias %s is larger than the product %s");
    return result;
  }

  private static List<Value> recurrent(Call call, int gates) {
    List<Dim> x = call.dims(0, 3, 3);
    boolean batchFirst = call.flag("layout");
    Dim steps = x.get(batchFirst ? 1 : 0);
    Dim batch = x.get(batchFirst ? 0 : 1);
    Dim hidden =
        call.attributes().has("hidden_size")
            ? Dim.of(call.integer("hidden_size"))
            : call.dims(2, 3, 3).get(2);
    Dim directions = Dim.of(call.text("direction").equals("bidirectional") ? 2 : 1);
    call.expect(1, List.of(directions, hidden.times(Dim.of(gates)), x.get(2)));
    call.expect(2, List.of(directions, hidden.times(Dim.of(gates)), hidden));
    List<Dim> last =
        batchFirst ? List.of(batch, directions, hidden) : List.of(directions, batch, hidden);
    List<Dim> all = Dims.insert(last, batchFirst ? 1 : 0, steps);
    return call.givesEach(List.of(all, last, last));
  }
}
