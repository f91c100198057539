/** The IPU model's executor, which walks the same steps that timing reads. */
@NullMarked
package dev.tilewright.device.exec;

import org.jspecify.annotations.NullMarked;
