package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Recognises layer and RMS normalisation in the arithmetic that exporters write for them. */
final class NormFusion {
  private static final int LAYER_OPSET = 17;
  private static final int RMS_OPSET = 23;

  /** The division by the spread over the last {@code axes} axes, without scale and bias. */
  private record Core(String input, int axes, double epsilon, boolean isCentred) {}

  private final Operands in;

  NormFusion(Operands in) {
    this.in = in;
  }

  Optional<Fusion> endingAt(Node root) {
    Optional<Fusion> biased =
        !root.is("Add")
            ? Optional.empty()
            : Operands.eitherWay(
                root,
                (scaled, bias) -> in.from(scaled, "Mul").flatMap(product -> scaled(product, bias)));
    return biased
        .or(() -> root.is("Mul") ? scaled(root, "") : Optional.empty())
        .or(() -> core(root.output(0)).map(core -> fusion(core, "", "")));
  }

  private Optional<Fusion> scaled(Node product, String bias) {
    return Operands.eitherWay(
        product,
        (normalised, scale) ->
            core(normalised)
                .filter(
                    core ->
                        covers(core, scale)
                            && (bias.isEmpty() || (core.isCentred() && covers(core, bias))))
                .map(core -> fusion(core, scale, bias)));
  }

  private List<Dim> normalisedDims(Core core) {
    List<Dim> dims = in.type(core.input()).dims();
    return dims.subList(dims.size() - core.axes(), dims.size());
  }

  private boolean covers(Core core, String parameter) {
    return in.type(parameter).hasRank() && in.type(parameter).dims().equals(normalisedDims(core));
  }

  private Fusion fusion(Core core, String scale, String bias) {
    String type = core.isCentred() ? "LayerNormalization" : "RMSNormalization";
    return new Fusion(
        type,
        core.isCentred() ? LAYER_OPSET : RMS_OPSET,
        out -> {
          List<String> inputs =
              new ArrayList<>(
                  List.of(
                      core.input(), scale.isEmpty() ? out.nodes().constant(ones(core)) : scale));
          if (!bias.isEmpty()) {
            inputs.add(bias);
          }
          return Fusion.node(
              type,
              Attributes.EMPTY.with("axis", -core.axes()).with("epsilon", (float) core.epsilon()),
              inputs);
        });
  }

  private NdArray ones(Core core) {
    NdArray ones =
        NdArray.zerosOnHeap(
            new TensorInfo(
                in.type(core.input()).type(),
                Shape.of(normalisedDims(core).stream().map(Dim::size).toList())));
    LongStream.range(0, ones.size()).forEach(i -> ones.setDouble(i, 1));
    return ones;
  }

  private Optional<Core> core(String tensor) {
    return in.from(tensor, "Div")
        .flatMap(
            division ->
                in.from(division.input(1), "Sqrt")
                    .flatMap(root -> over(division.input(0), root.input(0))))
        .or(
            () ->
                in.from(tensor, "Mul")
                    .flatMap(
                        product ->
                            Operands.eitherWay(
                                product,
                                (value, factor) ->
                                    underInverseRoot(factor)
                                        .flatMap(spread -> over(value, spread)))))
        // The operators compute in float32, which would cost float64 its digits.
        .filter(
            core ->
                in.type(core.input()).type() != ElementType.FLOAT64
                    && normalisedDims(core).stream().allMatch(Dim::isFixed));
  }

  private Optional<String> underInverseRoot(String tensor) {
    return in.from(tensor, "Reciprocal")
        .map(node -> node.input(0))
        .or(
            () ->
                in.from(tensor, "Div")
                    .filter(node -> in.scalar(node.input(0)).equals(Optional.of(1.0)))
                    .map(node -> node.input(1)))
        .flatMap(root -> in.from(root, "Sqrt"))
        .or(() -> power(tensor, -0.5))
        .map(node -> node.input(0));
  }

  private Optional<Node> power(String tensor, double exponent) {
    return in.from(tensor, "Pow")
        .filter(node -> in.scalar(node.input(1)).equals(Optional.of(exponent)));
  }

  /** Matches {@code spread} as mean(value²) + epsilon. */
  private Optional<Core> over(String value, String spread) {
    return in.from(spread, "Add")
        .flatMap(
            sum ->
                Operands.eitherWay(
                    sum,
                    (variance, small) ->
                        in.scalar(small)
                            .flatMap(
                                epsilon ->
                                    in.from(variance, "ReduceMean")
                                        .filter(
                                            mean ->
                                                lastAxes(mean) > 0
                                                    && isSquareOf(mean.input(0), value))
                                        .map(
                                            mean ->
                                                centredInput(value, lastAxes(mean))
                                                    .map(
                                                        input ->
                                                            new Core(
                                                                input,
                                                                lastAxes(mean),
                                                                epsilon,
                                                                true))
                                                    .orElse(
                                                        new Core(
                                                            value,
                                                            lastAxes(mean),
                                                            epsilon,
                                                            false))))));
  }

  private boolean isSquareOf(String square, String value) {
    return power(square, 2)
        .or(() -> in.from(square, "Mul").filter(node -> in.same(node.input(0), node.input(1))))
        .filter(node -> in.same(node.input(0), value) || areTwins(node.input(0), value))
        .isPresent();
  }

  /** Some exporters subtract the mean twice. */
  private boolean areTwins(String first, String second) {
    Optional<List<String>> operands = in.from(first, "Sub").map(Node::inputs);
    return operands.isPresent() && operands.equals(in.from(second, "Sub").map(Node::inputs));
  }

  private Optional<String> centredInput(String value, int axes) {
    return in.from(value, "Sub")
        .filter(
            difference ->
                in.from(difference.input(1), "ReduceMean")
                    .filter(
                        mean ->
                            lastAxes(mean) == axes && in.same(mean.input(0), difference.input(0)))
                    .isPresent())
        .map(difference -> difference.input(0));
  }

  /** How many axes a mean takes, if they are the last and it keeps them; otherwise 0. */
  private int lastAxes(Node mean) {
    TensorType type = in.type(mean.input(0));
    Optional<NdArray> given = in.value(mean.input(1)).constant();
    if (!type.hasRank()
        || !mean.attributes().getBoolean("keepdims", true)
        || (!mean.input(1).isEmpty() && given.isEmpty())) {
      return 0;
    }
    int[] axes = Axes.reduced(mean.attributes(), given, type.rank());
    return axes.length > 0 && axes[0] == type.rank() - axes.length ? axes.length : 0;
  }
}
