package dev.tilewright.compiler.serialise;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Limits;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Ordering;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.settings.SerialisingOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Clones each op on the batch's path once for each slice. Slices are joined only where something
 * needs the whole.
 */
public final class SerialiseBatch {
  private final Ir ir;
  private final Slices slices;
  private final Set<Tensor> wanted;
  private final List<Op> ops = new ArrayList<>();
  private final Map<Tensor, Integer> batchAxes = new HashMap<>();
  private final Map<Tensor, Sliced> sliced = new HashMap<>();
  private final Set<Tensor> unjoined = new HashSet<>();
  private final Map<Request, List<Tensor>> splits = new HashMap<>();

  private record Sliced(List<Tensor> parts, int axis, Op producer) {}

  private record Request(Tensor whole, int axis, Placement where) {}

  private SerialiseBatch(Ir ir, Slices slices) {
    this.ir = ir;
    this.slices = slices;
    wanted = ir.wanted();
  }

  public static void run(Ir ir) {
    int factor = ir.settings().get(SerialisingOptions.BATCH_FACTOR);
    if (factor < 2) {
      return;
    }
    Map<Tensor, Integer> inputs = inputAxes(ir);
    long batch =
        inputs.entrySet().stream()
            .mapToLong(input -> input.getKey().dim(input.getValue()))
            .findFirst()
            .orElse(1);
    if (batch < factor) {
      throw new SettingsException(
          SerialisingOptions.BATCH_FACTOR.key()
              + " is "
              + factor
              + ", but the batch axis has only "
              + batch
              + " samples");
    }
    if ((long) factor * ir.ops().size() > Limits.OPS) {
      throw new SettingsException(
          "serialising "
              + ir.ops().size()
              + " ops into "
              + factor
              + " slices is past the limit of "
              + Limits.OPS
              + " ops; lower "
              + SerialisingOptions.BATCH_FACTOR.key());
    }
    SerialiseBatch pass = new SerialiseBatch(ir, new Slices(batch, factor));
    inputs.forEach(
        (input, axis) -> {
          if (input.dim(axis) == batch) {
            pass.batchAxes.put(input, axis);
          }
        });
    ir.ops().forEach(pass::visit);
    // Last slice first, so that the backward pass, which reverses the order, sums the gradients in
    // the order of the slices.
    ir.setOps(
        Ordering.sorted(
            pass.ops,
            Comparator.<Op>comparingInt(op -> op.placement().phase())
                .thenComparingInt(op -> op.placement().stage())
                .thenComparingInt(op -> op.slice() == Op.WHOLE_BATCH ? -factor : -op.slice())));
  }

  /** An input's batch axis is its first, unless a recurrent layer reads it as a sequence. */
  private static Map<Tensor, Integer> inputAxes(Ir ir) {
    Map<Tensor, Integer> axes = new LinkedHashMap<>();
    ir.inputs()
        .forEach(
            (input, tensor) -> {
              if (tensor.rank() > 0 && !input.name().equals(DataFlow.SEED_STREAM)) {
                axes.put(tensor, 0);
              }
            });
    for (Op op : ir.ops()) {
      Operator operator = op.operator();
      if (operator != null
          && operator.is(Trait.RECURRENT)
          && !operator.attributes().getBoolean("layout", false)) {
        axes.replace(op.input(0), 1);
      }
    }
    return axes;
  }

  private void visit(Op op) {
    Optional<BatchAxes.Cut> cut =
        IntStream.range(0, op.inputs().size())
            .filter(i -> batchAxes.containsKey(op.optionalInput(i)))
            .boxed()
            .sorted(Comparator.comparing(i -> !sliced.containsKey(op.input(i))))
            .flatMap(
                i ->
                    BatchAxes.of(op, i, batchAxes.getOrDefault(op.input(i), 0), slices.length())
                        .stream())
            .findFirst();
    if (cut.isPresent()) {
      slice(op, cut.get());
      return;
    }
    op.reads().forEach(this::join);
    ops.add(op);
    if (op.reads().stream().anyMatch(batchAxes::containsKey)) {
      // Any axis along which an op can be cut will do, so a guess here costs at most some copying.
      op.writes().stream()
          .filter(tensor -> !tensor.isDynamic())
          .forEach(
              tensor ->
                  IntStream.range(0, tensor.rank())
                      .filter(axis -> tensor.dim(axis) == slices.length())
                      .findFirst()
                      .ifPresent(axis -> batchAxes.put(tensor, axis)));
    }
  }

