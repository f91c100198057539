package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.text.TensorText;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.NdArray;
import javafx.geometry.Bounds;
import javafx.geometry.Point2D;
import javafx.scene.control.Label;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Editing the graph's structure with the mouse. */
class BuildJourneyTest extends Journey {
  @Test
  void aNetworkIsBuiltFromNothingAndRuns() {
    click("#welcome-new");
    click("Model");
    click("Add input…");
    fill("#form-shape", "2, 3");
    click("Add");

    dropOperator("MatMul", emptySpot());
    assertThat(problems()).isNotEmpty();
    dragBetween(outletOf(new Part.Input("input")), centreOf(op("MatMul")));
    click(op("MatMul"));
    click("#new-weight-1");
    fill("#form-shape", "3, 4");
    fill("#form-values", "0");
    click("Add");

    dropOperator("Softmax", emptySpot());
    dragBetween(outletOf(op("MatMul")), centreOf(op("Softmax")));
    dropOperator(
        "Sigmoid", pointOf(op("MatMul"), area -> new Point2D(area.centreX(), area.bottom() + 14)));
    rightClickOn(centreOf(op("Softmax")));
    click("Make output");

    assertThat(operators()).containsExactly("MatMul", "Sigmoid", "Softmax");
    assertThat(profile().fits()).isTrue();
    assertThat(problems()).isEmpty();

    command("Check outputs");
    assertThat(text(".form > .heading")).isEqualTo("The model runs");
    assertThat(formText()).contains("softmax (float32 2×4)", "least 0.25000", "greatest 0.25000");
  }

  @Test
  void wiresAreMovedAndNodesBypassedDuplicatedAndDeleted() {
    Model original = Models.stack(1);
    open(original, "stack.onnx");

    dragBetween(outletOf(op("MatMul")), centreOf(op("Tanh")));
    assertThat(producer("tanh0").inputs()).containsExactly("product0");

    Point2D arrow = pointOf(op("Reshape"), area -> new Point2D(area.centreX(), area.y() - 5));
    dragBetween(arrow, arrow.add(-170, 0));
    assertThat(producer("y").input(0)).isEmpty();
    keys(KeyCode.CONTROL, KeyCode.Z);

    dragBetween(outletOf(op("Reshape")), centreOf(op("Tanh")));
    assertThat(notices()).singleElement().asString().contains("cycle");

    click(op("Tanh"));
    keys(KeyCode.CONTROL, KeyCode.D);
    assertThat(operators()).filteredOn("Tanh"::equals).hasSize(2);
    keys(KeyCode.DELETE);
    click(op("Tanh"));
    keys(KeyCode.CONTROL, KeyCode.B);
    assertThat(producer("y").input(0)).isEqualTo("product0");

    for (int step = 0; step < 4; step++) {
      keys(KeyCode.CONTROL, KeyCode.Z);
    }
    assertThat(model()).isEqualTo(original);
    assertThat(read(stage::getTitle)).doesNotContain("•");
  }

  @Test
  void aBlockIsPastedIntoAnotherModelWithItsWeights() {
    Model source = Models.stack(2);
    open(source, "stack.onnx");
    click(new Part.Group("/layer.1"));
    keys(KeyCode.CONTROL, KeyCode.C);
    keys(KeyCode.CONTROL, KeyCode.N);
    keys(KeyCode.CONTROL, KeyCode.V);

    assertThat(operators()).containsExactly("MatMul", "Add", "Tanh", "Reshape");
    assertThat(model().graph().initializer("w1").orElseThrow().load().toDoubles())
        .isEqualTo(source.graph().initializer("w1").orElseThrow().load().toDoubles());
    assertThat(read(() -> workbench.current().orElseThrow().graph().selectedNodes())).hasSize(4);
  }

  @Test
  void attributesAndWeightsAreEditedInTheInspector() {
    open(Models.stack(1), "stack.onnx");
    click(op("Reshape"));
    choose("#attribute-allowzero", "1");
    assertThat(producer("y").attributes().getLong("allowzero")).isEqualTo(1);

    click(op("Add"));
    click("#input-1-type");
    assertThat(text("#tensor-name")).isEqualTo("b0");
    click(op("Tanh"));
    click("#weights-tab");
    click("b0");
    chosenFiles.add(folder.resolve("bias.npy"));
    click("Export…");
    double[] exported = TensorFiles.readOne(folder.resolve("bias.npy")).toDoubles();
    click("Values…");
    doubleClickOn(TensorText.element(weight("b0"), 2));
    enter("#tensor-values .text-field", "7,5");
    click("Apply");
    assertThat(weight("b0").getDouble(2)).isEqualTo(7.5);

    chosenFiles.add(folder.resolve("bias.npy"));
    click("Import…");
    assertThat(weight("b0").toDoubles()).isEqualTo(exported);
  }

  @Test
  void aBodyIsEnteredAndEdited() {
    open(Models.branching(), "if.onnx");
    click(op("If"));
    click("Enter If then branch");
    assertThat(cardTitles()).contains("Relu").doesNotContain("Neg", "If");

    Part relu = new Part.Op(branch().nodes().getFirst().id());
    dropOperator("Abs", pointOf(relu, area -> new Point2D(area.centreX(), area.bottom() + 14)));
    assertThat(branch().nodes()).extracting(Node::opType).containsExactly("Relu", "Abs");

    click("Main graph");
    assertThat(cardTitles()).contains("Relu", "Abs", "Neg", "If");
  }

  private void dropOperator(String name, Point2D at) {
    click("#operators-tab");
    fill("#operator-search", name);
    settle();
    dragBetween(
        point(read(() -> from(lookup("#operators").queryListView()).lookup(name).<Label>query()))
            .query(),
        at);
  }

  private Point2D emptySpot() {
    Bounds canvas = bounds(editor().view().canvas()).query();
    return new Point2D(canvas.getMinX() + 30, canvas.getMaxY() - 30);
  }

  private Graph branch() {
    return producer("y").attributes().getGraph("then_branch");
  }

  private Node producer(String tensor) {
    return model().graph().producer(tensor).orElseThrow();
  }

  private NdArray weight(String name) {
    return model().graph().initializer(name).orElseThrow().load();
  }
}
