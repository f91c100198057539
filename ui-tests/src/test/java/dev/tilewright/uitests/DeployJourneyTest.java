package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Preparing a model for deployment. */
class DeployJourneyTest extends Journey {
  @Test
  void aSubModelIsCutOutResizedRenamedCheckedSavedAndScripted() {
    Model original = Models.stack(3);
    open(original, "stack.onnx");

    click(new Part.Group("/layer.1"));
    command("Extract a sub-model");
    assertThat(text("#form-inputs")).isEqualTo("out0");
    click("Extract");
    command("Change the batch size");
    enter("#form-size", "6");
    click(new Part.Input("out0"));
    enter("#tensor-name", "features");
    click(new Part.Output("out1"));
    enter("#tensor-name", "scores");

    command("Check outputs");
    assertThat(text(".form > .heading")).isEqualTo("The outputs agree");
    assertThat(formText()).contains("scores (float32 6×32)");
    click("Close");

    command("Compare with the saved");
    assertThat(texts("#differences .problem")).anyMatch(line -> line.startsWith("removed"));

    keys(KeyCode.CONTROL, KeyCode.S);
    chosenFiles.add(folder.resolve("edits.json"));
    command("Export edits");

    Model saved = ModelReader.read(folder.resolve("stack.onnx"));
    assertThat(saved.graph().nodes()).hasSize(4);
    assertThat(new Batch("Replay", EditScript.read(folder.resolve("edits.json"))).apply(original))
        .isEqualTo(saved);
  }

  @Test
  void movingWeightsToADataFileIsPreviewed() {
    open(Models.stack(2), "stack.onnx");
    command("Keep weights in a data file");
    awaitText("#edit-preview", "In data files: 0 B → 8 KiB");
    click("Move");
    keys(KeyCode.CONTROL, KeyCode.S);

    assertThat(folder.resolve("stack.data")).exists();
  }

  @Test
  void anEditThatChangesTheNumbersIsCaught() {
    open(Models.stack(2), "stack.onnx");
    click(op("Add"));
    keys(KeyCode.CONTROL, KeyCode.B);

    command("Check outputs");

    assertThat(text(".form > .heading")).isEqualTo("The outputs differ");
  }

  @Test
  void theInterfaceAndMetadataAreEditedAndTheModelIsTidied() {
    open(Models.withFunction(), "function.onnx");
    click(new Part.Input("b"));
    click("Move up");
    enter("#shape", "n, 4");
    assertThat(model().graph().inputs())
        .extracting(input -> input.name() + " " + Captions.shape(input.type()))
        .containsExactly("b n×4", "a 1×4");

    click(new Part.Input("a"));
    keys(KeyCode.ESCAPE);
    enter("#new-metadata", "licence = MIT");
    assertThat(model().metadata()).containsEntry("licence", "MIT");

    command("Remove unused parts");
    awaitText("#edit-preview", "Removes 1\u00A0Neg");
    click("Apply");
    assertThat(operators()).containsExactly("Add", "Twice");
    command("Remove unused parts");
    awaitText("#edit-preview", "stays as it is");
    keys(KeyCode.ESCAPE);

    doubleClickOn(centreOf(new Part.Op(model().graph().producer("y").orElseThrow().id())));
    settle();
    click(new Part.Op(model().functions().getFirst().body().nodes().getFirst().id()));
    keys(KeyCode.CONTROL, KeyCode.K);
    enter("#picker-query", "Relu");
    assertThat(model().functions().getFirst().body().nodes())
        .extracting(Node::opType)
        .containsExactly("Add", "Relu");
  }
}
