package dev.tilewright.compiler.export.opset;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.infer.Expansion;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.NoDecomposition;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Use;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One source node as a formula, whose terms stand for {@link Operand}s and whose nodes are the
 * opset 11 ones that replace it.
 */
final class Rewrite extends Formula {
  private final Node node;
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
    super(Use.of(node, opset, Use.valuesOf(inputs, Operand::value), named(node, results)));
    this.node = node;
    this.inputs = inputs;
    this.results = results;
    this.draft = draft;
    this.source = source;
  }

  private static List<Optional<Value>> named(Node node, List<Value> results) {
    return IntStream.range(0, results.size())
        .mapToObj(i -> Optional.of(results.get(i)).filter(_ -> !node.output(i).isEmpty()))
        .toList();
  }

  String domain() {
    return node.domain();
  }

  /** What is known of each result, even one that the node does not name. */
  List<Value> results() {
    return results;
  }

  Term term(Operand operand) {
    return new Term(this, operand, operand.value());
  }

  List<Term> terms(List<Operand> operands) {
    return operands.stream().map(this::term).toList();
  }

  static Operand operand(Term term) {
    return (Operand) term.tensor();
  }

  /** The operands of some results. One that nothing names has an empty stand-in. */
  List<Operand> operands(List<Term> results) {
    return results.stream().map(x -> operand(x.isAbsent() ? longs() : x)).toList();
  }

  /** The name under which the converted graph reads a term. */
  String read(Term term) {
    return term.isAbsent() ? "" : draft.read(operand(term));
  }

  /** Whether a term will be float16 on the device. */
  boolean isHalf(Term x) {
    return x.type() == ElementType.FLOAT16 || (source.half() && x.type() == ElementType.FLOAT32);
  }

  /** Whether it will be float32, the only type in which PopART reads a bound or a fill value. */
  boolean isSingle(Term x) {
    return x.type() == ElementType.FLOAT32 && !source.half();
  }

  /** Whether PopART will need the gradients of what is written. */
  boolean trains() {
    return source.training();
  }

  /** The source node by its decomposition, whose steps are converted in turn. */
  List<Term> decompose() {
    try {
      return Expansion.of(use(), Expansion.Depth.ONCE).replay(this, inputs(), this::convert);
    } catch (NoDecomposition gap) {
      throw new Unsupported(
          "PopART has no " + node.operator() + ", and " + gap.getMessage(),
          "Replace the node, or compute it outside the model.");
    }
  }

  private List<Term> convert(Expansion.Step step, List<Term> operands) {
    int count = step.node().outputs().size();
    Node part = step.node().withOutputs(Collections.nCopies(count, label()));
    List<@Nullable Operand> given = new ArrayList<>();
    operands.forEach(x -> given.add(x.isAbsent() ? null : operand(x)));
    List<Optional<Value>> known = Use.valuesOf(given, Operand::value);
    List<Value> values =
        NodeInference.infer(
                part.domain(), part.opType(), step.opset(), part.attributes(), count, known)
            .orThrow();
    return Rules.apply(new Rewrite(part, step.opset(), given, values, draft, source));
  }

  /** The source node as it is. */
  List<Term> keep() {
    return keep(attributes(), inputs());
  }

  /**
   * The source operator with other operands. Attributes newer than opset 11 must be at their
   * defaults.
   */
  List<Term> keep(Attributes attributes, List<Term> operands) {
    int count = outputCount();
    while (count > 1 && !writes(count - 1)) {
      count--;
    }
    if (!domain().isEmpty()) {
      return graphcore(type(), attributes, count, operands);
    }
    OpSchema target = Vocabulary.require(type(), operands);
    Attributes kept = attributes.filter(name -> target.attribute(name).isPresent());
    for (NamedAttribute attribute : attributes) {
      if (!kept.has(attribute.name())
          && !defaults().get(attribute.name()).equals(Optional.of(attribute.value()))) {
        throw new Unsupported(
            "opset 11 has no " + attribute.name() + " = " + attribute.value().display());
      }
    }
    return node(type(), kept, count, operands);
  }

  /** One of PopART's own operators. */
  List<Term> graphcore(String type, Attributes attributes, int count, List<Term> operands) {
    return node(Domains.GRAPHCORE, type, 1, attributes, count, operands);
  }

  @Override
  public List<Term> node(String type, Attributes attributes, int count, List<Term> operands) {
    Vocabulary.require(type, operands);
    return super.node(type, attributes, count, operands);
  }

  @Override
  protected int opsetFor(String type, Attributes attributes, List<Term> operands) {
    return Vocabulary.OPSET;
  }

  @Override
  protected List<Value> accept(String type, Inferred inferred) {
    if (inferred instanceof Inferred.Outputs(List<Value> values)) {
      return values;
    }
    throw new Unsupported(
        (inferred instanceof Inferred.Mismatch ? "at opset 11, " : "") + inferred.obstacle());
  }

  @Override
  protected List<Term> write(Use part, List<Term> operands) {
    List<Value> values = part.outputs().stream().map(Optional::orElseThrow).toList();
    values.forEach(value -> Vocabulary.requireType(value.tensorType().type()));
    List<String> reads = operands.stream().map(this::read).toList();
    String label = label() + "/" + part.type();
    return terms(draft.add(part.domain(), part.type(), part.attributes(), reads, label, values));
  }

  @Override
  public Term constant(NdArray values) {
    return term(Operand.literal(draft.fresh(label() + "/constant"), values));
  }

  @Override
  protected Term operand(int index) {
    return term(requireNonNull(inputs.get(index)));
  }

  @Override
  protected RuntimeException notConstant(Term input, String role) {
    return new Unsupported(
        "its " + role + " must be constant", "Pin the input that decides it with values.NAME.");
  }

  private String label() {
    return node.firstOutput().orElse(node.label());
  }
}
