/**
 * Rewrites of whole graphs: other opsets, fusions, decompositions and the replacement of patterns.
 */
@NullMarked
package dev.tilewright.onnx.rewrite;

import org.jspecify.annotations.NullMarked;
