package dev.tilewright.app.sweep;

import dev.tilewright.compiler.tune.Sweep;
import dev.tilewright.compiler.tune.Trial;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.io.Drafts;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.chart.PlotChart;
import dev.tilewright.profiler.report.CsvReport;
import java.awt.Dimension;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.apache.batik.svggen.SVGGraphics2D;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.dataformat.csv.CsvMapper;

/** A finished sweep as a table, as JSON and as a picture. */
public record SweepFiles(String model, Sweep sweep, List<Sweep.Point> points) {
  public static final List<String> EXTENSIONS = List.of(".csv", ".svg", ".png");

  private static final int WIDTH = 900;
  private static final int HEIGHT = 520;
  private static final int TITLE_HEIGHT = 48;
  private static final int PIXELS_PER_UNIT = 2;

  /** Refuses a name that says no kind of file, so that it can be asked before the work is done. */
  public static String extensionOf(Path file) {
    return EXTENSIONS.stream()
        .filter(file.toString().toLowerCase(Locale.ROOT)::endsWith)
        .findFirst()
        .orElseThrow(
            () -> new SettingsException(file + " must end in " + String.join(", ", EXTENSIONS)));
  }

  public void write(Path file) {
    String extension = extensionOf(file);
    Drafts.replace(
        file,
        out -> {
          Writer text = new OutputStreamWriter(out, StandardCharsets.UTF_8);
          switch (extension) {
            case ".csv" -> text.write(csv());
            case ".svg" -> svg(text);
            default -> ImageIO.write(picture(), "png", out);
          }
          text.flush();
        });
  }

  /** One line of JSON. */
  public String json() {
    Map<String, Object> all = new LinkedHashMap<>();
    all.put("version", 1);
    all.put("model", model);
    all.put("source", "estimated");
    all.put("over", sweep.axes().stream().map(Sweep.Axis::key).toList());
    all.put(
        "points",
        points.stream()
            .map(
                point -> {
                  Map<String, @Nullable Object> row = new LinkedHashMap<>();
                  row.put("values", valuesOf(point));
                  row.putAll(figures(point));
                  return row;
                })
            .toList());
    return new JsonMapper().writeValueAsString(all);
  }

  private Map<String, String> valuesOf(Sweep.Point point) {
    Map<String, String> values = new LinkedHashMap<>();
    IntStream.range(0, sweep.axes().size())
        .forEach(i -> values.put(sweep.axes().get(i).key(), point.values().get(i)));
    return values;
  }

  private Map<String, @Nullable Object> figures(Sweep.Point point) {
    Optional<Trial> trial = point.trial();
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    row.put("samplesPerSecond", trial.map(Trial::samplesPerSecond).orElse(null));
    row.put("latencySeconds", trial.map(Trial::latencySeconds).orElse(null));
    row.put("maxTileBytes", trial.map(Trial::maxTileBytes).orElse(null));
    row.put("fits", trial.map(Trial::withinTile).orElse(null));
    row.put("marginal", trial.map(Trial::marginal).orElse(null));
    row.put("best", Sweep.best(points).equals(Optional.of(point)));
    row.put("note", point.note());
    return row;
  }

  private String csv() {
    List<List<Object>> rows = new ArrayList<>();
    for (Sweep.Point point : points) {
      Map<String, @Nullable Object> cells = new LinkedHashMap<>(valuesOf(point));
      cells.putAll(figures(point));
      cells.put("source", "estimated");
      if (rows.isEmpty()) {
        rows.add(List.copyOf(cells.keySet()));
      }
      rows.add(
          cells.values().stream()
              .<Object>map(
                  cell ->
                      cell instanceof String text
                          ? CsvReport.asText(text)
                          : Objects.requireNonNullElse(cell, ""))
              .toList());
    }
    return new CsvMapper().writeValueAsString(rows);
  }

  private BufferedImage picture() {
    var image =
        new BufferedImage(
            WIDTH * PIXELS_PER_UNIT, HEIGHT * PIXELS_PER_UNIT, BufferedImage.TYPE_INT_RGB);
    Graphics2D graphics = image.createGraphics();
    graphics.scale(PIXELS_PER_UNIT, PIXELS_PER_UNIT);
    graphics.setRenderingHint(
        RenderingHints.KEY_TEXT_ANTIALIASING, RenderingHints.VALUE_TEXT_ANTIALIAS_ON);
    graphics.setRenderingHint(
        RenderingHints.KEY_FRACTIONALMETRICS, RenderingHints.VALUE_FRACTIONALMETRICS_ON);
    paint(graphics);
    graphics.dispose();
    return image;
  }

  private void svg(Writer out) throws IOException {
    try {
      var graphics =
          new SVGGraphics2D(
              DocumentBuilderFactory.newInstance().newDocumentBuilder().newDocument());
      graphics.setSVGCanvasSize(new Dimension(WIDTH, HEIGHT));
      paint(graphics);
      graphics.stream(out, /* useCss= */ false, /* escaped= */ true);
    } catch (ParserConfigurationException e) {
      throw new IOException(e);
    }
  }

  private void paint(Graphics2D graphics) {
    ChartTheme theme = ChartTheme.LIGHT;
    graphics.setColor(theme.background());
    graphics.fillRect(0, 0, WIDTH, HEIGHT);
    graphics.setColor(theme.text());
    graphics.setFont(new Font(Font.SANS_SERIF, Font.BOLD, 15));
    graphics.drawString(
        "Estimated throughput against "
            + sweep.axes().stream().map(Sweep.Axis::key).collect(Collectors.joining(" and ")),
        14,
        22);
    graphics.setFont(new Font(Font.SANS_SERIF, Font.PLAIN, 12));
    graphics.drawString(
        PlainText.of(model)
            + ", estimated"
            + Sweep.best(points)
                .map(best -> ". Best that fits: " + sweep.describe(best))
                .orElse(". Nothing fits"),
        14,
        40);
    graphics.translate(0, TITLE_HEIGHT);
    new PlotChart(new SweepPlot(sweep, points, theme).plot(), theme)
        .paint(graphics, WIDTH, HEIGHT - TITLE_HEIGHT);
  }
}
