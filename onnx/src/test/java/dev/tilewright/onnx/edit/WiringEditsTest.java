package dev.tilewright.onnx.edit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.onnx.Samples;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WiringEditsTest {
  private final Model chain = Samples.chain();
  private final Model branching = Samples.branching();

  private static Model apply(Model model, String script) {
    return EditScript.apply(model, EditScript.parse("[" + script.replace('\'', '"') + "]"));
  }

  private static List<String> thenBranch(Model model) {
    return Samples.listing(
        model.graph().producer("y").orElseThrow().attributes().getGraph("then_branch"));
  }

  @Test
  void annotatingSetsClearsAndKeepsTheNodesId() {
    Model annotated =
        apply(
            chain,
            "{'edit': 'annotate', 'nodes': ['b'], 'ipu': 1, 'availableMemoryProportion': 1, 'partials': 'HALF', 'recompute': true}");
    Node node = annotated.node(Addresses.in(chain).node("b").id()).orElseThrow();
    assertThat(node.attributes())
        .hasToString(
            "{__ipu_number=1, __available_memory=1.0, __partials_type=half, __recompute_output_in_backward_pass=2}");
    assertThat(
            apply(
                annotated,
                "{'edit': 'annotate', 'nodes': ['b'], 'ipu': null, 'availableMemoryProportion': null, 'partials': null, 'recompute': null}"))
        .isEqualTo(chain);
  }

  @Test
  void renamingReachesBranchesAndPopartsInputSettings() {
    assertThat(thenBranch(new RenameTensor("t", "hidden").apply(branching)))
        .contains("Added = Add(hidden,w)");
    assertThat(
            new RenameTensor("x", "image")
                .apply(chain.withMetadata(Map.of("__tile_set/x", "1")))
                .metadata())
        .containsOnlyKeys("__tile_set/image");
  }

  @Test
  void insertingKeepsTheOrderAndTypesItsAttributes() {
    Model model =
        apply(
            chain,
            "{'edit': 'insert', 'after': 'a', 'op': 'LeakyRelu', 'output': 'n', 'attributes': {'alpha': 2}}");
    assertThat(Samples.listing(model.graph()))
        .containsSequence("a = Relu(x)", "n = LeakyRelu(a)", "b = MatMul(n,w)");
    assertThat(Addresses.in(model).node("n").attributes().getFloat("alpha")).isEqualTo(2);
  }

  @Test
  void insertingAfterAnOutputMovesAndRetypesTheOutput() {
    assertThat(
            apply(
                    chain,
                    "{'edit': 'insert', 'after': 'y', 'op': 'ArgMax', 'output': 'best', 'attributes': {'axis': 1}}")
                .graph()
                .outputs())
        .singleElement()
        .hasToString("best: int64[batch, 1]");
  }

  @Test
  void bypassingFollowsTheDataDropsTheWeightsAndRefreshesShapes() {
    Model model =
        apply(
            chain,
            "{'edit': 'bypass', 'node': 'c'}, {'edit': 'bypass', 'node': 'b'}, {'edit': 'bypass', 'node': 'y'}");
    assertThat(Samples.listing(model.graph())).containsExactly("y = Relu(x)");
    assertThat(model.graph().initializers()).isEmpty();
    assertThat(model.graph().outputs()).singleElement().hasToString("y: float32[batch, 4]");
    assertThat(Samples.listing(new Bypass("y").apply(model).graph()))
        .containsExactly("y = Identity(x)");
  }

  @Test
  void deletingDisconnectsReadersInsideBranchesToo() {
    assertThat(thenBranch(new Delete(List.of("t")).apply(branching))).contains("Added = Add(,w)");
    assertThat(new Delete(List.of("y")).apply(chain).graph().outputs()).isEmpty();
  }

  @Test
  void editsReachIntoBranchesAndFunctions() {
    assertThat(thenBranch(new Bypass("y > then_branch > r").apply(branching)))
        .containsExactly("r = Add(t,w)");
    Model model =
        apply(
            Samples.withFunction(),
            "{'edit': 'insert', 'after': 'local::Leaky > inner', 'op': 'Gelu', 'domain': 'ai.graphcore', 'output': 'g'}");
    assertThat(Samples.listing(model.functions().getFirst().body())).contains("out = Transpose(g)");
    assertThat(model.functions().getFirst().opsets()).containsKey(Domains.GRAPHCORE);
    assertThatThrownBy(() -> new Bypass("r").apply(branching))
        .hasMessageContainingAll("Several subgraphs", "'y > else_branch > r'");
  }

  @Test
  void everyNodeIsFoundAtItsOwnAddress() {
    for (Model model : List.of(branching, Samples.withFunction())) {
      Addresses addresses = Addresses.in(model);
      assertThat(model.allGraphs())
          .flatMap(Graph::nodes)
          .allMatch(node -> addresses.node(addresses.of(node.id())).id().equals(node.id()));
    }
  }

  @Test
  void aNetworkCanBeBuiltFromNothingInAnyOrder() {
    Model model =
        apply(
            new ModelBuilder(17).build(),
            """
        {'edit': 'add-node', 'op': 'Relu', 'outputs': ['y']},
        {'edit': 'add-output', 'tensor': 'y'},
        {'edit': 'add-input', 'name': 'x', 'type': 'float32', 'shape': ['n', 2]},
        {'edit': 'set-initializer', 'name': 'w', 'value': {'type': 'float32', 'shape': [2, 1], 'values': [1, 2]}},
        {'edit': 'add-node', 'op': 'MatMul', 'inputs': ['x', 'w'], 'outputs': ['h']},
        {'edit': 'connect', 'node': 'y', 'input': 0, 'tensor': 'h'}""");
    assertThat(Samples.listing(model.graph())).containsExactly("h = MatMul(x,w)", "y = Relu(h)");
    assertThat(model.graph().outputs()).singleElement().hasToString("y: float32[n, 1]");
  }

  @Test
  void pastingBringsWeightsAndFunctionsUnderFreeNames() {
    Model model =
        new Paste(Fragments.copy(chain, Addresses.in(chain).ids(List.of("b"))), "")
            .apply(branching);
    assertThat(Samples.listing(model.graph())).contains("b = MatMul(a,w/1)");
    assertThat(model.graph().initializer("w/1").orElseThrow().load())
        .isEqualTo(chain.graph().initializer("w").orElseThrow().load());
    Model calls = Samples.withFunction();
    Model called =
        new Paste(Fragments.copy(calls, Addresses.in(calls).ids(List.of("first"))), "")
            .apply(chain);
    assertThat(ShapeInference.infer(called).type("first")).hasToString("float32[4, batch]");
  }

  @Test
  void pastingRefusesAnOperatorThatMeansSomethingElse() {
    ModelBuilder old = new ModelBuilder(11);
    old.op("Softmax", old.input("x", Samples.FLOAT, 2, 3, 4));
    assertThatThrownBy(() -> new Paste(old.build(), "").apply(chain))
        .hasMessageContaining("written for opset 11");
  }

  @Test
  void aDuplicateHasItsOwnIdsAndNames() {
    Model model = new Duplicate(List.of("y")).apply(branching);
    assertThat(model.allGraphs())
        .flatMap(Graph::nodes)
        .map(Node::id)
        .hasSize(11)
        .doesNotHaveDuplicates();
    assertThat(ShapeInference.infer(model).problems()).isEmpty();
  }

  @Test
  void annotationsCarryOverByOutputTensor() {
    Model annotated = Annotate.of(List.of("a", "b")).withIpu(Change.to(2)).apply(chain);
    Model reloaded = new RenameTensor("a", "other").apply(Samples.chain());
    assertThat(SetAnnotations.carriedOver(annotated, reloaded).apply(reloaded).graph().nodes())
        .map(node -> node.annotations().ipu().orElse(-1))
        .containsExactly(-1, 2, -1, -1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      {'edit': 'rename-tensor', 'from': 'a', 'to': 'b'}                      | 'b' is already in use
      {'edit': 'annotate', 'nodes': ['b'], 'availableMemoryProportion': 0}   | availableMemoryProportion must be in (0,1]
      {'edit': 'annotate', 'nodes': ['b'], 'ipu': -1}                        | 0 or more
      {'edit': 'annotate', 'nodes': ['relu'], 'ipu': 1}                      | address the node by its output 'a'
      {'edit': 'annotate', 'nodes': ['b'], 'ipus': 1}                        | has no field 'ipus'
      {'edit': 'annotate', 'nodes': ['b'], 'ipu': 1.5}                       | must be a whole number
      {'edit': 'bypass'}                                                     | needs the field 'node'
      {'edit': 'add-layer', 'sizes': {'width': null}}                        | 'sizes.width' of add-layer: needs a value
      {'edit': 'skip'}                                                       | there is no edit 'skip'
      {'edit': 'bypass', 'node': 'x'}                                        | not the output of a node
      {'edit': 'connect', 'node': 'a', 'input': 0, 'tensor': 'y'}            | would make a cycle
      {'edit': 'connect', 'node': 'a', 'input': 1, 'tensor': 'x'}            | has no input 1
      {'edit': 'insert', 'after': 'a', 'op': 'Mish', 'output': 'n'}          | from opset 18
      {'edit': 'set-attribute', 'node': 'a', 'name': 'axis', 'value': 1}     | has no attribute 'axis'
      {'edit': 'extract', 'inputs': [], 'outputs': ['c']}                    | also depend on [x]
      {'edit': 'set-batch', 'size': 0}                                       | positive number
      {'edit': 'add-output', 'tensor': 'y'}                                  | an output already
      {'edit': 'bypass',                                                     | not valid JSON at line 1
      """)
  void aRefusalNamesItsCause(String script, String expected) {
    assertThatThrownBy(() -> apply(chain, script))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining(expected);
  }
}
