package dev.tilewright.editor.diagram;

import static dev.tilewright.editor.Graphs.diagram;
import static dev.tilewright.editor.Graphs.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.editor.Graphs;
import dev.tilewright.editor.layout.LayeredLayout;
import dev.tilewright.editor.picture.Folding;
import dev.tilewright.editor.picture.Picture;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.proto.StringStringEntryProto;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DiagramTest {
  private static List<String> titles(Diagram diagram) {
    return diagram.cards().stream().map(Card::title).toList();
  }

  @Test
  void aConstantNodeBecomesARowOfItsReader() {
    Node constant =
        node("", "Constant", "c")
            .withAttributes(Attributes.EMPTY.with("value", Attribute.of(NdArray.vector(3, 2))));
    Diagram diagram = diagram(Graphs.of(constant, node("", "Reshape", "y", "x", "c")));

    assertThat(titles(diagram)).containsExactly("x", "Reshape");
    assertThat(diagram.cards().get(1).rows())
        .containsExactly(new Card.Row(Card.Row.Kind.WEIGHT, "shape", "= [3, 2]", 1, "c"));
    assertThat(diagram.cardOf(new Part.Op(constant.id()))).hasValue(1);
    assertThat(Captions.shape(diagram.cards().get(1).outlets().getFirst().type())).isEqualTo("3×2");
  }

  @Test
  void nameScopesBecomeBlocksAndRepeatsAreRecognised() {
    Diagram diagram = diagram(Graphs.masked(3));

    assertThat(diagram.blocks())
        .extracting(Block::title)
        .containsExactly("layer.0", "layer.1", "layer.2");
    assertThat(diagram.repeatsOf(diagram.root().children().getFirst())).hasSize(3);
  }

  @Test
  void namespaceMetadataNamesBlocksAndANodeWithoutItJoinsItsNeighbours() {
    var nodes = new ArrayList<Node>();
    for (int i = 0; i < 10; i++) {
      Node plain = node("n" + i, "Relu", "t" + i, i == 0 ? "x" : "t" + (i - 1));
      String namespace = ": main.Net/enc.part" + i / 5 + ": torch.nn.Part/relu: aten.relu";
      var entry = StringStringEntryProto.newBuilder().setKey("namespace").setValue(namespace);
      nodes.add(
          i == 2
              ? plain
              : new Node(
                  plain.id(),
                  plain.header().toBuilder().addMetadataProps(entry).build(),
                  Attributes.EMPTY));
    }

    assertThat(diagram(Graphs.of(nodes.toArray(Node[]::new))).blocks())
        .extracting(block -> block.title() + " " + block.kind() + " " + block.size())
        .containsExactly("enc.part0 Part 5", "enc.part1 Part 5");
  }

  @Test
  void aScopeThatTheDataLeavesAndEntersAgainIsSplit() {
    var nodes = new ArrayList<Node>();
    for (int i = 0; i < 12; i++) {
      nodes.add(
          node((i / 4 == 1 ? "/b/" : "/a/") + i, "Relu", "t" + i, i == 0 ? "x" : "t" + (i - 1)));
    }

    assertThat(diagram(Graphs.of(nodes.toArray(Node[]::new))).blocks())
        .extracting(Block::title)
        .containsExactly("a", "b", "a (2)");
  }

  @Test
  void aMaskReadByEveryLayerKeepsOneWireAndIsOtherwiseLabelled() {
    Diagram diagram = diagram(Graphs.masked(20));
    int mask = diagram.cardOf(new Part.Input("mask")).orElseThrow();

    assertThat(diagram.wiresOutOf(mask)).hasSize(20).filteredOn(wire -> !wire.stub()).hasSize(1);
    assertThat(diagram.cards().stream().flatMap(card -> card.rows().stream()))
        .filteredOn(row -> row.kind() == Card.Row.Kind.STUB_IN && row.tensor().equals("mask"))
        .hasSize(19);
  }

  @Test
  void theBranchesOfAnIfAreDrawnWiredToWhatTheyCapture() {
    Function<String, Attribute> branch =
        op ->
            Attribute.of(
                Graph.EMPTY
                    .withNodes(List.of(node("", op, "t", "x")))
                    .withOutputs(List.of(ValueInfo.of("t", ValueType.UNKNOWN))));
    Attributes bodies =
        Attributes.EMPTY
            .with("then_branch", branch.apply("Relu"))
            .with("else_branch", branch.apply("Neg"));
    Diagram diagram = diagram(Graphs.of(node("", "If", "y", "x").withAttributes(bodies)));

    assertThat(titles(diagram)).containsExactly("x", "Relu", "Neg", "If");
    assertThat(diagram.blocks())
        .extracting(Block::title)
        .containsExactly("then branch", "else branch");
    assertThat(diagram.wiresInto(3)).extracting(Wire::from).containsExactlyInAnyOrder(0, 1, 2);
  }

  @Test
  void aCycleAndAMissingTensorAreStillDrawn() {
    Model broken = Graphs.of(node("", "Add", "a", "ghost", "b"), node("", "Relu", "b", "a"));

    assertThat(Graphs.picture(broken).figures()).hasSize(3);
    assertThat(diagram(broken).cards().stream().flatMap(card -> card.rows().stream()))
        .extracting(Card.Row::value)
        .contains("ghost is missing");
  }

  @Test
  void searchFindsBlocksNodesAndWeights() {
    Diagram diagram = diagram(Graphs.masked(3));

    assertThat(Search.find(diagram, "softMAX")).hasSize(3);
    assertThat(Search.find(diagram, "w2")).containsExactly(new Part.Tensor("w2"));
    assertThat(Search.nodesNamed(diagram, "layer.?/*a*l").cardinality()).isEqualTo(3);
    assertThat(Search.find(diagram, "(")).isEmpty();
  }

  @Test
  void theLengthOfAllDrawnWiresGrowsOnlyWithTheGraph() {
    int count = 5000;
    Node[] nodes =
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    node(
                        "",
                        "Add",
                        "t" + i,
                        i == 0 ? "x" : "t" + (i - 1),
                        i < 100 ? "x" : "t" + (i - 100)))
            .toArray(Node[]::new);

    List<Wire> drawn =
        diagram(Graphs.of(nodes)).wires().stream().filter(wire -> !wire.stub()).toList();

    assertThat(drawn.stream().mapToLong(wire -> wire.to() - wire.from()).sum())
        .isBetween((long) count, 20L * count);
  }

  @Test
  void aNameThatTwoBodiesUseMeansTheValueOfTheBodyInView() {
    Function<Long, Graph> body =
        value ->
            Graph.EMPTY
                .withInitializers(List.of(Initializer.of("w", NdArray.vector(value))))
                .withNodes(List.of(node("", "Add", "t", "x", "w")));
    Graph second = body.apply(2L);
    Model model =
        Graphs.of(
            node("", "If", "y", "x")
                .withAttributes(
                    Attributes.EMPTY
                        .with("then_branch", Attribute.of(body.apply(1L)))
                        .with("else_branch", Attribute.of(second))));
    Diagram diagram = diagram(model);
    NodeId inSecond = second.nodes().getFirst().id();

    var values = new Values(model, diagram, Optional.of(inSecond));

    assertThat(values.weight("w").orElseThrow().load().toLongs()).containsExactly(2);
    assertThat(values.source("t")).isEqualTo(diagram.cardOf(new Part.Op(inSecond)));
  }

  @Test
  void aLongRunOfNodesBetweenTheBlocksOfALargeModelIsBoxed() {
    Model layers = Graphs.masked(40);
    var nodes = new ArrayList<Node>();
    IntStream.range(0, 12)
        .forEach(
            i -> nodes.add(node("prepare" + i, "Neg", "m" + i, i == 0 ? "mask" : "m" + (i - 1))));
    nodes.addAll(layers.graph().nodes());

    Block first =
        diagram(layers.withGraph(layers.graph().withNodes(nodes))).root().children().getFirst();

    assertThat(first.title() + " " + first.size()).isEqualTo("loose nodes 12");
  }

  @Test
  void aDecodersLayersAreOneBlockThatHoldsTheirCaches() {
    Diagram diagram = Graphs.diagram(Graphs.cached(32, true));
    Block stack = diagram.root().children().getFirst();
    assertThat(stack.title()).isEqualTo("layers × 32");
    assertThat(stack.children()).hasSize(32);
    for (Part cache : List.of(new Part.Input("past.7.key"), new Part.Output("present.7.key"))) {
      assertThat(diagram.blocksAround(diagram.cardOf(cache).orElseThrow()))
          .containsExactly(stack, stack.children().get(7));
    }
    assertThat(diagram.repeatsOf(stack.children().getLast())).hasSize(31);
    Folding initial = Folding.initial(diagram);
    assertThat(Picture.of(diagram, initial, new LayeredLayout()).figures()).hasSize(3);
    assertThat(
            Picture.of(diagram, initial.with(List.of(stack), true), new LayeredLayout()).figures())
        .hasSize(34);
  }

  @Test
  void numberedInputsAndOutputsOfUnnamedLayersAreGrouped() {
    assertThat(Graphs.diagram(Graphs.cached(6, false)).root().children())
        .extracting(Block::title)
        .containsExactly("past.*", "present.*");
  }
}
