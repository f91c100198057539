/**
 * Gradient, optimiser and ai.graphcore operators, spelt out in standard nodes for the kernel
 * library.
 */
@NullMarked
package dev.tilewright.device.expand;

import org.jspecify.annotations.NullMarked;
