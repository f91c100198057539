package dev.tilewright.onnx.batch;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.graph.FunctionInliner;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.Bindings;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.schema.Family;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shows that a model with a new batch size gives each sample what the original gave it.
 *
 * <p>It infers both models with every size known, the new one at a prime batch that no other axis
 * has by chance, and follows the batch axis through each operator. A node is refused if it works
 * across that axis, if its result is not the original's with just that axis scaled, or if nothing
 * is known of its operator.
 */
public final class SampleCheck {
  /** Sizes to try for the other open axes: most models take one of them. */
  private static final List<Long> OPEN_SIZES = List.of(96L, 224L, 16L, 512L, 1L);

  /**
   * The input of each operator that may depend on the batch's size, since it only gives a shape.
   */
  private static final Map<String, Set<Integer>> SHAPE_INPUTS =
      Map.of(
          "Reshape",
          Set.of(1),
          "Expand",
          Set.of(1),
          "Tile",
          Set.of(1),
          "ConstantOfShape",
          Set.of(0),
          "Resize",
          Set.of(3),
          "Slice",
          Set.of(2));

  private static final Set<String> RESHAPES = Set.of("Reshape", "Flatten", "Squeeze", "Unsqueeze");
  private static final Set<String> REPEATS = Set.of("Expand", "Tile", "ConstantOfShape");

  private final Model model;
  private final ModelShapes shapes;
  private final long oldBatch;
  private final long batch;

  /** The original's tensors, each by the path of its graph and its name. */
  private final Map<String, Value> originals = new HashMap<>();

  /** What is known of the tensors that one graph sees. The others are the same for any batch. */
  private record View(
      String path, Graph graph, Map<String, BatchAxis> batched, Set<String> varying) {
    View inner(Node owner, String attribute) {
      return new View(
          pathOf(path, owner, attribute),
          owner.attributes().getGraph(attribute),
          new HashMap<>(batched),
          new HashSet<>(varying));
    }

    void pass(View from, String source, String target, IntUnaryOperator move) {
      BatchAxis place = from.batched.get(source);
      if (place != null) {
        batched.put(target, place.at(move.applyAsInt(place.axis())));
      } else if (from.varying.contains(source)) {
        varying.add(target);
      }
    }
  }

  private SampleCheck(Model original, Model resized, long oldBatch, long batch) {
    Model flat = FunctionInliner.inline(original).model();
    long open =
        OPEN_SIZES.stream()
            .filter(size -> !shapesOf(flat, size).hasErrors())
            .findFirst()
            .orElse(1L);
    this.model = FunctionInliner.inline(resized).model();
    this.shapes = shapesOf(model, open);
    this.oldBatch = oldBatch;
    this.batch = batch;
    remember("", flat.graph(), shapesOf(flat, open));
  }

  /** The batch at which to build the model that {@link #require} looks at. */
  public static long trialSize(long oldBatch) {
    return oldBatch % 13 == 0 ? 17 : 13;
  }

  /**
   * Checks a model whose batch is {@link #trialSize}.
   *
   * @throws ModelException naming the first node at which samples may meet
   */
  public static void require(Model original, Model resized, long oldBatch) {
    SampleCheck check = new SampleCheck(original, resized, oldBatch, trialSize(oldBatch));
    View main = new View("", check.model.graph(), new HashMap<>(), new HashSet<>());
    for (ValueInfo input : main.graph().requiredInputs()) {
      if (original.graph().inputs().stream()
          .anyMatch(old -> old.name().equals(input.name()) && !old.dims().equals(input.dims()))) {
        main.batched().put(input.name(), new BatchAxis(0, 1));
      }
    }
    check.walk(main);
  }

  private static ModelShapes shapesOf(Model model, long open) {
    Map<String, Shape> bound = new HashMap<>();
    for (ValueInfo input : model.graph().requiredInputs()) {
      if (!input.dims().stream().allMatch(Dim::isFixed)) {
        bound.put(
            input.name(),
            Shape.of(input.dims().stream().map(dim -> dim.isFixed() ? dim.size() : open).toList()));
      }
    }
    return ShapeInference.infer(model, new Bindings(Map.of(), bound, Map.of(), false));
  }

  private static String pathOf(String outer, Node owner, String attribute) {
    return outer + owner.firstOutput().orElse("") + ">" + attribute + ">";
  }

  private void remember(String path, Graph graph, ModelShapes known) {
    for (Node node : graph.nodes()) {
      node.outputs()
          .forEach(output -> originals.put(path + output, known.valueAt(node.id(), output)));
      node.attributes()
          .subgraphs()
          .forEach((attribute, inner) -> remember(pathOf(path, node, attribute), inner, known));
    }
  }

