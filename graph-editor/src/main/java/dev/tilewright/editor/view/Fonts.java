package dev.tilewright.editor.view;

import dev.tilewright.editor.text.TextStyle;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import javafx.scene.text.Font;

/** The bundled typeface, for the canvas and the stylesheet. */
public final class Fonts {
  private static final Map<TextStyle, Font> LOADED = new EnumMap<>(TextStyle.class);

  private Fonts() {}

  /** Makes the typeface known to JavaFX, so that a stylesheet can name it. */
  public static void install() {
    of(TextStyle.ROW);
    of(TextStyle.TITLE);
  }

  static Font of(TextStyle type) {
    return LOADED.computeIfAbsent(type, Fonts::load);
  }

  private static Font load(TextStyle type) {
    for (Map.Entry<TextStyle, Font> known : LOADED.entrySet()) {
      if (known.getKey().bold() == type.bold()) {
        return new Font(known.getValue().getName(), type.size());
      }
    }
    try (InputStream file = type.font()) {
      return Objects.requireNonNullElse(Font.loadFont(file, type.size()), Font.font(type.size()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
