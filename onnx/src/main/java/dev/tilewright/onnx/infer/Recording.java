package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A formula whose nodes are kept as an {@link Expansion}. Its terms stand for tensor names. */
public final class Recording extends Formula {
  /** The first opset with four-bit types, and quantisation by blocks or to 16 bits. */
  private static final int BLOCKS_OPSET = 21;

  private final Expansion.Depth depth;
  private final List<Expansion.Step> steps = new ArrayList<>();
  private final Map<String, NdArray> constants = new LinkedHashMap<>();
  private int names;

  Recording(Use use, Expansion.Depth depth) {
    super(use);
    this.depth = depth;
  }

  /** A formula that serves as a shape rule: only what is known of its results is read. */
  public static Recording of(Call call) {
    OpSchema schema = call.schema();
    List<Optional<Value>> open =
        Collections.nCopies(call.outputCount(), Optional.of(Value.UNKNOWN));
    return new Recording(
        new Use(
            schema.domain(), schema.name(), call.opset(), call.attributes(), call.inputs(), open),
        Expansion.Depth.ONCE);
  }

  /** The shape rule of an operator that has only a decomposition. */
  static List<Value> shapes(Call call, Function<Formula, List<Term>> body) {
    try {
      return of(call).results(body).stream().limit(call.outputCount()).map(Term::value).toList();
    } catch (NoDecomposition gap) {
      throw new Call.Undecidable();
    }
  }

  /** Records a formula, and keeps what the wanted outputs need. */
  Expansion record(Function<Formula, List<Term>> body) {
    List<Term> terms = results(body);
    List<String> results =
        IntStream.range(0, outputCount())
            .mapToObj(i -> writes(i) ? nameOf(terms.get(i)) : "")
            .toList();
    Set<String> needed = new HashSet<>(results);
    List<Expansion.Step> kept = new ArrayList<>();
    for (Expansion.Step step : steps.reversed()) {
      if (step.node().outputs().stream().anyMatch(needed::contains)) {
        needed.addAll(step.node().inputs());
        kept.add(step);
      }
    }
    constants.keySet().retainAll(needed);
    return new Expansion(List.copyOf(kept.reversed()), constants, results);
  }

  private List<Term> results(Function<Formula, List<Term>> body) {
    List<Term> terms = body.apply(this);
    require(
        IntStream.range(terms.size(), outputCount()).noneMatch(this::writes),
        "its outputs after the first " + terms.size());
    return terms;
  }

  /** A new term for each of some values. */
  public List<Term> terms(List<Value> values) {
    return values.stream().map(value -> new Term(this, "t" + names++, value)).toList();
  }

  private static String nameOf(Term x) {
    return (String) x.tensor();
  }

  @Override
  protected Term operand(int index) {
    Value value = use().inputs().get(index).orElseThrow();
    boolean widened = depth == Expansion.Depth.PLAIN_FLOAT32 && value.tensorType().type().isFloat();
    return new Term(
        this,
        Expansion.inputName(index),
        widened ? Value.of(value.tensorType().withType(ElementType.FLOAT32)) : value);
  }

  @Override
  public Term constant(NdArray values) {
    Term term = new Term(this, "t" + names++, Value.of(values));
    constants.put(nameOf(term), values);
    return term;
  }

  /** The oldest from {@link Expansion#OPSET} on that has this form. */
  @Override
  protected int opsetFor(String type, Attributes attributes, List<Term> operands) {
    boolean blocks =
        attributes.has("block_size")
            || (type.endsWith("uantizeLinear")
                && operands.stream()
                    .map(x -> x.value().tensorType().type())
                    .anyMatch(each -> each.isInteger() && each.bits() == Short.SIZE))
            || operands.stream().anyMatch(x -> x.value().tensorType().type().bits() == 4);
    return Math.max(
        blocks ? BLOCKS_OPSET : Expansion.OPSET,
        Schemas.versions(Domains.ONNX, type).getFirst().sinceVersion());
  }

  @Override
  protected List<Term> write(Use node, List<Term> operands) {
    if (depth != Expansion.Depth.ONCE
        && (!node.domain().isEmpty() || node.opset() > Expansion.OPSET)
        && Definition.of(node.domain(), node.type()).decomposition().isPresent()) {
      return Expansion.of(node, Expansion.Depth.ONCE).replay(this, operands, this::replayed);
    }
    List<Term> results = terms(node.outputs().stream().map(Optional::orElseThrow).toList());
    List<String> inputs = operands.stream().map(Recording::nameOf).toList();
    List<String> outputs = results.stream().map(Recording::nameOf).toList();
    steps.add(
        new Expansion.Step(
            Node.of(node.domain(), node.type(), inputs, outputs, node.attributes()), node.opset()));
    return results;
  }

  private List<Term> replayed(Expansion.Step step, List<Term> operands) {
    Node node = step.node();
    return node(
        node.domain(),
        node.opType(),
        step.opset(),
        node.attributes(),
        node.outputs().size(),
        operands);
  }
}
