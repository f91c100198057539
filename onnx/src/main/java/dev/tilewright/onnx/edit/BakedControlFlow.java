package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.List;

/**
 * Follows a {@link BakedBatch} into the graphs of If, Loop and Scan, and out through their results.
 */
final class BakedControlFlow {
  private final BakedBatch batch;

  BakedControlFlow(BakedBatch batch) {
    this.batch = batch;
  }

  Node loop(Node node) {
    return loop(node, 2, node.inputs().size() - 2);
  }

  Node scan(Node node) {
    return loop(node, 0, node.inputs().size() - node.attributes().getInt("num_scan_inputs"));
  }

  Node branch(Node node) {
    return node.mapSubgraphs(
        graph -> {
          BakedBatch.Body body = batch.body(graph, List.of());
          for (int i = 0; i < Math.min(node.outputs().size(), body.results().size()); i++) {
            if (BakedBatch.batchAxis(body.results().get(i)) >= 0) {
              batch.note(node.output(i), Value.of(body.results().get(i).type()));
            }
          }
          return body.graph();
        });
  }

  /** A carried value that starts as a constant of batch 1 must start as one for each sample. */
  private Node loop(Node node, int first, int states) {
    Runnable forgetConstants = batch.constantsUndo();
    BakedBatch.Body body =
        batch.body(node.attributes().getGraph("body"), argumentsOf(node, first + states));
    List<Value> results = body.results().stream().skip(first / 2).toList();
    List<String> inputs = new ArrayList<>(node.inputs());
    for (int i = 0; i < Math.min(states, results.size()); i++) {
      int axis = BakedBatch.batchAxis(results.get(i));
      if (axis >= 0
          && batch.batchAxis(inputs.get(first + i)) < 0
          && batch.isOne(inputs.get(first + i), axis)) {
        forgetConstants.run();
        inputs.set(first + i, batch.repeated(node, inputs.get(first + i), axis));
        return loop(node.withInputs(inputs), first, states);
      }
    }
    for (int i = 0; i < Math.min(node.outputs().size(), results.size()); i++) {
      TensorType before = batch.originalType(node, node.output(i));
      TensorType result = results.get(i).tensorType();
      int axis = BakedBatch.batchAxis(results.get(i));
      if (axis >= 0 && before.hasRank() && !node.attributes().has("scan_output_axes")) {
        batch.note(
            node.output(i),
            Value.of(
                before.withDims(
                    Dims.replace(
                        before.dims(), axis + before.rank() - result.rank(), result.dim(axis)))));
      }
    }
    return node.withAttributes(node.attributes().with("body", Attribute.of(body.graph())));
  }

  private List<Value> argumentsOf(Node loop, int firstScanned) {
    List<Value> arguments = new ArrayList<>();
    long[] axes = loop.attributes().getLongs("scan_input_axes", new long[loop.inputs().size()]);
    for (int i = 0; i < loop.inputs().size(); i++) {
      List<Dim> dims = new ArrayList<>(batch.dims(loop.input(i)));
      if (i >= firstScanned && !dims.isEmpty()) {
        dims.remove(Math.floorMod(axes[i - firstScanned], dims.size()));
      }
      TensorType type = batch.valueOf(loop.input(i)).tensorType();
      arguments.add(
          Value.of(
              loop.is("Loop") && i < 2
                  ? TensorType.of(i == 0 ? ElementType.INT64 : ElementType.BOOL)
                  : type.hasRank() ? type.withDims(dims) : type));
    }
    return arguments;
  }
}
