package dev.tilewright.onnx.rewrite;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Recognises softmax(Q Kᵀ × scale + mask) V, on [batch, head, position, feature]. */
final class AttentionFusion {
  private static final int OPSET = 23;
  private static final int RANK = 4;

  private record Scaled(String tensor, double factor) {}

  private final Operands in;

  AttentionFusion(Operands in) {
    this.in = in;
  }

  Optional<Fusion> endingAt(Node root) {
    if (!root.is("MatMul")) {
      return Optional.empty();
    }
    return in.from(root.input(0), "Softmax")
        .filter(
            softmax ->
                in.isPrivate(softmax.output(0))
                    && Math.floorMod(softmax.attributes().getLong("axis", -1), RANK) == RANK - 1)
        .flatMap(
            softmax ->
                in.from(softmax.input(0), "Add")
                    .flatMap(
                        sum ->
                            Operands.eitherWay(sum, (scores, mask) -> fusion(scores, mask, root)))
                    .or(() -> fusion(softmax.input(0), "", root)));
  }

  private Scaled unscaled(String tensor) {
    return in.from(tensor, "Mul")
        .flatMap(
            product ->
                Operands.eitherWay(
                    product,
                    (rest, factor) -> in.scalar(factor).map(value -> new Scaled(rest, value))))
        .or(
            () ->
                in.from(tensor, "Div")
                    .flatMap(
                        quotient ->
                            in.scalar(quotient.input(1))
                                .map(value -> new Scaled(quotient.input(0), 1 / value))))
        .orElse(new Scaled(tensor, 1));
  }

  private Optional<Fusion> fusion(String scores, String mask, Node root) {
    Scaled product = unscaled(scores);
    return in.from(product.tensor(), "MatMul")
        .flatMap(
            matMul -> {
              Scaled queries = unscaled(matMul.input(0));
              Scaled keys = unscaled(matMul.input(1));
              double scale = product.factor() * queries.factor() * keys.factor();
              boolean suits =
                  scale > 0
                      && in.type(root.output(0)).type() != ElementType.FLOAT64
                      && Stream.of(keys.tensor(), root.input(1), root.output(0))
                          .allMatch(other -> haveTheSameHeads(queries.tensor(), other))
                      && (mask.isEmpty() || in.type(mask).hasRank());
              return !suits
                  ? Optional.empty()
                  : Optional.of(
                      new Fusion(
                          "Attention",
                          OPSET,
                          out -> {
                            List<String> inputs =
                                new ArrayList<>(
                                    List.of(
                                        queries.tensor(),
                                        untransposed(keys.tensor(), out),
                                        root.input(1)));
                            if (!mask.isEmpty()) {
                              inputs.add(
                                  forEveryPair(
                                      mask,
                                      queries.tensor(),
                                      inputs.get(1),
                                      matMul.output(0),
                                      out));
                            }
                            return Fusion.node(
                                "Attention", Attributes.EMPTY.with("scale", (float) scale), inputs);
                          }));
            });
  }

  /** MatMul broadcasts a batch or a head of 1, which Attention does not. */
  private boolean haveTheSameHeads(String first, String second) {
    TensorType a = in.type(first);
    TensorType b = in.type(second);
    return a.hasRank()
        && b.hasRank()
        && a.rank() == RANK
        && b.rank() == RANK
        && IntStream.range(0, 2)
            .allMatch(
                axis ->
                    a.dim(axis).equals(b.dim(axis)) || !(a.dim(axis).is(1) || b.dim(axis).is(1)));
  }

  private String untransposed(String keys, Fusion.Output out) {
    Optional<Node> transpose = in.from(keys, "Transpose");
    int[] order =
        transpose
            .map(node -> Axes.permutation(node.attributes(), RANK))
            .orElse(new int[] {0, 1, 2, 3});
    String source = transpose.map(node -> node.input(0)).orElse(keys);
    long[] swapped = {order[0], order[1], order[3], order[2]};
    return Arrays.equals(swapped, new long[] {0, 1, 2, 3})
        ? source
        : out.helpers().add("Transpose", Attributes.EMPTY.withInts("perm", swapped), source);
  }

  /** Attention does not broadcast a mask along the positions. */
  private String forEveryPair(
      String mask, String queries, String keys, String scores, Fusion.Output out) {
    TensorType type = in.type(mask);
    if (type.rank() >= 2
        && Stream.of(-1, -2)
            .allMatch(
                axis ->
                    !(type.dim(axis) instanceof Dim.Unknown)
                        && type.dim(axis).equals(in.type(scores).dim(axis)))) {
      return mask;
    }
    Attributes positions = Attributes.EMPTY.with("start", 2).with("end", 3);
    String pairs =
        out.helpers()
            .add(
                "Concat",
                Attributes.EMPTY.with("axis", 0),
                out.helpers().add("Shape", positions, queries),
                out.helpers().add("Shape", positions, keys));
    return out.helpers().add("Expand", Attributes.EMPTY, mask, pairs);
  }
}
