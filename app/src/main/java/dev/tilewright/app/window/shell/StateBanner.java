package dev.tilewright.app.window.shell;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.compiler.decoder.Decoder;
import dev.tilewright.compiler.state.StatePairs;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.report.Units;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.HBox;

/**
 * Offers, above the graph, to keep state on the device where inputs and outputs pair up by name,
 * and to size a decoder.
 */
public final class StateBanner extends FlowPane {
  public static final String CARRY = "Keep the state on the device";
  public static final String SIZE = "Size this language model";

  private final Document document;
  private final Label message = new Label();
  private final Button size = new Button(SIZE);
  private boolean dismissed;

  StateBanner(Document document, Consumer<String> runCommand) {
    super(10, 4);
    this.document = document;
    setId("state-banner");
    getStyleClass().add("banner");
    managedProperty().bind(visibleProperty());
    message.setMnemonicParsing(false);
    size.setId("size-decoder");
    size.getStyleClass().add(Styles.ACCENT);
    size.managedProperty().bind(size.visibleProperty());
    size.setOnAction(_ -> runCommand.accept(SIZE));
    var carry = new Button(CARRY);
    carry.setId("carry-state");
    carry.setOnAction(_ -> runCommand.accept(CARRY));
    var later = new Button("Later");
    later.setOnAction(
        _ -> {
          dismissed = true;
          follow();
        });
    getChildren().setAll(message, new HBox(6, size, carry, later));
    document.onChange(this::follow);
    follow();
  }

  private void follow() {
    Settings settings = document.settings();
    Map<String, String> pairs =
        dismissed || settings.isTraining() || !settings.all(InputOptions.CARRIED_STATE).isEmpty()
            ? Map.of()
            : StatePairs.proposed(document.model());
    setVisible(!pairs.isEmpty());
    pairs.entrySet().stream()
        .findFirst()
        .ifPresent(
            pair -> {
              Optional<Decoder> decoder = Decoder.of(document.model(), settings);
              size.setVisible(decoder.isPresent());
              message.setText(
                  decoder
                      .map(
                          found ->
                              "This is a decoder, and the host streams its "
                                  + Units.counted(found.cacheCount(), "cache")
                                  + " at every step.")
                      .orElse(
                          "The output "
                              + pair.getValue()
                              + " looks like the next "
                              + pair.getKey()
                              + ", which the host streams."));
            });
  }
}
