package dev.tilewright.compiler.front;

import dev.tilewright.compiler.cost.CostRules;
import dev.tilewright.compiler.gradient.GradientRules;
import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Cancellation;
import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.OpFormula;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.infer.Definition;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Expansion;
import dev.tilewright.onnx.infer.Inferred;
import dev.tilewright.onnx.infer.NoDecomposition;
import dev.tilewright.onnx.infer.NodeInference;
import dev.tilewright.onnx.infer.SequenceFormulas;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Unrolling;
import dev.tilewright.onnx.infer.Use;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.ops.Constants;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns nodes into ops one at a time, so that each sees the shapes and constants found before it.
 */
final class NodeImporter {

  private final Ir ir;
  private final Map<String, Integer> opsets;
  private final UnaryOperator<NodeId> sourceOf;
  private final Initializers initializers;
  private final PlanHintDefaults hints;
  private final RandomOps randomOps;
  private final Unrolling unrolling = new Unrolling();
  private final Map<Tensor, List<Tensor>> sequenceMembers = new HashMap<>();
  private final ResultTensors results = new ResultTensors();
  private final HostSteps host;

  /** Repeated layers use their operators alike. */
  private final Map<Use, Expansion> expansions = new HashMap<>();

  /** Why an operator was last left whole, although it has a decomposition. */
  private final Map<Operator, String> gaps = new HashMap<>();

  NodeImporter(Ir ir, Map<String, Integer> opsets, UnaryOperator<NodeId> sourceOf) {
    this.ir = ir;
    this.opsets = opsets;
    this.sourceOf = sourceOf;
    initializers = new Initializers(ir.settings());
    hints = new PlanHintDefaults(ir.settings());
    randomOps = new RandomOps(ir);
    host = new HostSteps(ir, opsets, sourceOf, results);
  }

  /** Imports a graph whose inputs the scope already defines. */
  void importGraph(Graph graph, NamedTensors scope) {
    boolean top = scope.owner().isEmpty();
    for (Initializer initializer : graph.initializers()) {
      if (!top || scope.find(initializer.name()).isEmpty()) {
        ResultTensors.requireCountable(initializer.name(), initializer.info());
        scope.define(
            initializer.name(),
            top
                ? initializers.tensorFor(initializer, graph)
                : Initializers.constant(initializer.name(), initializer));
      }
    }
    for (Node node : TopologicalOrder.sort(graph).nodes()) {
      Cancellation.check();
      importNode(node, scope);
    }
    graph.outputs().forEach(output -> scope.get(output.name()));
  }

  private void importNode(Node node, NamedTensors scope) {
    List<Problem> problems = Annotations.problems(node).stream().filter(Problem::isError).toList();
    if (!problems.isEmpty()) {
      throw new ModelException(problems);
    }
    Op.Context context = contextOf(node, scope);
    Optional<Initializer> constant = Constants.of(node);
    if (constant.isPresent()) {
      scope.define(node.output(0), Initializers.constant(node.output(0), constant.get()));
    } else if (node.is("Identity") && node.annotations().recompute().isEmpty()) {
      // With a recompute annotation it is a checkpoint, and must stay.

      scope.define(node.output(0), scope.get(node.input(0)));
    } else if (node.attributes().subgraphs().isEmpty()) {
      importPlain(node, opsetOf(node), scope, context);
      if (Definition.of(node).is(Trait.SEQUENCE)) {
        resolveSequence(node, scope, new Emitter(scope.ops(), context, node.output(0)));
      }
    } else if (!new ControlFlow(this, node, opsetOf(node), scope, context).compile()) {
      host.add(
          node,
          opsetOf(node),
          scope,
          context,
          NodeInference.infer(node, opsets, name -> scope.find(name).map(results::facts)),
          "its shapes depend on data");
    }
  }

  Unrolling unrolling() {
    return unrolling;
  }

  boolean isTraining() {
    return ir.settings().isTraining();
  }

