package dev.tilewright.compiler.export.opset;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.formula.Algebra;
import dev.tilewright.onnx.formula.Application;
import dev.tilewright.onnx.infer.Expansion;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.NoDecomposition;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One source node, and the means to write the opset 11 nodes that replace it. */
final class Rewrite implements Algebra<Operand> {

  private final Node node;
  private final int opset;
  private final List<@Nullable Operand> inputs;
  private final List<Value> results;
  private final Draft draft;
  private final Opset11.Source source;

  Rewrite(
      Node node,
      int opset,
      List<@Nullable Operand> inputs,
      List<Value> results,
      Draft draft,
      Opset11.Source source) {
    this.node = node;
    this.opset = opset;
    this.inputs = inputs;
    this.results = results;
    this.draft = draft;
    this.source = source;
  }

  String domain() {
    return node.domain();
  }

  String type() {
    return node.opType();
  }

  /** The opset that gives the source node its meaning. */
  int opset() {
    return opset;
  }

  Attributes attributes() {
    return node.attributes().withoutAnnotations();
  }

  List<@Nullable Operand> inputs() {
    return inputs;
  }

  Operand input(int index) {
    return requireNonNull(inputs.get(index));
  }

  Optional<Operand> optional(int index) {
    return Optional.ofNullable(index < inputs.size() ? inputs.get(index) : null);
  }

  /** Whether the source node names this output. */
  boolean writes(int index) {
    return index < node.outputs().size() && !node.output(index).isEmpty();
  }

  int outputCount() {
    return node.outputs().size();
  }

  TensorInfo result(int index) {
    return results.get(index).info().orElseThrow();
  }

  /** The attribute {@code axis}, counted from the front of the first input. */
  int axis(int fallback) {
    int axis = attributes().getInt("axis", fallback);
    return axis < 0 ? axis + input(0).rank() : axis;
  }

  /** Whether an operand will be float16 on the device. */
  boolean isHalf(Operand x) {
    return x.type() == ElementType.FLOAT16 || (source.half() && x.type() == ElementType.FLOAT32);
  }

  /** Whether it will be float32, the only type in which PopART reads a bound or a fill value. */
  boolean isSingle(Operand x) {
    return x.type() == ElementType.FLOAT32 && !source.half();
  }

  /** Whether PopART will need the gradients of what is written. */
  boolean trains() {
    return source.training();
  }

  /** The source node by its decomposition, whose steps are converted in turn. */
  List<Operand> decompose() {
    List<Optional<Operand>> operands =
        IntStream.range(0, inputs.size()).mapToObj(this::optional).toList();
    List<Optional<Value>> wanted =
        IntStream.range(0, outputCount())
            .mapToObj(i -> Optional.of(results.get(i)).filter(_ -> writes(i)))
            .toList();
    try {
      return Expansion.of(
              domain(),
              new Formula.Use(type(), opset, attributes(), valuesOf(operands), wanted),
              Expansion.Depth.ONCE)
          .replay(operands, this::constant, this::convert)
          .stream()
          .map(result -> result.orElse(longs()))
          .toList();
    } catch (NoDecomposition gap) {
      throw new Unsupported(
          "PopART has no " + node.operator() + ", and " + gap.getMessage(),
          "Replace the node, or compute it outside the model.");
    }
  }

  private List<Operand> convert(Expansion.Step step, List<Optional<Operand>> operands) {
    Node part =
        step.node()
            .withOutputs(
                Collections.nCopies(
                    step.node().outputs().size(), node.firstOutput().orElse(node.label())));
    List<Value> values =
        NodeInference.infer(
                part.domain(),
                part.opType(),
                step.opset(),
                part.attributes(),
                part.outputs().size(),
                valuesOf(operands))
            .orThrow();
    List<@Nullable Operand> given = new ArrayList<>();
    operands.forEach(operand -> given.add(operand.orElse(null)));
    return Rules.apply(new Rewrite(part, step.opset(), given, values, draft, source));
  }

  private static List<Optional<Value>> valuesOf(List<Optional<Operand>> operands) {
    return operands.stream().map(operand -> operand.map(Operand::value)).toList();
  }

  /** The source node as it is. */
  List<Operand> keep() {
    return keep(attributes(), inputs);
  }

