package dev.tilewright.resources;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.edit.RenameTensor;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.DataFile;
import dev.tilewright.onnx.model.DataFolder;
import dev.tilewright.onnx.model.ExternalLocation;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Payload;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/**
 * BERT-base for pre-training at 128 tokens, in float16, placed as Graphcore's PopART application
 * places it: the embeddings and both heads on IPU 0, and four layers on each of three more. Its
 * weights are absent, which is enough to profile it.
 */
final class Bert {
  private static final int TOKENS = 128;
  private static final int MASKED = 20;
  private static final int VOCABULARY = 30_400;
  private static final int POSITIONS = 512;
  private static final int WIDTH = 768;
  private static final int HEADS = 12;
  private static final int LAYERS = 12;
  private static final int LAYERS_PER_IPU = 4;
  private static final double PROPORTION = 0.28;
  private static final String DATA = "bert-base.weights";

  private final ModelBuilder b = new ModelBuilder(Networks.OPSET);
  private final Map<String, TensorInfo> weights = new HashMap<>();

  private Bert() {}

  static Model pretraining() {
    return new Bert().build();
  }

  private Model build() {
    String table = weight("words", WIDTH, VOCABULARY);
    String x = placed("embeddings", 0, 0, () -> embeddings(table));
    String ends = Networks.batched(b, "length", ElementType.INT32, 1);
    String mask = "";
    for (int layer = 0; layer < LAYERS; layer++) {
      int ipu = 1 + layer / LAYERS_PER_IPU;
      mask = layer % LAYERS_PER_IPU == 0 ? placed("mask." + ipu, ipu, ipu, () -> mask(ends)) : mask;
      String input = x;
      String padding = mask;
      boolean endsStage = (layer + 1) % LAYERS_PER_IPU == 0;
      x = placed("layer." + layer, ipu, ipu, () -> layer(input, padding, endsStage));
    }
    String encoded = x;
    b.output(placed("heads", 0, 1 + LAYERS / LAYERS_PER_IPU, () -> loss(encoded, table)));
    Model model = b.build();
    DataFile absent = new DataFile(new DataFolder(Path.of(""), List.of()), DATA);
    AtomicLong end = new AtomicLong();
    Model whole =
        model.withGraph(
            model
                .graph()
                .withInitializers(
                    model.graph().initializers().stream()
                        .map(
                            standIn -> {
                              TensorInfo info = requireNonNull(weights.get(standIn.name()));
                              long offset = end.getAndAdd(info.bytes());
                              var sized =
                                  new Initializer(
                                      standIn.header().toBuilder()
                                          .addAllDims(info.shape().toList())
                                          .build(),
                                      new Payload.External(absent, offset));
                              return sized.storedAt(new ExternalLocation(DATA, offset));
                            })
                        .toList()));
    String loss = whole.graph().outputs().getFirst().name();
    Model named = new RenameTensor(loss, "loss").apply(whole);
    return named.withGraph(
        named
            .graph()
            .withOutputs(List.of(ValueInfo.of("loss", TensorType.of(ElementType.FLOAT16)))));
  }

  private String placed(String name, int ipu, int stage, Supplier<String> part) {
    try (var _ = b.nameScope(name);
        var _ = b.virtualGraph(ipu);
        var _ = b.pipelineStage(stage)) {
      return part.get();
    }
  }

  /** A scalar that stands for the weight until the model is built. */
  private String weight(String name, long... dims) {
    String standIn = b.initializer(name, NdArray.scalar(ElementType.FLOAT16, 0));
    weights.put(standIn, TensorInfo.of(ElementType.FLOAT16, dims));
    return standIn;
  }

  private String number(double value) {
    return b.constant(NdArray.scalar(ElementType.FLOAT16, value));
  }

  /** Adds a node that is named as its output, which puts it in its block. */
  private String named(NodeBuilder node, String name) {
    return node.named(name).output(name);
  }

  private String op(String name, String type, String... inputs) {
    return named(b.node(type, inputs), name);
  }

  private String ids(String name, long count) {
    return op(
        name + "_flat", "Reshape", Networks.batched(b, name, ElementType.INT32, count), b.ints(-1));
  }

  private String embeddings(String table) {
    String words = op("word", "Gather", op("table", "Transpose", table), ids("tokens", TOKENS));
    String places =
        op("position", "Gather", weight("positions", POSITIONS, WIDTH), ids("positions", TOKENS));
    String sides =
        op(
            "sides",
            "OneHot",
            ids("segments", TOKENS),
            b.constant(NdArray.scalar(ElementType.INT32, 2)),
            b.constant(NdArray.ofDoubles(ElementType.FLOAT16, Shape.of(2), 0, 1)));
    String segments = op("segment", "MatMul", sides, weight("segments", 2, WIDTH));
    return op(
        "dropout",
        "Dropout",
        norm("norm", op("sum", "Add", op("placed", "Add", words, places), segments)));
  }

