package dev.tilewright.onnx.normal;

import dev.tilewright.onnx.graph.FunctionInliner;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.proto.SparseTensorProto;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A model with the same outputs, without functions, sparse initialisers, operators from before
 * opset 7, or results that are no tensors of numbers.
 *
 * @param origin the node of the source from which a node comes
 * @param warnings where a result has another form than in the source
 */
public record NormalForm(Model model, UnaryOperator<NodeId> origin, List<Problem> warnings) {

  /** Rewrites a model. One that needs nothing is returned as it is. */
  public static NormalForm of(Model source) {
    FunctionInliner.Inlined inlined = FunctionInliner.inline(source);
    Model model = inlined.model();
    List<Problem> warnings = new ArrayList<>();
    Map<NodeId, NodeId> added = new HashMap<>();
    model =
        model.withGraph(
            ClassifierOutputs.asTensors(model.graph().mapGraphs(NormalForm::dense), warnings));
    model = EarlyOpsets.raised(model, added);
    return new NormalForm(model, id -> inlined.origin(added.getOrDefault(id, id)), warnings);
  }

  private static Graph dense(Graph graph) {
    List<SparseTensorProto> sparse = graph.header().getSparseInitializerList();
    return sparse.isEmpty()
        ? graph
        : graph
            .withHeader(graph.header().toBuilder().clearSparseInitializer().build())
            .withInitializers(
                Stream.concat(graph.initializers().stream(), sparse.stream().map(Constants::dense))
                    .toList());
  }
}
