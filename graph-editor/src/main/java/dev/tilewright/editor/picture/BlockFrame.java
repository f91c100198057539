package dev.tilewright.editor.picture;

import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.text.TextStyle;

/**
 * An open block in its place.
 *
 * @param depth how many frames are round it
 */
public record BlockFrame(Block block, String caption, Area area, int depth) {
  public static final double HEADER = 20;

  /** The caption and the icon before it, which collapse the block when clicked. */
  public Area handle() {
    return new Area(area.x(), area.y(), captionWidth(caption), HEADER);
  }

  static double captionWidth(String caption) {
    return CardMetrics.PADDING
        + CardMetrics.ICON
        + TextStyle.ROW.width(caption)
        + CardMetrics.PADDING;
  }
}
