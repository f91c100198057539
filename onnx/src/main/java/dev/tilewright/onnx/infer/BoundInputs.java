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
    List<ValueInfo> inputs = new ArrayList<>(graph.inputs());
    inputs.removeIf(
        input ->
            graph.initializer(input.name()).isPresent()
                && !bindings.values().containsKey(input.name()));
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

  private void error(String message, String remedy) {
    problems.add(Problem.error(message, remedy));
  }

  private void warning(String message, String remedy) {
    problems.add(Problem.warning(message, remedy));
  }

  private void checkNames(Graph graph) {
    List<String> inputs = graph.inputs().stream().map(ValueInfo::name).toList();
    String remedy =
        "Its inputs are " + graph.requiredInputs().stream().map(ValueInfo::name).toList() + ".";
    Stream.concat(bindings.shapes().keySet().stream(), bindings.values().keySet().stream())
        .filter(name -> !inputs.contains(name))
        .map("A shape or value is set for '%s', but the model has no such input"::formatted)
        .forEach(message -> error(message, remedy));
    Set<String> named = new TreeSet<>();
    Stream.of(graph.inputs(), graph.outputs())
        .flatMap(List::stream)
        .flatMap(value -> value.dims().stream())
        .filter(Dim.Symbolic.class::isInstance)
        .forEach(dim -> named.add(dim.toString()));
    for (String name : bindings.dims().keySet()) {
      if (!named.contains(name)) {
        warning(
            "dims." + name + " has no effect: no input has a dimension of that name",
            named.isEmpty() ? "" : "The named dimensions are " + named + ".");
      }
    }
  }

  /** The shape that the bindings give an input, directly or through a value of its rank. */
  private Optional<Shape> givenShape(ValueInfo input) {
    boolean ranked = input.tensorType().filter(TensorType::hasRank).isPresent();
    Optional<Shape> ofValue =
        Optional.ofNullable(bindings.values().get(input.name())).map(NdArray::shape);
    return Optional.ofNullable(bindings.shapes().get(input.name()))
        .or(() -> ofValue.filter(shape -> !ranked || shape.rank() == input.dims().size()));
  }

  /** A whole shape also says what its named dimensions are, for the other inputs that use them. */
  private void learnSizes(ValueInfo input) {
    List<Dim> declared = input.dims();
    Shape shape = givenShape(input).orElse(Shape.SCALAR);
    for (int axis = 0; axis < declared.size() && shape.rank() == declared.size(); axis++) {
      if (declared.get(axis) instanceof Dim.Symbolic name) {
        sizes.putIfAbsent(name.toString(), shape.dim(axis));
      }
    }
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
      error("Input '" + input.name() + "': " + tooLarge.get(), "Give it a smaller shape.");
      return Value.UNKNOWN;
    }
    NdArray pinned = bindings.values().get(input.name());
    return pinned == null ? Value.of(type) : pin(input.name(), type, pinned);
  }

  private TensorType withShape(String name, TensorType declared, Shape shape) {
    TensorType given = TensorType.of(declared.type(), shape.dims());
    if (Types.conflict(declared, given)) {
      error(
          "Input '%s' is declared as %s, but is given the shape %s"
              .formatted(name, declared, shape),
          "Only open dimensions can be bound; edit the model to change the others.");
    }
    return given;
  }

  private TensorType withSizes(String name, TensorType declared) {
    if (!declared.hasRank()) {
      if (bindings.unboundAsOne()) {
        error("Input '" + name + "' has no declared shape", "Set shapes." + name + ".");
      }
      return declared;
    }
    List<Dim> dims = new ArrayList<>();
    for (Dim dim : declared.dims()) {
      Optional<Long> size =
          dim instanceof Dim.Symbolic
              ? SizeNames.evaluate(dim.toString(), part -> Optional.ofNullable(sizes.get(part)))
              : Optional.empty();
      boolean stays = dim.isFixed() || !bindings.unboundAsOne();
      dims.add(size.map(Dim::of).orElseGet(() -> stays ? dim : assumeOne(name, dims.size(), dim)));
    }
    return declared.withDims(dims);
  }

  private Dim assumeOne(String input, int axis, Dim dim) {
    if (dim instanceof Dim.Symbolic) {
      sizes.put(dim.toString(), 1L);
      warning(
          "The dimension '" + dim + "' of input '" + input + "' is not bound and is taken as 1",
          "Set dims." + dim + ".");
    } else {
      warning(
          "Axis " + axis + " of input '" + input + "' has no size and is taken as 1",
          "Set shapes." + input + ".");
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
      MovementKernels.fill(filled, given);
      return Value.of(filled);
    }
    error(
        "Input '" + name + "' is " + type + ", which the value " + given + " does not fill",
        "Change values." + name + ".");
    return Value.of(type);
  }
}
