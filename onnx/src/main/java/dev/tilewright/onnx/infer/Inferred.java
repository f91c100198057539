package dev.tilewright.onnx.infer;

import java.util.Collections;
import java.util.List;

/** The result of inferring one node. */
public sealed interface Inferred {
  /** The outputs; throws {@link IllegalArgumentException} if there are none. */
  default List<Value> orThrow() {
    if (this instanceof Mismatch || this instanceof UnknownOperator) {
      throw new IllegalArgumentException(obstacle());
    }
    return orUnknown(0);
  }

  /** The outputs, or so many unknown values if there are none. */
  default List<Value> orUnknown(int count) {
    return switch (this) {
      case Outputs(List<Value> values) -> values;
      case DataDependent(List<Value> values) -> values;
      case Mismatch _, UnknownOperator _ -> Collections.nCopies(count, Value.UNKNOWN);
    };
  }

  /** Why this is not {@link Outputs}. */
  default String obstacle() {
    return switch (this) {
      case Mismatch(String why) -> why;
      case UnknownOperator _ -> "the operator is not known";
      case Outputs _, DataDependent _ -> "a shape depends on data";
    };
  }

  /** One value per output. When the inputs have static shapes, so do all of these. */
  record Outputs(List<Value> values) implements Inferred {}

  /**
   * The inputs have static shapes, but an output does not: its size depends on values that are not
   * known, or it is a sequence or an optional. The values say as much as can be said.
   */
  record DataDependent(List<Value> values) implements Inferred {}

  /** The inputs or attributes do not suit the operator. The message does not name the node. */
  record Mismatch(String message) implements Inferred {}

  /** There is no rule for the operator. */
  record UnknownOperator() implements Inferred {}
}
