package dev.tilewright.compiler.export.opset;

import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.Unrolling;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Converts one graph, node by node, folding what is constant as it goes. */
public final class Opset11 {
  /** The version of the standard operators in the result. */
  public static final int VERSION = Vocabulary.OPSET;

  final Source source;
  final Names names;
  final Unrolling unrolling = new Unrolling();

  /**
   * The members of each sequence that is known. PopART has no sequences, so their readers take the
   * members directly, and the node that built one is a problem only if something still needs it.
   */
  final Map<Operand, List<Operand>> members = new IdentityHashMap<>();

  final NodeNames nodeNames = new NodeNames();

  /**
   * Why a node was left as it is, by its first output. It matters only if something comes to need
   * the node.
   */
  final Map<String, Problem> refusals = new LinkedHashMap<>();

  /**
   * What is converted.
   *
   * @param model a model without functions
   * @param inputs the bound type and shape of each input that is streamed
   * @param pinned the inputs that have become constants
   * @param weights the initialisers that may change, so that nothing is folded through them
   * @param half whether float32 will be narrowed afterwards
   * @param training whether PopART will differentiate the result
   * @param origin the node of the user's model that a node comes from
   * @param annotations what the nodes that replace a node are annotated with
   */
  public record Source(
      Model model,
      Map<String, TensorInfo> inputs,
      Map<String, NdArray> pinned,
      Set<String> weights,
      boolean half,
      boolean training,
      UnaryOperator<NodeId> origin,
      Function<Node, Attributes> annotations) {}

  /** The converted graph. It is valid only when there are no problems. */
  public record Result(Graph graph, List<Problem> problems) {}

  private Opset11(Source source) {
    this.source = source;
    names = Names.in(source.model().graph());
  }

  /** Converts what the named tensors need. They keep their names and are the result's outputs. */
  public static Result convert(Source source, List<String> wanted) {
    return new Opset11(source).convertMain(wanted);
  }

  /** PopART has no integers narrower than a byte, but those that are only dequantised can widen. */
  private static boolean isWidened(Initializer stored, Graph graph) {
    ElementType type = stored.info().type();
    return type.isInteger()
        && type.bits() < Byte.SIZE
        && graph.consumers(stored.name()).stream()
            .allMatch(
                node -> Set.of("DequantizeLinear", "GatherBlockQuantized").contains(node.opType()));
  }

  private Result convertMain(List<String> wanted) {
    Graph graph = source.model().graph();
    var scope = new NamedOperands(Optional.empty(), new Draft(names, true), Attributes.EMPTY);
    List<Initializer> kept = new ArrayList<>();
    for (Initializer stored : graph.initializers()) {
      String name = stored.name();
      boolean weight = source.weights().contains(name);
      // Where there are weights, PopART would treat every other initialiser as one too.
      if (weight || (source.weights().isEmpty() && stored.info().type().isFloat())) {
        Value value = weight ? Value.of(stored.info()) : NodeInference.valueOf(stored);
        scope.define(name, Operand.defined(name, value));
        kept.add(stored);
      } else if (isWidened(stored, graph)) {
        scope.define(name, Operand.literal(name, stored.load().cast(ElementType.INT8)));
      } else {
        scope.define(name, Operand.literal(name, stored));
      }
    }
    kept.removeIf(stored -> source.pinned().containsKey(stored.name()));
    source
        .inputs()
        .forEach((name, info) -> scope.define(name, Operand.defined(name, Value.of(info))));
    source.pinned().forEach((name, values) -> scope.define(name, Operand.literal(name, values)));
    convertNodes(graph, scope);

    List<ValueInfo> outputs =
        wanted.stream().map(name -> scope.export(scope.get(name), name)).toList();
    Graph needed =
        Pruning.keepNeeded(
            Graph.EMPTY
                .withName(graph.name().isEmpty() ? "main" : graph.name())
                .withInitializers(kept)
                .withNodes(scope.draft.nodes())
                .withOutputs(outputs));
    Set<String> read = new HashSet<>(wanted);
    needed.nodes().forEach(node -> read.addAll(node.reads()));
    List<ValueInfo> inputs =
        source.inputs().entrySet().stream()
            .filter(input -> read.contains(input.getKey()))
            .map(input -> ValueInfo.of(input.getKey(), TensorType.of(input.getValue())))
            .toList();
    List<Problem> problems =
        needed.withNestedGraphs().stream()
            .flatMap(each -> each.nodes().stream())
            .flatMap(node -> node.firstOutput().map(refusals::get).stream())
            .distinct()
            .toList();
    return new Result(needed.withInputs(inputs), problems);
  }

  void convertNodes(Graph graph, NamedOperands scope) {
    for (Node node : TopologicalOrder.sort(graph).nodes()) {
      Cancellation.check();
      new NodeConversion(this, node, scope).run();
    }
  }
}
