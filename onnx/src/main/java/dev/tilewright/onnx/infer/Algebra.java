package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongToDoubleFunction;

/**
 * The one language in which graphs are built, by decompositions, gradients, the executor, the
 * export and the passes alike. It makes constants and nodes, infers their results and folds what is
 * constant; its {@link Term terms} write the same from left to right. A subclass says only where
 * the nodes go.
 */
public abstract class Algebra {
  /** The first opset in which Split, Unsqueeze and ReduceSum take their lists as inputs. */
  private static final int LISTS_AS_INPUTS = 13;

  public abstract Term constant(NdArray values);

  /** Adds a node whose results have been inferred, and are not all constant. */
  protected abstract List<Term> write(Use node, List<Term> operands);

  /** The opset at which a standard operator is written. */
  protected int opsetFor(String type, Attributes attributes, List<Term> operands) {
    return Expansion.OPSET;
  }

  /** The results of a node. Throws if it cannot be written. */
  protected List<Value> accept(String type, Inferred inferred) {
    return inferred.orThrow();
  }

  /** A standard operator. */
  public List<Term> node(String type, Attributes attributes, int count, List<Term> operands) {
    int opset = opsetFor(type, attributes, operands);
    return node(Domains.ONNX, type, opset, attributes, count, operands);
  }

  /** An operator of any domain. */
  public List<Term> node(
      String domain,
      String type,
      int opset,
      Attributes attributes,
      int count,
      List<Term> operands) {
    int given = operands.size();
    while (given > 0 && operands.get(given - 1).isAbsent()) {
      given--;
    }
    List<Optional<Value>> inputs = Use.valuesOf(operands.subList(0, given));
    List<Value> values =
        accept(type, NodeInference.infer(domain, type, opset, attributes, count, inputs));
    if (values.stream().allMatch(value -> value.constant().isPresent())) {
      return values.stream().map(value -> constant(value.constant().orElseThrow())).toList();
    }
    List<Optional<Value>> outputs = values.stream().map(Optional::of).toList();
    return write(
        new Use(domain, type, opset, attributes, inputs, outputs), operands.subList(0, given));
  }

  /** A standard operator with one result. */
  public Term apply(String type, Attributes attributes, List<Term> operands) {
    return node(type, attributes, 1, operands).getFirst();
  }

  /** An operator with a list that older opsets give as an attribute and newer ones as an input. */
  List<Term> withList(String type, Attributes others, int count, Term x, String name, long[] list) {
    return opsetFor(type, others, List.of(x)) < LISTS_AS_INPUTS
        ? node(type, others.withInts(name, list), count, List.of(x))
        : node(type, others, count, List.of(x, longs(list)));
  }

  /** Gives up unless the decomposition that is being written covers this use. */
  public void require(boolean covered, String feature) {
    if (!covered) {
      throw new NoDecomposition("its decomposition does not cover " + feature);
    }
  }

  /** The place of an omitted optional input. */
  public Term absent() {
    return new Term(this, "", Value.UNKNOWN);
  }

  /** The type of the numbers that are given none. */
  public ElementType floatType() {
    return ElementType.FLOAT32;
  }

  public Term number(double value) {
    return number(floatType(), value);
  }

  public Term number(ElementType type, double value) {
    return constant(NdArray.scalar(type, value));
  }

  public Term index(long value) {
    return constant(NdArray.ofLongs(Shape.SCALAR, value));
  }

  public Term longs(long... values) {
    return constant(NdArray.vector(values));
  }

  /** The indices from 0 up to the count. */
  public Term range(long count) {
    return index(0).apply("Range", index(count), index(1));
  }

  public Term zeros(long... dims) {
    return number(0).expand(dims);
  }

  public Term ones(long... dims) {
    return number(1).expand(dims);
  }

  public Term filled(TensorInfo info, double value) {
    return number(info.type(), value).expand(info.shape());
  }

  /** A constant with each element worked out from its position in row-major order. */
  public Term table(TensorInfo info, LongToDoubleFunction element) {
    NdArray values = NdArray.zeros(info);
    for (long i = 0; i < values.size(); i++) {
      values.setDouble(i, element.applyAsDouble(i));
    }
    return constant(values);
  }

  public Term concat(int axis, List<Term> parts) {
    return parts.size() == 1
        ? parts.getFirst()
        : apply("Concat", Attributes.EMPTY.with("axis", axis), parts);
  }

  /** Joins tensors along a new axis, which is counted from the front. */
  public Term stack(int axis, List<Term> parts) {
    List<Term> slices = new ArrayList<>();
    for (Term part : parts) {
      List<Long> dims = new ArrayList<>(part.shape().toList());
      dims.add(axis, 1L);
      slices.add(part.reshape(Shape.of(dims)));
    }
    return concat(axis, slices);
  }
}
