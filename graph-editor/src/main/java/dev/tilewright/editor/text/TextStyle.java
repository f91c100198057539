package dev.tilewright.editor.text;

import static java.util.Objects.requireNonNull;

import java.io.InputStream;

/**
 * The text styles of a drawing. Widths come from a table, not from a font engine, so layout needs
 * no toolkit, runs on any thread and gives the same picture on every machine.
 */
public enum TextStyle {
  TITLE(12, true),
  ROW(10.5, false),
  LABEL(10, false),
  BADGE(9.5, true);

  /** Advances of the printable ASCII characters in Inter Semi Bold, in hundredths of the size. */
  private static final byte[] ADVANCES = {
    28, 31, 40, 65, 65, 85, 67, 22, 40, 40, 55, 68, 30, 47, 30, 38, 67, 49, 63, 66, 67, 64, 65, 59,
    65, 65, 30, 30, 68, 68, 68, 55, 100, 73, 66, 75, 73, 61, 59, 76, 75, 28, 57, 68, 57, 91, 75, 78,
    65, 78, 66, 65, 66, 74, 73, 101, 70, 71, 66, 40, 38, 40, 49, 47, 50, 58, 64, 58, 64, 60, 38, 63,
    62, 27, 27, 57, 27, 90, 61, 61, 63, 63, 40, 55, 38, 61, 58, 84, 57, 58, 57, 40, 36, 40, 68
  };

  private final double size;
  private final boolean bold;

  TextStyle(double size, boolean bold) {
    this.size = size;
    this.bold = bold;
  }

  public double size() {
    return size;
  }

  public boolean bold() {
    return bold;
  }

  /** The bundled font file of this style. */
  public InputStream font() {
    return requireNonNull(
        TextStyle.class.getResourceAsStream(bold ? "Inter-SemiBold.otf" : "Inter-Regular.otf"));
  }

  public double width(String text) {
    int hundredths = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      hundredths += c >= ' ' && c <= '~' ? ADVANCES[c - ' '] : c < 0x2000 ? 68 : 100;
    }
    return Math.ceil(hundredths * size * (bold ? 0.01 : 0.0098));
  }

  /** Cuts out the middle, because exporters' names differ at both ends. */
  public String fit(String text, double width) {
    String fitted = text;
    int keep = Math.min(text.length() - 1, (int) (width / size * 2.2));
    for (; keep > 1 && width(fitted) > width; keep--) {
      int head = keep / 3;
      int tail = text.length() - (keep - head);
      head -= head > 0 && Character.isHighSurrogate(text.charAt(head - 1)) ? 1 : 0;
      tail += Character.isLowSurrogate(text.charAt(tail)) ? 1 : 0;
      fitted = text.substring(0, head) + "…" + text.substring(tail);
    }
    return fitted;
  }
}
