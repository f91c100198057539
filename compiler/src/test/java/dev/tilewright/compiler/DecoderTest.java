package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.tilewright.compiler.decoder.Decoder;
import dev.tilewright.compiler.decoder.Sizer;
import dev.tilewright.compiler.decoder.Sizing;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DecoderTest {
  private static final String SMALL = "target=toy tilesPerIpu=2 carriedState.past.*=present.* ";

  private static Sizing size(Model model, String more, long batch, long context) {
    return Sizer.size(
        Decoder.of(model, settings(SMALL + more)).orElseThrow(),
        settings(SMALL + more),
        new Sizing.Request(batch, context, 16),
        _ -> {});
  }

  @Test
  void theAnswersAreThoseOfProfilingTheSettingsThatComeWithThem() {
    Model model = Decoders.of(true, 4);
    Sizing sizing = size(model, "precision=half", 2, 4096);
    Sizing.Point fewest = sizing.fewest().orElseThrow();
    Profile profile = Compiler.compile(model, fewest.settings()).profile();
    assertThat(fewest.ipus()).isGreaterThan(1).isEqualTo(profile.run().ipus());
    assertThat(profile.fits()).isTrue();
    assertThat(fewest.tokensPerSecond())
        .isCloseTo(profile.samplesPerSecond(), withinPercentage(0.01));
    assertThat(fewest.cacheBytes()).isEqualTo(4L * 2 * 4 * 4096 * 8 * 2);
    assertThat(size(model, "precision=half ipus=" + fewest.ipus() / 2, 2, 4096).chosen().fits())
        .isFalse();

    Decoder decoder = Decoder.of(model, fewest.settings()).orElseThrow();
    LongPredicate fits =
        context ->
            Compiler.compile(
                    model, decoder.settingsFor(Decoder.Step.decode(2, context), fewest.settings()))
                .profile()
                .fits();
    assertThat(fits.test(sizing.longestContext())).isTrue();
    assertThat(fits.test(sizing.longestContext() * 11 / 10)).isFalse();
    assertThat(sizing.fourBit().orElseThrow().weightBytes()).isLessThan(fewest.weightBytes());
    assertThat(sizing.firstToken().orElseThrow().seconds()).isPositive();
  }

  @Test
  void whereTheUsersSettingsFitOnlyTheArrangementAndTheSizesAreAdded() {
    assertThat(size(Decoders.of(true, 4), "", 1, 32).chosen().settings().entries().keySet())
        .filteredOn(key -> !key.startsWith("dims.") && !settings(SMALL).entries().containsKey(key))
        .containsExactlyInAnyOrder("ipus", "virtualGraphMode");
  }

  @Test
  void aMergedDecoderTakesOneBranchForItsPromptAndTheOtherForItsTokens() {
    ModelBuilder b = new ModelBuilder(17);
    String x =
        b.op(
            "Gather",
            b.randomWeight("table", 64, 8),
            b.input(
                "input_ids",
                TensorType.of(
                    ElementType.INT64, List.of(Dim.named("batch"), Dim.named("length")))));
    // The exporter has given the cache's length the same name as that of the tokens.
    String past =
        b.input(
            "past_key_values.0.key",
            TensorType.of(
                ElementType.FLOAT32, List.of(Dim.named("batch"), Dim.named("length"), Dim.of(8))));
    ModelBuilder with = b.subgraph();
    with.output(with.node("Concat", past, x).set("axis", 1).output());
    ModelBuilder without = b.subgraph();
    without.output(without.op("Relu", x));
    String keys =
        b.node("If", b.input("use_cache_branch", ElementType.BOOL, 1))
            .set("then_branch", with.graph("with"))
            .set("else_branch", without.graph("without"))
            .output("present.0.key");
    b.output(
        keys,
        b.node("MatMul", x, b.node("Transpose", keys).setInts("perm", 0, 2, 1).output())
            .output("logits"));
    Model model = b.build();

    Sizing sizing =
        Sizer.size(
            Decoder.of(model, Settings.DEFAULTS).orElseThrow(),
            settings("target=toy"),
            new Sizing.Request(1, 32, 8),
            _ -> {});
    Function<String, Long> macs =
        variant ->
            Compiler.compile(model, sizing.variants().get(variant)).profile().ops().stream()
                .mapToLong(OpProfile::macs)
                .sum();
    assertThat(macs.apply("prefill")).isEqualTo(8 * 8 * 8);
    assertThat(macs.apply("decode")).isEqualTo(32 * 8);
    assertThat(sizing.variants().get("prefill").find(InputOptions.VALUES, "use_cache_branch"))
        .contains(List.of(0.0));
  }

  /** One layer as onnxruntime-genai writes it, whose caches leave the width of a head open. */
  private static Model layer(boolean paged) {
    Function<String, TensorType> ints = dims -> Decoders.type(ElementType.INT32, dims);
    ModelBuilder b = new ModelBuilder(21);
    String x =
        b.op(
            "Gather",
            b.randomWeight("table", 64, 32),
            b.input("input_ids", ints.apply(paged ? "tokens" : "batch tokens")));
    TensorType cache =
        Decoders.type(
            ElementType.FLOAT32, paged ? "pages page 1 kv_cache_dim" : "batch 1 past kv_cache_dim");
    List<String> inputs =
        new ArrayList<>(
            List.of(x, "", "", b.input("past.key", cache), b.input("past.value", cache)));
    if (paged) {
      inputs.add(b.input("bounds", ints.apply("batch+1")));
      inputs.add(b.input("past_lengths", ints.apply("batch")));
      inputs.add(b.input("block_table", ints.apply("batch most")));
    } else {
      inputs.add(b.input("lengths", ints.apply("batch")));
      inputs.add(b.constant(NdArray.scalar(ElementType.INT32, 300)));
    }
    NodeBuilder attention =
        b.custom(
                Domains.MICROSOFT,
                paged ? "PagedAttention" : "GroupQueryAttention",
                inputs.toArray(String[]::new))
            .set("num_heads", 2)
            .set("kv_num_heads", 1)
            .set("local_window_size", 16);
    List<String> results =
        (paged ? attention : attention.set("sliding_window_cache", 1))
            .outputs("mixed", "present.key", "present.value");
    b.output(b.op("Relu", results.getFirst()), results.get(1), results.get(2));
    Model model = b.build();
    return model.withGraph(
        model
            .graph()
            .withValueInfos(
                List.of(
                    ValueInfo.of(
                        "mixed",
                        Decoders.type(
                            ElementType.FLOAT32, paged ? "tokens 16" : "batch tokens 16")))));
  }

  @ParameterizedTest
  @CsvSource({"false, 16", "true, 512"})
  void aCacheHoldsItsWindowOrWholePages(boolean paged, long positions) {
    Model model = layer(paged);
    Settings step =
        Decoder.of(model, Settings.DEFAULTS)
            .orElseThrow()
            .settingsFor(Decoder.Step.decode(3, 300), settings("target=toy"));
    Profile profile = Compiler.compile(model, step.without("dims.kv_cache_dim")).profile();
    assertThat(profile.uncounted()).isEmpty();
    assertThat(profile.memory().totalBytes(MemoryCategory.CARRIED_STATE))
        .isEqualTo(2 * 3 * positions * 8 * Float.BYTES);
  }

  @Test
  void aCacheThatCannotGrowHasRoomForTheNewToken() {
    Model growing = Decoders.of(true, 2);
    Graph graph = growing.graph();
    // As in an export for a captured WebGPU graph, the total length is a sum of the mask.
    Model model =
        growing.withGraph(
            graph.withNodes(
                graph.nodes().stream()
                    .map(
                        node ->
                            node.is("Shape")
                                ? Node.of(
                                    "",
                                    "ReduceSum",
                                    node.inputs(),
                                    List.of("sum"),
                                    Attributes.EMPTY)
                                : node.is("Gather") && graph.producer(node.input(0)).isPresent()
                                    ? Node.of(
                                        "",
                                        "Squeeze",
                                        List.of("sum"),
                                        node.outputs(),
                                        Attributes.EMPTY)
                                    : node)
                    .toList()));
    Decoder decoder = Decoder.of(model, settings(SMALL)).orElseThrow();
    Settings step = decoder.settingsFor(Decoder.Step.decode(1, 8), settings(SMALL));
    assertThat(step.find(InputOptions.DIMS, "past")).contains(8L);
    assertThat(decoder.stepOf(step)).contains(Decoder.Step.decode(1, 8));
    NdArray mask = NdArray.ofLongs(ElementType.INT32, Shape.of(1, 8), 1, 1, 1, 1, 1, 1, 1, 1);
    Settings grown =
        Decoder.of(growing, settings(SMALL))
            .orElseThrow()
            .settingsFor(Decoder.Step.decode(1, 8), settings(SMALL));
    try (Session buffer = Sessions.open(model, step);
        Session longer = Sessions.open(growing, grown)) {
      Map<String, NdArray> inputs = RunInputs.completed(Map.of("attention_mask", mask), buffer, 1);
      assertClose(buffer.run(inputs), longer.run(inputs));
    }
  }

  /** A layer of Whisper's decoder. Optimum's merged form returns the encoder's cache empty. */
  private static Model listening(boolean merged) {
    ModelBuilder b = new ModelBuilder(23);
    String x =
        b.op(
            "Gather",
            b.randomWeight("table", 64, 32),
            b.input("input_ids", Decoders.type(ElementType.INT32, "batch tokens")));
    String past = b.input("past_key_self_0", Decoders.type(ElementType.FLOAT32, "batch past 32"));
    String keys = b.node("Concat", past, x).set("axis", 1).output("present_key_self_0");
    String length = b.node("Shape", keys).set("start", 1).set("end", 2).output();
    String placed =
        b.op(
            "Add",
            keys,
            b.op("Slice", b.randomWeight("embed_positions.weight", 448, 32), b.ints(0), length));
    String queries =
        b.op(
            "Reshape",
            b.op("MatMul", b.op("ReduceMean", placed, b.ints(1)), b.randomWeight("q", 32, 32)),
            b.ints(0, 4, 1, 8));
    TensorType heard = Decoders.type(ElementType.FLOAT32, "batch 4 100 8");
    b.output(
        keys,
        b.node(
                "Attention",
                queries,
                b.input("past_key_cross_0", heard),
                b.input("past_value_cross_0", heard))
            .output("logits"));
    if (merged) {
      String empty = b.constant(NdArray.zeros(TensorInfo.of(ElementType.FLOAT32, 0, 4, 1, 8)));
      b.output(
          b.node("Identity", empty).output("present_key_cross_0"),
          b.node("Identity", empty).output("present_value_cross_0"));
    }
    return b.build();
  }

  @ParameterizedTest
  @CsvSource({
    "false, ''",
    "true, ''",
    "false, tensorParallel=2",
    "false, carriedState.past_key_self_*=present_key_self_*"
  })
  void whatAnEncoderGaveStaysOnTheDevice(boolean merged, String more) {
    Model model = listening(merged);
    Decoder decoder = Decoder.of(model, Settings.DEFAULTS).orElseThrow();
    assertThat(decoder.positions()).hasValue(448);
    try (Session streamed =
            Sessions.open(
                listening(false), settings("target=toy dims.batch=1 dims.tokens=1 dims.past=3"));
        Session kept =
            Sessions.open(
                model,
                decoder.settingsFor(Decoder.Step.decode(1, 4), settings("target=toy " + more)))) {
      assertThat(RunInputs.expected(kept.dataFlow())).containsOnlyKeys("input_ids");
      assertThat(kept.profile().memory().variables())
          .filteredOn(variable -> variable.name().equals("past_key_cross_0"))
          .extracting(variable -> variable.bytes().sum())
          .containsOnly(4L * 100 * 8 * Float.BYTES / kept.profile().tensorParallel());
      Map<String, NdArray> inputs = new HashMap<>(RunInputs.random(streamed.dataFlow(), 1));
      Map<String, NdArray> expected = Map.of("logits", streamed.run(inputs).get("logits"));
      assertThatThrownBy(() -> kept.run(Map.of("input_ids", inputs.get("input_ids"))))
          .hasMessageContaining("'past_key_cross_0'");
      assertThat(RunInputs.random(kept.dataFlow(), 1))
          .containsOnlyKeys("input_ids", "past_key_cross_0", "past_value_cross_0");
      assertClose(kept.run(inputs), expected);
      inputs.keySet().removeIf(name -> name.contains("cross"));
      assertClose(kept.run(inputs), expected);
    }
  }

  @Test
  void theWarningsOfTheChosenStepComeWithTheAnswers() {
    assertThat(size(Decoders.of(true, 2), "ipus=4 tensorParallel=4", 1, 32).facts().get("Warnings"))
        .contains("holds the whole cache");
  }

  @Test
  void otherModelsAreNotDecoders() {
    assertThat(Decoder.of(layers(2, 4, 8), Settings.DEFAULTS)).isEmpty();
  }
}
