/** The definitions of PopART's own operators. */
@NullMarked
package dev.tilewright.onnx.operators.graphcore;

import org.jspecify.annotations.NullMarked;
