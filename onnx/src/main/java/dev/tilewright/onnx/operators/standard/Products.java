package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Trait.*;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.EinsumEquation;
import dev.tilewright.onnx.tensor.Dim;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Matrix products and the recurrent layers. */
final class Products {
  private Products() {}

  static void define(Definitions ops) {
    ops.add("MatMul", call -> matMul(call, 1)).is(MATMUL);
    ops.add("MatMulInteger", call -> matMul(call, 1))
        .is(MATMUL)
        .as(f -> Quantisation.ofIntegers(f, "MatMul"));
    ops.add("QLinearMatMul", call -> matMul(call, 3))
        .is(MATMUL)
        .as(f -> Quantisation.ofQuantised(f, "MatMul"));
    ops.add("Gemm", Products::gemm).is(MATMUL);
    ops.add("Einsum", Products::einsum).is(MATMUL).as(Einsum::apply);
    ops.add("RNN", call -> recurrent(call, 1)).is(RECURRENT);
    ops.add("GRU", call -> recurrent(call, 3)).is(RECURRENT);
    ops.add("LSTM", call -> recurrent(call, 4)).is(RECURRENT);
  }

  private static List<Value> matMul(Call call, int second) {
    List<Dim> a = call.dimsAtLeast(0, 1);
    List<Dim> b = call.dimsAtLeast(second, 1);
    checkInner(a, b, a.getLast(), b.get(Math.max(0, b.size() - 2)));
    List<Dim> result =
        new ArrayList<>(
            Broadcast.of(
                a.subList(0, Math.max(0, a.size() - 2)), b.subList(0, Math.max(0, b.size() - 2))));
    if (a.size() > 1) {
      result.add(a.get(a.size() - 2));
    }
    if (b.size() > 1) {
      result.add(b.getLast());
    }
    return call.gives(result);
  }

  static void checkInner(List<Dim> a, List<Dim> b, Dim columns, Dim rows) {
    if (Dims.conflict(columns, rows)) {
      throw new IllegalArgumentException(
          "cannot multiply "
              + a
              + " by "
              + b
              + ": the inner sizes "
              + columns
              + " and "
              + rows
              + " differ");
    }
  }

  private static List<Value> gemm(Call call) {
    List<Dim> a =
        call.attributes().getBoolean("transA", false)
            ? call.dims(0, 2, 2).reversed()
            : call.dims(0, 2, 2);
    List<Dim> b =
        call.attributes().getBoolean("transB", false)
            ? call.dims(1, 2, 2).reversed()
            : call.dims(1, 2, 2);
    checkInner(a, b, a.get(1), b.get(0));
    List<Dim> result = List.of(a.get(0), b.get(1));
    if (call.has(2)
        && call.type(2).hasRank()
        && Dims.conflict(Broadcast.of(result, call.dims(2)), result)) {
      throw new IllegalArgumentException(
          "the bias " + call.dims(2) + " is larger than the product " + result);
    }
    return call.gives(result);
  }

  private static List<Value> einsum(Call call) {
    int[] ranks = IntStream.range(0, call.inputs().size()).map(i -> call.dims(i).size()).toArray();
    EinsumEquation equation = EinsumEquation.parse(call.attributes().getString("equation"), ranks);
    Map<Character, Dim> sizes = new HashMap<>();
    for (int i = 0; i < ranks.length; i++) {
      for (int axis = 0; axis < ranks[i]; axis++) {
        char letter = equation.inputs().get(i).charAt(axis);
        sizes.merge(
            letter,
            call.dims(i).get(axis),
            (a, b) -> {
              if (!a.is(1) && !b.is(1) && Dims.conflict(a, b)) {
                throw new IllegalArgumentException(
                    "in " + equation + ", " + letter + " is both " + a + " and " + b);
              }
              return a.is(1) ? b : b.is(1) ? a : Dims.better(a, b);
            });
      }
    }
    return call.gives(
        equation
            .output()
            .chars()
            .mapToObj(letter -> sizes.getOrDefault((char) letter, Dim.unknown()))
            .toList());
  }

  private static List<Value> recurrent(Call call, int gates) {
    List<Dim> x = call.dims(0, 3, 3);
    boolean batchFirst = call.attributes().getBoolean("layout", false);
    Dim steps = x.get(batchFirst ? 1 : 0);
    Dim batch = x.get(batchFirst ? 0 : 1);
    Dim hidden =
        call.attributes().has("hidden_size")
            ? Dim.of(call.attributes().getLong("hidden_size"))
            : call.dims(2, 3, 3).get(2);
    Dim directions =
        Dim.of(call.attributes().getString("direction", "forward").equals("bidirectional") ? 2 : 1);
    call.expect(1, List.of(directions, hidden.times(Dim.of(gates)), x.get(2)));
    call.expect(2, List.of(directions, hidden.times(Dim.of(gates)), hidden));
    List<Dim> all =
        batchFirst
            ? List.of(batch, steps, directions, hidden)
            : List.of(steps, directions, batch, hidden);
    List<Dim> last =
        batchFirst ? List.of(batch, directions, hidden) : List.of(directions, batch, hidden);
    return call.givesEach(List.of(all, last, last));
  }
}