  private void walk(View view) {
    for (Node node : TopologicalOrder.of(view.graph()).all()) {
      if (node.is("If")) {
        branch(node, view);
      } else if (node.is("Loop") || (node.is("Scan") && model.opset(Domains.ONNX) > 8)) {
        loop(node, view);
      } else if (node.is("Shape")
          || node.is("Size")
          || node.reads().stream().noneMatch(view.batched()::containsKey)) {
        withoutSamples(node, view);
      } else {
        withSamples(node, view);
      }
    }
  }

  private Value value(Node node, String tensor) {
    return shapes.valueAt(node.id(), tensor);
  }

  private static ModelException refusal(Node node, String reason) {
    return new ModelException(
        "The samples of a batch would not stay apart: " + node + " " + reason,
        "Export the model again with that batch size.",
        node.id());
  }

  /** Shape arithmetic, and constants that are repeated for each sample. */
  private void withoutSamples(Node node, View view) {
    boolean dependsOnBatch =
        node.reads().stream()
            .anyMatch(name -> view.varying().contains(name) || view.batched().containsKey(name));
    for (String output : node.outputs()) {
      Value now = value(node, output);
      Value before = originals.get(view.path() + output);
      Value reference = before == null ? value(node, node.input(0)) : before;
      if (REPEATS.contains(node.opType())
          && (node.is("ConstantOfShape") || !view.varying().contains(node.input(0)))) {
        Optional<BatchAxis> place = grownAxis(reference.tensorType(), now.tensorType());
        if (place.isPresent()) {
          view.batched().put(output, place.get());
          requireScaled(node, output, view);
          continue;
        }
      }
      if ((before != null && now.constant().isPresent())
          ? !now.constant().equals(before.constant())
          : dependsOnBatch) {
        view.varying().add(output);
      }
    }
  }

  private Optional<BatchAxis> grownAxis(TensorType before, TensorType now) {
    if (!now.hasRank() || !before.hasRank() || now.rank() != before.rank()) {
      return Optional.empty();
    }
    return IntStream.range(0, now.rank())
        .filter(
            axis ->
                now.dim(axis).isFixed()
                    && now.dim(axis).size() % batch == 0
                    && !now.dim(axis).equals(before.dim(axis)))
        .mapToObj(axis -> new BatchAxis(axis, now.dim(axis).size() / batch))
        .findFirst();
  }

  private void withSamples(Node node, View view) {
    for (int i = 0; i < node.inputs().size(); i++) {
      if (view.varying().contains(node.input(i))
          && !SHAPE_INPUTS.getOrDefault(node.opType(), Set.of()).contains(i)) {
        throw refusal(node, "reads '" + node.input(i) + "', whose value changes with the batch");
      }
    }
    AxisRules rules = new AxisRules(node, model.opset(Domains.ONNX), name -> value(node, name));
    for (int output = 0; output < node.outputs().size(); output++) {
      String name = node.output(output);
      if (name.isEmpty() || (output > 0 && !isUsed(name, view))) {
        continue;
      }
      Optional<BatchAxis> place = placeOf(node, output, rules, view);
      if (place.isPresent()) {
        view.batched().put(name, place.get());
        requireScaled(node, name, view);
      } else if (rules.isTraining() && oldBatch > 1) {
        view.pass(view, node.input(0), node.output(0), axis -> axis);
      } else if (isMeantForTheBatch(node)) {
        view.varying().add(name);
      } else {
        throw refusal(
            node,
            Schemas.versions(node.domain(), node.opType()).isEmpty()
                ? "is an operator of which that cannot be shown"
                : "works across the axis that holds them, or pairs them with each other");
      }
    }
  }

  private static boolean isUsed(String tensor, View view) {
    return !view.graph().consumers(tensor).isEmpty()
        || view.graph().outputs().stream().anyMatch(output -> output.name().equals(tensor));
  }

  /** A loss is one figure for all samples, and so is a sum that already took in several. */
  private boolean isMeantForTheBatch(Node node) {
    return Schemas.family(node.opType()) == Family.LOSS
        || (oldBatch > 1 && node.opType().startsWith("Reduce"));
  }

  /** Where all the batched inputs put the samples; none if one loses them, or two disagree. */
  private Optional<BatchAxis> placeOf(Node node, int output, AxisRules rules, View view) {
    for (String tensor :
        Stream.concat(node.inputs().stream(), Stream.of(node.output(output))).toList()) {
      if (!tensor.isEmpty() && !value(node, tensor).tensorType().hasRank()) {
        throw refusal(node, "has '" + tensor + "', whose shape is not known");
      }
    }
    Set<Optional<BatchAxis>> places = new HashSet<>();
    for (int input = 0; input < node.inputs().size(); input++) {
      BatchAxis from = view.batched().get(node.input(input));
      if (from == null || (node.is("CastLike") && input == 1)) {
        continue;
      }
      if (RESHAPES.contains(node.opType())) {
        Optional<Shape> source = value(node, node.input(input)).tensorType().shape();
        Optional<Shape> target = value(node, node.output(output)).tensorType().shape();
        places.add(
            source.isPresent() && target.isPresent() && input == 0
                ? from.reshaped(source.get(), target.get(), batch)
                : Optional.empty());
      } else {
        int axis = rules.follow(input, from.axis(), output);
        places.add(axis < 0 ? Optional.empty() : Optional.of(from.at(axis)));
      }
    }
    return places.size() == 1 ? places.iterator().next() : Optional.empty();
  }

