package dev.tilewright.onnx.edit;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.precision.GraphPrecision;
import dev.tilewright.onnx.precision.HalfPlan;
import dev.tilewright.onnx.precision.HalfRange;
import dev.tilewright.onnx.schema.Family;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Rewrites a model to compute in float16, with a Cast wherever the two precisions meet. */
final class HalfConversion {
  private final Model model;
  private final Graph sorted;
  private final GraphPrecision precision;
  private final Map<Node, String> kept = new LinkedHashMap<>();
  private final ModelShapes shapes;
  private final Names names;

  /** For each node that will compute in float16, the positions of the inputs that it takes so. */
  private final Map<NodeId, Set<Integer>> halfInputs = new HashMap<>();

  private final Set<String> readAsHalf = new HashSet<>();
  private final Set<String> readAsFloat = new HashSet<>();

  HalfConversion(Model model) {
    this.model = model;
    this.shapes = ShapeInference.infer(model).orThrow();
    this.names = Names.in(model.graph());
    this.sorted = TopologicalOrder.sort(model.graph());
    this.precision = new GraphPrecision(sorted, shapes);
    readAsFloat.addAll(Overridable.inputsOf(model));
    choose(sorted, new HashSet<>());
  }

  Graph convert() {
    return new Rewrite(Map.of(), Map.of()).graph(sorted);
  }

  /** What stays in float32 although data flows through it. */
  List<String> notes() {
    List<String> notes = new ArrayList<>();
    if (!kept.isEmpty()) {
      notes.add(HalfPlan.summary(kept, Node::toString));
    }
    List<String> inputs =
        Overridable.inputsOf(model).stream().filter(readAsHalf::contains).toList();
    if (!inputs.isEmpty()) {
      notes.add(
          "Kept "
              + Titles.of(inputs, "weights")
              + " in float32, because a caller may give other values. "
              + Overridable.REMEDY);
    }
    return notes;
  }

  /** Chooses the nodes to convert: those that the inputs' values, not just their shapes, reach. */
  private void choose(Graph graph, Set<String> data) {
    graph.requiredInputs().forEach(input -> data.add(input.name()));
    graph.outputs().forEach(output -> readAsFloat.add(output.name()));
    for (Node node : graph.nodes()) {
      if (Declarations.hasForeignSubgraphs(node)) {
        readAsFloat.addAll(node.reads());
      } else {
        node.attributes().subgraphs().values().forEach(subgraph -> choose(subgraph, data));
      }
      boolean readsData = node.reads().stream().anyMatch(data::contains);
      if (readsData && !node.is("Shape") && !node.is("Size")) {
        data.addAll(node.outputs());
      }
      Optional<OpSchema> convertible =
          schemaOf(node).filter(known -> readsData && isConvertible(node, known));
      String reason = precision.kept().get(node.id());
      if (reason != null && convertible.isPresent()) {
        kept.put(node, reason);
      }
      Optional<OpSchema> schema = convertible.filter(_ -> reason == null);
      schema.ifPresent(_ -> halfInputs.put(node.id(), new HashSet<>()));
      for (int i = 0; i < node.inputs().size(); i++) {
        boolean half =
            isFloat(node, node.input(i))
                && schema.isPresent()
                && schema
                    .get()
                    .input(i)
                    .filter(port -> schema.get().allowedTypes(port).contains(ElementType.FLOAT16))
                    .isPresent();
        (half ? readAsHalf : readAsFloat).add(node.input(i));
        if (half) {
          requireNonNull(halfInputs.get(node.id())).add(i);
        }
      }
    }
  }

  /** ONNX Runtime's optimiser writes some operators below the opset that introduced them. */
  private Optional<OpSchema> schemaOf(Node node) {
    return Schemas.find(node.domain(), node.opType(), model.opset(node.domain()))
        .or(() -> Schemas.versions(node.domain(), node.opType()).stream().findFirst());
  }

  private boolean isConvertible(Node node, OpSchema schema) {
    return !Set.of(Family.QUANTIZATION, Family.SEQUENCE, Family.CONTROL_FLOW, Family.CONSTANT)
            .contains(schema.family())
        && !node.is("BitCast")
        && node.attributes().subgraphs().isEmpty()
        && node.reads().stream()
            .allMatch(
                input ->
                    shapes.valueAt(node.id(), input).tensorType().type() != ElementType.UNDEFINED);
  }

  private boolean isFloat(Node node, String tensor) {
    return shapes.valueAt(node.id(), tensor).tensorType().type() == ElementType.FLOAT32;
  }

  private boolean givesHalf(Node node, int output) {
    Set<Integer> inputs = halfInputs.get(node.id());
    if (inputs == null || !isFloat(node, node.output(output))) {
      return false;
    }
    OpSchema schema = schemaOf(node).orElseThrow();
    Optional<String> type = schema.output(output).map(OpSchema.Port::type);
    return node.is("Cast")
        || inputs.stream()
            .anyMatch(input -> schema.input(input).map(OpSchema.Port::type).equals(type));
  }

  private boolean becomesHalf(String name, Initializer weight) {
    return weight.info().type() == ElementType.FLOAT32
        && readAsHalf.contains(name)
        && !readAsFloat.contains(name);
  }

