/** Keeps the state that one step hands to the next on the device. */
@NullMarked
package dev.tilewright.compiler.state;

import org.jspecify.annotations.NullMarked;
