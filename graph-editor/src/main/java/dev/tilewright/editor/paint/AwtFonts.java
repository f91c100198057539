package dev.tilewright.editor.paint;

import dev.tilewright.editor.text.TextStyle;
import java.awt.Font;
import java.awt.FontFormatException;
import java.awt.GraphicsEnvironment;
import java.io.IOException;
import java.io.InputStream;

/** The bundled typeface for Java 2D. */
public final class AwtFonts {
  private AwtFonts() {}

  /** Makes the typeface known by its name, for charts that are laid out with Java 2D. */
  public static void install() {
    GraphicsEnvironment.getLocalGraphicsEnvironment().registerFont(load(TextStyle.ROW));
  }

  static Font load(TextStyle type) {
    try (InputStream file = type.font()) {
      return Font.createFont(Font.TRUETYPE_FONT, file).deriveFont((float) type.size());
    } catch (IOException | FontFormatException e) {
      throw new IllegalStateException("The bundled font cannot be read.", e);
    }
  }
}
