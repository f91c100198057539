/** ONNX Runtime as a library of kernels: one small cached session for each kind of step. */
@NullMarked
package dev.tilewright.device.kernel;

import org.jspecify.annotations.NullMarked;
