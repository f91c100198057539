package dev.tilewright.onnx.operators.standard;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.ops.EinsumEquation;
import dev.tilewright.onnx.tensor.Shape;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Einsum as transposes and one batched MatMul for each further operand. */
public final class Einsum {
  /** A tensor with a letter for each axis. */
  private record Labelled(Term tensor, String letters) {}

  private final Map<Character, Long> sizes;

  private Einsum(Map<Character, Long> sizes) {
    this.sizes = sizes;
  }

  public static EinsumEquation equation(Formula f) {
    int[] ranks = f.inputs().stream().mapToInt(Term::rank).toArray();
    return EinsumEquation.parse(f.attributes().getString("equation"), ranks);
  }

  static Term apply(Formula r) {
    List<Term> operands = r.inputs();
    EinsumEquation equation = equation(r);
    var rule = new Einsum(equation.sizes(operands.stream().map(Term::shape).toList()));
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
    long[] from = full.shape().strides();
    Shape diagonal = shape(distinct);
    long[] to = diagonal.strides();
    LongStream positions =
        LongStream.range(0, diagonal.elements())
            .map(
                i ->
                    IntStream.range(0, from.length)
                        .mapToLong(
                            axis -> {
                              int own = distinct.indexOf(letters.charAt(axis));
                              return i / to[own] % diagonal.dim(own) * from[axis];
                            })
                        .sum());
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
    return Shape.of(letters.chars().mapToLong(c -> requireNonNull(sizes.get((char) c))).toArray());
  }

  private static boolean has(String letters, int letter) {
    return letters.indexOf(letter) >= 0;
  }

  /** The distinct letters that are wanted, in their order. */
  public static String select(String letters, IntPredicate wanted) {
    return letters
        .chars()
        .distinct()
        .filter(wanted)
        .mapToObj(Character::toString)
        .collect(Collectors.joining());
  }
}
