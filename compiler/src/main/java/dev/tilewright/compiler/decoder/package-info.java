/** Recognises language models that decode with a cache, and sizes IPUs for them. */
@NullMarked
package dev.tilewright.compiler.decoder;

import org.jspecify.annotations.NullMarked;
