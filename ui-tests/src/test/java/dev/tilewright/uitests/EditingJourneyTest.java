package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.picture.Folding;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Set;
import javafx.geometry.Point2D;
import javafx.scene.control.ContextMenu;
import javafx.scene.control.Menu;
import javafx.scene.input.KeyCode;
import javafx.scene.layout.Region;
import javafx.stage.Window;
import org.junit.jupiter.api.Test;

/** Selecting, placing and the small things of editing. */
class EditingJourneyTest extends Journey {
  private List<Integer> ipus() {
    return model().graph().nodes().stream()
        .filter(node -> node.is("MatMul"))
        .map(node -> node.annotations().ipu().orElse(-1))
        .toList();
  }

  private void clickRow(String title, KeyCode... held) {
    Point2D at =
        point(read(() -> from(lookup(".outline").queryListView()).lookup(title).<Region>query()))
            .query();
    dragBetween(at, at, held);
  }

  @Test
  void aRangeOfTheOutlineGoesToAnIpuAndItsContextMenuOffersThat() {
    open(Models.stack(4), "stack.onnx");

    interact(
        () ->
            editor()
                .graph()
                .fold(new Folding(Set.of("/layer.0", "/layer.1", "/layer.2", "/layer.3"))));
    settle();
    clickRow("layer.0");
    clickRow("layer.2", KeyCode.SHIFT);
    clickRow("layer.1", KeyCode.CONTROL);
    keys(KeyCode.DIGIT1);
    assertThat(ipus()).containsExactly(1, -1, 1, -1);

    rightClickOn(centreOf(new Part.Group("/layer.3")));
    interact(
        () -> {
          var menu = (ContextMenu) Window.getWindows().getLast();
          ((Menu) menu.getItems().getFirst()).getItems().get(2).fire();
          menu.hide();
        });
    assertThat(ipus()).containsExactly(1, -1, 1, 2);
    assertThat(read(workbench.commands()::entries))
        .filteredOn(entry -> entry.command().title().startsWith("Put on IPU"))
        .isNotEmpty()
        .allMatch(entry -> entry.menu().equals("IPU/Put on IPU"));
  }

  @Test
  void attributesKeepTheirRowsAndOfferTheirChoices() {
    ModelBuilder b = new ModelBuilder(17);
    b.output(
        b.op("Conv", b.input("x", ElementType.FLOAT32, 1, 1, 4), b.randomWeight("w", 1, 1, 2)));
    open(b.build(), "conv.onnx");
    click(op("Conv"));
    List<String> rows = texts(".inspector .row-name");
    enter("#attribute-strides", "2");
    choose("#attribute-auto_pad", "SAME_UPPER");
    assertThat(texts(".inspector .row-name"))
        .containsSubsequence(rows.subList(rows.indexOf("auto_pad"), rows.size()));
    assertThat(model().graph().nodes().getFirst().attributes())
        .hasToString("{strides=[2], auto_pad=SAME_UPPER}");
    assertThat(texts(".inspector .label")).anyMatch(text -> text.startsWith("strides: How far"));
  }

  @Test
  void aSmallGraphStaysInViewWhenItIsWiredAndTheMinimapInsideItsFrame() {
    ModelBuilder b = new ModelBuilder(17);
    b.node("Relu", b.input("x", ElementType.FLOAT32, 4)).output("first");
    b.output(b.node("Tanh", b.node("Neg", "").output("loose")).output("y"));
    open(b.build(), "loose.onnx");
    click(op("Tanh"));
    dragBetween(outletOf(op("Relu")), centreOf(op("Neg")));
    Editor editor = editor();
    assertThat(
            read(
                () ->
                    editor
                        .view()
                        .canvas()
                        .visibleArea()
                        .contains(editor.graph().picture().extent())))
        .isTrue();

    command("Enlarge the profiler");
    assertThat(read(() -> lookup(".minimap").query().getBoundsInParent().getHeight()))
        .isLessThan(read(() -> editor.view().canvas().getHeight()));
  }
}
