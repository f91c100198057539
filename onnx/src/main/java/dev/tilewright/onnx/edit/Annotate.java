package dev.tilewright.onnx.edit;

import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Sets or clears PopART's annotations on nodes.
 *
 * @param partials {@code float} or {@code half}
 * @param recompute true to recompute the outputs in the backward pass, false to keep them
 * @param tensorParallel the IPUs over which the nodes are split, or 1 to keep them whole
 */
public record Annotate(
    List<String> nodes,
    Change<Integer> ipu,
    Change<Integer> phase,
    Change<Integer> stage,
    Change<Double> availableMemoryProportion,
    Change<String> partials,
    Change<Boolean> recompute,
    Change<Integer> tensorParallel)
    implements Edit {
  public Annotate {
    nodes = List.copyOf(nodes);
  }

  /** An edit that changes nothing yet; say what with the {@code with} methods. */
  public static Annotate of(List<String> nodes) {
    return new Annotate(
        nodes,
        Change.keep(),
        Change.keep(),
        Change.keep(),
        Change.keep(),
        Change.keep(),
        Change.keep(),
        Change.keep());
  }

  public Annotate withIpu(Change<Integer> change) {
    return new Annotate(
        nodes,
        change,
        phase,
        stage,
        availableMemoryProportion,
        partials,
        recompute,
        tensorParallel);
  }

  public Annotate withPhase(Change<Integer> change) {
    return new Annotate(
        nodes, ipu, change, stage, availableMemoryProportion, partials, recompute, tensorParallel);
  }

  public Annotate withStage(Change<Integer> change) {
    return new Annotate(
        nodes, ipu, phase, change, availableMemoryProportion, partials, recompute, tensorParallel);
  }

  public Annotate withAvailableMemoryProportion(Change<Double> change) {
    return new Annotate(nodes, ipu, phase, stage, change, partials, recompute, tensorParallel);
  }

  public Annotate withPartials(Change<String> change) {
    return new Annotate(
        nodes, ipu, phase, stage, availableMemoryProportion, change, recompute, tensorParallel);
  }

  public Annotate withRecompute(Change<Boolean> change) {
    return new Annotate(
        nodes, ipu, phase, stage, availableMemoryProportion, partials, change, tensorParallel);
  }

  public Annotate withTensorParallel(Change<Integer> change) {
    return new Annotate(
        nodes, ipu, phase, stage, availableMemoryProportion, partials, recompute, change);
  }

  /** One annotation that the edit touches, with its new value unless it is cleared. */
  private record Touched(String label, String attribute, Optional<Attribute> value) {}

  private List<Touched> touched() {
    return Stream.of(
            touched("IPU", Annotations.IPU, ipu, value -> new Attribute.Int(value)),
            touched("phase", Annotations.EXECUTION_PHASE, phase, value -> new Attribute.Int(value)),
            touched("stage", Annotations.PIPELINE_STAGE, stage, value -> new Attribute.Int(value)),
            touched(
                "tensor parallelism",
                Annotations.TENSOR_PARALLEL,
                tensorParallel,
                value -> new Attribute.Int(value)),
            touched(
                "memory proportion",
                Annotations.AVAILABLE_MEMORY,
                availableMemoryProportion,
                value -> new Attribute.Real(value.floatValue())),
            touched(
                "partials type",
                Annotations.PARTIALS_TYPE,
                partials,
                value -> Attribute.of(value.toLowerCase(Locale.ROOT))),
            touched(
                "recomputation",
                Annotations.RECOMPUTE,
                recompute,
                value ->
                    new Attribute.Int(
                        value ? Annotations.RECOMPUTE_CODE : Annotations.CHECKPOINT_CODE)))
        .flatMap(Optional::stream)
        .toList();
  }

  private static <T> Optional<Touched> touched(
      String label, String attribute, Change<T> change, Function<T, Attribute> encode) {
    return switch (change) {
      case Change.Keep<T> _ -> Optional.empty();
      case Change.Clear<T> _ -> Optional.of(new Touched(label, attribute, Optional.empty()));
      case Change.To<T> to ->
          Optional.of(new Touched(label, attribute, Optional.of(encode.apply(to.value()))));
    };
  }

  @Override
  public String title() {
    List<Touched> touched = touched();
    String verb =
        touched.size() != 1
            ? "Annotate "
            : (touched.getFirst().value().isPresent() ? "Set " : "Clear ")
                + touched.getFirst().label()
                + " of ";
    return verb + Titles.of(nodes, "nodes");
  }

  @Override
  public Model apply(Model model) {
    Set<NodeId> ids = Addresses.in(model).ids(nodes);
    List<Touched> touched = touched();
    return model.mapGraphs(
        graph -> graph.mapNodes(node -> ids.contains(node.id()) ? annotate(node, touched) : node));
  }

  private static Node annotate(Node node, List<Touched> touched) {
    Attributes set = Attributes.EMPTY;
    Attributes kept = node.attributes();
    for (Touched annotation : touched) {
      if (annotation.value().isPresent()) {
        set = set.with(annotation.attribute(), perConvolution(node, annotation.value().get()));
      } else {
        kept = kept.without(annotation.attribute());
      }
    }
    // Only the new values are checked, so that a node with two faults can be mended step by step.
    List<Problem> problems = Annotations.problems(node.withAttributes(set));
    if (!problems.isEmpty()) {
      throw new ModelException(
          problems.stream()
              .map(problem -> Problem.error(problem.message(), "", node.id()))
              .toList());
    }
    return node.withAttributes(kept.withAll(set));
  }

  /** PopART reads a MultiConv's proportion and partials type as lists, and anything else as 0. */
  private static Attribute perConvolution(Node node, Attribute value) {
    int count =
        node.domain().equals(Domains.GRAPHCORE) && node.opType().equals("MultiConv")
            ? node.outputs().size()
            : 0;
    return switch (value) {
      case Attribute.Real(float number) when count > 0 ->
          new Attribute.Reals(Collections.nCopies(count, number));
      case Attribute.Text(String text) when count > 0 ->
          new Attribute.Texts(Collections.nCopies(count, text));
      default -> value;
    };
  }
}
