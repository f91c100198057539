package dev.tilewright.app.window.shell;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.compiler.front.OpenSize;
import dev.tilewright.device.settings.Settings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.TextField;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.HBox;

/**
 * Asks above the graph for the sizes that the inputs leave open, with a usual value in each field.
 * It appears by itself unless only the batch is open.
 */
final class SizesBanner extends FlowPane {
  private final Document document;
  private final Consumer<Runnable> attempt;
  private final Map<String, TextField> fields = new LinkedHashMap<>();
  private List<OpenSize> shown = List.of();

  SizesBanner(Document document, Consumer<Runnable> attempt) {
    super(10, 4);
    this.document = document;
    this.attempt = attempt;
    setId("open-sizes");
    getStyleClass().add("banner");
    setVisible(false);
    managedProperty().bind(visibleProperty());
    document.onChange(this::follow);
    follow();
  }

  /** Shows the banner, and gives its first field the keys. */
  void ask() {
    setVisible(!shown.isEmpty());
    fields.values().stream().findFirst().ifPresent(TextField::requestFocus);
  }

  private void follow() {
    List<OpenSize> open = document.openSizes();
    if (open.equals(shown)) {
      return;
    }
    shown = open;
    fields.clear();
    getChildren().setAll(new Label("The figures need the sizes of the inputs:"));
    open.forEach(size -> getChildren().add(field(size)));
    var use = new Button("Use these sizes");
    use.setId("use-sizes");
    use.getStyleClass().add(Styles.ACCENT);
    use.setOnAction(_ -> apply());
    var later = new Button("Later");
    later.setOnAction(_ -> setVisible(false));
    getChildren().add(new HBox(6, use, later));
    setVisible(open.stream().anyMatch(size -> !size.onlyBatch()));
  }

  private HBox field(OpenSize size) {
    var field = new TextField(size.proposal());
    field.setId("size-" + size.key().replaceAll("\\W", "-"));
    field.setPrefColumnCount(Math.max(4, size.proposal().length() * 2 / 3));
    field.setOnAction(_ -> apply());
    fields.put(size.key(), field);
    var name = new Label(size.key().substring(size.key().indexOf('.') + 1));
    name.setMnemonicParsing(false);
    name.setLabelFor(field);
    var pair = new HBox(5, name, field);
    pair.setAlignment(Pos.CENTER_LEFT);
    return pair;
  }

  private void apply() {
    attempt.accept(
        () -> {
          Settings settings = document.settings();
          for (Map.Entry<String, TextField> field : fields.entrySet()) {
            settings = settings.with(field.getKey(), field.getValue().getText());
          }
          document.changeSettings("Set the input sizes", settings);
        });
  }
}
