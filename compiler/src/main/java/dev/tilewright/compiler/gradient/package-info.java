/** The gradient rule of each operator. */
@NullMarked
package dev.tilewright.compiler.gradient;

import org.jspecify.annotations.NullMarked;