  /**
   * A sequence operator has just been imported as a host step. Once its readers take its members
   * directly, nothing needs that step and it is pruned.
   */
  private void resolveSequence(Node node, NamedTensors scope, Emitter emit) {
    List<@Nullable Tensor> inputs = scope.operands(node.inputs());
    var f =
        new OpFormula(emit, Operator.standard(node.opType(), node.attributes()), inputs, List.of());
    var formulas =
        new SequenceFormulas(
            f, f.optional(0).map(x -> sequenceMembers.get(Emitter.tensor(x))).map(f::terms));
    formulas
        .built()
        .ifPresent(all -> sequenceMembers.put(scope.get(node.output(0)), OpFormula.tensors(all)));
    formulas.read().ifPresent(member -> scope.define(node.output(0), Emitter.tensor(member)));
  }

  private void importPlain(Node node, int opset, NamedTensors scope, Op.Context context) {
    Operator operator =
        new Operator(node.domain(), node.opType(), opset, node.attributes().withoutAnnotations());
    Emitter emit = new Emitter(scope.ops(), context, node.firstOutput().orElse(node.label()));
    List<@Nullable Tensor> inputs = scope.operands(node.inputs());
    convertFloatIndices(node, inputs, emit);
    List<Optional<Value>> operands = Use.valuesOf(inputs, results::facts);
    Inferred inferred =
        NodeInference.infer(
            operator.domain(),
            operator.type(),
            operator.opset(),
            operator.attributes(),
            node.outputs().size(),
            operands);
    if (!(inferred instanceof Inferred.Outputs(List<Value> values))
        || !values.stream().allMatch(Value::isStatic)) {
      host.add(node, opset, scope, context, inferred, "the shape of its output depends on data");
    } else if (values.stream().allMatch(value -> value.constant().isPresent())) {
      scope.define(
          node.outputs(),
          IntStream.range(0, values.size())
              .mapToObj(
                  i -> Tensor.constant(node.output(i), values.get(i).constant().orElseThrow()))
              .toList());
    } else if (inputs.stream().anyMatch(input -> input != null && input.isDynamic())) {
      host.add(node, opset, scope, context, inferred, "the shape of its input depends on data");
    } else {
      Op op = new Op(new Action.Compute(operator), inputs, results.of(node, values), context);
      Optional<List<Tensor>> rewritten =
          randomOps.rewrite(op, operator, emit).or(() -> withOutputType(op, operator, emit));
      Optional<Expansion> expansion =
          rewritten.isPresent() || !needsDecomposing(op, operator)
              ? Optional.empty()
              : expansion(node, op, operator);
      if (rewritten.isPresent()) {
        scope.define(node.outputs(), rewritten.get());
      } else if (expansion.isPresent()) {
        importSteps(node, op, expansion.get(), scope);
      } else if (CostRules.covers(operator)) {
        scope.ops().add(op);
        scope.define(node.outputs(), op.outputs());
      } else {
        host.add(
            node,
            opset,
            scope,
            context,
            inferred,
            gaps.getOrDefault(operator, "it has no IPU form"));
      }
    }
  }

  private static Optional<List<Tensor>> withOutputType(Op op, Operator operator, Emitter emit) {
    return op.context()
        .annotations()
        .outputType()
        .filter(type -> operator.is("MatMul") && type != op.output(0).type())
        .map(
            type ->
                List.of(
                    emit.emit(
                        operator, op.output(0).info().withType(type), op.input(0), op.input(1))));
  }

  /** Whether the op lacks a rule that will be asked for. */
  private boolean needsDecomposing(Op op, Operator operator) {
    boolean differentiated =
        isTraining()
            && !operator.is(Trait.NO_GRADIENT)
            && op.writes().stream().anyMatch(result -> result.type().isFloat())
            && op.reads().stream()
                .anyMatch(operand -> operand.type().isFloat() && operand.role() != Role.CONSTANT);
    // The cost rule of Attention is for its core: heads apart, and the cache already joined.
    boolean wrapped =
        operator.is("Attention")
            && op.optionalOutput(3) == null
            && (op.input(0).rank() == 3 || op.optionalInput(4) != null);
    return operator.definition().decomposition().isPresent()
        && (!CostRules.covers(operator)
            || wrapped
            || (differentiated && GradientRules.find(operator).isEmpty()));
  }

