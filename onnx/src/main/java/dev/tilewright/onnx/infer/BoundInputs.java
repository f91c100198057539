package dev.tilewright.onnx.infer;

import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.SizeNames;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A graph's inputs once {@link Bindings} are applied to their declarations. */
public final class BoundInputs {
  private static final long MAX_FILLED_ELEMENTS = 1 << 24;

  private final Bindings bindings;
  private final Map<String, Value> values = new LinkedHashMap<>();
  private final Map<String, Long> sizes;
  private final List<Problem> problems = new ArrayList<>();

  private BoundInputs(Bindings bindings) {
    this.bindings = bindings;
    this.sizes = new HashMap<>(bindings.dims());
  }

  public static BoundInputs of(Graph graph, Bindings bindings) {
    BoundInputs bound = new BoundInputs(bindings);
    List<ValueInfo> inputs =
        graph.inputs().stream()
            .filter(
                input ->
                    graph.initializer(input.name()).isEmpty()
                        || bindings.values().containsKey(input.name()))
            .toList();
    bound.checkNames(graph);
    inputs.forEach(bound::learnSizes);
    inputs.forEach(input -> bound.values.put(input.name(), bound.bind(input)));
    return bound;
  }

  /** Each input that has no initialiser or is pinned to a value, in the graph's order. */
  public Map<String, Value> values() {
    return Collections.unmodifiableMap(values);
  }

  /** The size of each named dimension that got one, from any binding or by default. */
  public Map<String, Long> sizes() {
    return Collections.unmodifiableMap(sizes);
  }

  public List<Problem> problems() {
    return Collections.unmodifiableList(problems);
  }

  private void checkNames(Graph graph) {
    List<String> inputs = graph.inputs().stream().map(ValueInfo::name).toList();
    String remedy =
        "Its inputs are " + graph.requiredInputs().stream().map(ValueInfo::name).toList() + ".";
    Stream.concat(bindings.shapes().keySet().stream(), bindings.values().keySet().stream())
        .filter(name -> !inputs.contains(name))
        .forEach(
            name ->
                problems.add(
                    Problem.error(
                        "A shape or value is set for '"
                            + name
                            + "', but the model has no such input",
                        remedy)));
    Set<String> named = new TreeSet<>();
    Stream.of(graph.inputs(), graph.outputs())
        .flatMap(List::stream)
        .flatMap(value -> value.dims().stream())
        .filter(Dim.Symbolic.class::isInstance)
        .forEach(dim -> named.add(dim.toString()));
    for (String name : bindings.dims().keySet()) {
      if (!named.contains(name)) {
        problems.add(
            Problem.warning(
                "dims." + name + " has no effect: no input has a dimension of that name",
                named.isEmpty() ? "" : "The named dimensions are " + named + "."));
      }
    }
  }

  /** The shape that the bindings give an input, directly or through a value of its rank. */
  private Optional<Shape> givenShape(ValueInfo input) {
    boolean ranked = input.tensorType().filter(TensorType::hasRank).isPresent();
    return Optional.ofNullable(bindings.shapes().get(input.name()))
        .or(
            () ->
                Optional.ofNullable(bindings.values().get(input.name()))
                    .map(NdArray::shape)
                    .filter(shape -> !ranked || shape.rank() == input.dims().size()));
  }

  /** A whole shape also says what its named dimensions are, for the other inputs that use them. */
  private void learnSizes(ValueInfo input) {
    List<Dim> declared = input.dims();
    givenShape(input)
        .filter(shape -> shape.rank() == declared.size())
        .ifPresent(
            shape -> {
              for (int axis = 0; axis < declared.size(); axis++) {
                if (declared.get(axis) instanceof Dim.Symbolic name) {
                  sizes.putIfAbsent(name.toString(), shape.dim(axis));
                }
              }
            });
  }

  private Value bind(ValueInfo input) {
    if (!(input.type() instanceof TensorType declared)) {
      return Value.of(input.type());
    }
    TensorType type =
        givenShape(input)
            .map(shape -> withShape(input.name(), declared, shape))
            .orElseGet(() -> withSizes(input.name(), declared));
    Optional<String> tooLarge = type.sizeProblem();
    if (tooLarge.isPresent()) {
      problems.add(
          Problem.error(
              "Input '" + input.name() + "': " + tooLarge.get(), "Give it a smaller shape."));
      return Value.UNKNOWN;
    }
    NdArray pinned = bindings.values().get(input.name());
    return pinned == null ? Value.of(type) : pin(input.name(), type, pinned);
  }

  private TensorType withShape(String name, TensorType declared, Shape shape) {
    TensorType given = TensorType.of(declared.type(), shape.dims());
    if (Types.conflict(declared, given)) {
      problems.add(
          Problem.error(
              "Input '"
                  + name
                  + "' is declared as "
                  + declared
                  + ", but is given the shape "
                  + shape,
              "Only open dimensions can be bound; edit the model to change the others."));
    }
    return given;
  }

  private TensorType withSizes(String name, TensorType declared) {
    if (!declared.hasRank()) {
      if (bindings.unboundAsOne()) {
        problems.add(
            Problem.error(
                "Input '" + name + "' has no declared shape", "Set shapes." + name + "."));
      }
      return declared;
    }
    List<Dim> dims = new ArrayList<>();
    for (Dim dim : declared.dims()) {
      Long size =
          dim instanceof Dim.Symbolic
              ? SizeNames.evaluate(dim.toString(), part -> Optional.ofNullable(sizes.get(part)))
                  .orElse(null)
              : null;
      dims.add(
          size != null
              ? Dim.of(size)
              : dim.isFixed() || !bindings.unboundAsOne()
                  ? dim
                  : assumeOne(name, dims.size(), dim));
    }
    return declared.withDims(dims);
  }

  private Dim assumeOne(String input, int axis, Dim dim) {
    if (dim instanceof Dim.Symbolic) {
      sizes.put(dim.toString(), 1L);
      problems.add(
          Problem.warning(
              "The dimension '" + dim + "' of input '" + input + "' is not bound and is taken as 1",
              "Set dims." + dim + "."));
    } else {
      problems.add(
          Problem.warning(
              "Axis " + axis + " of input '" + input + "' has no size and is taken as 1",
              "Set shapes." + input + "."));
    }
    return Dim.of(1);
  }

  private Value pin(String name, TensorType type, NdArray given) {
    Optional<TensorInfo> info = type.info().filter(known -> known.type().isNumeric());
    if (info.isPresent() && info.get().elements() == given.size()) {
      return Value.of(given.cast(type.type()).reshape(info.get().shape()));
    }
    if (info.isPresent() && given.size() == 1 && info.get().elements() <= MAX_FILLED_ELEMENTS) {
      NdArray filled = NdArray.zerosOnHeap(info.get());
      MovementKernels.take(given.cast(type.type()), new long[(int) filled.size()], filled);
      return Value.of(filled);
    }
    problems.add(
        Problem.error(
            "Input '" + name + "' is " + type + ", which the value " + given + " does not fill",
            "Change values." + name + "."));
    return Value.of(type);
  }
}
