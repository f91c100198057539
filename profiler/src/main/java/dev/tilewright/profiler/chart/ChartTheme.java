package dev.tilewright.profiler.chart;

import java.awt.Color;
import java.util.List;

/** The colours of a chart. The series colours stay apart under the common colour blindnesses. */
public enum ChartTheme {
  LIGHT(0xffffff, 0x24292f, 0xe4e8ec, 0x3574f0),
  DARK(0x1e1f22, 0xdfe1e5, 0x34363b, 0x6b9bfa);

  private static final List<Hue> NUMBERED =
      List.of(Hue.BLUE, Hue.ORANGE, Hue.GREEN, Hue.PINK, Hue.SKY, Hue.RED, Hue.PURPLE, Hue.YELLOW);

  private final int background;
  private final int text;
  private final int grid;
  private final int accent;

  ChartTheme(int background, int text, int grid, int accent) {
    this.background = background;
    this.text = text;
    this.grid = grid;
    this.accent = accent;
  }

  /** A series colour, with a shade for each theme. */
  public enum Hue {
    BLUE(0x0072b2, 0x3d9bd9),
    SKY(0x7cc3ec, 0x9ad2f3),
    GREEN(0x009e73, 0x2fb98f),
    ORANGE(0xe69f00, 0xe8a92c),
    YELLOW(0xecd94c, 0xe6dc74),
    RED(0xd5400f, 0xf2683c),
    PINK(0xcc79a7, 0xd991b9),
    PURPLE(0x6f4c9b, 0x9577c4),
    SLATE(0x57606a, 0x59636e),
    GREY(0x8c959f, 0x8b949e),
    PALE(0xd0d7de, 0x43464d);

    private final int light;
    private final int dark;

    Hue(int light, int dark) {
      this.light = light;
      this.dark = dark;
    }
  }

  public Color color(Hue hue) {
    return new Color(this == DARK ? hue.dark : hue.light);
  }

  /** The one colour of IPU, phase or stage {@code number}. The colours repeat after eight. */
  public Color numbered(int number) {
    return color(NUMBERED.get(Math.floorMod(number, NUMBERED.size())));
  }

  public Color background() {
    return new Color(background);
  }

  public Color text() {
    return new Color(text);
  }

  public Color grid() {
    return new Color(grid);
  }

  public Color accent() {
    return new Color(accent);
  }

  /** Black or white, whichever can be read on {@code ground}. */
  public static Color inkOn(Color ground) {
    return 0.3 * ground.getRed() + 0.59 * ground.getGreen() + 0.11 * ground.getBlue() > 125
        ? Color.BLACK
        : Color.WHITE;
  }
}
