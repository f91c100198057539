package dev.tilewright.compiler;

import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.front.OpenSize;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.profile.Uncounted.Cause;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds what a program leaves out of the model, and so out of its profile. */
final class Coverage {
  /** Thresholds and scales are smaller than this, and layers larger. */
  private static final long LEAST_WEIGHT_BYTES = 4096;

  private static final long MOST_TAIL_BYTES = 512;
  private static final List<Trait> CONTRACTIONS =
      List.of(Trait.MATMUL, Trait.CONVOLUTION, Trait.RECURRENT, Trait.GENERATION);

  /**
   * Their tensors are in blocks whose size the file does not give, or in a provider's own order.
   */
  private static final Set<String> PROCESSOR_DOMAINS =
      Set.of("com.microsoft.nchwc", "com.ms.internal.nhwc");

  private final Model model;
  private final Set<String> noRule = new LinkedHashSet<>();
  private final Set<String> hostWork = new LinkedHashSet<>();
  private final Set<String> openLoops = new LinkedHashSet<>();
  private String remedy = "";
  private final Set<Step> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private boolean computes;
  private boolean isForOneProcessor;

  private Coverage(Model model) {
    this.model = model;
  }

  /** The gaps of a program, the one to mend first leading. */
  static List<Uncounted> of(Program program, Model model, Settings settings, Set<String> pinned) {
    Coverage coverage = new Coverage(model);
    coverage.visit(program.steps());
    Settings known = settings;
    for (String input : pinned) {
      known = known.with(InputOptions.VALUES, input, List.of());
    }
    return coverage.gaps(
        OpenSize.of(model, known).stream().filter(size -> !size.onlyBatch()).toList());
  }

  private List<Uncounted> gaps(List<OpenSize> guessed) {
    List<Uncounted> gaps = new ArrayList<>();
    add(
        gaps,
        Cause.GUESSED_SIZE,
        guessed.stream().map(OpenSize::key).toList(),
        guessed.stream()
            .map(size -> size.key() + " = " + size.proposal())
            .collect(Collectors.joining(", ", "Set, for example, ", ".")));
    add(
        gaps,
        Cause.NO_RULE,
        noRule,
        isForOneProcessor
            ? "ONNX Runtime saved this model in the layout of one processor. Save it with graph_optimization_level = ORT_ENABLE_EXTENDED and the CPU provider, or open the model that it came from."
            : "Replace these nodes with standard operators, or extract the part of the model that lacks them.");
    add(gaps, Cause.HOST_WORK, hostWork, remedy);
    if (gaps.isEmpty() && !computes) {
      gaps.add(
          new Uncounted(
              Cause.EMPTY,
              List.of(),
              remedy.isEmpty()
                  ? "No output depends on a computation with an input: connect the inputs, or anchor another tensor."
                  : remedy));
    }
    add(gaps, Cause.UNKNOWN_TRIPS, openLoops, "Pin the input that ends the loop with values.NAME.");
    return gaps;
  }

  private static void add(
      List<Uncounted> gaps, Cause cause, Collection<String> names, String remedy) {
    if (!names.isEmpty()) {
      gaps.add(new Uncounted(cause, List.copyOf(names), remedy));
    }
  }

  private void visit(List<Step> steps) {
    for (Step step : steps) {
      switch (step) {
        case Step.OnHost host -> onHost(host);
        case Step.Compute compute -> {
          computes = true;
          if (compute.work().supersteps().isEmpty() && !CostRules.covers(compute.operator())) {
            noRule.add(compute.origin().type());
          }
        }
        case Step.Repeat loop when loop.condition() != null ->
            openLoops.add("'" + loop.label() + "'");
        default -> {}
      }
      if (!(step instanceof Step.Leaf) && seen.add(step)) {
        step.bodies().forEach(this::visit);
      }
    }
  }

