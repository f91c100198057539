/**
 * Finding the layer at fault: two sides run on the same inputs, and their errors shown on the
 * graph.
 */
@NullMarked
package dev.tilewright.app.window.compare;

import org.jspecify.annotations.NullMarked;
