/** Follows the batch axis through a model, to show that its samples stay apart. */
@NullMarked
package dev.tilewright.onnx.batch;

import org.jspecify.annotations.NullMarked;
