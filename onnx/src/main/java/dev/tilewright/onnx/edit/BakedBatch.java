package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Finds the constants in which an exporter baked a fixed batch size, and replaces them.
 *
 * <p>Looking for the old number would not do: at batch 1 every 1 is a suspect, and one constant may
 * serve both a batched tensor and a weight. So the batch is followed through the graph as a named
 * size, and only a node that receives it is changed.
 */
final class BakedBatch {
  /** The batch axis while it is being followed; no exporter uses this name. */
  static final Dim MARK = Dim.named("<batch>");

  private final Model model;
  private final long old;
  private final Dim wanted;
  private final Set<String> defaults;
  private final Names names;
  private final ModelShapes original;
  // Of the graph that is being rewritten.
  private Map<String, Value> values = new HashMap<>();
  private List<Node> nodes = new ArrayList<>();

  private final List<Initializer> constants = new ArrayList<>();
  private String batchedInput = "";

  BakedBatch(Model model, long old, Dim wanted) {
    this.model = model;
    this.old = old;
    this.wanted = wanted;
    this.defaults = Overridable.inputsOf(model);
    this.names = Names.in(model.graph());
    this.original = ShapeInference.infer(model);
  }

  /** Rewrites the main graph, whose inputs have {@link #MARK} for their batch axis. */
  Graph rewrite(Graph graph) {
    graph
        .initializers()
        .forEach(weight -> values.put(weight.name(), original.value(weight.name())));
    graph.requiredInputs().forEach(input -> values.put(input.name(), Value.of(input.type())));
    batchedInput =
        graph.requiredInputs().stream()
            .map(ValueInfo::name)
            .filter(name -> batchAxis(name) == 0)
            .findFirst()
            .orElseThrow();
    Graph rewritten = rewriteNodes(graph);
    return StoredTensors.add(model, rewritten, constants);
  }

  private Graph rewriteNodes(Graph graph) {
    BakedControlFlow flow = new BakedControlFlow(this);
    for (Node node : TopologicalOrder.of(graph).all()) {
      List<String> overridable = node.inputs().stream().skip(1).filter(defaults::contains).toList();
      Node changed =
          !node.domain().isEmpty()
              ? node
              : switch (node.opType()) {
                case "Reshape" -> reshape(node);
                case "Resize" ->
                    batchAxis(node.input(0)) == 0 && !node.attributes().has("axes")
                        ? leadingSize(node, 3)
                        : node;
                case "Expand" -> old > 1 ? leadingSize(node, 1) : node;
                case "ConstantOfShape" -> old > 1 ? leadingSize(node, 0) : node;
                case "Concat" -> concat(node);
                case "Slice" -> slice(node);
                case "If" -> flow.branch(node);
                case "Loop" -> flow.loop(node);
                case "Scan" -> model.opset(Domains.ONNX) > 8 ? flow.scan(node) : node;
                case "LSTM", "GRU", "RNN" -> recurrent(node);
                default -> node;
              };
      if (!changed.inputs().containsAll(overridable) && !changed.is("Concat")) {
        throw new ModelException(
            node
                + " has the batch size in "
                + overridable
                + ", for which a caller may give other values",
            Overridable.REMEDY,
            node.id());
      }
      nodes.add(changed);
      follow(changed);
    }
    return graph.withNodes(nodes);
  }

  /** A rewritten subgraph, and what it gives. */
  record Body(Graph graph, List<Value> results) {}

  Body body(Graph graph, List<Value> arguments) {
    Map<String, Value> outerValues = values;
    List<Node> outerNodes = nodes;
    values = new HashMap<>(outerValues);
    nodes = new ArrayList<>();
    graph
        .initializers()
        .forEach(weight -> values.put(weight.name(), NodeInference.valueOf(weight)));
    for (int i = 0; i < Math.min(arguments.size(), graph.inputs().size()); i++) {
      values.put(graph.inputs().get(i).name(), arguments.get(i));
    }
    Body body =
        new Body(
            rewriteNodes(graph),
            graph.outputs().stream().map(output -> valueOf(output.name())).toList());
    values = outerValues;
    nodes = outerNodes;
    return body;
  }

  /** Records what a rewrite has made of a tensor. */
  void note(String tensor, Value value) {
    values.put(tensor, value);
  }

  /** Takes back the constants that are added from now on. */
  Runnable constantsUndo() {
    int count = constants.size();
    return () -> constants.subList(count, constants.size()).clear();
  }

  /** The type that a tensor had, as a node saw it, with the old batch. */
  TensorType originalType(Node node, String tensor) {
    return original.valueAt(node.id(), tensor).tensorType();
  }

  Value valueOf(String tensor) {
    return values.getOrDefault(tensor, Value.UNKNOWN);
  }

