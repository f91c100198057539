package dev.tilewright.compiler;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.tilewright.compiler.dataset.DataSet;
import dev.tilewright.compiler.dataset.Evaluator;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.edit.AddLoss;
import dev.tilewright.onnx.edit.Batch;
import dev.tilewright.onnx.edit.ConstantsToInitializers;
import dev.tilewright.onnx.edit.Duplicate;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.Expand;
import dev.tilewright.onnx.edit.FoldConstants;
import dev.tilewright.onnx.edit.FreezeInputs;
import dev.tilewright.onnx.edit.FreezeWeights;
import dev.tilewright.onnx.edit.Fuse;
import dev.tilewright.onnx.edit.KeepFloat;
import dev.tilewright.onnx.edit.RandomWeights;
import dev.tilewright.onnx.edit.RemoveUnused;
import dev.tilewright.onnx.edit.RenameNode;
import dev.tilewright.onnx.edit.Replace;
import dev.tilewright.onnx.edit.SetBatch;
import dev.tilewright.onnx.edit.SetMode;
import dev.tilewright.onnx.edit.SetOpset;
import dev.tilewright.onnx.edit.ToHalf;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AfterContainer;

/** Random edits of random models, at either precision, keep the outputs or are refused. */
class EditsKeepOutputsTest {
  private static final int TOKENS = 4;
  private static final int WIDTH = 6;
  private static final int BLOCKS = 13;
  private static final Set<String> APPLIED = new TreeSet<>();

  /** Blocks on [1, tokens, width], written as exporters write them. */
  private static final class Blocks {
    final ModelBuilder b = new ModelBuilder(17);
    final Random random;

    Blocks(Random random) {
      this.random = random;
    }

    String number(double value) {
      return b.constant(NdArray.scalar(ElementType.FLOAT32, value));
    }

    String lastMean(String x) {
      return b.node("ReduceMean", x).setInts("axes", -1).output();
    }

    String heads(String x, long... order) {
      return b.node(
              "Transpose",
              b.op(
                  "Reshape",
                  b.op("MatMul", x, b.randomWeight("w", WIDTH, WIDTH)),
                  b.ints(1, TOKENS, 2, WIDTH / 2)))
          .setInts("perm", order)
          .output();
    }

    String norm(String x) {
      String spread =
          b.op(
              "Sqrt",
              b.op(
                  "Add",
                  lastMean(b.op("Pow", x, number(2))),
                  number(random.nextBoolean() ? 1e-12 : 1e-5)));
      return b.op("Mul", b.op("Div", x, spread), b.randomWeight("scale", WIDTH));
    }

    String block(int kind, String x) {
      return switch (kind) {
        case 0 -> b.op("Add", norm(b.op("Sub", x, lastMean(x))), b.randomWeight("bias", WIDTH));
        case 1 -> norm(x);
        case 2 ->
            b.op(
                "Mul",
                b.op(
                    "Mul",
                    x,
                    b.op("Add", b.op("Erf", b.op("Div", x, number(Math.sqrt(2)))), number(1))),
                number(0.5));
        case 3 ->
            b.op(
                "Mul",
                b.op("Mul", number(0.5), x),
                b.op(
                    "Add",
                    number(1),
                    b.op(
                        "Tanh",
                        b.op(
                            "Mul",
                            number(Math.sqrt(2 / Math.PI)),
                            b.op(
                                "Add",
                                x,
                                b.op("Mul", number(0.044715), b.op("Pow", x, number(3))))))));
        case 4 -> {
          String scores =
              b.op("Div", b.op("MatMul", heads(x, 0, 2, 1, 3), heads(x, 0, 2, 3, 1)), number(2));
          String masked =
              b.op(
                  "Add",
                  scores,
                  b.constant(NdArray.ofFloats(Shape.of(TOKENS), 0, 0, 0, -Float.MAX_VALUE)));
          String mixed = b.op("MatMul", b.op("Softmax", masked), heads(x, 0, 2, 1, 3));
          yield b.op(
              "Reshape",
              b.node("Transpose", mixed).setInts("perm", 0, 2, 1, 3).output(),
              b.ints(1, TOKENS, WIDTH));
        }
        case 5 -> {
          String convolved =
              b.node(
                      random.nextBoolean() ? "Conv" : "ConvTranspose",
                      x,
                      b.randomWeight("kernel", TOKENS, TOKENS / 2, 3))
                  .setInts("pads", 1, 1)
                  .set("group", 2)
                  .output();
          yield b.op(
              "BatchNormalization",
              convolved,
              b.randomWeight("gain", TOKENS),
              b.randomWeight("shift", TOKENS),
              b.randomWeight("mean", TOKENS),
              b.initializer("variance", NdArray.ofFloats(Shape.of(TOKENS), 1, 2, 0.5f, 1e6f)));
        }
        case 6 -> b.node("Softmax", x).set("axis", random.nextInt(3)).output();
        case 7 -> b.op("Mul", x, b.op("Slice", x, b.ints(0, 0, 0), b.ints(1, TOKENS, 1)));
        case 8 -> {
          String rows = b.op("Reshape", x, b.ints(TOKENS, WIDTH));
          yield b.op(
              "Reshape",
              b.op("MatMul", b.op("Softmax", b.op("MatMul", rows, b.op("Transpose", rows))), rows),
              b.op("Shape", x));
        }
        case 9 -> b.op("Mul", b.op("Mul", x, number(1e7)), number(1e-7));
        case 10 -> b.op("Clip", b.op("Mul", x, b.op("Sigmoid", x)), number(-0.2), number(1.5));
        case 11 ->
            b.node(
                    "Concat",
                    b.node("Split", x).set("axis", 2).outputs(2).reversed().toArray(String[]::new))
                .set("axis", -1)
                .output();
        default -> {
          ModelBuilder branch = b.subgraph();
          branch.output(
              branch.op(
                  "Reshape",
                  branch.op("Tanh", branch.op("Reshape", x, branch.ints(1, -1))),
                  branch.ints(1, TOKENS, WIDTH)));
          ModelBuilder other = b.subgraph();
          other.output(other.op("Neg", x));
          yield b.node("If", b.constant(NdArray.scalar(ElementType.BOOL, 1)))
              .set("then_branch", branch.graph("then"))
              .set("else_branch", other.graph("else"))
              .output();
        }
      };
    }

