/** Sessions: a compiled model on a device, with its weights, ready to run. */
@NullMarked
package dev.tilewright.device.session;

import org.jspecify.annotations.NullMarked;
