package dev.tilewright.onnx.rewrite;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.graph.Names;
import dev.tilewright.onnx.graph.Pruning;
import dev.tilewright.onnx.graph.Renaming;
import dev.tilewright.onnx.infer.Expansion;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.NoDecomposition;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;

/** Writes nodes at one version of the standard operators, taking apart those that it lacks. */
public final class OpsetConverter {
  private final NodeWriter out;
  private final int opset;
  private final Set<String> beingExpanded = new HashSet<>();

  public OpsetConverter(NodeWriter out, int opset) {
    this.out = out;
    this.opset = opset;
  }

  /**
   * The model at another opset, from 7 on.
   *
   * @param shapes of the model, with only those values known that cannot change
   * @throws ModelException with every node that cannot be written there
   */
  public static Model convert(Model model, ModelShapes shapes, int opset) {
    List<Problem> problems = new ArrayList<>();
    BiFunction<Graph, Integer, Graph> convert =
        (outermost, from) -> {
          Names names = Names.in(outermost);
          return outermost.mapGraphs(
              graph -> {
                List<Node> nodes = new ArrayList<>();
                for (Node node : graph.nodes()) {
                  NodeWriter out =
                      new NodeWriter(node, names, name -> shapes.valueAt(node.id(), name));
                  try {
                    new OpsetConverter(out, opset).add(node, from);
                    nodes.addAll(out.nodes());
                  } catch (ModelException blocked) {
                    problems.add(Problem.error(blocked.getMessage(), "", node.id()));
                  }
                }
                return Pruning.dropOrphans(graph, graph.withNodes(nodes));
              });
        };
    int from = model.opset(Domains.ONNX);
    Model converted =
        model
            .withGraph(convert.apply(model.graph(), from))
            .withOpset(Domains.ONNX, opset)
            .withFunctions(
                model.functions().stream()
                    .map(
                        function -> {
                          Map<String, Integer> opsets = new LinkedHashMap<>(function.opsets());
                          Integer own = opsets.put(Domains.ONNX, opset);
                          return function
                              .withBody(convert.apply(function.body(), own == null ? from : own))
                              .withOpsets(opsets);
                        })
                    .toList());
    if (!problems.isEmpty()) {
      throw new ModelException(problems);
    }
    return converted;
  }

  /**
   * Adds a node that was written for opset {@code from}.
   *
   * @throws ModelException if it has no form at this opset
   */
  public void add(Node node, int from) {
    try {
      write(node, from);
    } catch (Blocked | ModelException reason) {
      throw new ModelException(
          node + " cannot be written at opset " + opset + ": " + reason.getMessage(),
          "",
          node.id());
    }
  }

  /** Adds a standard operator as of {@link Expansion#OPSET}, and gives its new output. */
  public String add(String type, Attributes attributes, String... inputs) {
    Node node = out.draft(type, attributes, inputs);
    out.infer(node, Expansion.OPSET);
    add(node, Expansion.OPSET);
    return node.output(0);
  }

  /**
   * Adds a node's decomposition into standard operators.
   *
   * @throws ModelException if it has none, or none at this opset
   */
  public void addExpanded(Node node, int from) {
    try {
      expand(node, from);
    } catch (Blocked | NoDecomposition reason) {
      throw new ModelException(node + " cannot be expanded: " + reason.getMessage(), "", node.id());
    }
  }

  private void write(Node node, int from) {
    List<OpSchema> versions =
        node.domain().isEmpty() ? Schemas.versions(Domains.ONNX, node.opType()) : List.of();
    Optional<OpSchema> before = Schemas.find(Domains.ONNX, node.opType(), from);
    if (versions.isEmpty()
        || (before.isPresent()
            && before.equals(Schemas.find(Domains.ONNX, node.opType(), opset)))) {
      out.add(node);
      return;
    }
    try {
      new VersionChanges(
              node,
              from,
              opset,
              out,
              helper -> {
                out.infer(helper, Expansion.OPSET);
                write(helper, Expansion.OPSET);
              })
          .apply()
          .map(changed -> fitted(changed, before.orElse(versions.getFirst())))
          .ifPresent(out::add);
    } catch (Blocked blocked) {
      try {
        expand(node, from);
      } catch (NoDecomposition none) {
        throw blocked;
      }
    }
  }

