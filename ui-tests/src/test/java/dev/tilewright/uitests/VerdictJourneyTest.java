package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** The window gives a verdict only on what it counted, and asks for what it lacks. */
class VerdictJourneyTest extends Journey {
  @Test
  void openSizesAreAskedForInPlace() {
    var builder = new ModelBuilder(17);
    builder.output(
        builder.op(
            "MatMul",
            builder.input("x", ElementType.FLOAT32, 1, 1, 32),
            builder.randomWeight("w", 32, 32)));
    Model model = builder.build();
    TensorType open =
        TensorType.of(ElementType.FLOAT32, 1)
            .withDims(List.of(Dim.named("batch"), Dim.named("sequence"), Dim.of(32)));
    open(
        model.withGraph(
            model
                .graph()
                .withInputs(List.of(ValueInfo.of("x", open)))
                .withOutputs(
                    List.of(ValueInfo.of(model.graph().outputs().getFirst().name(), open)))),
        "open.onnx");
    assertThat(text("#verdict"))
        .startsWith("No verdict (dims.sequence not set)")
        .doesNotContain("samples/s");
    assertThat(text("#size-dims-sequence")).isEqualTo("128");

    command("Suggest fixes");
    awaitText("#tune-hint", "dims.sequence not set");
    click("Later");
    command("Set the input sizes");
    assertThat(read(() -> stage.getScene().getFocusOwner().getId())).isEqualTo("size-dims-batch");
    fill("#size-dims-batch", "2");
    click("#use-sizes");
    assertThat(text("#verdict")).startsWith("Fits").contains("samples/s");
    assertThat(profile().ops().stream().mapToLong(OpProfile::macs).sum())
        .isEqualTo(2 * 128 * 32 * 32);
    assertThat(read(() -> visible("#open-sizes"))).isEmpty();
  }

  @Test
  void placingANodeUnderAutoKeepsTheSplitAndMovesIt() throws IOException {
    Files.writeString(folder.resolve("stack.toml"), "ipus = 2\nvirtualGraphMode = \"Auto\"\n");
    open(Models.stack(4), "stack.onnx");
    assertThat(matMulIpus()).containsExactly(0, 0, 1, 1);

    Editor editor = editor();
    List<NodeId> third =
        model().graph().nodes().stream()
            .filter(node -> node.name().startsWith("/layer.2/"))
            .map(Node::id)
            .toList();
    interact(() -> editor.reveal(third));
    command("Put on IPU 0");
    assertThat(matMulIpus()).containsExactly(0, 0, 0, 1);

    keys(KeyCode.CONTROL, KeyCode.Z);
    assertThat(matMulIpus()).containsExactly(0, 0, 1, 1);
    assertThat(model().graph().nodes()).allMatch(node -> node.annotations().ipu().isEmpty());
  }

  private List<Integer> matMulIpus() {
    return profile().ops().stream()
        .filter(op -> op.type().equals("MatMul"))
        .map(OpProfile::ipu)
        .toList();
  }
}
