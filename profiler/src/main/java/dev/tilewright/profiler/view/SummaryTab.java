package dev.tilewright.profiler.view;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Comparison;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.Findings;
import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.analysis.NextStep;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.text.Verdicts;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.geometry.Pos;
import javafx.scene.Node;
import javafx.scene.control.Button;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;

/** The verdict, the figures that matter, where time and memory go, and what to try next. */
final class SummaryTab extends ProfileTab<SummaryTab.Content> {
  private static final List<Metric> HEADLINE =
      List.of(Metric.LARGEST_TILE, Metric.SAMPLES, Metric.LATENCY, Metric.SHARE_OF_PEAK);
  private static final int MOST_OPS = 8;

  private final VBox page = new VBox();
  private boolean showsRemarks;

  /** The values are those of the profile and, where it records them, of the pinned one. */
  record Content(
      Profile profile,
      Map<Metric, Double> now,
      Map<Metric, Double> pinned,
      List<Findings.Finding> findings,
      Optional<NextStep> next,
      Details ops) {}

  SummaryTab(ProfilerPane pane) {
    super("Summary", pane);
    details.getStyleClass().add("quiet");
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
            NextStep.of(subject.profile()),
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
          .add(OpStory.costliestKinds(profile, OpGroup.ofEveryMicroBatch(profile), MOST_OPS))
          .build();
    }
    List<Comparison.OpChange> changes = comparison.changes();
    var story =
        Details.titled(Units.counted(changes.size(), "op") + " changed from " + comparison.name());
    for (Comparison.OpChange change : changes.subList(0, Math.min(MOST_OPS, changes.size()))) {
      String text = Units.signed(change.cycles(), Units::count) + " cycles  " + change.label();
      change
          .after()
          .ifPresentOrElse(
              op -> story.link(text, new Destination.Ops(op.ops())), () -> story.say(text));
    }
    return story.build();
  }

  @Override
  void display(Content content) {
    Profile profile = content.profile();
    var figures =
        new FlowPane(
            card(
                heading(
                    Verdicts.fit(profile),
                    profile.fits() ? "better" : profile.overflows() ? "worse" : "unknown"),
                Verdicts.basis(profile)));
    figures.getStyleClass().add("figures");
    HEADLINE.forEach(metric -> figures.getChildren().add(card(metric, content)));
    page.getChildren().setAll(figures);
    Map<Boolean, List<Findings.Finding>> remarks =
        content.findings().stream()
            .collect(
                Collectors.partitioningBy(finding -> finding.weight() == Findings.Weight.REMARK));
    remarks
        .getOrDefault(false, List.of())
        .forEach(finding -> page.getChildren().add(sentence(finding)));
    var pictures = new SummaryPictures(profile, pane.state().theme());
    var both = new HBox(24);
    pictures.time(content.pinned()).ifPresent(both.getChildren()::add);
    pictures.memory().ifPresent(both.getChildren()::add);
    for (Node picture : both.getChildren()) {
      ((Region) picture)
          .prefWidthProperty()
          .bind(page.widthProperty().subtract(50).divide(both.getChildren().size()));
    }
    page.getChildren().add(both);
    content.next().map(this::nextStep).ifPresent(page.getChildren()::add);
    addRemarks(remarks.getOrDefault(true, List.of()), profile);
    details.show(content.ops());
  }

  private Region nextStep(NextStep next) {
    Label title = new Label("Next");
    title.getStyleClass().add("strong");
    title.setMinWidth(Region.USE_PREF_SIZE);
    Label advice = DetailsPanel.wrapped(next.advice());
    advice.setId("next-advice");
    advice.setMaxWidth(Double.MAX_VALUE);
    HBox.setHgrow(advice, Priority.ALWAYS);
    var row = new HBox(10, title, advice);
    row.getStyleClass().add("next-step");
    if (pane.modelAccess().isPresent()
        || (next.destination() != Destination.Page.FIXES
            && next.destination() != Destination.Page.TUNE)) {
      var button = new Button(next.action());
      button.setId("next-step");
      button.setMinWidth(Region.USE_PREF_SIZE);
      button.setOnAction(_ -> follow(next.destination()));
      row.getChildren().add(button);
    }
    return row;
  }

  /** They are folded away until the user asks for them. */
  private void addRemarks(List<Findings.Finding> findings, Profile profile) {
    var remarks = new VBox(4);
    findings.forEach(finding -> remarks.getChildren().add(sentence(finding)));
    profile.warnings().forEach(warning -> remarks.getChildren().add(DetailsPanel.wrapped(warning)));
    remarks.getChildren().add(DetailsPanel.wrapped("On " + Verdicts.machine(profile) + "."));
    remarks.managedProperty().bind(remarks.visibleProperty());
    remarks.setVisible(showsRemarks);
    String counted =
        Units.counted(findings.size(), "more finding")
            + (profile.warnings().isEmpty()
                ? ""
                : " and " + Units.counted(profile.warnings().size(), "warning"));
    var toggle = new Hyperlink();
    toggle.setId("more-findings");
    toggle
        .textProperty()
        .bind(remarks.visibleProperty().map(shown -> shown ? "Hide the findings" : counted));
    toggle.setOnAction(
        _ -> {
          showsRemarks = !showsRemarks;
          remarks.setVisible(showsRemarks);
        });
    page.getChildren().addAll(toggle, remarks);
  }

  private static Region card(Metric metric, Content content) {
    Double now = content.now().get(metric);
    Double before = content.pinned().get(metric);
    Profile profile = content.profile();
    String caption =
        metric.label().toLowerCase(Locale.ROOT)
            + (now == null
                ? " " + metric.text(profile)
                : metric == Metric.LARGEST_TILE && profile.hasCapacity()
                    ? " of " + Units.bytes(profile.target().bytesPerTile())
                    : metric == Metric.SAMPLES
                        ? Verdicts.likely(profile).map(range -> ", " + range).orElse("")
                        : "");
    var figure = new HBox(6, heading(now == null ? "–" : metric.format(now), "plain"));
    figure.setAlignment(Pos.BASELINE_LEFT);
    if (now != null && before != null && !now.equals(before)) {
      Label change = new Label(Units.change(before, now));
      change
          .getStyleClass()
          .addAll("change", (now > before) == metric.isBetterWhenHigher() ? "better" : "worse");
      change.setTooltip(new Tooltip("Pinned: " + metric.format(before)));
      figure.getChildren().add(change);
    }
    return card(figure, caption);
  }

  private static Label heading(String value, String style) {
    Label figure = new Label(value);
    figure.getStyleClass().addAll("heading", style);
    return figure;
  }

  private static Region card(Region figure, String caption) {
    Label name = new Label(caption);
    name.getStyleClass().add("note");
    return new VBox(figure, name);
  }

  private Region sentence(Findings.Finding finding) {
    Label text = DetailsPanel.wrapped(finding.text());
    text.getStyleClass()
        .addAll("finding", finding.weight() == Findings.Weight.GRAVE ? "worse" : "plain");
    var row = new HBox(8, text);
    finding
        .destination()
        .ifPresent(
            destination -> {
              var link = new Hyperlink("Show");
              link.getStyleClass().add("show-finding");
              link.setAccessibleText("Show: " + finding.text());
              link.setMinWidth(Region.USE_PREF_SIZE);
              link.setOnAction(_ -> follow(destination));
              row.getChildren().add(link);
            });
    return row;
  }
}
