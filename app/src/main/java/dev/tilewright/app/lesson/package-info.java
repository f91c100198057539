/** Lessons as files: reading them, checking their tasks against profiles, and a student's work. */
@NullMarked
package dev.tilewright.app.lesson;

import org.jspecify.annotations.NullMarked;
