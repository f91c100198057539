package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.PlanHints;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Carries imported ops over to a version of their model that differs only in what they inherit. */
public final class Reannotation {
  /** The annotations that decide nothing before the ops are placed. */
  private static final Set<String> INHERITED =
      Set.of(
          Annotations.IPU,
          Annotations.PIPELINE_STAGE,
          Annotations.EXECUTION_PHASE,
          Annotations.AVAILABLE_MEMORY,
          Annotations.RECOMPUTE,
          Annotations.SERIALIZE_MODE,
          Annotations.SERIALIZE_FACTOR,
          Annotations.SERIALIZE_PRECISION);

  /** The settings that only later passes read. Any other is taken to matter. */
  private static final Pattern READ_LATER =
      Pattern.compile(
          "ipus|virtualGraph.*|enablePipelining|enableReplicatedGraphs|replicated.*|batchesPerStep|enableGradientAccumulation|accumulat.*"
              + "|optimizer.*|executionPhaseSettings.*|batchSerializationSettings.*|autoRecomputation|explicitRecomputation|enableOutlining.*|outline.*"
              + "|subgraphCopyingStrategy|decomposeGradSum|scheduleNonWeight.*|patterns\\..*|numIOTiles|randomSeed|exchangeStrategy|useHostCopyOps|enableExplicitMainLoops");

  private record Change(Node before, Node after, Annotations annotations, PlanHints hints) {}

  private final Map<NodeId, Change> changes = new HashMap<>();
  private final Ir old;
  private final PlanHintDefaults hints;
  private boolean faithful = true;

  private Reannotation(Ir old, Settings settings) {
    this.old = old;
    hints = new PlanHintDefaults(settings);
  }

  /** The IR that importing would give, or nothing if that cannot be had from the old one. */
  public static Optional<Ir> of(Ir old, Model model, Settings settings) {
    if (!early(old.settings()).equals(early(settings)) || !sameApartFromNodes(old.model(), model)) {
      return Optional.empty();
    }
    Reannotation pass = new Reannotation(old, settings);
    List<Node> before = old.model().graph().nodes();
    List<Node> after = model.graph().nodes();
    for (int i = 0; i < before.size(); i++) {
      if (!pass.compare(before.get(i), after.get(i), model)) {
        return Optional.empty();
      }
    }
    Ir ir = old.copy(model, settings, pass::carry);
    return pass.faithful ? Optional.of(ir) : Optional.empty();
  }

  private static Map<String, String> early(Settings settings) {
    Map<String, String> entries = new HashMap<>(settings.entries());
    entries.keySet().removeIf(READ_LATER.asMatchPredicate());
    return entries;
  }

  private static boolean sameApartFromNodes(Model a, Model b) {
    return a.graph().nodes().size() == b.graph().nodes().size()
        && a.withGraph(Graph.EMPTY).equals(b.withGraph(Graph.EMPTY))
        && a.graph().inputs().equals(b.graph().inputs())
        && a.graph().outputs().equals(b.graph().outputs())
        && a.graph().valueInfos().equals(b.graph().valueInfos())
        && a.graph().initializers().equals(b.graph().initializers());
  }

  @SuppressWarnings("ReferenceEquality") // Nodes are immutable, and most are shared.
  private boolean compare(Node before, Node after, Model model) {
    if (before == after || (before.id().equals(after.id()) && before.equals(after))) {
      return true;
    }
    boolean simple =
        before.id().equals(after.id())
            && before.withAttributes(after.attributes()).equals(after)
            && rest(before).equals(rest(after))
            && after.attributes().subgraphs().isEmpty()
            && (model.functions().isEmpty() || after.domain().isEmpty())
            && !(after.is("Identity")
                && !before.annotations().recompute().equals(after.annotations().recompute()))
            && Annotations.problems(after).isEmpty();
    if (simple) {
      changes.put(
          after.id(),
          new Change(
              before,
              after,
              old.shared(new Annotations(after.annotations().only())),
              hints.of(after, after, 0)));
    }
    return simple;
  }

  private static Attributes rest(Node node) {
    return node.attributes().filter(name -> !INHERITED.contains(name));
  }

  private Op carry(Op op) {
    Change change = changes.isEmpty() ? null : changes.get(op.origin().node());
    if (change == null) {
      return op;
    }
    Op.Context context = op.context().with(change.annotations);
    if (change
        .before
        .attributes()
        .get(Annotations.AVAILABLE_MEMORY)
        .equals(change.after.attributes().get(Annotations.AVAILABLE_MEMORY))) {
      return op.with(context);
    }
    // The steps into which a node decomposes may each have another default.
    Operator operator = op.operator();
    faithful &= operator != null && operator.type().equals(change.after.opType());
    return op.with(context.with(change.hints));
  }
}
