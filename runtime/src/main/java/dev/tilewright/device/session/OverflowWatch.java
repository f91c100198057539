package dev.tilewright.device.session;

import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Remembers where a run first overflowed float16. */
public final class OverflowWatch implements RunListener {
  private @Nullable String first;

  @Override
  public void overflowed(Origin origin, String tensor) {
    if (first == null) {
      first =
          (origin.pass() == Pass.IO
                  ? "The input '" + tensor + "'"
                  : origin.type()
                      + " '"
                      + origin.label()
                      + "'"
                      + (origin.pass() == Pass.FORWARD ? "" : " (" + origin.pass() + ")"))
              + " is the first to overflow float16 to infinity, so what follows from it is wrong. Keep it in float32, or scale its operands down.";
    }
  }

  public Optional<String> warning() {
    return Optional.ofNullable(first);
  }
}
