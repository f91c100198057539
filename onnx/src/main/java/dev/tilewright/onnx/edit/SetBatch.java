package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.batch.SampleCheck;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.infer.Bindings;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Changes the batch size to a number or a name, also where the exporter baked the old size into
 * constants. The batch is the first axis of the first input. The edit is refused, and names the
 * node, if the model would not work at the new size or its samples might not stay apart.
 */
public record SetBatch(Dim size) implements Edit {
  @Override
  public String title() {
    return "Set the batch size to " + size;
  }

  @Override
  public Model apply(Model model) {
    if (size instanceof Dim.Unknown || (size.isFixed() && size.size() < 1)) {
      throw new ModelException(
          "The batch size must be a positive number or a name, not " + size, "");
    }
    Dim old =
        model.graph().requiredInputs().stream()
            .flatMap(input -> input.dims().stream().limit(1))
            .findFirst()
            .orElseThrow(() -> new ModelException("The model has no input with a batch axis", ""));
    if (old.equals(size)) {
      return model;
    }
    if (!size.isFixed()
        && model.graph().requiredInputs().stream().anyMatch(input -> input.dims().contains(size))) {
      throw new ModelException(
          "Another axis of the inputs is named '" + size + "' already", "Choose another name.");
    }
    Model result = resized(model, old, size);
    if (!ShapeInference.infer(model).hasErrors()) {
      long trial = SampleCheck.trialSize(old.isFixed() ? old.size() : 1);
      requireNoErrors(result, trial);
      // A model that leaves its batch open has been written for any size.
      if (old.isFixed()) {
        Model tried = resized(model, old, Dim.of(trial));
        requireNoErrors(tried, trial);
        SampleCheck.require(model, tried, old.size());
      }
    }
    return result;
  }

  private static Model resized(Model model, Dim old, Dim size) {
    boolean isPlaceholder =
        !old.isFixed()
            && model.graph().requiredInputs().stream()
                .anyMatch(input -> Collections.frequency(input.dims(), old) > 1);
    Graph marked = redeclare(model, old);
    Graph rewritten =
        old.isFixed() ? new BakedBatch(model, old.size(), size).rewrite(marked) : marked;
    // A name that an exporter gave to every open axis says nothing about any but the first.
    Predicate<Dim> isBatch =
        dim ->
            dim.equals(BakedBatch.MARK)
                || (old instanceof Dim.Symbolic && !isPlaceholder && dim.equals(old));
    Graph changed =
        Declarations.mapKnownGraphs(
            rewritten, graph -> mapDeclarations(graph, value -> substitute(value, isBatch, size)));
    return Declarations.refreshed(
        model, model.withGraph(Pruning.dropOrphans(model.graph(), changed)));
  }

  /** Marks the batch axis of the inputs, and of the tensors whose shapes cannot be inferred. */
  private static Graph redeclare(Model model, Dim old) {
    Graph graph = model.graph();
    return mapDeclarations(
        graph,
        value -> {
          List<Dim> dims = value.dims();
          boolean isDeclaredOnly =
              graph.initializer(value.name()).isEmpty()
                  && graph
                      .producer(value.name())
                      .map(node -> Declarations.isOpaque(model, node))
                      .orElse(true);
          boolean isBatched =
              !dims.isEmpty()
                  && (dims.getFirst().equals(old)
                      || (!old.isFixed() && dims.getFirst() instanceof Dim.Unknown));
          return isDeclaredOnly && isBatched
              ? withDims(value, Lists.plus(List.of(BakedBatch.MARK), dims.subList(1, dims.size())))
              : value;
        });
  }

  private static ValueInfo substitute(ValueInfo value, Predicate<Dim> isBatch, Dim size) {
    return value.dims().stream().noneMatch(isBatch)
        ? value
        : withDims(
            value, value.dims().stream().map(dim -> isBatch.test(dim) ? size : dim).toList());
  }

  private static ValueInfo withDims(ValueInfo value, List<Dim> dims) {
    return value.withType(value.tensorType().orElseThrow().withDims(dims));
  }

  private static Graph mapDeclarations(Graph graph, UnaryOperator<ValueInfo> change) {
    return graph
        .withInputs(graph.inputs().stream().map(change).toList())
        .withOutputs(graph.outputs().stream().map(change).toList())
        .withValueInfos(graph.valueInfos().stream().map(change).toList());
  }

  private void requireNoErrors(Model resized, long trial) {
    Bindings bindings =
        size.isFixed() ? Bindings.NONE : Bindings.ofDims(Map.of(size.toString(), trial));
    ShapeInference.infer(resized, bindings).problems().stream()
        .filter(Problem::isError)
        .findFirst()
        .ifPresent(
            error -> {
              throw new ModelException(
                  new Problem(
                      Problem.Severity.ERROR,
                      "The model does not work with a batch of " + size + ": " + error.message(),
                      "Export it again with that batch size.",
                      error.nodes()));
            });
  }
}
