package dev.tilewright.onnx.batch;

import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.ops.EinsumEquation;
import dev.tilewright.onnx.schema.Family;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** For one node: to which axis of an output an axis of an input goes, element for element. */
final class AxisRules {
  /** The operator combines, picks or reorders along the axis, or nothing is known about it. */
  static final int LOST = -1;

  private static final Set<String> PER_ELEMENT =
      words(
          "Identity Dropout Detach Nop PrintTensor Expand QuantizeLinear DequantizeLinear Bernoulli RandomNormalLike RandomUniformLike BiasGelu FastGelu QuickGelu");

  /** The first input has the batch in front, and the others are weights. */
  private static final Set<String> DATA_IN_FRONT =
      words(
          "Conv ConvTranspose ConvInteger QLinearConv FusedConv AveragePool MaxPool LpPool GlobalAveragePool GlobalMaxPool GlobalLpPool BatchNormalization InstanceNormalization GroupNormalization LRN DepthToSpace SpaceToDepth Col2Im STFT DFT AffineGrid TfIdfVectorizer");

  /** Any input may have the batch in front. */
  private static final Set<String> ALL_IN_FRONT =
      words(
          "GridSample DeformConv MultiConv Attention RotaryEmbedding MultiHeadAttention GroupQueryAttention EmbedLayerNormalization SkipLayerNormalization SkipSimplifiedLayerNormalization GreedySearch BeamSearch TensorScatter SoftmaxCrossEntropyLoss NegativeLogLikelihoodLoss Nll L1 IdentityLoss");

  private final Node node;
  private final int opset;
  private final Function<String, Value> values;

  AxisRules(Node node, int opset, Function<String, Value> values) {
    this.node = node;
    this.opset = opset;
    this.values = values;
  }

  private static Set<String> words(String text) {
    return Set.of(text.split(" "));
  }

  /** The output's axis, or {@link #LOST}. That its size is right is for the caller to check. */
  int follow(int input, int axis, int output) {
    int rank = rankOf(node.input(input));
    int result = rankOf(node.output(output));
    int aligned = axis + result - rank;
    String type = node.opType();
    return switch (type) {
      case "Transpose" ->
          Arrays.stream(Axes.permutation(node.attributes(), rank)).boxed().toList().indexOf(axis);
      case "MatMul",
          "MatMulInteger",
          "MatMulNBits",
          "DynamicQuantizeMatMul",
          "MatMulIntegerToFloat" ->
          product(input, 1, axis, result);
      case "QLinearMatMul" -> product(input, 3, axis, result);
      case "Gemm" ->
          input == 2
              ? aligned
              : when(
                  axis
                      == (node.attributes().getBoolean(input == 0 ? "transA" : "transB", false)
                          ? 1 - input
                          : input),
                  input);
      case "Einsum" -> einsum(input, axis);
      case "Softmax", "LogSoftmax", "Hardmax" ->
          when(opset < 13 ? axis < named(1, rank) : axis != named(-1, rank), axis);
      case "LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization" ->
          when(aligned < named(-1, result), aligned);
      case "LpNormalization", "TopK" -> when(input == 0 && axis != named(-1, rank), axis);
      case "MeanVarianceNormalization" ->
          when(!contains(node.attributes().getLongs("axes", 0, 2, 3), axis, rank), axis);
      case "Concat" -> when(axis != named(1, rank), axis);
      case "Split" -> when(input == 0 && axis != named(0, rank), axis);
      case "CumSum", "CumProd" ->
          when(
              input == 0
                  && known(1).filter(along -> !contains(along.toLongs(), axis, rank)).isPresent(),
              axis);
      case "Trilu" -> when(input == 0 && axis < rank - 2, axis);
      case "Det" -> when(axis < rank - 2, axis);
      case "Tile", "Resize", "Upsample", "CenterCropPad", "Subsample" ->
          when(input == 0 && keepsSize(axis), axis);
      case "Pad" -> when(input == 0 && keepsSize(axis) && isUnpadded(axis, rank), axis);
      case "Slice" -> when(input == 0 && isWhole(axis), axis);
      case "ArgMax", "ArgMin" -> reduced(new int[] {named(0, rank)}, axis);
      case "Gather" -> gather(input, axis);
      case "GatherElements", "ScatterElements", "Scatter" ->
          when(axis != named(0, rank) && sameSizeInAll(axis), axis);
      case "GatherND" -> {
        long shared = node.attributes().getLong("batch_dims", 0);
        yield when(axis < shared || (input == 1 && axis < rank - 1), axis);
      }
      case "OneHot" -> when(input == 0, axis < named(-1, result) ? axis : axis + 1);
      case "ReverseSequence" -> {
        int batch = node.attributes().getInt("batch_axis", 1);
        yield when(input == 1 || axis == batch, batch);
      }
      case "LSTM", "GRU", "RNN" -> recurrent(input, axis, output);
      // The second output counts positions in the whole batch.
      case "MaxPool" -> when(axis == 0 && output == 0, 0);
      default -> {
        Family family = Schemas.family(type);
        if (type.startsWith("Reduce")) {
          yield input > 0 || (!node.input(1).isEmpty() && known(1).isEmpty())
              ? LOST
              : reduced(Axes.reduced(node.attributes(), known(1), rank), axis);
        }
        if (PER_ELEMENT.contains(type)
            || family == Family.ELEMENTWISE
            || family == Family.ACTIVATION) {
          yield aligned;
        }
        yield when(
            axis == 0
                && result > 0
                && (ALL_IN_FRONT.contains(type)
                    || (input == 0 && DATA_IN_FRONT.contains(type) && !isTraining())),
            0);
      }
    };
  }