  /** Bounds that spell out the whole old batch must take in the whole new one. */
  private Node slice(Node node) {
    int axis = batchAxis(node.input(0));
    TensorType before = originalType(node, node.input(0));
    TensorType after = originalType(node, node.output(0));
    Optional<long[]> ends = bound(node, 2, "ends");
    if (axis < 0
        || ends.isEmpty()
        || !before.hasRank()
        || !after.hasRank()
        || !before.dim(axis).equals(after.dim(axis))) {
      return node;
    }
    values.put(
        node.output(0),
        Value.of(after.withDims(with(after.dims(), axis, dims(node.input(0)).get(axis)))));
    long[] axes =
        bound(node, 3, "axes").orElseGet(() -> LongStream.range(0, ends.get().length).toArray());
    long[] open = ends.get().clone();
    for (int i = 0; i < axes.length; i++) {
      if (Math.floorMod(axes[i], before.rank()) == axis
          && open[i] > 0
          && open[i] < Integer.MAX_VALUE) {
        open[i] = Integer.MAX_VALUE;
      }
    }
    if (Arrays.equals(open, ends.get())) {
      return node;
    }
    if (node.attributes().has("ends")) {
      return node.withAttributes(node.attributes().withInts("ends", open));
    }
    ElementType type = valueOf(node.input(2)).tensorType().type();
    constants.add(
        Initializer.of(names.fresh(node.output(0) + "/ends"), NdArray.vector(open).cast(type)));
    return withInput(node, 2, constants.getLast().name());
  }

  private Optional<long[]> bound(Node slice, int input, String attribute) {
    return slice.attributes().has(attribute)
        ? Optional.of(slice.attributes().getLongs(attribute))
        : valueOf(slice.input(input)).constant().map(NdArray::toLongs);
  }

  /** Records the node's outputs in terms of the mark, unless its rewrite has done so. */
  private void follow(Node node) {
    List<Value> outputs =
        NodeInference.infer(node, model.opsets(), name -> Optional.ofNullable(values.get(name)))
            .orUnknown(0);
    for (int i = 0; i < node.outputs().size(); i++) {
      values.putIfAbsent(
          node.output(i), i < outputs.size() ? outputs.get(i) : guess(node, node.output(i)));
    }
  }

  /** A function or a custom operator most likely keeps the batch in front. */
  private Value guess(Node node, String output) {
    TensorType type = originalType(node, output);
    boolean keepsBatch =
        node.inputs().stream().anyMatch(input -> batchAxis(input) == 0)
            && type.hasRank()
            && type.rank() > 0
            && type.dim(0).is(old);
    return Value.of(keepsBatch ? type.withDims(with(type.dims(), 0, MARK)) : type);
  }

  List<Dim> dims(String tensor) {
    TensorType type = valueOf(tensor).tensorType();
    return type.hasRank() ? type.dims() : List.of();
  }

  /** The first axis that is a multiple of the batch; -1 when there is none. */
  int batchAxis(String tensor) {
    return batchAxis(valueOf(tensor));
  }

  static int batchAxis(Value value) {
    List<Dim> dims = value.tensorType().hasRank() ? value.tensorType().dims() : List.of();
    return IntStream.range(0, dims.size())
        .filter(axis -> dims.get(axis).dividedBy(MARK).isFixed())
        .findFirst()
        .orElse(-1);
  }

  private Optional<List<Dim>> constantSizes(String tensor) {
    return valueOf(tensor)
        .constant()
        .map(array -> Arrays.stream(array.toLongs()).mapToObj(Dim::of).toList());
  }

  private Node reshape(Node node) {
    int from = batchAxis(node.input(0));
    List<Dim> sizes = constantSizes(node.input(1)).orElse(List.of());
    TensorType before = originalType(node, node.input(0));
    TensorType after = originalType(node, node.output(0));
    int to =
        from < 0 || sizes.isEmpty() || !before.hasRank() || !after.hasRank()
            ? -1
            : receivingAxis(before.dims(), from, after.dims());
    if (to < 0 || sizes.get(to).size() <= 0 || sizes.get(to).size() % old != 0) {
      return node;
    }
    Dim scaled = MARK.times(Dim.of(sizes.get(to).size() / old));
    values.put(node.output(0), Value.of(after.withDims(with(after.dims(), to, scaled))));
    // A named batch needs no extra nodes if Reshape can work it out as the one open size.
    boolean canBeOpen = !wanted.isFixed() && after.shape().isPresent();
    return withInput(
        node,
        1,
        shapeTensor(
            node, canBeOpen ? with(after.dims(), to, Dim.of(-1)) : with(sizes, to, scaled)));
  }

