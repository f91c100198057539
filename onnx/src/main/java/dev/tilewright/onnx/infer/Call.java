package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.Broadcast;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** One use of an operator, as a shape rule sees it. */
public record Call(
    OpSchema schema,
    int opset,
    Attributes attributes,
    int outputCount,
    List<Optional<Value>> inputs)
    implements Attributed {
  /** The most elements of an integer tensor that are tracked as separate sizes. */
  static final int MAX_ENTRIES = 64;

  /** Ends a rule that needs a rank or a value that is not known; the outputs get no shape. */
  public static final class Undecidable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Undecidable() {
      super(null, null, false, false);
    }
  }

  /** Refuses operands that do not suit the operator. */
  @SuppressWarnings("AnnotateFormatMethod") // The library does not depend on that annotation.
  public static void check(boolean suits, String format, Object... arguments) {
    if (!suits) {
      throw new IllegalArgumentException(format.formatted(arguments));
    }
  }

  /** Ends the rule as {@link Undecidable} unless something holds. */
  public static void needs(boolean known) {
    if (!known) {
      throw new Undecidable();
    }
  }

  @Override
  public Attributes defaults() {
    return schema.defaults();
  }

  public boolean has(int index) {
    return index < inputs.size() && inputs.get(index).isPresent();
  }

  public Value value(int index) {
    if (!has(index)) {
      throw new IllegalArgumentException("input " + inputName(index) + " is missing");
    }
    return inputs.get(index).orElseThrow();
  }

  private String inputName(int index) {
    return schema
        .input(index)
        .filter(port -> !port.repeats())
        .map(OpSchema.Port::name)
        .orElse(Integer.toString(index));
  }

  public TensorType type(int index) {
    return value(index).tensorType();
  }

  public List<Dim> dims(int index) {
    needs(type(index).hasRank());
    return type(index).dims();
  }

  public int rank(int index) {
    return dims(index).size();
  }

  /** The axes of an input that must have a rank from {@code least} to {@code most}. */
  public List<Dim> dims(int index, int least, int most) {
    List<Dim> dims = dims(index);
    if (dims.size() < least || dims.size() > most) {
      String wanted =
          least == most
              ? "" + least
              : most == Integer.MAX_VALUE ? least + " or more" : least + " to " + most;
      throw new IllegalArgumentException(
          "input " + inputName(index) + " must have rank " + wanted + ", but its shape is " + dims);
    }
    return dims;
  }

  public List<Dim> dimsAtLeast(int index, int rank) {
    return dims(index, rank, Integer.MAX_VALUE);
  }

  /** Checks the shape of an input, if it is present and has one. */
  public void expect(int index, List<Dim> wanted) {
    if (has(index) && type(index).hasRank() && Dims.conflict(dims(index), wanted)) {
      throw new IllegalArgumentException(
          "input " + inputName(index) + " must have the shape " + wanted + ", not " + dims(index));
    }
  }

  /** Checks that an input, if it is present and has a shape, broadcasts to the given one. */
  public void expectWithin(int index, List<Dim> whole, String mismatch) {
    if (has(index) && type(index).hasRank()) {
      check(!Dims.conflict(Broadcast.of(whole, dims(index)), whole), mismatch, dims(index), whole);
    }
  }

  public Optional<NdArray> constant(int index) {
    return has(index) ? value(index).constant() : Optional.empty();
  }

  /** The contents of an input that is known to be constant. */
  public NdArray array(int index) {
    return value(index).constant().orElseThrow(Undecidable::new);
  }

  public List<Optional<NdArray>> constants() {
    return inputs.stream().map(input -> input.flatMap(Value::constant)).toList();
  }

  /** Whether an input is either omitted or constant. */
  public boolean isSettled(int index) {
    return !has(index) || constant(index).isPresent();
  }

  /** Integers that older opsets give as an attribute and newer ones as a constant input. */
  public long[] integers(int index, String attribute) {
    return has(index) ? array(index).toLongs() : attributes.getLongs(attribute);
  }

  /** The elements of a small integer input, as far as they are known. */
  public List<Dim> entries(int index) {
    Value value = value(index);
    if (value.constant().isPresent()) {
      return Dims.of(array(index).toLongs());
    }
    if (value.symbolicEntries().isPresent()) {
      return value.symbolicEntries().get();
    }
    Dim count = Dims.product(dims(index));
    needs(count.isFixed() && count.size() <= MAX_ENTRIES);
    return Dims.unknown((int) count.size());
  }

  /** The one element of an integer input, as far as it is known. */
  public Dim scalar(int index) {
    boolean known = constant(index).isPresent() || value(index).symbolicEntries().isPresent();
    return known ? entries(index).get(0) : Dim.unknown();
  }

  /** The attribute {@code axis}, counted from the front. */
  public int axis(long fallback, int rank) {
    return Axes.normalize(attributes.getLong("axis", fallback), rank);
  }

  /** Of the first input. */
  public int axis(long fallback) {
    return axis(fallback, rank(0));
  }

  /** The output at a position, given its axes. */
  public Value output(int index, List<Dim> dims) {
    return Value.of(TensorType.of(OutputTypes.of(this, index), dims));
  }

  /** A rule's result when every output has the same axes. */
  public List<Value> gives(List<Dim> dims) {
    if (outputCount == 1) {
      return List.of(output(0, dims));
    }
    return IntStream.range(0, outputCount).mapToObj(index -> output(index, dims)).toList();
  }

  public List<Value> gives(Dim... dims) {
    return gives(List.of(dims));
  }

  /** A rule's result, given the axes of each output that the operator can have. */
  public List<Value> givesEach(List<List<Dim>> shapes) {
    return IntStream.range(0, Math.min(outputCount, shapes.size()))
        .mapToObj(index -> output(index, shapes.get(index)))
        .toList();
  }

  public Call withInputs(List<Optional<Value>> others) {
    return new Call(schema, opset, attributes, outputCount, others);
  }
}
