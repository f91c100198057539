package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.Findings;
import dev.tilewright.profiler.analysis.Lead;
import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.text.Verdicts;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import javafx.geometry.Pos;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.Background;
import javafx.scene.layout.ColumnConstraints;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import javafx.scene.paint.Color;

/** The figures, the split of the time, the findings and the costliest ops. */
final class SummaryTab extends ProfileTab<SummaryTab.Content> {
  private static final List<Metric> HEADLINE =
      List.of(
          Metric.LARGEST_TILE,
          Metric.TOTAL_CYCLES,
          Metric.LATENCY,
          Metric.SAMPLES,
          Metric.SHARE_OF_PEAK);
  private static final List<ChartTheme.Hue> SPLIT_HUES =
      List.of(
          ChartTheme.Hue.BLUE, ChartTheme.Hue.ORANGE, ChartTheme.Hue.PINK, ChartTheme.Hue.GREEN);
  private static final int MOST_OPS = 12;

  private final VBox page = new VBox();

  /** The values are those of the profile and, where it records them, of the pinned one. */
  record Content(
      Profile profile,
      Map<Metric, Double> now,
      Map<Metric, Double> pinned,
      List<Findings.Finding> findings,
      Details ops) {}

  SummaryTab(ProfilerPane pane) {
    super("Summary", pane);
  }

  @Override
  Region body() {
    page.getStyleClass().add("summary");
    var scroll = new ScrollPane(page);
    scroll.setFitToWidth(true);
    scroll.setHbarPolicy(ScrollPane.ScrollBarPolicy.NEVER);
    return scroll;
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    return Optional.empty();
  }

  @Override
  Function<Subject, Content> prepare(Profile profile) {
    return subject ->
        new Content(
            subject.profile(),
            values(subject.profile()),
            subject.comparison().map(known -> values(known.before())).orElse(Map.of()),
            Findings.of(subject.profile()),
            ops(subject));
  }

  private static Map<Metric, Double> values(Profile profile) {
    Map<Metric, Double> values = new EnumMap<>(Metric.class);
    Stream.of(Metric.values())
        .forEach(metric -> metric.of(profile).ifPresent(value -> values.put(metric, value)));
    return values;
  }

  private static Details ops(Subject subject) {
    Profile profile = subject.profile();
    Comparison comparison = subject.comparing(ProfilePart.OPS, ProfilePart.CYCLES).orElse(null);
    if (comparison == null) {
      var story = Details.titled("Costliest ops");
      Verdicts.lacking(profile, ProfilePart.OPS, ProfilePart.CYCLES).ifPresent(story::say);
      return story
          .add(OpStory.costliest(profile, OpGroup.ofEveryMicroBatch(profile), MOST_OPS))
          .build();
    }
    List<Comparison.OpChange> changes = comparison.changes();
    var story =
        Details.titled(Units.counted(changes.size(), "op") + " changed from " + comparison.name());
    for (Comparison.OpChange change : changes.subList(0, Math.min(MOST_OPS, changes.size()))) {
      String text = Units.signed(change.cycles(), Units::count) + " cycles  " + change.label();
      change
          .after()
          .ifPresentOrElse(op -> story.link(text, new Lead.Ops(op.ops())), () -> story.say(text));
    }
    return story.build();
  }

  @Override
  void display(Content content) {
    Profile profile = content.profile();
    var figures =
        new FlowPane(
            card(
                Verdicts.fit(profile),
                Verdicts.basis(profile),
                profile.fits() ? "better" : profile.overflows() ? "worse" : "unknown"));
    figures.getStyleClass().add("figures");
    HEADLINE.forEach(metric -> figures.getChildren().add(card(metric, content)));
    page.getChildren().setAll(figures);
    if (content.now().containsKey(Metric.COMPUTE) && profile.cycles().total() > 0) {
      page.getChildren().add(split(content));
    }
    for (Findings.Finding finding : content.findings()) {
      if (pane.modelAccess().isPresent() || !finding.lead().equals(Optional.of(Lead.Page.FIXES))) {
        page.getChildren().add(sentence(finding));
      }
    }
    Stream.concat(Stream.of("On " + Verdicts.machine(profile) + "."), profile.warnings().stream())
        .map(DetailsPanel::wrapped)
        .forEach(
            note -> {
              note.getStyleClass().add("note");
              page.getChildren().add(note);
            });
    details.show(content.ops());
  }