  /** Whether this is batch normalisation that takes its statistics from the batch. */
  boolean isTraining() {
    return node.is("BatchNormalization")
        && (node.outputs().size() > 1 || node.attributes().getBoolean("training_mode", false));
  }

  private static int when(boolean holds, int axis) {
    return holds ? axis : LOST;
  }

  private int rankOf(String tensor) {
    return values.apply(tensor).tensorType().rank();
  }

  private Optional<NdArray> known(int input) {
    return node.input(input).isEmpty()
        ? Optional.empty()
        : values.apply(node.input(input)).constant();
  }

  private int named(long fallback, int rank) {
    return Math.floorMod(node.attributes().getLong("axis", fallback), Math.max(1, rank));
  }

  private static boolean contains(long[] axes, int axis, int rank) {
    return Arrays.stream(axes).anyMatch(each -> Math.floorMod(each, rank) == axis);
  }

  private Dim size(String tensor, int axis) {
    return values.apply(tensor).tensorType().dim(axis);
  }

  private boolean keepsSize(int axis) {
    return size(node.input(0), axis).equals(size(node.output(0), axis));
  }

  private boolean sameSizeInAll(int axis) {
    return node.inputs().stream().map(input -> size(input, axis)).distinct().count() == 1;
  }

  /** Padding one end and cropping the other keeps the size, but moves the samples along. */
  private boolean isUnpadded(int axis, int rank) {
    long[] pads =
        known(1).map(NdArray::toLongs).orElseGet(() -> node.attributes().getLongs("pads"));
    return node.input(3).isEmpty()
        ? pads.length > axis && pads[axis] == 0
        : known(3).filter(axes -> !contains(axes.toLongs(), axis, rank)).isPresent();
  }

  private boolean isWhole(int axis) {
    boolean forwards =
        node.input(4).isEmpty()
            || known(4)
                .filter(
                    steps ->
                        IntStream.range(0, (int) steps.size())
                            .allMatch(
                                i ->
                                    steps.getLong(i) > 0
                                        || Math.floorMod(
                                                known(3)
                                                    .map(axes -> axes.getLong(i))
                                                    .orElse((long) i),
                                                rankOf(node.input(0)))
                                            != axis))
                .isPresent();
    return keepsSize(axis) && forwards;
  }

  private int reduced(int[] axes, int axis) {
    long before =
        node.attributes().getBoolean("keepdims", true)
            ? 0
            : Arrays.stream(axes).filter(each -> each < axis).count();
    return when(Arrays.stream(axes).noneMatch(each -> each == axis), axis - (int) before);
  }

  private int product(int input, int right, int axis, int result) {
    int rank = rankOf(node.input(input));
    if (input == 0) {
      boolean byVector = node.is("MatMul") && rankOf(node.input(right)) == 1;
      return when(axis < rank - 1, byVector ? axis : axis + result - rank);
    }
    boolean ofVector = rankOf(node.input(0)) == 1;
    return when(
        input == right && rank > 1 && axis != rank - 2,
        ofVector ? Math.min(axis, result - 1) : axis + result - rank);
  }

  private int einsum(int input, int axis) {
    EinsumEquation equation =
        EinsumEquation.parse(
            node.attributes().getString("equation"),
            node.inputs().stream().mapToInt(this::rankOf).toArray());
    return equation.output().indexOf(equation.inputs().get(input).charAt(axis));
  }

  private int gather(int input, int axis) {
    int along = named(0, rankOf(node.input(0)));
    return input == 1
        ? along + axis
        : when(axis != along, axis < along ? axis : axis + rankOf(node.input(1)) - 1);
  }

  private int recurrent(int input, int axis, int output) {
    boolean batchFirst = node.attributes().getBoolean("layout", false);
    int lengths = 4;
    boolean isBatch =
        input == lengths
            || ((input == 0 || input == lengths + 1 || input == lengths + 2)
                && axis == (batchFirst ? 0 : 1));
    return when(isBatch, batchFirst ? 0 : output == 0 ? 2 : 1);
  }
}