  /** A mask that stays in float32 is cast later, which must not make it infinite. */
  private Initializer clampedIfMask(String name, Initializer weight) {
    return precision.isMask(name) && !Overridable.inputsOf(model).contains(name)
        ? weight
            .storedInline()
            .withValues(HalfRange.halved(weight.load()).cast(ElementType.FLOAT32))
        : weight;
  }

  /** The rewrite of one graph. It knows under which name each tensor exists in each precision. */
  private final class Rewrite {
    private final Map<String, String> asHalf;
    private final Map<String, String> asFloat;
    private final List<Node> nodes = new ArrayList<>();

    Rewrite(Map<String, String> outerHalf, Map<String, String> outerFloat) {
      this.asHalf = new HashMap<>(outerHalf);
      this.asFloat = new HashMap<>(outerFloat);
    }

    Graph graph(Graph graph) {
      List<Initializer> weights =
          graph.initializers().stream().map(weight -> store(weight.name(), weight)).toList();
      Set<String> outputs =
          graph.outputs().stream().map(ValueInfo::name).collect(Collectors.toSet());
      graph.nodes().forEach(node -> node(node, outputs));
      UnaryOperator<ValueInfo> retype =
          value ->
              value.name().equals(asHalf.get(value.name()))
                  ? value
                      .tensorType()
                      .map(type -> value.withType(type.withType(ElementType.FLOAT16)))
                      .orElse(value)
                  : value;
      // A branch may hand on a tensor of the graph around it, which is float16 by now.
      List<ValueInfo> results =
          graph.outputs().stream().map(output -> output.withName(inFloat(output.name()))).toList();
      return graph
          .withNodes(nodes)
          .withInitializers(weights)
          .withOutputs(results)
          .withInputs(graph.inputs().stream().map(retype).toList())
          .withValueInfos(graph.valueInfos().stream().map(retype).toList());
    }

    private Initializer store(String name, Initializer weight) {
      if (!becomesHalf(name, weight)) {
        return clampedIfMask(name, weight);
      }
      asHalf.put(name, name);
      return weight.storedInline().withValues(HalfRange.halved(weight.load()));
    }

    private void node(Node node, Set<String> graphOutputs) {
      Optional<Initializer> constant =
          Constants.of(node)
              .filter(
                  weight -> becomesHalf(weight.name(), weight) || precision.isMask(weight.name()));
      if (constant.isPresent()) {
        nodes.add(
            node.withAttributes(
                node.annotations()
                    .only()
                    .with("value", new Attribute.Tensor(store(node.output(0), constant.get())))));
        return;
      }
      if (Declarations.hasForeignSubgraphs(node)) {
        Map<String, String> wide = new HashMap<>();
        node.reads().forEach(tensor -> wide.put(tensor, inFloat(tensor)));
        nodes.add(Renaming.reads(node, wide));
        return;
      }
      Set<Integer> half = halfInputs.getOrDefault(node.id(), Set.of());
      List<String> inputs =
          IntStream.range(0, node.inputs().size())
              .mapToObj(i -> half.contains(i) ? inHalf(node.input(i)) : inFloat(node.input(i)))
              .toList();
      List<String> outputs = new ArrayList<>(node.outputs());
      for (int i = 0; i < outputs.size(); i++) {
        if (givesHalf(node, i)) {
          outputs.set(
              i,
              graphOutputs.contains(node.output(i))
                  ? names.fresh(node.output(i) + "/half")
                  : node.output(i));
          asHalf.put(node.output(i), outputs.get(i));
        }
      }
      Node changed =
          node.is("Cast") && givesHalf(node, 0) ? castToHalf(node, half.contains(0)) : node;
      nodes.add(
          changed
              .withInputs(inputs)
              .withOutputs(outputs)
              .mapSubgraphs(subgraph -> new Rewrite(asHalf, asFloat).graph(subgraph)));
      for (int i = 0; i < outputs.size(); i++) {
        if (!outputs.get(i).equals(node.output(i))) {
          cast(outputs.get(i), node.output(i), ElementType.FLOAT32);
        }
      }
    }

    /** ONNX Runtime's CPU provider cannot load a Cast from float16 to float16 between two ops. */
    private static Node castToHalf(Node cast, boolean fromHalf) {
      return fromHalf
          ? new Node(
              cast.id(),
              cast.header().toBuilder().setOpType("Identity").build(),
              cast.annotations().only())
          : cast.withAttributes(cast.attributes().with("to", ElementType.FLOAT16.onnxCode()));
    }

    private String inHalf(String tensor) {
      return asHalf.computeIfAbsent(
          tensor, _ -> cast(tensor, names.fresh(tensor + "/half"), ElementType.FLOAT16));
    }

    private String inFloat(String tensor) {
      return tensor.equals(asHalf.get(tensor))
          ? asFloat.computeIfAbsent(
              tensor, _ -> cast(tensor, names.fresh(tensor + "/float"), ElementType.FLOAT32))
          : tensor;
    }

    private String cast(String from, String to, ElementType type) {
      nodes.add(
          Node.of(
              Domains.ONNX,
              "Cast",
              List.of(from),
              List.of(to),
              Attributes.EMPTY.with("to", type.onnxCode())));
      return to;
    }
  }
}
