/** The view that sizes IPUs for a language model. */
@NullMarked
package dev.tilewright.app.window.decoder;

import org.jspecify.annotations.NullMarked;
