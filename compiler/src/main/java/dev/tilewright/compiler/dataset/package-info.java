/** Training and inference over more samples than one run takes. */
@NullMarked
package dev.tilewright.compiler.dataset;

import org.jspecify.annotations.NullMarked;
