package dev.tilewright.onnx.schema;

/**
 * A domain of operators, found by {@link java.util.ServiceLoader}. Its signatures are the resource
 * {@code dev/tilewright/onnx/schema/NAME.txt}.
 */
public interface OperatorDomain {
  /** As nodes spell it. */
  String name();
}
