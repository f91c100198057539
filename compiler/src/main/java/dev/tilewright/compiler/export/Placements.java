package dev.tilewright.compiler.export;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.front.HalfPrecision;
import dev.tilewright.compiler.front.HoistConstants;
import dev.tilewright.compiler.front.Prune;
import dev.tilewright.compiler.front.Schedule;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.place.Place;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.settings.Choices.VirtualGraphMode;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the compiler puts each node. PopART infers none of it, so the export writes it all out. */
final class Placements {
  private static final List<String> KEYS =
      List.of(Annotations.IPU, Annotations.EXECUTION_PHASE, Annotations.PIPELINE_STAGE);

  /** The nodes of an inlined function share their caller's id. */
  private record Key(@Nullable NodeId node, String label) {}

  private final Ir ir;
  private final Strategy strategy;
  private final Map<Key, Placement> placed = new HashMap<>();

  private Placements(Ir ir, Strategy strategy) {
    this.ir = ir;
    this.strategy = strategy;
    Op.forEachLeaf(
        ir.ops(),
        op -> placed.putIfAbsent(new Key(op.origin().node(), op.origin().label()), op.placement()));
  }

  /** Runs the compiler's passes up to placement. */
  static Placements of(Ir ir) {
    Prune.run(ir);
    HalfPrecision.run(ir, HalfPrecision.Reading.EVERY_WEIGHT);
    HoistConstants.run(ir);
    Schedule.run(ir);
    return new Placements(ir, Place.run(ir));
  }

  Strategy strategy() {
    return strategy;
  }

  /** The settings, with what followed from the annotations made explicit. */
  Settings resolved() {
    // PopART's own automatic split would differ from the estimate's, so ours is written out.
    Settings settings =
        ir.settings()
            .without(PlacementOptions.SPLIT_RATIOS.key())
            .with(
                PlacementOptions.VIRTUAL_GRAPH_MODE,
                strategy.mode() == VirtualGraphMode.AUTO
                    ? VirtualGraphMode.MANUAL
                    : strategy.mode());
    return strategy.phased()
        ? settings
            .with(PhaseOptions.PHASES, strategy.phases())
            .with(PhaseOptions.PHASE_STAGES, strategy.phaseStages())
        : settings;
  }

  /** The compiler's warnings that concern PopART too. */
  List<Problem> warnings() {
    return ir.warningsForExport();
  }

  /** A node's own annotations, with its placement as the compiler decided it. */
  Attributes annotations(NodeId origin, Node node) {
    Attributes own =
        PopartAnnotations.of(node, ir.settings().isTraining()).filter(name -> !KEYS.contains(name));
    Optional<Double> proportion = ir.settings().find(PlanningOptions.AVAILABLE_MEMORY_PROPORTION);
    if (proportion.isPresent()
        && Definition.of(node).is(Trait.SLICING)
        && !own.has(Annotations.AVAILABLE_MEMORY)) {
      own = own.with(Annotations.AVAILABLE_MEMORY, proportion.get().floatValue());
    }
    Placement placement = placed.get(new Key(origin, node.label()));
    return placement == null ? own : own.withAll(attributes(placement));
  }

  private Attributes attributes(Placement placement) {
    Attributes attributes = Attributes.EMPTY;
    if (strategy.mode() == VirtualGraphMode.OFF) {
      return attributes;
    }
    attributes = attributes.with(Annotations.IPU, placement.ipu());
    if (strategy.phased()) {
      attributes = attributes.with(Annotations.EXECUTION_PHASE, placement.phase());
    }
    return strategy.pipelined()
        ? attributes.with(Annotations.PIPELINE_STAGE, placement.stage())
        : attributes;
  }

  /**
   * Places the nodes that the compiler never saw: after their latest producer, or else with their
   * first reader.
   */
  Model complete(Model model) {
    Attributes first = attributes(Placement.FIRST_IPU.inPhase(0).inStage(0));
    return first.isEmpty()
        ? model
        : model.withGraph(complete(TopologicalOrder.sort(model.graph()), first));
  }

  private static Graph complete(Graph graph, Attributes fallback) {
    Comparator<Attributes> order =
        Comparator.<Attributes>comparingLong(at -> at.getLong(Annotations.EXECUTION_PHASE, 0))
            .thenComparingLong(at -> at.getLong(Annotations.PIPELINE_STAGE, 0))
            .thenComparingLong(at -> at.getLong(Annotations.IPU));
    Map<NodeId, Attributes> places = new HashMap<>();
    Function<Node, Stream<Attributes>> placeOf = node -> Stream.ofNullable(places.get(node.id()));
    for (Node node : graph.nodes()) {
      Stream<Attributes> known =
          node.attributes().has(Annotations.IPU)
              ? Stream.of(node.attributes().filter(KEYS::contains))
              : node.reads().stream()
                  .flatMap(tensor -> graph.producer(tensor).stream())
                  .flatMap(placeOf);
      known.max(order).ifPresent(place -> places.put(node.id(), place));
    }
    for (Node node : graph.nodes().reversed()) {
      if (!places.containsKey(node.id())) {
        places.put(
            node.id(),
            node.outputs().stream()
                .flatMap(tensor -> graph.consumers(tensor).stream())
                .flatMap(placeOf)
                .min(order)
                .orElse(fallback));
      }
    }
    return graph.mapNodes(
        node -> {
          Attributes place = requireNonNull(places.get(node.id()));
          return node.withAttributes(node.attributes().withAll(place))
              .mapSubgraphs(body -> complete(body, place));
        });
  }
}