  /** The node without the attributes that this opset lacks and that say nothing. */
  private Node fitted(Node node, OpSchema before) {
    OpSchema schema =
        Schemas.find(Domains.ONNX, node.opType(), opset)
            .filter(found -> !found.deprecated())
            .orElseThrow(() -> new Blocked("it has no operator " + node.opType()));
    Attributes kept = node.attributes();
    for (NamedAttribute attribute : node.attributes().withoutAnnotations()) {
      if (schema.attribute(attribute.name()).isEmpty()) {
        boolean saysNothing =
            before
                    .attribute(attribute.name())
                    .flatMap(OpSchema.AttributeSpec::defaultValue)
                    .equals(Optional.of(attribute.value()))
                || (attribute.name().equals("dilations")
                    && Arrays.stream(kept.getLongs("dilations")).allMatch(step -> step == 1));
        if (!saysNothing) {
          throw new Blocked(
              "there " + node.opType() + " has no attribute '" + attribute.name() + "'");
        }
        kept = kept.without(attribute.name());
      }
    }
    for (int i = 0; i < node.inputs().size(); i++) {
      requirePort(
          node, node.input(i), schema, schema.input(i), before.input(i).map(before::allowedTypes));
    }
    for (int i = 0; i < node.outputs().size(); i++) {
      requirePort(
          node,
          node.output(i),
          schema,
          schema.output(i),
          before.output(i).map(before::allowedTypes));
    }
    return node.withAttributes(kept);
  }

  private void requirePort(
      Node node,
      String tensor,
      OpSchema schema,
      Optional<OpSchema.Port> port,
      Optional<Set<ElementType>> allowedBefore) {
    if (tensor.isEmpty()) {
      return;
    }
    ElementType type = out.value(tensor).tensorType().type();
    if (port.isEmpty()) {
      throw new Blocked("there " + node.opType() + " has no place for '" + tensor + "'");
    }
    if (!schema.allowedTypes(port.get()).contains(type)
        && allowedBefore.filter(types -> types.contains(type)).isPresent()) {
      throw new Blocked("there " + node.opType() + " does not take " + type.label());
    }
  }

  private void expand(Node node, int from) {
    if (!beingExpanded.add(node.operator())) {
      throw new NoDecomposition("its decomposition leads back to it");
    }
    Expansion expansion = Expansion.of(node, from, out::value, Expansion.Depth.PLAIN);
    Map<String, String> wiring = new HashMap<>();
    for (int i = 0; i < node.inputs().size(); i++) {
      wiring.put(Expansion.inputName(i), node.input(i));
    }
    expansion.constants().forEach((name, values) -> wiring.put(name, out.constant(values)));
    List<Node> copies = new ArrayList<>();
    for (int i = 0; i < node.outputs().size(); i++) {
      String source =
          node.output(i).isEmpty()
              ? null
              : wiring.putIfAbsent(expansion.results().get(i), node.output(i));
      if (source != null) {
        copies.add(Node.identity(source, node.output(i)));
      }
    }
    wiring.put("", "");
    for (Expansion.Step step : expansion.steps()) {
      Node inner = step.node();
      inner.outputs().forEach(name -> wiring.computeIfAbsent(name, _ -> out.fresh(inner.opType())));
      Node wired =
          Renaming.withFreshIds(Renaming.reads(inner, wiring))
              .withOutputs(
                  inner.outputs().stream().map(name -> requireNonNull(wiring.get(name))).toList());
      out.infer(wired, step.opset());
      write(wired, step.opset());
    }
    copies.forEach(out::add);
    beingExpanded.remove(node.operator());
  }
}