    Model model() {
      String x = b.input("x", ElementType.FLOAT32, 1, TOKENS, WIDTH);
      for (int i = 0; i < 3; i++) {
        x = b.op("Add", block(random.nextInt(BLOCKS), x), b.randomWeight("offset", WIDTH));
      }
      b.output(b.node("Identity", x).output("y"));
      return b.build();
    }
  }

  private static Model product(boolean swapped) {
    ModelBuilder b = new ModelBuilder(17);
    String left = b.input("a", ValueType.UNKNOWN);
    String right = b.input("b", ValueType.UNKNOWN);
    b.output(
        swapped ? b.op("Neg", b.op("Mul", b.op("Neg", right), left)) : b.op("Mul", left, right));
    return b.build();
  }

  private static List<Edit> edits(Model model, Random random) {
    List<Node> nodes = model.graph().nodes();
    String node = nodes.get(random.nextInt(nodes.size())).output(0);
    Edit fuse = new Batch("raise and fuse", List.of(new SetOpset(23), new Fuse()));
    return List.of(
        new SetOpset(9 + random.nextInt(15)),
        new SetOpset(9 + random.nextInt(15)),
        fuse,
        fuse,
        new Fuse(),
        new Expand(List.of(), List.of()),
        new Expand(List.of(node), List.of()),
        new SetBatch(Dim.of(3)),
        new SetBatch(Dim.named("n")),
        new ToHalf(),
        new FoldConstants(),
        new ConstantsToInitializers(),
        new RemoveUnused(),
        new FreezeInputs(),
        new Replace(product(false), product(true)),
        new FreezeWeights(List.of(node), true),
        new KeepFloat(List.of(node), true),
        new SetMode(false),
        new AddLoss("y", "mse", "target", "loss"),
        new RandomWeights(Optional.empty(), Optional.empty()),
        new Duplicate(List.of(node)),
        new RenameNode(node, "renamed"));
  }

  /** The results for three samples, in as few runs as the model's batch allows. */
  private static double[] outputs(Model model, Settings settings, NdArray samples) {
    DataSet data = new DataSet(Map.of("x", samples), model, settings);
    try (Evaluator evaluator = Evaluator.of(model, data)) {
      return requireNonNull(evaluator.run(RunListener.NONE, _ -> {}).tensors().get("y"))
          .toDoubles();
    }
  }

  @Property(seed = "14", tries = 60, shrinking = ShrinkingMode.OFF)
  void editsKeepTheOutputsOrAreRefused(@ForAll long seed) {
    Random random = new Random(seed);
    Model original = new Blocks(random).model();
    NdArray samples =
        NdArray.ofDoubles(
            ElementType.FLOAT32,
            Shape.of(3, TOKENS, WIDTH),
            random.doubles(3L * TOKENS * WIDTH, -2, 2).toArray());
    Model model = original;
    List<Edit> history = new ArrayList<>();
    for (int step = 0; step < 5; step++) {
      List<Edit> edits = edits(model, random);
      Edit edit = edits.get(random.nextInt(edits.size()));
      try {
        model = edit.apply(model);
        history.add(edit);
        APPLIED.add(edit.getClass().getSimpleName());
      } catch (ModelException refused) {
        assertThat(refused.getMessage()).isNotBlank();
      }
    }
    boolean half = random.nextBoolean();
    assertThat(
            outputs(model, Settings.DEFAULTS.with("precision", half ? "half" : "model"), samples))
        .as(
            "%s%s",
            half ? "at half precision after " : "after ",
            history.stream().map(Edit::title).toList())
        .containsExactly(
            outputs(original, Settings.DEFAULTS, samples),
            within(half || history.contains(new ToHalf()) ? 5e-2 : 1e-4));
  }

  /** Refusing everything would pass the property too. */
  @AfterContainer
  static void eachRewriteWasApplied() {
    assertThat(APPLIED)
        .contains("SetOpset", "Fuse", "Expand", "SetBatch", "ToHalf", "Replace", "AddLoss");
  }
}
