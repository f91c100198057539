package dev.tilewright.app.window.teach;

import static java.util.stream.Collectors.joining;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Profiling;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.Compilation;
import dev.tilewright.compiler.plan.Messages;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.target.Targets;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import javafx.animation.KeyFrame;
import javafx.animation.KeyValue;
import javafx.animation.Timeline;
import javafx.geometry.Pos;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.Tab;
import javafx.scene.control.ToggleButton;
import javafx.scene.control.ToggleGroup;
import javafx.scene.input.KeyEvent;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import javafx.scene.paint.Color;
import javafx.scene.shape.Rectangle;
import org.jspecify.annotations.Nullable;

/** Plays a compiled program forwards and backwards, one part of a superstep at a time. */
final class StepTab extends Tab {
  private static final double SECONDS_EACH = 1.4;

  private final Editor editor;
  private final Latest worker = new Latest();
  private final TileGrid grid;
  private final Label title = new Label();
  private final VBox details = new VBox(5);
  private final Label notice = new Label();
  private final Button useToy = new Button("Use the toy target");
  private final ToggleButton play = new ToggleButton("Play");
  private final ToggleButton rewind = new ToggleButton("Play backwards");
  private final Timeline clock;
  private List<Moment> moments = List.of();
  private int position;
  private int tiles = 1;

  StepTab(Editor editor) {
    super("Step through");
    this.editor = editor;
    setId("steps-tab");
    setClosable(false);
    grid = new TileGrid(editor.graph().palette());
    clock =
        new Timeline(
            new KeyFrame(javafx.util.Duration.ZERO, new KeyValue(grid.progress(), 0)),
            new KeyFrame(
                javafx.util.Duration.seconds(SECONDS_EACH), new KeyValue(grid.progress(), 1)));
    clock.setOnFinished(_ -> continuePlaying());
    grid.chosen().addListener((_, _, _) -> describe());
    grid.setOnKeyPressed(this::key);
    grid.opacityProperty()
        .bind(editor.document().profiling().stale().map(stale -> stale ? 0.4 : 1.0));
    useToy.setOnAction(
        _ ->
            editor
                .document()
                .changeSettings(
                    "Target Toy",
                    editor
                        .document()
                        .settings()
                        .with(DeviceOptions.TARGET, Targets.TOY.name())
                        .without(DeviceOptions.TILES_PER_IPU.key())
                        .without(DeviceOptions.IO_TILES.key())));
    setContent(layOut());
    editor.document().profiling().outcome().subscribe(this::load);
    editor.onClose(
        () -> {
          clock.stop();
          worker.close();
        });
  }

  private Region layOut() {
    title.setId("moment");
    title.getStyleClass().add("strong");
    var direction = new ToggleGroup();
    for (ToggleButton button : List.of(rewind, play)) {
      button.setToggleGroup(direction);
      button.setOnAction(_ -> continuePlaying());
    }
    var bar = new HBox(6, button("Back", -1), button("Next", 1), rewind, play, title);
    bar.getChildren().stream()
        .limit(4)
        .forEach(button -> ((Region) button).setMinWidth(Region.USE_PREF_SIZE));
    bar.getStyleClass().add("step-bar");
    bar.disableProperty().bind(notice.textProperty().isNotEmpty());
    details.getStyleClass().add("step-details");
    var side = new ScrollPane(details);
    side.setFitToWidth(true);
    side.setFocusTraversable(true);
    side.setAccessibleText("What the tile does");
    side.setStyle("-fx-pref-width: 27em");
    var instead = new VBox(10, notice, useToy);
    instead.setAlignment(Pos.CENTER);
    instead.visibleProperty().bind(notice.textProperty().isNotEmpty());
    return new BorderPane(new StackPane(grid, instead), bar, side, null, null);
  }

  private Button button(String text, int by) {
    var button = new Button(text);
    button.setOnAction(_ -> step(by));
    return button;
  }

