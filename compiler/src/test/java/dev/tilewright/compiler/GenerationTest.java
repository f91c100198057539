package dev.tilewright.compiler;

import static dev.tilewright.compiler.Fixtures.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.compiler.decoder.Decoder;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.edit.ExtractGraph;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What cannot be a program of fixed shapes runs on the host, and says so. */
class GenerationTest {
  private static final int WORDS = 8;

  private static NdArray one(long value) {
    return NdArray.ofLongs(ElementType.INT32, Shape.of(1), value);
  }

  private static String successors(ModelBuilder b) {
    NdArray next = NdArray.zeros(TensorInfo.of(ElementType.FLOAT32, WORDS, WORDS));
    IntStream.range(0, WORDS).forEach(i -> next.setDouble(i * WORDS + (i + 1) % WORDS, 50));
    return b.initializer("table", next);
  }

  /** A search for five tokens, by a decoder that all but certainly counts on from the last one. */
  private static Model counting(String search) {
    ModelBuilder b = new ModelBuilder(17);
    String table = successors(b);
    List<String> inputs =
        new ArrayList<>(
            List.of(
                b.input("prompt", ElementType.INT32, 1, 2),
                b.constant(one(5)),
                b.constant(one(1))));
    if (search.equals("BeamSearch")) {
      inputs.addAll(
          List.of(
              b.constant(one(2)),
              b.constant(one(1)),
              b.constant(NdArray.scalar(ElementType.FLOAT32, 1).reshape(Shape.of(1)))));
    }
    ModelBuilder step = b.subgraph();
    String ids = step.input("input_ids", Decoders.type(ElementType.INT32, "batch tokens"));
    step.input("position_ids", Decoders.type(ElementType.INT32, "batch tokens"));
    String mask = step.input("attention_mask", Decoders.type(ElementType.INT32, "batch total"));
    String past = step.input("past_0", Decoders.type(ElementType.FLOAT32, "2 batch 2 past 4"));
    String logits = step.node("Gather", table, ids).output("logits");
    step.output(
        logits,
        step.custom(
                Domains.MICROSOFT,
                "Attention",
                logits,
                b.randomWeight("qkv", WORDS, 24),
                b.randomWeight("bias", 24),
                mask,
                past)
            .set("num_heads", 2)
            .outputs("mixed", "present_0")
            .get(1));
    NodeBuilder loop =
        b.custom(Domains.MICROSOFT, search, inputs.toArray(String[]::new))
            .set(
                "decoder",
                step.graph("decoder")
                    .withOutputs(
                        List.of(
                            ValueInfo.of(
                                "logits", Decoders.type(ElementType.FLOAT32, "batch tokens 8")),
                            ValueInfo.of(
                                "present_0",
                                Decoders.type(ElementType.FLOAT32, "2 batch 2 total 4")))))
            .set("eos_token_id", 0)
            .set("pad_token_id", 0);
    b.output(
        (search.equals("Sampling") ? loop.set("top_p", 0.5f).set("min_tokens_to_keep", 1) : loop)
            .output("text"));
    return b.build();
  }

  @ParameterizedTest
  @ValueSource(strings = {"GreedySearch", "BeamSearch", "Sampling"})
  void aSearchRunsOnTheHostAndGivesNoVerdict(String search) {
    try (Session session = Sessions.open(counting(search), Settings.DEFAULTS)) {
      NdArray prompt = NdArray.ofLongs(ElementType.INT32, Shape.of(1, 2), 1, 2);
      assertThat(session.run(Map.of("prompt", prompt)).get("text").toLongs())
          .containsExactly(1, 2, 3, 4, 5);
      Uncounted gap = session.profile().uncounted().getFirst();
      assertThat(gap.names()).containsExactly(search);
      assertThat(gap.remedy()).contains("extract-graph", "tilewright decoder");
    }
  }

  /** The same counting, as Whisper's two graphs. The encoder's also takes the first step. */
  private static Graph whisper(boolean encodes) {
    ModelBuilder step = new ModelBuilder(17);
    String table = successors(step);
    TensorType cache = Decoders.type(ElementType.FLOAT32, "batch 2 length 4");
    TensorType words = Decoders.type(ElementType.FLOAT32, "batch length 8");
    String sound = encodes ? step.input("encoder_input_ids", words) : "";
    String ids =
        step.input(
            encodes ? "decoder_input_ids" : "input_ids",
            Decoders.type(ElementType.INT32, "batch tokens"));
    UnaryOperator<String> heads =
        x ->
            step.node("Transpose", step.op("Reshape", x, step.ints(0, 0, 2, 4)))
                .setInts("perm", 0, 2, 1, 3)
                .output();
    String logits = step.node("Gather", table, ids).output("logits");
    List<ValueInfo> outputs =
        new ArrayList<>(
            List.of(ValueInfo.of(logits, Decoders.type(ElementType.FLOAT32, "batch tokens 8"))));
    if (encodes) {
      outputs.add(ValueInfo.of(step.node("Relu", sound).output("encoder_hidden_states"), words));
    }
    for (String name : List.of("key_self_0", "value_self_0", "key_cross_0", "value_cross_0")) {
      String past = encodes ? "" : step.input("past_" + name, cache);
      if (encodes || name.contains("self")) {
        String fresh = heads.apply(name.contains("self") ? logits : sound);
        NodeBuilder all =
            encodes
                ? step.node("Identity", fresh)
                : step.node("Concat", past, fresh).set("axis", 2);
        outputs.add(
            ValueInfo.of(
                all.output("present_" + name),
                Decoders.type(ElementType.FLOAT32, "batch 2 all_" + name + " 4")));
      }
    }
    return step.graph(encodes ? "encoder" : "decoder").withOutputs(outputs);
  }

