package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.HostNode;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Imports the nodes that cannot run on tiles as steps on the host. */
final class HostSteps {
  private final Map<String, Integer> opsets;
  private final UnaryOperator<NodeId> sourceOf;
  private final ResultTensors results;
  private final UnknownResults unknown;

  /** The tensors whose shapes are open only because an operator before them has no rule. */
  private final Set<Tensor> afterUnknown = new HashSet<>();

  HostSteps(
      Ir ir, Map<String, Integer> opsets, UnaryOperator<NodeId> sourceOf, ResultTensors results) {
    this.opsets = opsets;
    this.sourceOf = sourceOf;
    this.results = results;
    unknown = new UnknownResults(ir.model(), ir.settings());
  }

  void add(
      Node node,
      int opset,
      NamedTensors scope,
      Op.Context context,
      Inferred inferred,
      String reason) {
    if (inferred instanceof Inferred.Mismatch(String message)) {
      throw new ModelException(
          node.opType() + " '" + node.label() + "': " + message, "", sourceOf.apply(node.id()));
    }
    List<Value> values = inferred.orUnknown(node.outputs().size());
    boolean hasShapeRule = !(inferred instanceof Inferred.UnknownOperator);
    List<String> captured =
        node.attributes().subgraphs().values().stream()
            .flatMap(graph -> graph.captures().stream())
            .distinct()
            .toList();
    List<@Nullable Tensor> inputs = scope.operands(node.inputs());
    inputs.addAll(scope.operands(captured));

    boolean blind = !hasShapeRule || inputs.stream().anyMatch(afterUnknown::contains);
    List<@Nullable Tensor> outputs =
        results.of(node, blind ? withDeclared(node, values, inputs) : values);
    if (blind) {
      outputs.stream()
          .filter(Objects::nonNull)
          .filter(Tensor::isDynamic)
          .forEach(afterUnknown::add);
    }
    Map<String, Integer> versions = new HashMap<>(opsets);
    versions.put(node.domain(), opset);
    HostNode host =
        new HostNode(
            node, captured, versions, hasShapeRule ? reason : "it has no IPU form", hasShapeRule);
    scope.ops().add(new Op(new Action.OnHost(host), inputs, outputs, context));
    scope.define(node.outputs(), outputs);
  }

  private List<Value> withDeclared(Node node, List<Value> inferred, List<@Nullable Tensor> inputs) {
    ElementType usual =
        inputs.stream()
            .filter(Objects::nonNull)
            .findFirst()
            .map(Tensor::type)
            .orElse(ElementType.FLOAT32);
    return IntStream.range(0, inferred.size())
        .mapToObj(
            i -> {
              Value value = inferred.get(i);
              ElementType type = value.tensorType().type();
              Value declared =
                  unknown.of(node.output(i), type == ElementType.UNDEFINED ? usual : type);
              return value.info().isEmpty()
                      && (declared.info().isPresent() || !value.tensorType().hasRank())
                      && declared.tensorType().hasRank()
                  ? declared
                  : value;
            })
        .toList();
  }
}
