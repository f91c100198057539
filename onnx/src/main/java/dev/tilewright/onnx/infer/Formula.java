package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.formula.Algebra;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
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

/**
 * The algebra in which decompositions are written. It records each node, infers its results and
 * folds what is constant.
 */
public final class Formula implements Algebra<Term> {
  /** The first opset with four-bit types and quantisation by blocks. */
  private static final int BLOCKS_OPSET = 21;

  /** One use of an operator. An omitted input or output is empty. */
  public record Use(
      String type,
      int opset,
      Attributes attributes,
      List<Optional<Value>> inputs,
      List<Optional<Value>> outputs) {}

  private final Use use;
  private final Expansion.Depth depth;
  private final List<Expansion.Step> steps = new ArrayList<>();
  private final Map<String, NdArray> constants = new LinkedHashMap<>();
  private int names;

  private Formula(Use use, Expansion.Depth depth) {
    this.use = use;
    this.depth = depth;
  }

  /** Records a formula, and keeps what the wanted outputs need. */
  public static Expansion write(
      Use use, Expansion.Depth depth, Function<Formula, List<Term>> body) {
    Formula formula = new Formula(use, depth);
    List<Term> terms = formula.results(body);
    List<String> results =
        IntStream.range(0, use.outputs().size())
            .mapToObj(i -> formula.writes(i) ? terms.get(i).name() : "")
            .toList();
    Set<String> needed = new HashSet<>(results);
    List<Expansion.Step> kept = new ArrayList<>();
    for (Expansion.Step step : formula.steps.reversed()) {
      if (step.node().outputs().stream().anyMatch(needed::contains)) {
        needed.addAll(step.node().inputs());
        kept.add(step);
      }
    }
    formula.constants.keySet().retainAll(needed);
    return new Expansion(List.copyOf(kept.reversed()), formula.constants, results);
  }

  /** The shape rule of an operator that has only a decomposition. */
  static List<Value> shapes(Call call, Function<Formula, List<Term>> body) {
    Use use =
        new Use(
            call.schema().name(),
            call.opset(),
            call.attributes(),
            call.inputs(),
            Collections.nCopies(call.outputCount(), Optional.of(Value.UNKNOWN)));
    try {
      return new Formula(use, Expansion.Depth.ONCE)
          .results(body).stream().limit(call.outputCount()).map(Term::value).toList();
    } catch (NoDecomposition gap) {
      throw new Call.Undecidable();
    }
  }

  private List<Term> results(Function<Formula, List<Term>> body) {
    List<Term> terms = body.apply(this);
    require(
        IntStream.range(terms.size(), use.outputs().size()).noneMatch(this::writes),
        "its outputs after the first " + terms.size());
    return terms;
  }

  /** Gives up unless the decomposition covers this use. */
  public void require(boolean covered, String feature) {
    if (!covered) {
      throw new NoDecomposition("its decomposition does not cover " + feature);
    }
  }

  public String type() {
    return use.type();
  }

  public int opset() {
    return use.opset();
  }

  public Attributes attributes() {
    return use.attributes();
  }

  /** A float attribute, or zero. */
  public double setting(String name) {
    return attributes().getFloat(name, 0);
  }

  public boolean flag(String name) {
    return attributes().getBoolean(name, false);
  }

  public long[] ints(String name) {
    return attributes().getLongs(name);
  }

  /** The attribute {@code axis}, counted from the front of the first input. */
  public int axis(int fallback) {
    return Axes.normalize(attributes().getInt("axis", fallback), input(0).rank());
  }

  public int inputCount() {
    return use.inputs().size();
  }

  public boolean has(int input) {
    return input < inputCount() && use.inputs().get(input).isPresent();
  }

  public boolean writes(int output) {
    return output < use.outputs().size() && use.outputs().get(output).isPresent();
  }

  public Optional<Term> optional(int index) {
    return has(index) ? Optional.of(input(index)) : Optional.empty();
  }

  public Term input(int index) {
    if (!has(index)) {
      throw new IllegalArgumentException("input " + index + " is missing");
    }
    Value value = use.inputs().get(index).orElseThrow();
    boolean widened = depth == Expansion.Depth.PLAIN_FLOAT32 && value.tensorType().type().isFloat();
    return new Term(
        this,
        Expansion.inputName(index),
        widened ? Value.of(value.tensorType().withType(ElementType.FLOAT32)) : value);
  }

  /** The type that an input has outside the formula. */
  public ElementType declaredType(int index) {
    return use.inputs().get(index).orElseThrow().tensorType().type();
  }

