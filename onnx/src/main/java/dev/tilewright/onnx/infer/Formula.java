package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The algebra around one use of an operator: what a decomposition, a gradient rule or an export
 * rule reads its operands and attributes from, and writes in.
 */
public abstract class Formula extends Algebra implements Attributed {
  private final Use use;

  protected Formula(Use use) {
    this.use = use;
  }

  /** The input at a position that has one. */
  protected abstract Term operand(int index);

  /** What is thrown when an input that decides shapes is not constant. */
  protected RuntimeException notConstant(Term input, String role) {
    return new Call.Undecidable();
  }

  protected Use use() {
    return use;
  }

  public String type() {
    return use.type();
  }

  /** The version of its domain that gives the operator its meaning. */
  public int opset() {
    return use.opset();
  }

  @Override
  public Attributes attributes() {
    return use.attributes();
  }

  @Override
  public Attributes defaults() {
    return use.defaults();
  }

  /** The attribute {@code axis}, counted from the front of the first input. */
  public int axis(int fallback) {
    return Axes.normalize(attributes().getInt("axis", fallback), input(0).rank());
  }

  public int inputCount() {
    return use.inputs().size();
  }

  public int outputCount() {
    return use.outputs().size();
  }

  public boolean has(int input) {
    return input < inputCount() && use.inputs().get(input).isPresent();
  }

  public boolean writes(int output) {
    return output < outputCount() && use.outputs().get(output).isPresent();
  }

  public Term input(int index) {
    if (!has(index)) {
      throw new IllegalArgumentException("input " + index + " is missing");
    }
    return operand(index);
  }

  public Optional<Term> optional(int index) {
    return has(index) ? Optional.of(input(index)) : Optional.empty();
  }

  /** An input, or the place of an omitted one. */
  public Term orAbsent(int index) {
    return has(index) ? input(index) : absent();
  }

  /** Every input, with the places of the omitted ones. */
  public List<Term> inputs() {
    return IntStream.range(0, inputCount()).mapToObj(this::orAbsent).toList();
  }

  /** The elements of an input that must be constant, unless it is omitted. */
  public Optional<NdArray> known(int index, String role) {
    return optional(index).map(x -> x.value().constant().orElseThrow(() -> notConstant(x, role)));
  }

  /** The type that an input has outside the formula. */
  public ElementType declaredType(int index) {
    return use.inputs().get(index).orElseThrow().tensorType().type();
  }

  public TensorInfo result(int index) {
    return use.outputs().get(index).flatMap(Value::info).orElseThrow(Call.Undecidable::new);
  }

  public ElementType resultType(int index) {
    return use.outputs().get(index).orElseThrow().tensorType().type();
  }

  /** The type of the first input that is a float, else float32. */
  @Override
  public ElementType floatType() {
    return IntStream.range(0, inputCount())
        .filter(this::has)
        .mapToObj(i -> input(i).type())
        .filter(ElementType::isFloat)
        .findFirst()
        .orElse(ElementType.FLOAT32);
  }
}