  private void onHost(Step.OnHost step) {
    Node node = step.node().node();
    if (!step.node().known()) {
      noRule.add(node.opType());
      isForOneProcessor |=
          PROCESSOR_DOMAINS.contains(node.domain()) || node.opType().equals("EPContext");
    } else if ((isHeavy(node) && !isPostProcessing(step))
        || step.reads().stream()
            .anyMatch(
                buffer ->
                    buffer.role().isPersistent() && buffer.info().bytes() >= LEAST_WEIGHT_BYTES)) {
      hostWork.add(node.opType());
    }
    if (remedy.isEmpty()) {
      remedy = remedyFor(step);
    }
  }

  /**
   * A product of what a step such as NonMaxSuppression selected with a handful of constants, as
   * converts boxes.
   */
  private static boolean isPostProcessing(Step.OnHost step) {
    return step.node().node().attributes().subgraphs().isEmpty()
        && step.reads().stream().filter(Buffer::dynamic).count() == 1
        && step.reads().stream().allMatch(operand -> operand.info().bytes() < MOST_TAIL_BYTES);
  }

  private static boolean isHeavy(Node node) {
    return CONTRACTIONS.stream().anyMatch(Definition.of(node)::is)
        || holdsWeights(node.attributes())
        || node.attributes().subgraphs().values().stream()
            .anyMatch(
                body ->
                    body.initializers().stream()
                            .anyMatch(weight -> weight.info().bytes() >= LEAST_WEIGHT_BYTES)
                        || body.nodes().stream().anyMatch(Coverage::isHeavy));
  }

  /** The classical models keep their weights in attributes. */
  private static boolean holdsWeights(Attributes attributes) {
    return attributes.names().stream()
        .flatMap(name -> attributes.get(name).stream())
        .anyMatch(
            value ->
                value instanceof Attribute.Reals(List<Float> numbers)
                    && (long) numbers.size() * Float.BYTES >= LEAST_WEIGHT_BYTES);
  }

  /** The first step on the host is the cause of those that read its results. */
  private String remedyFor(Step.OnHost step) {
    Node node = step.node().node();
    if (Definition.of(node).is(Trait.GENERATION)) {
      return ("%s '%s' calls its decoder for each token, on a cache that grows, so all of it runs on the host."
              + " Take one step out with the edit {\"edit\": \"extract-graph\", \"node\": \"%s\", \"attribute\": \"decoder\"},"
              + " and size that with 'tilewright decoder'.")
          .formatted(node.opType(), node.label(), node.firstOutput().orElse(""));
    }
    String cause =
        node.opType()
            + " '"
            + node.label()
            + "' runs on the host because "
            + step.node().reason()
            + ".";
    if (!step.node().known()) {
      return "Give the shape of what "
          + node.opType()
          + " '"
          + node.label()
          + "' returns with "
          + InputOptions.SHAPES.keyFor(node.firstOutput().orElse("NAME"))
          + ".";
    }
    List<String> deciding = deciders(node);
    return deciding.isEmpty()
        ? cause
        : cause
            + " Set "
            + deciding.stream().map(InputOptions.VALUES::keyFor).collect(Collectors.joining(" or "))
            + (node.is("If") ? " to choose a branch." : " to fix it.");
  }

  /** The small inputs of the model from which a node's operands come, and which a user can pin. */
  private List<String> deciders(Node node) {
    Graph graph = model.graph();
    Set<String> upstream = new HashSet<>();
    Deque<String> waiting = new ArrayDeque<>(node.inputs());
    while (!waiting.isEmpty()) {
      String name = waiting.pop();
      if (upstream.add(name)) {
        graph.producer(name).ifPresent(producer -> waiting.addAll(producer.inputs()));
      }
    }
    return graph.requiredInputs().stream()
        .filter(
            input ->
                upstream.contains(input.name())
                    && input.dims().size() <= 1
                    && input.tensorType().filter(type -> !type.type().isFloat()).isPresent())
        .map(ValueInfo::name)
        .toList();
  }
}
