package dev.tilewright.device.expand;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The standard nodes of one expansion, as they are being written, and the operands that they start
 * from.
 */
final class Recipe {
  private final Operator operator;
  private final List<@Nullable TensorInfo> inputs;
  private final List<@Nullable TensorInfo> outputs;
  private final List<Expansion.Node> nodes = new ArrayList<>();
  private final Map<String, NdArray> constants = new LinkedHashMap<>();
  private final Map<Double, Term> numbers = new HashMap<>();
  private int names;

  Recipe(Operator operator, List<@Nullable TensorInfo> inputs, List<@Nullable TensorInfo> outputs) {
    this.operator = operator;
    this.inputs = inputs;
    this.outputs = outputs;
  }

  Attributes attributes() {
    return operator.attributes();
  }

  /** A float attribute, or zero. */
  double setting(String name) {
    return attributes().getFloat(name, 0);
  }

  boolean flag(String name) {
    return attributes().getInt(name, 0) != 0;
  }

  long[] ints(String name) {
    return attributes().getLongs(name);
  }

  boolean has(int input) {
    return input < inputs.size() && inputs.get(input) != null;
  }

  Term input(int index) {
    return new Term(this, Expansion.inputName(index));
  }

  /** An optional input, or zeros of the given shape. */
  Term inputOrZeros(int index, long... dims) {
    return has(index) ? input(index) : zeros(dims);
  }

  TensorInfo inputInfo(int index) {
    return requireNonNull(inputs.get(index));
  }

  Shape inputShape(int index) {
    return inputInfo(index).shape();
  }

  Shape outputShape(int index) {
    return requireNonNull(outputs.get(index)).shape();
  }

  /** The place of an omitted optional input. */
  Term absent() {
    return new Term(this, "");
  }

  Term number(double value) {
    return numbers.computeIfAbsent(
        value, _ -> constant(NdArray.ofFloats(Shape.of(), (float) value)));
  }

  Term longs(long... values) {
    return constant(NdArray.ofLongs(Shape.of(values.length), values));
  }

  Term index(long value) {
    return constant(NdArray.ofLongs(Shape.of(), value));
  }

  /** The indices from 0 up to the count. */
  Term range(long count) {
    return index(0).apply("Range", index(count), index(1));
  }

  Term zeros(long... dims) {
    return number(0).expand(dims);
  }

  Term ones(long... dims) {
    return number(1).expand(dims);
  }

  Term constant(NdArray data) {
    Term term = fresh();
    constants.put(term.name(), data);
    return term;
  }

  Term concat(int axis, List<Term> parts) {
    return node("Concat", Attributes.EMPTY.with("axis", axis), 1, parts).getFirst();
  }

  List<Term> node(String type, Attributes attributes, int resultCount, List<Term> operands) {
    List<Term> results = Stream.generate(this::fresh).limit(resultCount).toList();
    nodes.add(
        new Expansion.Node(Operator.standard(type, attributes), names(operands), names(results)));
    return results;
  }

  Expansion finish(List<Term> results) {
    return new Expansion(nodes, constants, names(results));
  }

  private Term fresh() {
    return new Term(this, "t" + names++);
  }

  private static List<String> names(List<Term> terms) {
    return terms.stream().map(Term::name).toList();
  }
}
