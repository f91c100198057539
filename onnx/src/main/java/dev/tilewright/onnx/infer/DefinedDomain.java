package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.schema.OperatorDomain;

/** A domain that says what its operators do, besides their signatures. */
public interface DefinedDomain extends OperatorDomain {
  /** Called once, when an operator of the domain is first looked up. */
  void define(Definitions operators);

  /** Whether ONNX Runtime has kernels for the domain. Otherwise a run uses the decompositions. */
  default boolean hasKernels() {
    return false;
  }
}
