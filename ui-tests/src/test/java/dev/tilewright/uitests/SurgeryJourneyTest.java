package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.concurrent.TimeoutException;
import javafx.scene.control.ListView;
import javafx.scene.control.skin.VirtualFlow;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Whole-model edits, and the search for the layer at fault. */
class SurgeryJourneyTest extends Journey {
  @Test
  void theOperatorThatOverflowsInHalfPrecisionIsFound() {
    open(Models.overflowing(), "overflow.onnx");
    command("Compare tensors");
    keys(KeyCode.ENTER);
    awaitText("#compare-verdict", "The first tensor that diverges is 'square'");
    awaitText("#compare-caption", "float32[4, 8] against float16[4, 8]");
    settle();
    assertThat(read(() -> editor().graph().selectedNodes()))
        .extracting(Node::name)
        .containsExactly("culprit");
    assertThat(texts("#compare-values .table-cell")).contains("Infinity");
    assertThat(texts(".legend > .label")).contains("Error", "infinite");

    click(op("Relu"));
    awaitText("#compare-caption", "Relu:0: float32");
  }

  @Test
  void theWorstOfManyTensorsIsScrolledIntoView() {
    ModelBuilder b = new ModelBuilder(17);
    String t = b.input("x", ElementType.FLOAT32, 4, 8);
    for (int i = 0; i < 900; i++) {
      t = b.op(i == 800 ? "Tan" : "Neg", t);
    }
    b.output(t);
    open(b.build(), "deep.onnx");
    command("Compare tensors");
    keys(KeyCode.ENTER);
    awaitText("#compare-caption", "against float16");
    settle();

    ListView<?> rows = lookup("#compare-rows").queryListView();
    VirtualFlow<?> flow = (VirtualFlow<?>) read(() -> rows.lookup(".virtual-flow"));
    assertThat(read(() -> rows.getSelectionModel().getSelectedIndex()))
        .isGreaterThan(700)
        .isBetween(
            read(() -> flow.getFirstVisibleCell().getIndex()),
            read(() -> flow.getLastVisibleCell().getIndex()) - 1);
  }

  @Test
  void anExpandedOperatorIsFusedAgainAndEveryMatchReplaced() {
    ModelBuilder b = new ModelBuilder(20);
    b.output(b.op("Gelu", b.op("Gelu", b.input("x", ElementType.FLOAT32, 4))));
    open(b.build(), "gelu.onnx");
    command("Convert to another opset");
    choose("#form-opset", "13");
    awaitText("#edit-preview", "2\u00A0Erf");
    assertThat(operators()).containsExactly("Gelu", "Gelu");
    click("Convert");
    command("Fuse operators");
    awaitText("#edit-preview", "Left 2 × Gelu, which needs opset 20");
    click("#form-opset");
    awaitText("#edit-preview", "Fused 2 × Gelu");
    click("Fuse");

    click(op("Gelu"));
    command("Replace every match");
    choose("#form-with", "Relu");
    awaitText("#edit-preview", "Replaced 2 places");
    click("Replace");
    assertThat(operators()).containsExactly("Relu", "Relu");
    keys(KeyCode.CONTROL, KeyCode.Z);
    assertThat(operators()).containsExactly("Gelu", "Gelu");
  }

  @Test
  void nodesArePastedIntoAnotherWindow() throws TimeoutException {
    Model source = Models.stack(1);
    open(source, "stack.onnx");
    click(op("MatMul"));
    keys(KeyCode.CONTROL, KeyCode.C);
    interact(workbench::quit);
    openWindow();
    click("#welcome-new");
    keys(KeyCode.CONTROL, KeyCode.V);
    assertThat(operators()).containsExactly("MatMul");
    assertThat(model().graph().initializers())
        .containsExactly(source.graph().initializer("w0").orElseThrow());
  }
}
