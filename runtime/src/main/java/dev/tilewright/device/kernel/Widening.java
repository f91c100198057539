package dev.tilewright.device.kernel;

import dev.tilewright.onnx.tensor.ElementType;

/**
 * The types in which a kernel computes. They are tried in this order until ONNX Runtime has a
 * kernel for them.
 */
enum Widening {
  /** Half precision is computed in float32 and rounded once, at the result. */
  HALVES,
  /** For subgraphs, whose tensors keep their declared types. */
  NONE,
  /** Several operators have no kernel for doubles or the narrow integers. */
  COMMON_TYPES,
  /** The last resort, for operators that have only a float kernel. */
  FIRST_TO_FLOAT;

  ElementType of(ElementType type, int input) {
    boolean half = type == ElementType.FLOAT16 || type == ElementType.BFLOAT16;
    return switch (this) {
      case NONE -> type;
      case HALVES -> half ? ElementType.FLOAT32 : type;
      case COMMON_TYPES ->
          type.isFloat() ? ElementType.FLOAT32 : type.isInteger() ? ElementType.INT64 : type;
      case FIRST_TO_FLOAT -> type.isFloat() || input == 0 ? ElementType.FLOAT32 : type;
    };
  }
}
