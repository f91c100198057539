/** The arrays that a user names for a run, in the window or on the command line. */
@NullMarked
package dev.tilewright.app.inputs;

import org.jspecify.annotations.NullMarked;
