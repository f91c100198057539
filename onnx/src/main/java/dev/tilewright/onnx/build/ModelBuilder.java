package dev.tilewright.onnx.build;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.onnx.tensor.ValueType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;

/**
 * Builds a model operator by operator. Tensors are named by strings; a name that is taken gets a
 * suffix, so use the name that a method returns.
 *
 * {@snippet :
 * ModelBuilder builder = new ModelBuilder(11);
 * String x = builder.input("x", ElementType.FLOAT32, 8, 64);
 * try (var _ = builder.virtualGraph(0)) {
 *   String h = builder.op("MatMul", x, builder.randomWeight("w", 64, 10));
 *   builder.output(builder.node("Softmax", h).set("axis", 1).output("y"));
 * }
 * Model model = builder.build();
 * }
 */
public final class ModelBuilder {
  /** Annotates or prefixes the nodes that are added until it is closed. */
  public interface Scope extends AutoCloseable {
    @Override
    void close();
  }

  private final int opset;
  private final Names names;
  private final SplittableRandom random;
  private final Set<String> domains;
  private final List<Node> nodes = new ArrayList<>();
  private final List<Initializer> initializers = new ArrayList<>();
  private final List<ValueInfo> inputs = new ArrayList<>();
  private final List<ValueInfo> outputs = new ArrayList<>();
  private final Map<String, Integer> producers = new HashMap<>();
  private Attributes annotations = Attributes.EMPTY;
  private String prefix = "";

  /** A builder for one version of the standard operators. PopART reads 6 to 11. */
  public ModelBuilder(int opset) {
    this(opset, Names.in(Graph.EMPTY), new SplittableRandom(1), new TreeSet<>());
  }

  private ModelBuilder(int opset, Names names, SplittableRandom random, Set<String> domains) {
    this.opset = opset;
    this.names = names;
    this.random = random;
    this.domains = domains;
  }

  /** A builder for a branch or a loop body, which may read this builder's tensors. */
  public ModelBuilder subgraph() {
    return new ModelBuilder(opset, names, random, domains);
  }

  public String input(String name, ElementType type, long... dims) {
    return input(name, TensorType.of(type, dims));
  }

  public String input(String name, ValueType type) {
    inputs.add(ValueInfo.of(names.fresh(name), type));
    return inputs.getLast().name();
  }

  /** A weight with the given values. */
  public String initializer(String name, NdArray values) {
    initializers.add(Initializer.of(names.fresh(prefix + name), values));
    return initializers.getLast().name();
  }

  /**
   * A float32 weight drawn uniformly, scaled so that a MatMul or Conv by it keeps the variance of
   * its input. The same calls give the same values in every run.
   */
  public String randomWeight(String name, long... dims) {
    TensorInfo info = TensorInfo.of(ElementType.FLOAT32, dims);
    return initializer(
        name, InitialValues.uniform(info, InitialValues.fanIn(info.shape()), random));
  }

  /** The output of a Constant node. */
  public String constant(NdArray value) {
    return node("Constant").set("value", Attribute.of(value)).output();
  }

  /** A constant int64 vector, such as a shape or a list of axes. */
  public String ints(long... values) {
    return constant(NdArray.vector(values));
  }

  /** Adds a standard operator with no attributes and one output, and gives that output. */
  public String op(String opType, String... operands) {
    return node(opType, operands).output();
  }

  /** Starts a standard operator. An omitted optional input is the empty string. */
  public NodeBuilder node(String opType, String... operands) {
    return custom(Domains.ONNX, opType, operands);
  }

  /** Starts one of PopART's own operators. */
  public NodeBuilder graphcore(String opType, String... operands) {
    return custom(Domains.GRAPHCORE, opType, operands);
  }

  /** Starts an operator of any domain; a domain other than the standard one is imported as 1. */
  public NodeBuilder custom(String domain, String opType, String... operands) {
    return new NodeBuilder(
        this, Node.of(domain, opType, List.of(operands), List.of(), Attributes.EMPTY));
  }

  List<String> add(Node node, List<String> wantedOutputs) {
    List<String> tensors =
        wantedOutputs.stream()
            .map(name -> name.isEmpty() ? "" : names.fresh(prefix + name))
            .toList();
    tensors.forEach(tensor -> producers.put(tensor, nodes.size()));
    nodes.add(
        node.withName(node.name().isEmpty() ? "" : prefix + node.name())
            .withOutputs(tensors)
            .withAttributes(annotations.withAll(node.attributes())));
    domains.add(node.domain());
    return tensors;
  }

  /** Makes tensors outputs of the graph. */
  public void output(String... tensors) {
    for (String tensor : tensors) {
      outputs.add(ValueInfo.of(tensor, ValueType.UNKNOWN));
    }
  }

  /** Places the nodes added in this scope on an IPU. */
  public Scope virtualGraph(int ipu) {
    return annotating(Annotations.IPU, ipu);
  }

  public Scope executionPhase(int phase) {
    return annotating(Annotations.EXECUTION_PHASE, phase);
  }

  public Scope pipelineStage(int stage) {
    return annotating(Annotations.PIPELINE_STAGE, stage);
  }

  /** Puts {@code name/} before the names of the nodes and tensors added in this scope. */
  public Scope nameScope(String name) {
    String outer = prefix;
    prefix = outer + name + "/";
    return () -> prefix = outer;
  }

  private Scope annotating(String annotation, int value) {
    Attributes outer = annotations;
    annotations = outer.with(annotation, value);
    return () -> annotations = outer;
  }

  /** Sets the share of a tile's memory that the node with this output may plan with. */
  public void setAvailableMemoryProportion(String tensor, double proportion) {
    annotate(tensor, Annotations.AVAILABLE_MEMORY, Attribute.of((float) proportion));
  }

  /** Sets the type, float32 or float16, in which the node with this output accumulates. */
  public void setPartialsType(String tensor, ElementType type) {
    String name =
        type == ElementType.FLOAT16 ? "half" : type == ElementType.FLOAT32 ? "float" : type.label();
    annotate(tensor, Annotations.PARTIALS_TYPE, Attribute.of(name));
  }

  /** Has the backward pass compute this tensor again instead of keeping it. */
  public void recomputeOutputInBackwardPass(String tensor) {
    annotate(tensor, Annotations.RECOMPUTE, new Attribute.Int(Annotations.RECOMPUTE_CODE));
  }

  private void annotate(String tensor, String annotation, Attribute value) {
    Integer index = producers.get(tensor);
    if (index == null) {
      throw new ModelException("No node has the output '" + tensor + "'", "");
    }
    Node node =
        nodes.get(index).withAttributes(nodes.get(index).attributes().with(annotation, value));
    List<Problem> problems = Annotations.problems(node);
    if (!problems.isEmpty()) {
      throw new ModelException(problems);
    }
    nodes.set(index, node);
  }

  /** The graph so far, for use as an attribute. */
  public Graph graph(String name) {
    return Graph.EMPTY
        .withName(name)
        .withNodes(nodes)
        .withInitializers(initializers)
        .withInputs(inputs)
        .withOutputs(outputs);
  }

  /** The model so far, with its outputs' types inferred. It is not checked and may be broken. */
  public Model build() {
    Model model = Model.of(graph("main"), opset);
    for (String domain : domains) {
      model = domain.isEmpty() ? model : model.withOpset(domain, 1);
    }
    ModelShapes shapes = ShapeInference.infer(model);
    return model.withGraph(
        model
            .graph()
            .withOutputs(
                outputs.stream()
                    .map(output -> output.withType(shapes.type(output.name())))
                    .toList()));
  }
}
