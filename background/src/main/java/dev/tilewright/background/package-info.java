/** Runs the window's work off the JavaFX thread, and brings the outcome back to it. */
@NullMarked
package dev.tilewright.background;

import org.jspecify.annotations.NullMarked;
