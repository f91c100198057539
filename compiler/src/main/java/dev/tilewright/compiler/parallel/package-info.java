/** Tensor parallelism: splits large ops over a group of IPUs that all run one program. */
@NullMarked
package dev.tilewright.compiler.parallel;

import org.jspecify.annotations.NullMarked;