  /** The axis of a reshape's result in which the batch lands: the one with as much before it. */
  private int receivingAxis(List<Dim> before, int from, List<Dim> after) {
    Dim outer = before.subList(0, from).stream().reduce(Dim.of(1), Dim::times);
    Dim passed = Dim.of(1);
    for (int axis = 0; axis < after.size(); axis++) {
      if (passed.equals(outer)) {
        // A batch of 1 could go either way. [steps, 1, heads, size] to [steps, features] loses axes
        // and folds it into the steps; [steps, 1, features] to [steps, heads, size] into the heads.
        boolean foldsOutwards =
            old == 1
                && axis > 0
                && !after.get(axis).is(1)
                && after.size() - axis < before.size() - from;
        // The way back: [steps, features] to [steps, 1, features] takes the batch out again.
        boolean unfolds =
            old == 1
                && !after.get(axis).is(1)
                && after.get(axis).equals(before.get(from))
                && axis + 1 < after.size()
                && after.get(axis + 1).is(1);
        return unfolds ? axis + 1 : foldsOutwards ? axis - 1 : axis;
      }
      passed = passed.times(after.get(axis));
      if (passed.isFixed() && outer.isFixed() && passed.size() > outer.size()) {
        return axis;
      }
    }
    return after.size() - 1;
  }

  /** Rewrites a constant shape whose first size is the old batch. */
  private Node leadingSize(Node node, int input) {
    List<Dim> sizes = constantSizes(node.input(input)).orElse(List.of());
    TensorType result = originalType(node, node.output(0));
    if (sizes.isEmpty()
        || !sizes.getFirst().is(old)
        || !result.hasRank()
        || result.rank() != sizes.size()) {
      return node;
    }
    values.put(node.output(0), Value.of(result.withDims(with(result.dims(), 0, MARK))));
    return withInput(node, input, shapeTensor(node, with(sizes, 0, MARK)));
  }

  /** A class token, say, is joined to every sample, so it must be repeated for each. */
  private Node concat(Node node) {
    int axis =
        node.inputs().stream()
            .mapToInt(this::batchAxis)
            .filter(each -> each >= 0)
            .findFirst()
            .orElse(-1);
    int rank = dims(node.input(0)).size();
    if (axis < 0
        || rank == 0
        || Math.floorMod(node.attributes().getLong("axis", 1), rank) == axis) {
      return node;
    }
    return node.withInputs(
        node.inputs().stream().map(input -> repeated(node, input, axis)).toList());
  }

  private Node recurrent(Node node) {
    int axis = node.attributes().getBoolean("layout", false) ? 0 : 1;
    if (batchAxis(node.input(0)) != axis) {
      return node;
    }
    int firstState = 5;
    return node.withInputs(
        IntStream.range(0, node.inputs().size())
            .mapToObj(
                i ->
                    i == firstState || i == firstState + 1
                        ? repeated(node, node.input(i), axis)
                        : node.input(i))
            .toList());
  }

  /** The tensor broadcast along the batch axis, if it has size 1 there. */
  String repeated(Node reader, String tensor, int axis) {
    List<Dim> dims = dims(tensor);
    if (!isOne(tensor, axis)) {
      return tensor;
    }
    String result =
        add(
            "Expand",
            reader,
            tensor,
            shapeTensor(reader, with(Collections.nCopies(dims.size(), Dim.of(1)), axis, MARK)));
    values.put(result, Value.of(valueOf(tensor).tensorType().withDims(with(dims, axis, MARK))));
    return result;
  }

  boolean isOne(String tensor, int axis) {
    return axis < dims(tensor).size()
        && dims(tensor).get(axis).is(1)
        && model.opset(Domains.ONNX) >= 8;
  }

  /** An int64 vector of sizes: a constant, or for a named batch computed from the input's shape. */
  private String shapeTensor(Node reader, List<Dim> sizes) {
    if (wanted.isFixed() || sizes.stream().allMatch(Dim::isFixed)) {
      return constant(
          reader,
          sizes.stream()
              .mapToLong(
                  size -> size.isFixed() ? size.size() : size.dividedBy(MARK).times(wanted).size())
              .toArray());
    }
    String batch = add("Gather", reader, add("Shape", reader, batchedInput), constant(reader, 0));
    String[] parts =
        sizes.stream()
            .map(
                size ->
                    size.isFixed()
                        ? constant(reader, size.size())
                        : size.equals(MARK)
                            ? batch
                            : add(
                                "Mul",
                                reader,
                                batch,
                                constant(reader, size.dividedBy(MARK).size())))
            .toArray(String[]::new);
    return add("Concat", reader, parts);
  }

  private String constant(Node reader, long... sizes) {
    constants.add(Initializer.of(names.fresh(reader.output(0) + "/shape"), NdArray.vector(sizes)));
    return constants.getLast().name();
  }

  private String add(String opType, Node reader, String... inputs) {
    Attributes attributes =
        opType.equals("Concat") ? Attributes.EMPTY.with("axis", 0) : Attributes.EMPTY;
    nodes.add(
        Node.of(
            Domains.ONNX,
            opType,
            List.of(inputs),
            List.of(names.fresh(reader.output(0) + "/" + opType)),
            attributes));
    return nodes.getLast().output(0);
  }

  private static Node withInput(Node node, int index, String tensor) {
    return node.withInputs(with(node.inputs(), index, tensor));
  }

  private static <T> List<T> with(List<T> list, int index, T value) {
    List<T> changed = new ArrayList<>(list);
    changed.set(index, value);
    return changed;
  }
}