  private void load(Profiling.Outcome outcome) {
    Compilation compiled = outcome.compilation();
    int count = compiled == null ? 0 : compiled.program().machine().target().tilesPerIpu();
    useToy.setVisible(count > Moment.MOST_TILES);
    if (compiled == null || count > Moment.MOST_TILES) {
      worker.cancel();
      show(
          List.of(),
          1,
          compiled == null
              ? "The program appears here once the model is compiled."
              : "Stepping through needs a target of at most " + Moment.MOST_TILES + " tiles.");
      return;
    }
    worker.submit(
        () -> Moment.allOf(compiled.program()),
        all -> show(all, count, all.isEmpty() ? "The program does nothing on the tiles." : ""),
        failure -> show(List.of(), 1, Failures.describe(failure)));
  }

  private void show(List<Moment> all, int tileCount, String why) {
    moments = all;
    tiles = tileCount;
    position = Math.max(0, Math.min(position, all.size() - 1));
    notice.setText(why);
    clock.stop();
    play.getToggleGroup().selectToggle(null);
    grid.progress().set(1);
    describe();
  }

  private void step(int by) {
    if (position + by < 0 || position + by >= moments.size()) {
      play.getToggleGroup().selectToggle(null);
      return;
    }
    position += by;
    clock.stop();
    clock.setRate(rewind.isSelected() ? -1 : 1);
    clock.playFrom(rewind.isSelected() ? clock.getTotalDuration() : javafx.util.Duration.ZERO);
    describe();
    editor.reveal(
        Optional.ofNullable(moments.get(position).step().origin().node()).stream().toList());
  }

  private void continuePlaying() {
    if (play.isSelected() || rewind.isSelected()) {
      step(play.isSelected() ? 1 : -1);
    } else {
      clock.stop();
      grid.progress().set(1);
    }
  }

  private void key(KeyEvent event) {
    switch (event.getCode()) {
      case RIGHT -> step(1);
      case LEFT -> step(-1);
      case DOWN -> grid.chosen().set((grid.chosen().get() + 1) % tiles);
      case UP -> grid.chosen().set(Math.floorMod(grid.chosen().get() - 1, tiles));
      case SPACE -> (event.isShiftDown() ? rewind : play).fire();
      default -> {
        return;
      }
    }
    event.consume();
  }

  private void describe() {
    details.getChildren().clear();
    Moment now = moments.isEmpty() ? null : moments.get(position);
    grid.show(now, tiles);
    if (now == null) {
      title.setText("");
      return;
    }
    Step.Leaf step = now.step();
    String count =
        moments.size() >= Moment.MOST_MOMENTS ? "the first " + moments.size() : "" + moments.size();
    title.setText(
        (position + 1)
            + " of "
            + count
            + " · "
            + now.kind().label
            + " · "
            + step.origin().label()
            + ": "
            + now.name()
            + " · IPU "
            + step.placement().ipu());
    int tile = grid.chosen().get();
    line(now.describe(tiles), null);
    line(
            "Tile "
                + tile
                + " is busy for "
                + Units.counted(now.cycles().get(tile), "cycle")
                + ", and holds:",
            null)
        .getStyleClass()
        .add("strong");
    for (int i = 0; i < Math.min(TileGrid.MOST_TENSORS, now.tensors().size()); i++) {
      line(
          now.tensors().get(i).name() + ": " + now.tensors().get(i).describe(tile),
          TileGrid.colourOf(i));
    }
    now.messages().stream()
        .filter(message -> message.to() == tile)
        .collect(
            Collectors.groupingBy(
                Messages.Message::operand,
                TreeMap::new,
                Collectors.mapping(m -> "" + m.from(), joining(", "))))
        .forEach(
            (operand, senders) ->
                line(
                    "It gets "
                        + (operand < 0 ? "partial sums" : now.tensors().get(operand).name())
                        + " from tiles "
                        + senders
                        + ".",
                    TileGrid.colourOf(operand)));
  }

  private Label line(String text, @Nullable Color swatch) {
    var label = new Label(text, swatch == null ? null : new Rectangle(9, 9, swatch));
    label.setWrapText(true);
    label.setMinHeight(Region.USE_PREF_SIZE);
    details.getChildren().add(label);
    return label;
  }

  /** What takes the arrow keys and the space bar. */
  Region grid() {
    return grid;
  }
}
