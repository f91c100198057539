package dev.tilewright.app.window.run;

import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javafx.collections.FXCollections;
import javafx.geometry.Pos;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Control;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;

/**
 * The loss, the optimiser and its rate. They are the document's settings, so each change is an undo
 * step and is profiled.
 */
final class TrainingBar {
  private static final String NO_LOSS = "None";

  private final Document document;
  private final ComboBox<String> loss = new ComboBox<>();
  private final ComboBox<String> optimizer =
      new ComboBox<>(FXCollections.observableList(TrainingOptions.OPTIMIZER_TYPE.kind().choices()));
  private final TextField rate = new TextField();
  private boolean refreshing;

  TrainingBar(Workbench workbench, Document document) {
    this.document = document;
    loss.setId("run-loss");
    loss.setAccessibleText("Loss");
    loss.setPrefWidth(120);
    loss.setOnAction(
        _ ->
            change(
                "Choose the loss",
                settings ->
                    NO_LOSS.equals(loss.getValue())
                        ? withoutTraining(settings)
                        : settings.with(TrainingOptions.LOSS, loss.getValue())));
    optimizer.setId("run-optimizer");
    optimizer.setOnAction(
        _ ->
            change(
                "Choose the optimiser",
                settings ->
                    settings
                        .without(TrainingOptions.OPTIMIZER_MODE.key())
                        .with(TrainingOptions.OPTIMIZER_TYPE.key(), optimizer.getValue())));
    rate.setId("run-rate");
    rate.setPrefWidth(70);
    rate.setPromptText("default");
    Runnable takeRate =
        () ->
            workbench.attempt(
                () ->
                    change(
                        "Set the learning rate",
                        settings ->
                            rate.getText().isBlank()
                                ? settings.without(TrainingOptions.LEARNING_RATE.key())
                                : settings.with(
                                    TrainingOptions.LEARNING_RATE, Units.parse(rate.getText()))));
    rate.setOnAction(_ -> takeRate.run());
    rate.focusedProperty()
        .addListener(
            (_, _, focused) -> {
              if (!focused) {
                takeRate.run();
              }
            });
    document.onChange(this::refresh);
    document.subject().subscribe(this::refresh);
    refresh();
  }

  List<Region> controls() {
    return List.of(
        labelled("Loss", loss), labelled("Optimiser", optimizer), labelled("Rate", rate));
  }

  static Region labelled(String label, Control control) {
    var name = new Label(label);
    name.setLabelFor(control);
    HBox pair = new HBox(6, name, control);
    pair.setAlignment(Pos.CENTER_LEFT);
    return pair;
  }

  private void change(String title, UnaryOperator<Settings> change) {
    if (!refreshing) {
      document.changeSettings(title, change.apply(document.settings()));
    }
  }

  private void refresh() {
    refreshing = true;
    Settings settings = document.settings();
    List<String> candidates =
        Stream.of(Stream.of(NO_LOSS), settings.find(TrainingOptions.LOSS).stream(), scalars())
            .flatMap(names -> names)
            .distinct()
            .toList();
    if (!candidates.equals(loss.getItems())) {
      loss.getItems().setAll(candidates);
    }
    loss.setValue(settings.find(TrainingOptions.LOSS).orElse(NO_LOSS));
    optimizer.setValue(text(settings, TrainingOptions.OPTIMIZER_TYPE));
    rate.setText(text(settings, TrainingOptions.LEARNING_RATE));
    Stream.of(optimizer, rate).forEach(control -> control.setDisable(!settings.isTraining()));
    refreshing = false;
  }

  /** The computed float tensors of one element, last first, since a loss comes at the end. */
  private Stream<String> scalars() {
    return Stream.ofNullable(document.subject().get())
        .flatMap(
            subject ->
                subject.model().graph().nodes().reversed().stream()
                    .flatMap(node -> node.outputs().stream())
                    .filter(
                        name -> {
                          Value value = subject.shapes().value(name);
                          return value.constant().isEmpty()
                              && value
                                  .info()
                                  .filter(
                                      info ->
                                          info.type().isFloat()
                                              && info.shape().toList().stream()
                                                  .allMatch(dim -> dim == 1))
                                  .isPresent();
                        }))
        .limit(50);
  }

  private static String text(Settings settings, Option<?> option) {
    return settings.entries().getOrDefault(option.key(), option.fallbackText());
  }

  static Settings withoutTraining(Settings settings) {
    Settings rest = settings;
    for (String key : settings.entries().keySet()) {
      if (Settings.optionFor(key).group().equals(TrainingOptions.LOSS.group())
          || key.startsWith(FlowOptions.ANCHORS.keyFor(Ir.GRADIENT_PREFIX))) {
        rest = rest.without(key);
      }
    }
    return rest;
  }
}
