/** Runs two models, or one in two configurations, and finds the first tensor that differs. */
@NullMarked
package dev.tilewright.compiler.compare;

import org.jspecify.annotations.NullMarked;