  private static Region card(Metric metric, Content content) {
    Double now = content.now().get(metric);
    Double before = content.pinned().get(metric);
    String caption =
        metric.label().toLowerCase(Locale.ROOT)
            + (metric == Metric.LARGEST_TILE && content.profile().hasCapacity()
                ? " of " + Units.bytes(content.profile().target().bytesPerTile())
                : "");
    HBox card =
        card(
            now == null ? "–" : metric.format(now),
            now == null ? caption + " " + metric.text(content.profile()) : caption,
            "plain");
    if (now != null && before != null && !now.equals(before)) {
      Label change = new Label(Units.change(before, now));
      change
          .getStyleClass()
          .addAll("change", (now > before) == metric.isBetterWhenHigher() ? "better" : "worse");
      change.setTooltip(new Tooltip("Pinned: " + metric.format(before)));
      card.getChildren().add(change);
    }
    return card;
  }

  private static HBox card(String value, String caption, String style) {
    Label figure = new Label(value);
    figure.getStyleClass().addAll("heading", style);
    Label name = new Label(caption);
    name.getStyleClass().add("note");
    HBox card = new HBox(5, figure, name);
    card.setAlignment(Pos.BASELINE_LEFT);
    return card;
  }

  private Region split(Content content) {
    var bar = new GridPane();
    var row = new HBox(12, bar);
    double total = (double) content.profile().cycles().total();
    for (int index = 0; index < Metric.TIME_SPLIT.size(); index++) {
      Metric part = Metric.TIME_SPLIT.get(index);
      double cycles = content.now().getOrDefault(part, 0.0);
      var width = new ColumnConstraints();
      width.setPercentWidth(100 * cycles / total);
      bar.getColumnConstraints().add(width);
      bar.add(swatch(SPLIT_HUES.get(index), 0), index, 0);
      Double before = content.pinned().get(part);
      var key =
          new Label(
              part.label()
                  + " "
                  + Units.percent(cycles / total)
                  + (before == null || before == cycles
                      ? ""
                      : " (" + Units.signed((long) (cycles - before), Units::count) + ")"),
              swatch(SPLIT_HUES.get(index), 9));
      key.setTooltip(new Tooltip(Units.exact((long) cycles) + " cycles on the critical path"));
      key.setMinWidth(Region.USE_PREF_SIZE);
      row.getChildren().add(key);
    }
    bar.setAlignment(Pos.CENTER_LEFT);
    HBox.setHgrow(bar, Priority.ALWAYS);
    row.setId("time-split");
    return row;
  }

  private Region swatch(ChartTheme.Hue hue, double width) {
    java.awt.Color colour = pane.state().theme().color(hue);
    var swatch = new Region();
    swatch.setBackground(
        Background.fill(Color.rgb(colour.getRed(), colour.getGreen(), colour.getBlue())));
    swatch.setMinSize(width, 9);
    swatch.setMaxHeight(9);
    return swatch;
  }

  private Region sentence(Findings.Finding finding) {
    javafx.scene.control.Labeled sentence =
        finding.lead().isPresent() ? new Hyperlink(finding.text()) : new Label(finding.text());
    if (sentence instanceof Hyperlink link) {
      link.setOnAction(_ -> follow(finding.lead().orElseThrow()));
    }
    sentence.setMnemonicParsing(false);
    sentence.setWrapText(true);
    sentence.setMinHeight(Region.USE_PREF_SIZE);
    sentence.getStyleClass().addAll("finding", finding.grave() ? "worse" : "plain");
    return sentence;
  }
}
