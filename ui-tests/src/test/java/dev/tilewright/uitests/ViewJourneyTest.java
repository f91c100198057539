package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.document.UserState;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.paint.Palette;
import dev.tilewright.editor.view.GraphCanvas;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.onnx.edit.Insert;
import dev.tilewright.onnx.model.Attributes;
import java.util.Optional;
import javafx.geometry.Bounds;
import javafx.geometry.Point2D;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Finding one's way round a large model. */
class ViewJourneyTest extends Journey {
  @Test
  void findOpensTheBlockAndArrowKeysFollowTheEdges() {
    open(Models.stack(60), "stack.onnx");
    assertThat(cardTitles()).containsExactly("x", "layer × 60", "y");
    assertThat(read(editor().view().canvas()::isFocused)).isTrue();

    keys(KeyCode.CONTROL, KeyCode.F);
    fill("#find", "layer.7/Tanh");
    settle();
    fill("#find", "layer.41/Tanh");
    settle();
    assertThat(selectedName()).isEqualTo("/layer.41/Tanh");
    assertThat(texts(".graph-bar .hyperlink"))
        .containsExactly("Main graph", "layer × 60", "layer.41");
    assertThat(
            read(
                () ->
                    selectedArea()
                        .filter(
                            workbench.current().orElseThrow().view().canvas().visibleArea()
                                ::contains)))
        .isPresent();

    keys(KeyCode.ESCAPE);
    keys(KeyCode.UP);
    assertThat(selectedName()).isEqualTo("/layer.41/Add");
    click(new Part.Op(model().graph().producer("product41").orElseThrow().id()));
    keys(KeyCode.DOWN);
    assertThat(selectedName()).as("after a click too").isEqualTo("/layer.41/Add");
    keys(KeyCode.CONTROL, KeyCode.LEFT);
    assertThat(cardTitles()).hasSize(62);
  }

  @Test
  void anEditAboveTheViewDoesNotMoveWhatIsOnScreen() {
    open(Models.stack(20), "stack.onnx");
    Part watched = new Part.Op(model().graph().producer("sum15").orElseThrow().id());
    Point2D before = centreOf(watched);
    Editor editor = editor();

    interact(() -> editor.document().apply(new Insert("sum2", "Relu", "extra", Attributes.EMPTY)));
    settle();

    assertThat(operators()).contains("Relu");
    assertThat(centreOf(watched)).isEqualTo(before);
  }

  @Test
  void draggingPansAndTheThemeIsRemembered() {
    open(Models.stack(20), "stack.onnx");
    GraphCanvas canvas = editor().view().canvas();
    Area before = read(canvas::visibleArea);
    Bounds bounds = bounds(canvas).query();
    var paper = new Point2D(bounds.getMinX() + 15, bounds.getMaxY() - 30);

    dragBetween(paper, paper.add(0, -200));
    assertThat(read(canvas::visibleArea).y()).isEqualTo(before.y() + 200);
    keys(KeyCode.CONTROL, KeyCode.MINUS);
    assertThat(read(canvas::visibleArea).width()).isGreaterThan(before.width());

    click("#dark-theme");
    assertThat(read(editor().graph().palette()::get)).isEqualTo(Palette.DARK);
    assertThat(new UserState(folder.resolve("state")).isDark()).isTrue();
  }

  @Test
  void aClosedModelIsReleasedWithItsThreads() {
    open(Models.stack(2), "stack.onnx");
    click(op("MatMul"));
    keys(KeyCode.CONTROL, KeyCode.G);
    var closed = new java.lang.ref.WeakReference<>(model());
    open(Models.stack(1), "other.onnx");

    interact(() -> workbench.files().close(workbench.editors().getFirst(), () -> {}));
    click(op("Tanh"));

    await(
        "the model to be collected",
        () -> {
          System.gc();
          return closed.get() == null;
        });
    await(
        "its threads to end",
        () ->
            Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().startsWith("background-"))
                    .count()
                <= 1);
  }

  private Optional<Area> selectedArea() {
    GraphViewModel graph = workbench.current().orElseThrow().graph();
    return graph.selectedPart().flatMap(graph.picture()::areaOf);
  }

  private String selectedName() {
    return read(() -> workbench.current().orElseThrow().graph().selectedNodes().getFirst().name());
  }
}