  private String mask(String ends) {
    String positions =
        b.constant(
            NdArray.ofLongs(
                ElementType.INT32, Shape.of(TOKENS), LongStream.range(0, TOKENS).toArray()));
    String seen =
        named(
            b.node("Cast", op("within", "Less", positions, ends))
                .set("to", ElementType.FLOAT16.onnxCode()),
            "seen");
    return op(
        "mask",
        "Reshape",
        op("penalty", "Mul", op("hidden", "Sub", seen, number(1)), number(1000)),
        b.ints(-1, 1, 1, TOKENS));
  }

  private String norm(String name, String x) {
    return b.graphcore(
            "GroupNormalization", x, weight(name + ".scale", WIDTH), weight(name + ".bias", WIDTH))
        .named(name)
        .set("num_groups", 1)
        .set("epsilon", 1e-3f)
        .outputs(3)
        .getFirst();
  }

  private String product(String name, String left, String right) {
    String result = op(name, "MatMul", left, right);
    b.setAvailableMemoryProportion(result, PROPORTION);
    return result;
  }

  private String dense(String name, String x, int from, int to) {
    return op(
        name + "_biased",
        "Add",
        product(name, x, weight(name + ".weight", from, to)),
        weight(name + ".bias", to));
  }

  private String heads(String name, String x, long... order) {
    return named(
        b.node(
                "Transpose",
                op(name + "_split", "Reshape", x, b.ints(-1, TOKENS, HEADS, WIDTH / HEADS)))
            .setInts("perm", order),
        name);
  }

  private String layer(String x, String mask, boolean endsStage) {
    List<String> qkv =
        b.node("Split", product("qkv", x, weight("qkv.weight", WIDTH, 3 * WIDTH)))
            .named("split")
            .set("axis", 1)
            .outputs(3);
    String scores =
        op(
            "scaled",
            "Mul",
            product(
                "scores",
                heads("query", qkv.get(0), 0, 2, 1, 3),
                heads("key", qkv.get(1), 0, 2, 3, 1)),
            number(1 / Math.sqrt((double) WIDTH / HEADS)));
    String mixed =
        product(
            "mix",
            named(b.node("Softmax", op("masked", "Add", scores, mask)).set("axis", 3), "softmax"),
            heads("value", qkv.get(2), 0, 2, 1, 3));
    String rows =
        op(
            "rows",
            "Reshape",
            named(b.node("Transpose", mixed).setInts("perm", 0, 2, 1, 3), "by_token"),
            b.ints(-1, WIDTH));
    String attended =
        norm(
            "norm1",
            op(
                "residual1",
                "Add",
                x,
                op(
                    "dropout1",
                    "Dropout",
                    product("project", rows, weight("project.weight", WIDTH, WIDTH)))));
    String wide = named(b.graphcore("Gelu", dense("up", attended, WIDTH, 4 * WIDTH)), "gelu");
    String result =
        norm(
            "norm2",
            op(
                "residual2",
                "Add",
                attended,
                op("dropout2", "Dropout", dense("down", wide, 4 * WIDTH, WIDTH))));
    return endsStage
        ? result
        : named(
            b.node("Identity", result).set(Annotations.RECOMPUTE, Annotations.CHECKPOINT_CODE),
            "checkpoint");
  }

  /**
   * The rows of some tokens of each sample. The masked tokens come first, and then the class token.
   */
  private String tokens(String name, String x, int from, int to) {
    String sequences = op(name + "_sequences", "Reshape", x, b.ints(-1, TOKENS, WIDTH));
    return op(
        name + "_rows",
        "Reshape",
        op(name, "Slice", sequences, b.ints(from), b.ints(to), b.ints(1)),
        b.ints(-1, WIDTH));
  }

  private String nll(String name, String scores, String labels) {
    return named(
        b.graphcore(
                "Nll", named(b.node("Softmax", scores).set("axis", 1), name + "_softmax"), labels)
            .set("reduction", "Mean"),
        name);
  }

  private String loss(String x, String table) {
    String pooled =
        op("pooled", "Tanh", dense("pool", tokens("first", x, MASKED, MASKED + 1), WIDTH, WIDTH));
    String sentence =
        nll("sentence_loss", dense("follows", pooled, WIDTH, 2), ids("sentence_labels", 1));
    String transformed =
        norm("norm", named(b.graphcore("Gelu", dense("transform", x, WIDTH, WIDTH)), "gelu"));
    String scores =
        named(
            b.node("MatMul", tokens("masked", transformed, 0, MASKED), table)
                .set(Annotations.SERIALIZE_MODE, "output_channels")
                .set(Annotations.SERIALIZE_FACTOR, 5)
                .set(Annotations.SERIALIZE_PRECISION, 1),
            "word_scores");
    return op("total", "Sum", nll("word_loss", scores, ids("word_labels", MASKED)), sentence);
  }
}
