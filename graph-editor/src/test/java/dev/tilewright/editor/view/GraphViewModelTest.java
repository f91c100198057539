package dev.tilewright.editor.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.picture.Folding;
import dev.tilewright.editor.picture.PlacedCard;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.Bypass;
import dev.tilewright.onnx.edit.Connect;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The view model and the gestures' edits, without a window. */
class GraphViewModelTest implements EditReceiver {
  private Model model = layers();
  private final GraphViewModel graph;
  private final GraphEdits edits;

  GraphViewModelTest() throws Exception {
    graph = FxThread.call(GraphViewModel::new);
    edits = new GraphEdits(graph, this);
    FxThread.act(graph, () -> graph.show(GraphViewModel.Subject.of(model)));
  }

  /** Two blocks of four nodes, the last of each giving out0 and out1. */
  private static Model layers() {
    ModelBuilder b = new ModelBuilder(17);
    String x = b.input("x", ElementType.FLOAT32, 1, 4);
    for (int i = 0; i < 2; i++) {
      String first =
          b.node("Relu", b.node("Sin", x).named("/block" + i + "/Sin").output())
              .named("/block" + i + "/Relu")
              .output("in" + i);
      x =
          b.node("Tanh", b.node("Neg", first).named("/block" + i + "/Neg").output("mid" + i))
              .named("/block" + i + "/Tanh")
              .output("out" + i);
    }
    b.output(x);
    return b.build();
  }

  @Override
  public Model model() {
    return model;
  }

  @Override
  public void apply(Edit edit) {
    model = edit.apply(model);
    graph.show(GraphViewModel.Subject.of(model));
  }

  @AfterEach
  void close() throws Exception {
    FxThread.act(graph, graph::close);
  }

  private Part node(String output) {
    return new Part.Op(model.graph().producer(output).orElseThrow().id());
  }

  private List<Part> shown() {
    return graph.picture().figures().stream().map(PlacedCard::part).toList();
  }

  private static OpSchema operator(String name) {
    return Schemas.find("", name, 17).orElseThrow();
  }

  @Test
  void revealingOpensOnlyTheBlockRoundANode() throws Exception {
    FxThread.act(graph, () -> graph.fold(Folding.all(graph.diagram())));
    FxThread.act(graph, () -> graph.reveal(node("mid1")));
    assertThat(shown()).contains(node("mid1")).doesNotContain(node("mid0"));
    assertThat(graph.selectedNodes()).map(Node::opType).containsExactly("Neg");
  }

  @Test
  void theSelectionForgetsWhatAnEditRemoves() throws Exception {
    FxThread.act(graph, () -> graph.selection().set(Set.of(node("in0"), node("mid0"))));
    FxThread.act(graph, () -> apply(new Bypass("mid0")));
    assertThat(graph.selection().get()).containsExactly(node("in0"));
  }

  @Test
  void anOperatorAddedToASelectedOutputBecomesTheOutput() throws Exception {
    FxThread.act(
        graph,
        () -> {
          graph.selection().set(Set.of(new Part.Output("out1")));
          edits.addAfterSelection(operator("Softmax"));
        });
    assertThat(model.graph().outputs()).map(ValueInfo::name).containsExactly("softmax");
    assertThat(graph.selectedNodes()).singleElement().matches(node -> node.input(0).equals("out1"));
  }

  @Test
  void aNodeThatIsWiredIntoACollapsedBlockStaysInSight() throws Exception {
    FxThread.act(graph, () -> graph.fold(Folding.all(graph.diagram())));
    FxThread.act(graph, () -> edits.addAfterSelection(operator("Abs")));
    FxThread.act(
        graph,
        () ->
            apply(
                new Batch(
                    "wire", List.of(new Connect("abs", 0, "in1"), new Connect("mid1", 0, "abs")))));
    assertThat(shown()).contains(node("abs")).doesNotContain(node("mid0"));
  }

  @Test
  void anOperatorWithWeightsAsksForItsLayer() throws Exception {
    List<String> asked = new ArrayList<>();
    edits.setLayerPrompt((kind, after, _) -> asked.add(kind.key() + " after " + after));
    FxThread.act(
        graph,
        () -> {
          graph.selection().set(Set.of(node("out0")));
          edits.addAfterSelection(operator("Gemm"));
        });
    assertThat(asked).containsExactly("dense after out0");
    assertThat(model).isEqualTo(layers());
  }
}
