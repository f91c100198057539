/** Fits a target's rates and code sizes to measured profiles. */
@NullMarked
package dev.tilewright.app.calibrate;

import org.jspecify.annotations.NullMarked;
