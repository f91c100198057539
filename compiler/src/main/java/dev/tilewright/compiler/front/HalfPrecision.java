package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.settings.Choices.Precision;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.precision.HalfPlan;
import dev.tilewright.onnx.precision.HalfRange;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores float32 tensors as float16, apart from those of the ops that {@link HalfPlan} keeps, and
 * casts where the two meet. It runs after folding, so shape arithmetic keeps its precision.
 */
public final class HalfPrecision {
  /** Which weights are searched for values that float16 cannot hold. */
  public enum Reading {
    /** Those that may be the vectors of a norm: an estimate should not wait for gigabytes. */
    SMALL_WEIGHTS(1 << 14),
    /** For a run or an export, whose numbers depend on it and which read them all anyway. */
    EVERY_WEIGHT(Long.MAX_VALUE);

    private final long mostElements;

    Reading(long mostElements) {
      this.mostElements = mostElements;
    }
  }

  /** An op, or for a copy one of its pairs of operands. */
  private record Part(Op op, int pair) {}

  private final HalfPlan<Part, Tensor> plan;
  private final Set<Tensor> wide = new HashSet<>();
  private final Map<Tensor, Tensor> narrowed = new HashMap<>();

  private HalfPrecision(List<Op> ops, Reading reading) {
    List<HalfPlan.Step<Part, Tensor>> steps = new ArrayList<>();
    Op.forEachLeaf(ops, op -> steps.addAll(stepsOf(op)));
    plan = new HalfPlan<>(steps, new Facts(reading));
    Set<Tensor> computed =
        steps.stream().flatMap(step -> step.outputs().stream()).collect(Collectors.toSet());
    for (HalfPlan.Step<Part, Tensor> step : steps) {
      boolean isKept = plan.kept().containsKey(step.key());
      if (isKept) {
        wide.addAll(step.outputs());
      }
      step.inputs().stream()
          .skip(isKept ? 0 : takesSizes(step.key().op()) ? 1 : Long.MAX_VALUE)
          .filter(input -> !computed.contains(input))
          .forEach(wide::add);
    }
  }

  public static void run(Ir ir, Reading reading) {
    if (ir.settings().get(PlanningOptions.PRECISION) != Precision.HALF) {
      return;
    }
    HalfPrecision pass = new HalfPrecision(ir.ops(), reading);
    ir.setOps(pass.convert(ir.ops()));
    ir.keepHostTypes();
    ir.rebind(pass::stored);
    pass.report(ir);
  }

  private static List<HalfPlan.Step<Part, Tensor>> stepsOf(Op op) {
    if (op.action() instanceof Action.Copy) {
      return IntStream.range(0, op.reads().size())
          .mapToObj(
              i ->
                  new HalfPlan.Step<>(
                      new Part(op, i), "Identity", List.of(op.input(i)), List.of(op.output(i))))
          .toList();
    }
    Operator operator = op.operator();
    return List.of(
        new HalfPlan.Step<>(
            new Part(op, 0),
            operator == null ? op.origin().type() : operator.type(),
            op.reads(),
            op.writes(),
            op.context().annotations().keepsFloat()));
  }

  private void report(Ir ir) {
    Map<Origin, String> kept = new LinkedHashMap<>();
    plan.kept()
        .forEach(
            (part, reason) -> {
              // A lone cast of a mask or of positions is not worth a word.
              if (!(part.op().action() instanceof Action.Copy)
                  && !part.op().origin().type().equals("Cast")) {
                kept.putIfAbsent(part.op().origin(), reason);
              }
            });
    if (!kept.isEmpty()) {
      ir.warn(
          HalfPlan.summary(kept, origin -> origin.type() + " '" + origin.label() + "'"),
          "",
          kept.keySet().stream()
              .flatMap(origin -> Stream.ofNullable(origin.node()))
              .distinct()
              .toArray(NodeId[]::new));
    }
  }

  /** Rounded scales would give another output shape. */
  private static boolean takesSizes(Op op) {
    Operator operator = op.operator();
    return operator != null && (operator.is("Resize") || operator.is("Upsample"));
  }

