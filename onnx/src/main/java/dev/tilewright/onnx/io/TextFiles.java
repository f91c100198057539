package dev.tilewright.onnx.io;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.apache.commons.io.input.XmlStreamReader;

/** Reads the text files that users write. */
public final class TextFiles {
  private TextFiles() {}

  /**
   * The text of a file in UTF-8, or in the encoding that its byte-order mark names, with a line
   * feed after each line.
   *
   * @throws IOException also if its bytes are not such text
   */
  public static String read(Path file) throws IOException {
    try (var reader = XmlStreamReader.builder().setPath(file).get()) {
      String text =
          reader.readAllLines().stream().map(line -> line + "\n").collect(Collectors.joining());
      if (text.contains("\uFFFD") || text.contains("\0")) {
        throw new IOException("it is not UTF-8 text; save it as UTF-8");
      }
      return text;
    }
  }
}
