package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.formula.Algebra;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;

/** Lets a formula serve as a shape rule. */
public enum ValueAlgebra implements Algebra<Value> {
  VALUES;

  /** The first in which Split takes its sizes as an input. */
  private static final int OPSET = 13;

  @Override
  public Optional<TensorInfo> infoOf(Value x) {
    return x.info();
  }

  @Override
  public Optional<NdArray> known(Value x) {
    return x.constant();
  }

  @Override
  public Value constant(NdArray values) {
    return Value.of(values);
  }

  @Override
  public Value apply(String type, Attributes attributes, List<Value> operands) {
    return infer(type, attributes, 1, operands).getFirst();
  }

  @Override
  public List<Value> split(Value x, int axis, long[] sizes) {
    return infer(
        "Split", Attributes.EMPTY.with("axis", axis), sizes.length, List.of(x, longs(sizes)));
  }

  private static List<Value> infer(
      String type, Attributes attributes, int results, List<Value> operands) {
    List<Optional<Value>> inputs = operands.stream().map(Optional::of).toList();
    return NodeInference.infer("", type, OPSET, attributes, results, inputs).orThrow();
  }
}