  private List<Op> convert(List<Op> ops) {
    List<Op> converted = new ArrayList<>();
    for (Op op : ops) {
      if (op.action().bodies().isEmpty()) {
        convertLeaf(op, converted);
      } else {
        converted.add(
            new Op(
                op.action().mapBodies(this::convert),
                op.reads().stream().map(this::stored).toList(),
                op.writes().stream().map(this::stored).toList(),
                op.context()));
      }
    }
    return converted;
  }

  private void convertLeaf(Op op, List<Op> into) {
    boolean isKept = plan.kept().containsKey(new Part(op, 0));
    List<@Nullable Tensor> inputs = new ArrayList<>();
    for (int i = 0; i < op.inputs().size(); i++) {
      Tensor input = op.optionalInput(i);
      boolean asFloat =
          op.action() instanceof Action.Copy
              ? wide.contains(op.output(i))
              : isKept || (i > 0 && takesSizes(op));
      inputs.add(input == null ? null : read(input, asFloat, op, into));
    }
    List<@Nullable Tensor> outputs = new ArrayList<>();
    op.outputs().forEach(output -> outputs.add(output == null ? null : stored(output)));
    Op changed = new Op(op.action(), inputs, outputs, op.context());
    Operator operator = op.operator();
    into.add(
        operator != null && operator.is("Cast")
            ? changed.with(
                new Action.Compute(
                    operator.with(
                        operator.attributes().with("to", changed.output(0).type().onnxCode()))))
            : changed);
  }

  /** A tensor in the precision in which an op reads it. */
  private Tensor read(Tensor tensor, boolean asFloat, Op reader, List<Op> into) {
    Tensor stored = stored(tensor);
    ElementType wanted = asFloat ? ElementType.FLOAT32 : ElementType.FLOAT16;
    Operator operator = reader.operator();
    if (!isNarrowable(tensor)
        || stored.type() == wanted
        || (operator != null && operator.is("Cast"))) {
      return stored;
    }
    NdArray known = tensor.known();
    if (known != null) {
      return Tensor.constant(tensor.name(), asFloat ? known : HalfRange.halved(known));
    }
    Emitter emit =
        new Emitter(into, reader.context(), tensor.name() + (asFloat ? "/float" : "/half"));
    return Emitter.tensor(emit.term(stored).cast(wanted));
  }

  private static boolean isNarrowable(Tensor tensor) {
    return tensor.type() == ElementType.FLOAT32 && !tensor.isDynamic();
  }

  /** A tensor in the precision in which it is kept. */
  private Tensor stored(Tensor tensor) {
    if (!isNarrowable(tensor) || wide.contains(tensor)) {
      return tensor;
    }
    return narrowed.computeIfAbsent(
        tensor,
        _ -> {
          TensorInfo half = tensor.info().withType(ElementType.FLOAT16);
          NdArray known = tensor.known();
          Buffer.Initial initial = tensor.initial();
          if (known != null) {
            return Tensor.constant(tensor.name(), HalfRange.halved(known));
          }
          if (initial == null) {
            return Tensor.of(tensor.name(), half, tensor.role());
          }

          return Tensor.stored(
              tensor.name(),
              half,
              tensor.role(),
              new Buffer.Initial(
                  initial.name(), half, false, () -> HalfRange.halved(initial.data().get())));
        });
  }

  private record Facts(Reading reading) implements HalfPlan.Tensors<Tensor> {
    @Override
    public String nameOf(Tensor tensor) {
      return tensor.name();
    }

    @Override
    public ElementType typeOf(Tensor tensor) {
      return tensor.type();
    }

    @Override
    public boolean isStored(Tensor tensor) {
      return tensor.initial() != null;
    }

    @Override
    public Optional<HalfRange> rangeOf(Tensor tensor) {
      try {
        return Optional.ofNullable(tensor.initial())
            .filter(_ -> tensor.known() != null || tensor.info().elements() <= reading.mostElements)
            .map(initial -> HalfRange.of(initial.data().get()));
      } catch (ModelException absent) {
        // A model without its weights file can still be profiled.
        return Optional.empty();
      }
    }
  }
}
