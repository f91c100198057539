package dev.tilewright.app.window.decoder;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.decoder.Sizing;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.view.PlotView;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.value.ObservableValue;
import javafx.geometry.Insets;
import javafx.geometry.VPos;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Tab;
import javafx.scene.control.TextField;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.ColumnConstraints;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import javafx.util.Subscription;
import org.jfree.chart.plot.XYPlot;

/** A language model in its user's terms: IPUs, tokens a second, first token, context and memory. */
final class DecoderTab extends Tab {
  private final DecoderViewModel model;
  private final ObservableValue<Boolean> dark;
  private final TextField batch = field("batch");
  private final TextField context = field("context");
  private final TextField prompt = field("prompt");
  private final Label status = new Label();
  private final GridPane facts = new GridPane(14, 4);
  private final PlotView plot = new PlotView();

  DecoderTab(Workbench workbench, Editor editor) {
    super("Decoder");
    setId("decoder-tab");
    model = new DecoderViewModel(editor.document());
    dark = workbench.dark();
    facts.setId("decoder-facts");
    facts.setPadding(new Insets(8, 12, 8, 12));
    var headings = new ColumnConstraints();
    headings.setMinWidth(Region.USE_PREF_SIZE);
    facts.getColumnConstraints().add(headings);
    var answers = new ScrollPane(facts);
    answers.setFitToWidth(true);
    answers.setFocusTraversable(true);
    answers.setAccessibleText("Answers");
    answers.setPrefWidth(540);
    plot.setId("decoder-speed");
    plot.setPrefWidth(520);
    for (Region part : List.of(answers, plot)) {
      part.setMinSize(0, 0);
      HBox.setHgrow(part, Priority.ALWAYS);
    }
    var results = new HBox(answers, plot);
    VBox.setVgrow(results, Priority.ALWAYS);
    setContent(new VBox(bar(), results));

    Subscription theme = dark.subscribe(_ -> draw());
    Stream.<ObservableValue<?>>of(model.sizing(), model.failure(), model.busy())
        .forEach(value -> value.addListener((_, _, _) -> draw()));
    // Sizing takes dozens of compilations, so it waits until the tab is looked at.
    Runnable follow =
        () -> {
          if (isSelected()) {
            model.refresh();
            showRequest();
          }
        };
    editor.document().onChange(follow);
    selectedProperty().subscribe(follow);
    editor.onClose(
        () -> {
          theme.unsubscribe();
          model.close();
        });
  }

  private TextField field(String name) {
    var field = new TextField();
    field.setId("decoder-" + name);
    field.setAccessibleText(name);
    field.setPrefColumnCount(4);
    field.setMinWidth(Region.USE_PREF_SIZE);
    field.setOnAction(_ -> ask());
    return field;
  }

  private Region bar() {
    var size = new Button("Size");
    size.setId("decoder-size");
    size.setOnAction(_ -> ask());
    var use = new Button("Use this arrangement");
    use.setId("decoder-use");
    use.getStyleClass().add(Styles.ACCENT);
    use.setTooltip(
        new Tooltip(
            "Sets the IPUs, the sizes and the cache, as the variants 'decode' and 'prefill'."));
    use.disableProperty().bind(model.sizing().map(Optional::isEmpty));
    use.setOnAction(_ -> model.use());
    status.setId("decoder-status");
    List<Region> controls =
        List.of(
            new Label("Batch"),
            batch,
            new Label("Context"),
            context,
            new Label("Prompt"),
            prompt,
            size,
            use);
    controls.forEach(control -> control.setMinWidth(Region.USE_PREF_SIZE));
    var bar = new HBox();
    bar.getChildren().addAll(controls);
    bar.getChildren().add(status);
    bar.getStyleClass().add("view-controls");
    return bar;
  }

  private void ask() {
    model.ask(batch.getText(), context.getText(), prompt.getText());
  }

  private void showRequest() {
    model
        .request()
        .ifPresent(
            request -> {
              batch.setText(Long.toString(request.batch()));
              context.setText(Long.toString(request.context()));
              prompt.setText(Long.toString(request.prompt()));
            });
  }

  private void draw() {
    String failure = model.failure().get();
    status.setText(
        model.busy().get() ? "Profiling…" : failure.isEmpty() ? "All figures are estimated." : "");
    facts.getChildren().clear();
    Map<String, String> rows =
        failure.isEmpty()
            ? model.sizing().get().<Map<String, String>>map(Sizing::facts).orElse(Map.of())
            : Map.of("Not sized", failure);
    rows.forEach(
        (heading, answer) -> {
          var name = new Label(heading);
          name.getStyleClass().add(Styles.TEXT_MUTED);
          GridPane.setValignment(name, VPos.TOP);
          var value = new Label(answer);
          value.getStyleClass().add("decoder-answer");
          value.setWrapText(true);
          value.setMinHeight(Region.USE_PREF_SIZE);
          facts.addRow(facts.getRowCount(), name, value);
        });
    ChartTheme theme = dark.getValue() ? ChartTheme.DARK : ChartTheme.LIGHT;
    Optional<XYPlot> speed =
        model.sizing().get().flatMap(sizing -> DecoderPlots.speed(sizing.curve(), theme));
    plot.setVisible(speed.isPresent());
    speed.ifPresent(shown -> plot.show(shown, theme));
  }
}
