package dev.tilewright.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class StandardOutputTest {
  private static boolean failsOn(String error) {
    OutputStream failing =
        new OutputStream() {
          @Override
          public void write(int value) throws IOException {
            throw new IOException(error);
          }
        };
    PrintWriter out = new PrintWriter(new StandardOutput(failing), true, StandardCharsets.UTF_8);
    out.println("a result");
    out.println("another");
    return out.checkError();
  }

  @Test
  void aFullDiskIsAFailureButAReaderThatStopsEarlyIsNot() {
    assertThat(failsOn("No space left on device")).isTrue();
    assertThat(failsOn("Broken pipe")).isFalse();
  }
}