  private void requireScaled(Node node, String output, View view) {
    TensorType before = originals.getOrDefault(view.path() + output, Value.UNKNOWN).tensorType();
    TensorType now = value(node, output).tensorType();
    // A Squeeze of every 1 leaves the new batch in place, which harms only what reads it.
    if (!before.hasRank()
        || (node.is("Squeeze")
            && before.rank() != now.rank()
            && view.graph().consumers(output).isEmpty())) {
      return;
    }
    int axis = requireNonNull(view.batched().get(output)).axis();
    boolean isScaled =
        before.rank() == now.rank()
            && axis < now.rank()
            && IntStream.range(0, now.rank())
                .allMatch(
                    each ->
                        each == axis
                            ? before
                                .dim(each)
                                .times(Dim.of(batch))
                                .equals(now.dim(each).times(Dim.of(oldBatch)))
                            : before.dim(each).equals(now.dim(each)));
    if (!isScaled) {
      throw refusal(
          node,
          "gives "
              + before
              + " for a batch of "
              + oldBatch
              + ", but "
              + now
              + " for one of "
              + batch);
    }
  }

  private static void requireShared(Node node, View view, String tensor, String what) {
    if (view.batched().containsKey(tensor) || view.varying().contains(tensor)) {
      throw refusal(node, "has one " + what + " for all of them, and it depends on them");
    }
  }

  private void branch(Node node, View view) {
    requireShared(node, view, node.input(0), "condition");
    List<View> taken =
        value(node, node.input(0))
            .constant()
            .map(flag -> List.of(flag.getLong(0) != 0 ? "then_branch" : "else_branch"))
            .orElse(List.of("then_branch", "else_branch"))
            .stream()
            .map(attribute -> view.inner(node, attribute))
            .toList();
    taken.forEach(this::walk);
    for (int i = 0; i < node.outputs().size(); i++) {
      Set<@Nullable BatchAxis> places = new HashSet<>();
      for (View inner : taken) {
        String result = inner.graph().outputs().get(i).name();
        places.add(inner.batched().get(result));
        view.pass(inner, result, node.output(i), axis -> axis);
      }
      if (places.size() > 1) {
        throw refusal(node, "has branches that do not put them in the same place");
      }
    }
  }

  private void loop(Node node, View view) {
    View body = view.inner(node, "body");
    List<ValueInfo> arguments = body.graph().inputs();
    List<ValueInfo> results = body.graph().outputs();
    boolean isLoop = node.is("Loop");
    int first = isLoop ? 2 : 0;
    int states =
        node.inputs().size() - (isLoop ? first : node.attributes().getInt("num_scan_inputs"));
    for (int i = 0; i < node.inputs().size(); i++) {
      if (i < first) {
        requireShared(node, view, node.input(i), "number of trips");
      } else if (i < first + states) {
        body.pass(view, node.input(i), arguments.get(i).name(), axis -> axis);
      } else {
        int along = scanAxis(node, "scan_input_axes", i - states, node.input(i));
        body.pass(
            view,
            node.input(i),
            arguments.get(i).name(),
            axis -> {
              if (axis == along) {
                throw refusal(node, "steps along the axis that holds them");
              }
              return axis > along ? axis - 1 : axis;
            });
      }
    }
    walk(body);
    if (isLoop) {
      requireShared(node, body, results.getFirst().name(), "condition");
    }
    for (int i = 0; i < node.outputs().size(); i++) {
      String result = results.get(i + (isLoop ? 1 : 0)).name();
      if (i < states) {
        String argument = arguments.get(first + i).name();
        if (!Objects.equals(body.batched().get(result), body.batched().get(argument))
            || (body.varying().contains(result) && !body.varying().contains(argument))) {
          throw refusal(
              node,
              "carries '"
                  + argument
                  + "', which does not hold them in the same place at every trip");
        }
      }
      int stacked =
          i < states
              ? Integer.MAX_VALUE
              : scanAxis(node, "scan_output_axes", i - states, node.output(i));
      view.pass(body, result, node.output(i), axis -> axis >= stacked ? axis + 1 : axis);
    }
  }

  private int scanAxis(Node node, String attribute, int index, String tensor) {
    long[] axes = node.attributes().getLongs(attribute);
    long axis = index < axes.length ? axes[index] : 0;
    return (int) (axis < 0 ? axis + value(node, tensor).tensorType().rank() : axis);
  }
}
