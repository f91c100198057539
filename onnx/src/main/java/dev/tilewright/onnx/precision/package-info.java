/** What can be computed in float16 without changing a model's result. */
@NullMarked
package dev.tilewright.onnx.precision;

import org.jspecify.annotations.NullMarked;
