package dev.tilewright.compiler.export;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.ops.Constants;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Turns the 64-bit integers of a converted model into 32-bit ones, since an IPU has no others. Only
 * the operands that PopART reads on the host, while it builds its graph, stay wide.
 */
final class NarrowIntegers {
  private static final Map<String, Set<Integer>> HOST_OPERANDS =
      Map.of(
          "Reshape",
          Set.of(1),
          "Expand",
          Set.of(1),
          "Tile",
          Set.of(1),
          "Slice",
          Set.of(1, 2, 3, 4),
          "Pad",
          Set.of(1),
          "TopK",
          Set.of(1),
          "ConstantOfShape",
          Set.of(0),
          "Resize",
          Set.of(3),
          "Loop",
          Set.of(0));

  /**
   * The standard makes their last output int64, and PopART makes it int32 (op/argextrema.cpp,
   * op/topk.cpp).
   */
  private static final Set<String> GIVE_INDICES = Set.of("ArgMax", "ArgMin", "TopK");

  private final Names names;
  private final List<Problem> problems;

  private NarrowIntegers(Graph graph, List<Problem> problems) {
    names = Names.in(graph);
    this.problems = problems;
  }

  /** Narrows a model, and adds a problem for each constant that 32 bits cannot hold. */
  static Model of(Model model, List<Problem> problems) {
    return model.withGraph(
        new NarrowIntegers(model.graph(), problems).narrow(model.graph(), false));
  }

  static ElementType narrow(ElementType type) {
    return type == ElementType.INT64
        ? ElementType.INT32
        : type == ElementType.UINT64 ? ElementType.UINT32 : type;
  }

  private Graph narrow(Graph graph, boolean loopBody) {
    List<Node> nodes = new ArrayList<>();
    List<ValueInfo> inputs =
        new ArrayList<>(graph.inputs().stream().map(NarrowIntegers::narrow).toList());
    if (loopBody) {
      // The standard fixes the type of the trip's number.
      ValueInfo trip = graph.inputs().getFirst();
      inputs.set(0, ValueInfo.of(names.fresh(trip.name()), trip.type()));
      nodes.add(toInt32(inputs.getFirst().name(), trip.name(), Attributes.EMPTY));
    }
    Map<String, String> wideCopies = new HashMap<>();
    for (Node node : graph.nodes()) {
      List<String> operands = new ArrayList<>(node.inputs());
      for (int index :
          HOST_OPERANDS.getOrDefault(node.opType(), Set.of()).stream().sorted().toList()) {
        if (node.domain().isEmpty() && index < operands.size()) {
          operands.set(index, wide(operands.get(index), graph, wideCopies, nodes));
        }
      }
      Node narrowed =
          node.withInputs(operands)
              .withAttributes(attributes(node))
              .mapSubgraphs(body -> narrow(body, node.is("Loop")));
      if (GIVE_INDICES.contains(node.opType()) && node.domain().isEmpty()) {
        List<String> outputs = new ArrayList<>(node.outputs());
        String indices = outputs.set(outputs.size() - 1, names.fresh(node.label() + "/indices"));
        nodes.add(narrowed.withOutputs(outputs));
        nodes.add(
            toInt32(outputs.getLast(), indices, node.annotations().only())
                .withName(node.name() + "/indices"));
      } else {
        nodes.add(narrowed);
      }
    }
    Graph needed =
        Pruning.keepNeeded(
            graph
                .withNodes(nodes)
                .withInputs(inputs)
                .withOutputs(graph.outputs().stream().map(NarrowIntegers::narrow).toList()));
    for (Node constant : needed.nodes()) {
      if (constant.is("Constant")) {
        graph.producer(constant.output(0)).flatMap(Constants::of).ifPresent(this::requireHeld);
      }
    }
    return needed.withInputs(inputs).withInitializers(graph.initializers());
  }

  /** A copy of a constant that keeps its 64 bits. */
  private String wide(String operand, Graph graph, Map<String, String> copies, List<Node> nodes) {
    Optional<Node> constant = graph.producer(operand).filter(producer -> producer.is("Constant"));
    return constant.isEmpty()
        ? operand
        : copies.computeIfAbsent(
            operand,
            _ -> {
              String name = names.fresh(operand + "/host");
              nodes.add(
                  Node.of("", "Constant", List.of(), List.of(name), constant.get().attributes()));
              return name;
            });
  }

  private static Attributes attributes(Node node) {
    Attributes attributes =
        node.attributes()
            .mapValues(
                value ->
                    value instanceof Attribute.Tensor(Initializer stored)
                        ? new Attribute.Tensor(narrow(stored))
                        : value);
    return node.is("Cast")
        ? attributes.with(
            "to", narrow(ElementType.fromOnnxCode(attributes.getInt("to"))).onnxCode())
        : attributes;
  }

  /** The largest and smallest integers stand for "no limit", and become those of 32 bits. */
  private static Initializer narrow(Initializer stored) {
    ElementType type = narrow(stored.info().type());
    if (type == stored.info().type() || !stored.isAvailable()) {
      return stored;
    }
    NdArray wide = stored.load();
    NdArray values = wide.cast(type);
    for (long i = 0; i < wide.size() && type == ElementType.INT32; i++) {
      values.setLong(i, Math.clamp(wide.getLong(i), Integer.MIN_VALUE, Integer.MAX_VALUE));
    }
    return Initializer.of(stored.name(), values);
  }

  private void requireHeld(Initializer stored) {
    ElementType type = narrow(stored.info().type());
    if (type == stored.info().type()) {
      return;
    }
    if (!stored.isAvailable()) {
      problems.add(
          Problem.error(
              "The 64-bit constant '"
                  + stored.name()
                  + "' cannot be read, so it cannot be narrowed",
              "Put its data file beside the model."));
      return;
    }
    NdArray wide = stored.load();
    NdArray narrow = wide.cast(type);
    LongStream.range(0, wide.size())
        .filter(i -> wide.getLong(i) != narrow.getLong(i))
        .map(wide::getLong)
        .filter(value -> value != Long.MAX_VALUE && value > -Long.MAX_VALUE)
        .findFirst()
        .ifPresent(
            value ->
                problems.add(
                    Problem.error(
                        "The constant '"
                            + stored.name()
                            + "' holds "
                            + value
                            + ", but an IPU's integers have 32 bits",
                        "Compute this part outside the model.")));
  }

  private static ValueInfo narrow(ValueInfo value) {
    return value
        .tensorType()
        .filter(type -> narrow(type.type()) != type.type())
        .map(
            type ->
                ValueInfo.of(
                    value.name(), TensorType.unranked(narrow(type.type())).withDims(type.dims())))
        .orElse(value);
  }

  private static Node toInt32(String from, String to, Attributes annotations) {
    return Node.of(
        "",
        "Cast",
        List.of(from),
        List.of(to),
        annotations.with("to", ElementType.INT32.onnxCode()));
  }
}
