/** The charts and files of a sweep, for the window and the command line alike. */
@NullMarked
package dev.tilewright.app.sweep;

import org.jspecify.annotations.NullMarked;