  private void slice(Op op, BatchAxes.Cut cut) {
    List<List<@Nullable Tensor>> inputs =
        IntStream.range(0, op.inputs().size())
            .mapToObj(i -> parts(op, i, cut.inputs().get(i)))
            .toList();
    List<Op> clones =
        IntStream.range(0, slices.count())
            .mapToObj(slice -> clone(op, cut, inputs, slice))
            .toList();
    ops.addAll(clones);
    for (int i = 0; i < op.outputs().size(); i++) {
      int output = i;
      Tensor whole = op.optionalOutput(i);
      if (whole == null) {
        continue;
      }
      List<Tensor> parts = clones.stream().map(clone -> clone.output(output)).toList();
      if (cut.join() == BatchAxes.Join.CONCAT) {
        batchAxes.put(whole, cut.outputs().get(i));
        sliced.put(whole, new Sliced(parts, cut.outputs().get(i), op));
        unjoined.add(whole);
        if (wanted.contains(whole)) {
          join(whole);
        }
      } else {
        List<Tensor> shares =
            IntStream.range(0, parts.size())
                .mapToObj(
                    slice ->
                        Emitter.tensor(
                            new Emitter(ops, op.context().inSlice(slice), whole.name())
                                .term(parts.get(slice))
                                .times(
                                    cut.join() == BatchAxes.Join.MEAN
                                        ? (double) slices.size(slice, slices.length())
                                            / slices.length()
                                        : 1)))
                .toList();
        ops.add(
            new Op(
                new Action.Compute(Operator.standard("Sum", Attributes.EMPTY)),
                shares,
                List.of(whole),
                op.context()));
      }
    }
  }

  private Op clone(Op op, BatchAxes.Cut cut, List<List<@Nullable Tensor>> inputs, int slice) {
    List<@Nullable Tensor> reads = new ArrayList<>();
    inputs.forEach(parts -> reads.add(parts.get(slice)));
    List<@Nullable Tensor> writes = new ArrayList<>();
    for (int i = 0; i < op.outputs().size(); i++) {
      Tensor whole = op.optionalOutput(i);
      int axis = cut.outputs().get(i);
      writes.add(
          whole == null
              ? null
              : Tensor.activation(
                  whole.name() + "/slice" + slice,
                  axis == BatchAxes.WHOLE ? whole.info() : slices.infoOf(whole, axis, slice)));
    }
    Op clone = new Op(op.action(), reads, writes, op.context().inSlice(slice));
    if (!requireNonNull(op.operator()).is(Trait.RESHAPE)) {
      return clone;
    }
    Tensor shape = Tensor.constant("shape", NdArray.vector(clone.output(0).shape().dims()));
    return new Op(
        new Action.Compute(Operator.standard("Reshape", Attributes.EMPTY)),
        List.of(clone.input(0), shape),
        writes,
        clone.context());
  }

  /** What each slice's clone reads for one input. */
  private List<@Nullable Tensor> parts(Op op, int input, int axis) {
    Tensor whole = op.optionalInput(input);
    Sliced existing = sliced.get(whole);
    // The gradient of an anchored tensor must pass through the whole of it.
    boolean viaWhole = whole != null && ir.anchors().containsKey(Ir.GRADIENT_PREFIX + whole.name());
    if (existing != null
        && existing.axis() == axis
        && !viaWhole
        && !mustJoin(existing.producer().placement(), op.placement())) {
      return new ArrayList<>(existing.parts());
    }
    if (whole != null) {
      join(whole);
    }
    if (whole == null || axis == BatchAxes.WHOLE) {
      return Collections.<@Nullable Tensor>nCopies(slices.count(), whole);
    }
    return new ArrayList<>(
        splits.computeIfAbsent(
            new Request(whole, axis, op.placement()),
            _ -> slices.split(new Emitter(ops, op.context(), whole.name()), whole, axis)));
  }

  private boolean mustJoin(Placement from, Placement to) {
    Settings settings = ir.settings();
    return (from.ipu() != to.ipu() && settings.get(SerialisingOptions.CONCAT_ON_IPU))
        || (from.phase() != to.phase() && settings.get(SerialisingOptions.CONCAT_ON_PHASE))
        || (from.stage() != to.stage() && settings.get(SerialisingOptions.CONCAT_ON_STAGE));
  }

  private void join(Tensor whole) {
    if (unjoined.remove(whole)) {
      Sliced parts = requireNonNull(sliced.get(whole));
      Slices.join(
          new Emitter(ops, parts.producer().context(), whole.name()),
          parts.parts(),
          parts.axis(),
          whole);
    }
  }
}