  private Optional<Expansion> expansion(Node node, Op op, Operator operator) {
    Use use =
        operator.use(
            Use.valuesOf(op.inputs(), results::facts), Use.valuesOf(op.outputs(), results::facts));
    try {
      return Optional.of(
          expansions.computeIfAbsent(use, _ -> Expansion.of(use, Expansion.Depth.ONCE)));
    } catch (NoDecomposition gap) {
      if (!CostRules.covers(operator) && !Definitions.hasKernels(node.domain())) {
        throw new ModelException(
            Culprits.error(
                "The IPU model cannot run an op, as " + gap.getMessage(),
                List.of(op),
                "Replace it with standard operators."));
      }
      gaps.put(operator, gap.getMessage());
      return Optional.empty();
    }
  }

  /** The steps are ops of the source node, and its results keep their names. */
  private void importSteps(Node node, Op op, Expansion expansion, NamedTensors scope) {
    NamedTensors inner = scope.inner(scope.ops(), op.context());
    Map<String, String> names = new HashMap<>(Map.of("", ""));
    for (int i = 0; i < op.inputs().size(); i++) {
      Tensor operand = op.optionalInput(i);
      if (operand != null) {
        names.put(Expansion.inputName(i), node.input(i));
        inner.define(node.input(i), operand);
      }
    }
    IntStream.range(0, node.outputs().size())
        .forEach(i -> names.putIfAbsent(expansion.results().get(i), node.output(i)));
    UnaryOperator<String> named =
        name -> names.getOrDefault(name, node.firstOutput().orElseThrow() + "/" + name);
    expansion
        .constants()
        .forEach(
            (name, values) ->
                inner.define(named.apply(name), Tensor.constant(named.apply(name), values)));
    int convolutions = 0;
    for (Expansion.Step step : expansion.steps()) {
      Node part =
          step.node()
              .withInputs(step.node().inputs().stream().map(named).toList())
              .withOutputs(step.node().outputs().stream().map(named).toList());
      importPlain(
          part.withId(node.id()).inheriting(node.annotations()),
          step.opset(),
          inner,
          op.context().with(hints.of(node, part, convolutions)));
      convolutions += Definition.of(part).is(Trait.CONVOLUTION) ? 1 : 0;
    }
    scope.define(node.outputs(), inner.operands(expansion.results().stream().map(named).toList()));
  }

  private void convertFloatIndices(Node node, List<@Nullable Tensor> inputs, Emitter emit) {
    Tensor indices =
        Definition.of(node).is(Trait.INDEXED) && inputs.size() > 1 ? inputs.get(1) : null;
    if (indices != null && indices.type().isFloat()) {
      ir.warn(
          node.opType()
              + " '"
              + node.label()
              + "' uses the float tensor '"
              + indices.name()
              + "' as indices, so it is converted to integers",
          "Store indices as int32 or int64.",
          sourceOf.apply(node.id()));
      inputs.set(1, Emitter.tensor(emit.named(indices.name()).term(indices).asIndex()));
    }
  }

  private int opsetOf(Node node) {
    return opsets.getOrDefault(node.domain(), 1);
  }

  private Op.Context contextOf(Node node, NamedTensors scope) {
    // A node inside a control-flow node is placed where that node is, unless it says otherwise.
    Attributes inherited =
        scope.owner().map(owner -> owner.annotations().attributes()).orElse(Attributes.EMPTY);
    Origin origin =
        new Origin(sourceOf.apply(node.id()), node.label(), node.opType(), Pass.FORWARD);
    return new Op.Context(
        origin,
        Placement.FIRST_IPU,
        Section.MICRO_BATCH,
        hints.of(node, node, 0),
        new Annotations(inherited.withAll(node.annotations().only())),
        Op.WHOLE_BATCH,
        ScheduleSlot.IN_ORDER,
        null);
  }
}