  @Test
  void whispersSearchRunsOnTheHostAndItsDecoderIsRecognised() {
    ModelBuilder b = new ModelBuilder(17);
    String neutral = b.constant(NdArray.ofFloats(Shape.of(1), 1));
    b.output(
        b.custom(
                Domains.MICROSOFT,
                "WhisperBeamSearch",
                b.input("sound", ElementType.FLOAT32, 1, 3, 8),
                b.constant(one(5)),
                b.constant(one(1)),
                b.constant(one(2)),
                b.constant(one(1)),
                neutral,
                neutral,
                "",
                "",
                "",
                b.input("prompt", ElementType.INT32, 1, 2))
            .set("encoder", whisper(true))
            .set("decoder", whisper(false))
            .set("model_type", 2)
            .set("decoder_start_token_id", 1)
            .set("eos_token_id", 0)
            .set("pad_token_id", 0)
            .output("text"));
    try (Session session = Sessions.open(b.build(), Settings.DEFAULTS)) {
      NdArray prompt = NdArray.ofLongs(ElementType.INT32, Shape.of(1, 2), 1, 2);
      assertThat(
              session
                  .run(RunInputs.completed(Map.of("prompt", prompt), session, 1))
                  .get("text")
                  .toLongs())
          .containsExactly(1, 2, 3, 4, 5);
      assertThat(session.profile().uncounted().getFirst().names())
          .containsExactly("WhisperBeamSearch");
    }
    assertThat(
            Decoder.of(new ExtractGraph("text", "decoder").apply(b.build()), Settings.DEFAULTS)
                .map(Decoder::cacheCount))
        .contains(2);
  }

  @Test
  void theDecoderOfASearchCanBeTakenOutAndSized() {
    Model step = new ExtractGraph("text", "decoder").apply(counting("GreedySearch"));
    Settings decoding =
        Decoder.of(step, Settings.DEFAULTS)
            .orElseThrow()
            .settingsFor(Decoder.Step.decode(3, 16), settings("target=toy"));
    Profile profile = Compiler.compile(step, decoding).profile();
    assertThat(profile.hostOps()).isEmpty();
    assertThat(profile.fits()).isTrue();
    assertThatThrownBy(() -> new ExtractGraph("text", "body").apply(counting("GreedySearch")))
        .hasMessageContaining("no graph 'body'");
  }

  @Test
  void aModelThatWasLaidOutForOneProcessorSaysHowToSaveIt() {
    ModelBuilder b = new ModelBuilder(17);
    b.output(
        b.custom(
                "com.microsoft.nchwc",
                "ReorderInput",
                b.input("x", ElementType.FLOAT32, 1, 8, 2, 2))
            .output("y"));
    assertThat(profile(b.build(), "").uncounted().getFirst().remedy())
        .contains("ORT_ENABLE_EXTENDED");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ms.MatMulNBits K=32 N=4 block_size=32 weight_prepacked=1 : f[1,32] u[4,1,16] p[4]",
        "ms.QMoE : f[1,32] f[1,2] u[2,32,32] p[2,64] _ u[2,64,16] p[2,32]"
      })
  void weightsThatWereShuffledForAGpuAreCostedButNotRun(String line) {
    RuntimeCase example = RuntimeCase.parse(line).findFirst().orElseThrow();
    try (Session session = Sessions.open(example.model(), settings("target=toy"))) {
      assertThat(session.profile().fits()).isTrue();
      assertThatThrownBy(() -> session.run(example.inputs()))
          .hasMessageContaining("shuffled for a GPU");
    }
  }

  @Test
  void aUseThatADecompositionDoesNotCoverIsNamed() {
    Model model =
        RuntimeCase.parse(
                "ms.QOrderedMatMul order_A=2 order_B=3 order_Y=2 : s[1,2,4] p[] s[4,6] p[] p[]")
            .findFirst()
            .orElseThrow()
            .model();
    assertThat(profile(model, "").uncounted().getFirst().remedy()).contains("order_A");
  }
}
