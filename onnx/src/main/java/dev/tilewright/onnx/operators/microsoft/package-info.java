/**
 * The definitions of the operators that ONNX Runtime's optimisers and quantisers write, by family.
 */
@NullMarked
package dev.tilewright.onnx.operators.microsoft;

import org.jspecify.annotations.NullMarked;
