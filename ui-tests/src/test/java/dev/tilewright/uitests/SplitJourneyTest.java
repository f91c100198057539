package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.document.Document;
import dev.tilewright.device.program.Pass;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.view.GraphViewModel;
import java.util.List;
import java.util.OptionalInt;
import javafx.geometry.Point2D;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** Splitting a model over four IPUs and pipelining it. */
class SplitJourneyTest extends Journey {
  @Test
  void blocksArePutOnFourIpusAndPipelined() {
    open(Models.stack(8), "stack.onnx");
    command("Collapse all");

    Point2D corner = pointOf(layer(0), area -> new Point2D(area.x() - 20, area.y() + 2));
    Point2D opposite = pointOf(layer(1), area -> new Point2D(area.right() + 20, area.bottom() - 2));
    dragBetween(corner, opposite, KeyCode.SHIFT);
    keys(KeyCode.DIGIT0);
    assertThat(legend()).contains("Not annotated · 24 nodes");

    click(layer(2));
    command("Select downstream");
    keys(KeyCode.DIGIT3);
    selectByName("layer.2");
    keys(KeyCode.DIGIT1);
    click(layer(3));
    keys(KeyCode.DIGIT1);
    click(layer(4));
    dragBetween(centreOf(layer(5)), centreOf(layer(5)), KeyCode.CONTROL);
    keys(KeyCode.DIGIT2);

    assertThat(legend())
        .containsExactly(
            "IPU 0 · 8 nodes", "IPU 1 · 8 nodes", "IPU 2 · 8 nodes", "IPU 3 · 8 nodes");
    assertThat(profile().run().ipus()).isEqualTo(4);
    chosenFiles.add(folder.resolve("split.svg"));
    command("Export graph as SVG");
    assertThat(folder.resolve("split.svg")).content().contains(">512 B<");
    Document document = editor().document();
    interact(() -> document.changeSettings("Half", document.settings().with("precision", "half")));
    chosenFiles.add(folder.resolve("half.svg"));
    command("Export graph as SVG");
    assertThat(folder.resolve("half.svg")).content().contains(">256 B<").doesNotContain(">512 B<");
    keys(KeyCode.CONTROL, KeyCode.Z);

    command("Split over N IPUs");
    assertThat(text("#split-ipus")).isEqualTo("4");
    keys(KeyCode.ESCAPE);

    double serial = profile().samplesPerSecond();
    command("Pipelining");
    assertThat(text("#form-batchesperstep")).isEqualTo("16");
    click("Turn on");
    assertThat(profile().samplesPerSecond()).isGreaterThan(serial);
    assertThat(text("#verdict")).contains("samples/s (+").doesNotContain("cycles (");

    long lastStage = cyclesOfStage(3);
    click(layer(5));
    keys(KeyCode.DIGIT3);
    assertThat(cyclesOfStage(3)).isGreaterThan(lastStage);

    keys(KeyCode.CONTROL, KeyCode.G);
    GraphViewModel compiled = editor().compiled().graph().orElseThrow();
    assertThat(read(() -> compiled.diagram().cards()))
        .anyMatch(card -> card.title().equals("IpuCopy"));
    assertThat(read(() -> compiled.diagram().blocks()))
        .extracting(Block::title)
        .contains("stage 0", "stage 3");
    assertThat(read(editor().view().canvas()::isFocused))
        .as("the keys still go to the graph")
        .isTrue();
  }

  @Test
  void aBrokenPlacementRuleAppearsAsAProblemThatLeadsToItsNode() {
    open(Models.stack(2), "stack.onnx");
    click(layer(0));
    keys(KeyCode.DIGIT0);
    click(layer(1));
    keys(KeyCode.DIGIT1);
    click("#target");
    click("1 IPU");

    assertThat(text("#verdict")).startsWith("Not profiled");
    assertThat(read(editor().profiler().staleProperty()::get)).isTrue();
    keys(KeyCode.ESCAPE);
    click("#problems-tab");
    click("#problems .problem");
    assertThat(read(() -> workbench.current().orElseThrow().graph().selectedNodes()))
        .isNotEmpty()
        .allMatch(node -> node.name().startsWith("/layer.1"));
  }

  @Test
  void selectionShortcutsWorkFromTheOutline() {
    open(Models.stack(8), "stack.onnx");
    command("Collapse all");
    clickOn(from(lookup(".outline")).lookup("layer.6").queryLabeled());
    keys(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.DOWN);
    assertThat(read(editor().graph()::selectedNodes)).hasSize(8);
    keys(KeyCode.CONTROL, KeyCode.A);
    assertThat(read(editor().graph()::selectedNodes)).hasSize(32);
  }

  private static Part layer(int index) {
    return new Part.Group("/layer." + index);
  }

  private void selectByName(String pattern) {
    keys(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.F);
    enter("#form-pattern", pattern);
  }

  private long cyclesOfStage(int stage) {
    return profile().ops().stream()
        .filter(op -> op.stage().equals(OptionalInt.of(stage)) && op.pass() == Pass.FORWARD)
        .mapToLong(op -> op.cycles().total())
        .sum();
  }

  private List<String> legend() {
    return texts(".legend > .label");
  }
}
