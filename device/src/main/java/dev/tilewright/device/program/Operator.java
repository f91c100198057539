package dev.tilewright.device.program;

import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Expansion;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Use;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import java.util.List;
import java.util.Optional;

/** An operator with its attributes, at the opset of the graph that it came from. */
public record Operator(String domain, String type, int opset, Attributes attributes) {
  /** The opset of the standard operators that the compiler and the executor themselves emit. */
  public static final int OPSET = Expansion.OPSET;

  public static final String GRAPHCORE = "ai.graphcore";

  /** The domain of {@link InternalOp}. */
  public static final String INTERNAL = "dev.tilewright";

  public static Operator standard(String type, Attributes attributes) {
    return new Operator("", type, OPSET, attributes);
  }

  public boolean isStandard() {
    return domain.isEmpty();
  }

  /** Whether this is the named standard operator. */
  public boolean is(String standardType) {
    return isStandard() && type.equals(standardType);
  }

  public boolean is(InternalOp op) {
    return domain.equals(INTERNAL) && type.equals(op.type());
  }

  public boolean is(Trait trait) {
    return definition().is(trait);
  }

  public Definition definition() {
    return Definition.of(domain, type);
  }

  public Operator with(Attributes others) {
    return new Operator(domain, type, opset, others);
  }

  /** A use of this operator, in which an omitted input or output is empty. */
  public Use use(List<Optional<Value>> inputs, List<Optional<Value>> outputs) {
    return new Use(domain, type, opset, attributes, inputs, outputs);
  }
}
