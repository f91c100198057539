/** Whole-model edits and layers in the window, each with a preview. */
@NullMarked
package dev.tilewright.app.window.surgery;

import org.jspecify.annotations.NullMarked;