  /**
   * The source operator with other operands. Attributes newer than opset 11 must be at their
   * defaults.
   */
  List<Operand> keep(Attributes attributes, List<? extends @Nullable Operand> operands) {
    int count = outputCount();
    while (count > 1 && !writes(count - 1)) {
      count--;
    }
    if (!node.domain().isEmpty()) {
      return emit(node.domain(), type(), attributes, count, operands);
    }
    OpSchema target = Vocabulary.require(type(), operands);
    Attributes kept = attributes.filter(name -> target.attribute(name).isPresent());
    for (NamedAttribute attribute : attributes) {
      if (!kept.has(attribute.name()) && !isDefault(attribute)) {

        throw new Unsupported(
            "opset 11 has no " + attribute.name() + " = " + attribute.value().display());
      }
    }
    return emit("", type(), kept, count, operands);
  }

  private boolean isDefault(NamedAttribute attribute) {
    return Schemas.find("", type(), opset)
        .flatMap(schema -> schema.attribute(attribute.name()))
        .flatMap(OpSchema.AttributeSpec::defaultValue)
        .equals(Optional.of(attribute.value()));
  }

  /** Writes one node, unless its results are constants that inference can work out. */
  List<Operand> emit(
      String domain,
      String type,
      Attributes attributes,
      int count,
      List<? extends @Nullable Operand> operands) {
    List<Optional<Value>> facts = new ArrayList<>();
    for (Operand operand : operands) {
      facts.add(Optional.ofNullable(operand).map(Operand::value));
    }
    while (!facts.isEmpty() && facts.getLast().isEmpty()) {
      facts.removeLast();
    }
    if (domain.isEmpty()) {
      Vocabulary.require(type, operands);
    }
    Inferred inferred =
        NodeInference.infer(
            domain, type, domain.isEmpty() ? Vocabulary.OPSET : 1, attributes, count, facts);
    if (!(inferred instanceof Inferred.Outputs(List<Value> values))) {
      throw new Unsupported(
          inferred instanceof Inferred.Mismatch(String why)
              ? "at opset 11, " + why
              : "a shape depends on data");
    }
    if (values.stream().allMatch(value -> value.constant().isPresent())) {
      return values.stream().map(value -> constant(value.constant().orElseThrow())).toList();
    }
    values.forEach(value -> Vocabulary.requireType(value.tensorType().type()));
    List<Operand> outputs =
        values.stream().map(value -> Operand.defined(fresh(type), value)).toList();
    List<String> names = operands.stream().limit(facts.size()).map(draft::read).toList();
    draft
        .nodes()
        .add(
            Node.of(domain, type, names, outputs.stream().map(Operand::name).toList(), attributes));
    return outputs;
  }

  private String fresh(String what) {
    return draft.fresh(node.firstOutput().orElse(node.label()) + "/" + what);
  }

  Operand op(String type, Attributes attributes, @Nullable Operand... operands) {
    return emit("", type, attributes, 1, Arrays.asList(operands)).getFirst();
  }

  Operand op(String type, @Nullable Operand... operands) {
    return op(type, Attributes.EMPTY, operands);
  }

  /** The source node, as formulas take it. */
  Application<Operand> call() {
    return Application.of(type(), attributes(), inputs);
  }

  @Override
  public Optional<TensorInfo> infoOf(Operand x) {
    return x.value().info();
  }

  @Override
  public Optional<NdArray> known(Operand x) {
    return x.value().constant();
  }

  @Override
  public Operand constant(NdArray values) {
    return Operand.literal(fresh("constant"), values);
  }

  @Override
  public Operand apply(String type, Attributes attributes, List<Operand> operands) {
    return emit("", type, attributes, 1, operands).getFirst();
  }

  @Override
  public List<Operand> split(Operand x, int axis, long[] sizes) {
    Attributes attributes = Attributes.EMPTY.with("axis", axis).withInts("split", sizes);
    return emit("", "Split", attributes, sizes.length, List.of(x));
  }

  /** A reduction that keeps its axes with length 1. */
  Operand reduce(String type, Operand x, long... axes) {
    return axes.length == 0
        ? x
        : op(type, Attributes.EMPTY.withInts("axes", axes).with("keepdims", 1), x);
  }
}
