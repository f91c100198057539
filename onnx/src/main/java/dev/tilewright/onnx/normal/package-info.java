/** Rewrites the rarer ways of writing a model into those that the compiler and the export read. */
@NullMarked
package dev.tilewright.onnx.normal;

import org.jspecify.annotations.NullMarked;
