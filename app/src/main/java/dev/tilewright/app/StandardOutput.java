package dev.tilewright.app;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/**
 * The process's standard output. A reader that stops early, as {@code head} does, is no failure,
 * and what follows is dropped. Any other failure to write is passed on.
 */
final class StandardOutput extends FilterOutputStream {
  private boolean readerHasGone;

  StandardOutput(OutputStream out) {
    super(out);
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    try {
      if (!readerHasGone) {
        out.write(bytes, offset, length);
      }
    } catch (IOException e) {
      // Java gives the system's text for the error, and not its number.
      readerHasGone = "Broken pipe".equals(e.getMessage());
      if (!readerHasGone) {
        throw e;
      }
    }
  }
}
