/** The definitions of the operators of ai.onnx and ai.onnx.ml, by family. */
@NullMarked
package dev.tilewright.onnx.operators.standard;

import org.jspecify.annotations.NullMarked;