  public TensorInfo result(int index) {
    return use.outputs().get(index).flatMap(Value::info).orElseThrow(Call.Undecidable::new);
  }

  public ElementType resultType(int index) {
    return use.outputs().get(index).orElseThrow().tensorType().type();
  }

  /** The place of an omitted optional input. */
  public Term absent() {
    return new Term(this, "", Value.UNKNOWN);
  }

  /** The type of the first input that is a float, else float32. */
  public ElementType floatType() {
    return IntStream.range(0, inputCount())
        .filter(this::has)
        .mapToObj(i -> input(i).type())
        .filter(ElementType::isFloat)
        .findFirst()
        .orElse(ElementType.FLOAT32);
  }

  public Term number(double value) {
    return constant(NdArray.scalar(floatType(), value));
  }

  public Term index(long value) {
    return constant(NdArray.ofLongs(Shape.SCALAR, value));
  }

  /** The indices from 0 up to the count. */
  public Term range(long count) {
    return index(0).apply("Range", index(count), index(1));
  }

  public Term zeros(long... dims) {
    return number(0).expand(dims);
  }

  public Term ones(long... dims) {
    return number(1).expand(dims);
  }

  /**
   * A standard operator, at the oldest opset from {@link Expansion#OPSET} on that has this form.
   */
  public List<Term> node(String type, Attributes attributes, int count, List<Term> operands) {
    boolean blocks =
        attributes.has("block_size")
            || operands.stream().anyMatch(x -> x.value().tensorType().type().bits() == 4);
    int opset =
        Math.max(
            blocks ? BLOCKS_OPSET : Expansion.OPSET,
            Schemas.versions(Domains.ONNX, type).getFirst().sinceVersion());
    return node(Domains.ONNX, type, opset, attributes, count, operands);
  }

  /** An operator of any domain. */
  public List<Term> node(
      String domain,
      String type,
      int opset,
      Attributes attributes,
      int count,
      List<Term> operands) {
    List<Optional<Term>> given =
        new ArrayList<>(
            operands.stream().map(x -> Optional.of(x).filter(_ -> !x.name().isEmpty())).toList());
    while (!given.isEmpty() && given.getLast().isEmpty()) {
      given.removeLast();
    }
    List<Optional<Value>> inputs = given.stream().map(x -> x.map(Term::value)).toList();
    List<Value> values =
        NodeInference.infer(domain, type, opset, attributes, count, inputs).orThrow();
    if (values.stream().allMatch(value -> value.constant().isPresent())) {
      return values.stream().map(value -> constant(value.constant().orElseThrow())).toList();
    }
    if (depth != Expansion.Depth.ONCE
        && (!domain.isEmpty() || opset > Expansion.OPSET)
        && Definition.of(domain, type).decomposition().isPresent()) {
      Use inner =
          new Use(type, opset, attributes, inputs, values.stream().map(Optional::of).toList());
      return Expansion.of(domain, inner, Expansion.Depth.ONCE)
          .replay(
              given,
              this::constant,
              (step, terms) ->
                  node(
                      step.node().domain(),
                      step.node().opType(),
                      step.opset(),
                      step.node().attributes(),
                      step.node().outputs().size(),
                      terms.stream().map(x -> x.orElse(absent())).toList()))
          .stream()
          .map(Optional::orElseThrow)
          .toList();
    }
    List<Term> results =
        values.stream().map(value -> new Term(this, "t" + names++, value)).toList();
    steps.add(
        new Expansion.Step(
            Node.of(
                domain,
                type,
                operands.stream().limit(given.size()).map(Term::name).toList(),
                results.stream().map(Term::name).toList(),
                attributes),
            opset));
    return results;
  }

  @Override
  public Optional<TensorInfo> infoOf(Term x) {
    return x.value().info();
  }

  @Override
  public Optional<NdArray> known(Term x) {
    return x.value().constant();
  }

  @Override
  public Shape shapeOf(Term x) {
    return x.shape();
  }

  @Override
  public ElementType typeOf(Term x) {
    return x.type();
  }

  @Override
  public Term constant(NdArray values) {
    Term term = new Term(this, "t" + names++, Value.of(values));
    constants.put(term.name(), values);
    return term;
  }

  @Override
  public Term apply(String type, Attributes attributes, List<Term> operands) {
    return node(type, attributes, 1, operands).getFirst();
  }

  @Override
  public List<Term> split(Term x, int axis, long[] sizes) {
    return node(
        "Split", Attributes.EMPTY.with("axis", axis), sizes.length, List.of(x, longs(sizes)));
  }
}
