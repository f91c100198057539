package dev.tilewright.onnx.operators.standard;

import static dev.tilewright.onnx.infer.Call.check;
import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.infer.Attributed;
import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.ops.EinsumEquation;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Einsum as transposes and one batched MatMul for each further operand. */
final class Einsum {
  /** A tensor with a letter for each axis. */
  private record Labelled(Term tensor, String letters) {}

  private final EinsumEquation equation;
  private final Map<Character, Dim> sizes = new HashMap<>();

  private Einsum(Attributed use, List<List<Dim>> shapes) {
    int[] ranks = shapes.stream().mapToInt(List::size).toArray();
    equation = EinsumEquation.parse(use.text("equation"), ranks);
    for (int i = 0; i < ranks.length; i++) {
      for (int axis = 0; axis < ranks[i]; axis++) {
        char letter = equation.inputs().get(i).charAt(axis);
        sizes.merge(letter, shapes.get(i).get(axis), (a, b) -> common(letter, a, b));
      }
    }
  }

  private Dim common(char letter, Dim a, Dim b) {
    boolean agree = a.is(1) || b.is(1) || !Dims.conflict(a, b);
    check(agree, "in %s, %s is both %s and %s", equation, letter, a, b);
    return a.is(1) ? b : b.is(1) ? a : Dims.better(a, b);
  }

  static List<Dim> shape(Call call) {
    List<List<Dim>> shapes = IntStream.range(0, call.inputs().size()).mapToObj(call::dims).toList();
    Einsum einsum = new Einsum(call, shapes);
    return einsum.dims(einsum.equation.output());
  }

  static Term apply(Formula r) {
    List<Term> operands = r.inputs();
    var rule = new Einsum(r, operands.stream().map(x -> Dims.of(x.shape().dims())).toList());
    EinsumEquation equation = rule.equation;
    List<String> terms = equation.inputs();
    Labelled product = rule.labelled(operands.getFirst(), terms.getFirst());
    for (int i = 1; i < terms.size(); i++) {
      String later = String.join("", terms.subList(i + 1, terms.size())) + equation.output();
      product = rule.contract(product, rule.labelled(operands.get(i), terms.get(i)), later);
    }
    return rule.arranged(product, equation.output());
  }

  /** An operand at full size, reduced to its diagonal where a letter repeats. */
  private Labelled labelled(Term tensor, String letters) {
    Term full = tensor.expand(shape(letters));
    String distinct = select(letters, _ -> true);
    if (distinct.length() == letters.length()) {
      return new Labelled(full, letters);
    }
    Shape diagonal = shape(distinct);
    long[] strides = new long[distinct.length()];
    for (int axis = 0; axis < letters.length(); axis++) {
      strides[distinct.indexOf(letters.charAt(axis))] += full.shape().strides()[axis];
    }
    LongStream positions = LongStream.of(Broadcast.positions(diagonal, 0, strides));
    return new Labelled(full.reshape(-1).pick(0, positions).reshape(diagonal), distinct);
  }

  private Labelled contract(Labelled a, Labelled b, String needed) {
    String batch = select(a.letters(), c -> has(b.letters(), c) && has(needed, c));
    String summed = select(a.letters(), c -> has(b.letters(), c) && !has(needed, c));
    String rows = select(a.letters(), c -> !has(b.letters(), c) && has(needed, c));
    String columns = select(b.letters(), c -> !has(a.letters(), c) && has(needed, c));
    Term product = matrices(a, batch, rows, summed).matMul(matrices(b, batch, summed, columns));
    return new Labelled(product.reshape(shape(batch + rows + columns)), batch + rows + columns);
  }

  private Term matrices(Labelled x, String batch, String rows, String columns) {
    return arranged(x, batch + rows + columns)
        .reshape(shape(batch).elements(), shape(rows).elements(), shape(columns).elements());
  }

  /** The tensor with these axes in this order, summed over its others. */
  private Term arranged(Labelled x, String letters) {
    long[] dropped =
        IntStream.range(0, x.letters().length())
            .filter(axis -> !has(letters, x.letters().charAt(axis)))
            .asLongStream()
            .toArray();
    String kept = select(x.letters(), c -> has(letters, c));
    Term sum = x.tensor().sum(dropped).reshape(shape(kept));
    return sum.transpose(letters.chars().mapToLong(kept::indexOf).toArray());
  }

  private Shape shape(String letters) {
    return Dims.assuming(dims(letters), 1);
  }

  private List<Dim> dims(String letters) {
    return letters.chars().mapToObj(letter -> requireNonNull(sizes.get((char) letter))).toList();
  }

  private static boolean has(String letters, int letter) {
    return letters.indexOf(letter) >= 0;
  }

  private static String select(String letters, IntPredicate wanted) {
    return EinsumEquation.text(letters.chars().distinct().filter(wanted));
  }
}
