package dev.tilewright.compiler.dataset;

import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The scores and labels that a classification loss reads, from which accuracy follows.
 *
 * @param classAxis of the scores
 * @param ignored the label that the loss skips, if there is one
 */
record Classifier(String scores, String labels, int classAxis, OptionalLong ignored) {
  private static final Set<String> LOSSES =
      Set.of("SoftmaxCrossEntropyLoss", "NegativeLogLikelihoodLoss", "Nll");

  /** That of the last such loss among the nodes that lead to some tensors. */
  static Optional<Classifier> behind(Graph graph, List<String> tensors) {
    Graph needed =
        Pruning.keepNeeded(
            graph.withOutputs(
                tensors.stream().map(name -> ValueInfo.of(name, ValueType.UNKNOWN)).toList()));
    return needed.nodes().reversed().stream()
        .filter(node -> LOSSES.contains(node.opType()))
        .findFirst()
        .map(
            loss ->
                new Classifier(
                    loss.input(0),
                    loss.input(1),
                    loss.domain().isEmpty() ? 1 : -1,
                    Stream.of("ignore_index", "ignoreIndex")
                        .filter(loss.attributes()::has)
                        .mapToLong(loss.attributes()::getLong)
                        .findFirst()));
  }

  /** Counts the right answers, and all answers, among the first {@code count} labels of a run. */
  void tally(NdArray allScores, Shape each, NdArray allLabels, long count, long[] rightAndAll) {
    long classes = each.dim(classAxis);
    long stride = each.strides()[Math.floorMod(classAxis, each.rank())];
    for (long i = 0; i < count; i++) {
      long start = i / stride * stride * classes + i % stride;
      long best = 0;
      for (long c = 1; c < classes; c++) {
        best =
            allScores.getDouble(start + c * stride) > allScores.getDouble(start + best * stride)
                ? c
                : best;
      }
      if (!ignored.equals(OptionalLong.of(allLabels.getLong(i)))) {
        rightAndAll[0] += best == allLabels.getLong(i) ? 1 : 0;
        rightAndAll[1]++;
      }
    }
  }
}
