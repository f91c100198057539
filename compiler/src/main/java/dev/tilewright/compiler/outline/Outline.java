package dev.tilewright.compiler.outline;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Code;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.Settings;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Outlining. Each call keeps ops of its own, so that cycles still lead to their nodes, but the
 * calls of a function share their code. Repeated runs of ops become functions here, and single ops
 * within and between them in {@link NestedCalls}.
 */
public final class Outline {
  private final Ir ir;
  private final Settings settings;

  /** The ops, with a gap wherever a call must not continue. */
  private final List<@Nullable Op> sequence;

  private final Tally<Tensor> writtenAt = new Tally<>(-1);
  private final Tally<Tensor> lastReadAt = new Tally<>(0);
  private final BitSet claimed = new BitSet();

  /** The positions before which a cut would fall inside compute that overlaps a transfer. */
  private final BitSet overlapping = new BitSet();

  private final Map<Integer, Op> calls = new HashMap<>();

  // By position in the sequence: the kind of op, where its inputs are written, and the value so
  // far, plain and weighted by the size of the inputs.
  private final int[] symbols;
  private final int[][] writers;
  private final double[] valueBefore;
  private final double[] weightedBefore;
  private int functions;

  // The borders of calls are numbered, and these hold the last that each tensor crossed.
  private int border;
  private final Tally<Tensor> entered = new Tally<>(0);
  private final Tally<Tensor> left = new Tally<>(0);

  private Outline(Ir ir) {
    this.ir = ir;
    settings = ir.settings();

    sequence = new ArrayList<>(ir.ops().size() * 9 / 8);
    layOut();
    Map<Signature, Integer> ids = new HashMap<>();

    symbols = new int[sequence.size()];
    writers = new int[symbols.length][];
    valueBefore = new double[symbols.length + 1];
    weightedBefore = new double[symbols.length + 1];
    for (int i = 0; i < symbols.length; i++) {
      Op op = sequence.get(i);
      symbols[i] = -1;
      double value = 0;
      long bytes = 0;
      if (op != null && canBeCalled(op)) {
        Signature signature = Signature.of(op, ir);
        symbols[i] = ids.computeIfAbsent(signature, _ -> ids.size());
        value = signature.kind().codeValue();
        writers[i] = new int[op.reads().size()];
        for (int k = 0; k < writers[i].length; k++) {
          writers[i][k] = writtenAt.get(op.reads().get(k));
          bytes += op.reads().get(k).info().bytes();
        }
      }
      valueBefore[i + 1] = valueBefore[i] + value;
      weightedBefore[i + 1] = weightedBefore[i] + value * Math.sqrt((double) bytes);
    }
  }

  private void layOut() {
    Op previous = null;
    boolean afterTransfer = false;
    for (Op op : ir.ops()) {
      boolean continues = previous != null && continues(previous, op);
      if (previous != null && !continues) {
        sequence.add(null);
      }
      if (op.operator() == null) {
        afterTransfer =
            op.action() instanceof Action.Transfer && op.placement().tiles() == Choices.TileSet.IO;
      } else if (afterTransfer && continues) {
        overlapping.set(sequence.size());
      }
      append(op);
      previous = op;
    }
  }

  private void append(Op op) {
    for (Tensor tensor : op.reads()) {
      lastReadAt.put(tensor, sequence.size());
    }
    for (Tensor tensor : op.writes()) {
      if (!tensor.role().isPersistent()) {
        writtenAt.put(tensor, sequence.size());
      }
    }
    sequence.add(op);
  }

  public static void run(Ir ir) {
    if (ir.settings().get(CodeOptions.OUTLINING)) {
      ir.setOps(NestedCalls.mark(new Outline(ir).outline(), ir));
    }
  }

  private List<Op> outline() {
    Repeats repeats = new Repeats(symbols);
    Map<Long, Repeats.Run> runs = new LinkedHashMap<>();
    for (int i = 0; i < symbols.length; i++) {
      Repeats.Run run = repeats.best(i);
      if (run.length() > 1) {
        runs.putIfAbsent(repeats.hash(i, run.length()), run);
      }
    }
    // The runs that cover the most go first, or a layer's own repeats would break it up.
    for (Repeats.Run run :
        runs.values().stream()
            .sorted(Comparator.comparingInt(Repeats.Run::covered).reversed())
            .toList()) {
      if (isFree(run.start(), run.length())) {
        tryFunction(run.start(), run.length(), repeats.occurrences(run.start(), run.length()));
      }
    }
    List<Op> ops = new ArrayList<>(symbols.length);
    for (int i = 0; i < symbols.length; i++) {
      Op op = claimed.get(i) ? calls.get(i) : sequence.get(i);
      if (op != null) {
        ops.add(op);
      }
    }
    return ops;
  }

  private boolean isFree(int start, int length) {
    int next = claimed.nextSetBit(start);
    return next < 0 || next >= start + length;
  }

  private void tryFunction(int start, int length, List<Integer> candidates) {
    int breaks = (overlapping.get(start) ? 1 : 0) + (overlapping.get(start + length) ? 1 : 0);
    double value =
        valueBefore[start + length]
            - valueBefore[start]
            - breaks * settings.get(CodeOptions.SEQUENCE_BREAK_COST);
    if (value < settings.get(CodeOptions.OUTLINE_THRESHOLD) || candidates.size() < 2) {
      return;
    }
    List<Integer> starts =
        candidates.stream()
            .filter(other -> isFree(other, length) && sameWiring(start, other, length))
            .toList();
    if (starts.size() < 2 || starts.getFirst() != start || !paysForItsCopies(start, length)) {
      return;
    }
    List<Code> code = Stream.generate(() -> new Code(new Object(), null)).limit(length).toList();
    for (int site : starts) {
      calls.put(site, call(site, length).build(ir, functions, code));
      claimed.set(site, site + length);
    }
    functions++;
  }

  /** PopART's IoSubgraphCostModel, in which both value and cost grow as the root of the bytes. */
  private boolean paysForItsCopies(int start, int length) {
    if (!settings.get(CodeOptions.COPY_COST_PRUNING)) {
      return true;
    }
    Call call = call(start, length);
    double cost = rootBytes(call.outside()) + rootBytes(call.escaping());
    return weightedBefore[start + length] - weightedBefore[start] > cost;
  }

  private static double rootBytes(List<Tensor> tensors) {
    double sum = 0;
    for (Tensor tensor : tensors) {
      sum += Math.sqrt((double) tensor.info().bytes());
    }
    return sum;
  }

  private Call call(int start, int length) {
    List<Op> body = new ArrayList<>(length);
    List<Tensor> outside = new ArrayList<>();
    List<Tensor> escaping = new ArrayList<>();
    border++;
    for (int i = start; i < start + length; i++) {
      body.add(requireNonNull(sequence.get(i)));
      addOutside(i, start, length, outside);
      addEscaping(body.getLast(), start + length, escaping);
    }
    return new Call(body, outside, escaping, settings);
  }

  private void addOutside(int position, int start, int length, List<Tensor> outside) {
    for (int k = 0; k < writers[position].length; k++) {
      if (offset(writers[position][k], start, length) < 0) {
        addOnce(requireNonNull(sequence.get(position)).reads().get(k), entered, outside);
      }
    }
  }

  private void addEscaping(Op op, int end, List<Tensor> escaping) {
    for (Tensor tensor : op.writes()) {
      if (tensor.role().isPersistent() || lastReadAt.get(tensor) >= end) {
        addOnce(tensor, left, escaping);
      }
    }
  }

  private void addOnce(Tensor tensor, Tally<Tensor> crossed, List<Tensor> tensors) {
    if (crossed.get(tensor) != border) {
      crossed.put(tensor, border);
      tensors.add(tensor);
    }
  }

  private boolean sameWiring(int a, int b, int length) {
    for (int i = 0; i < length; i++) {
      if (symbols[a + i] != symbols[b + i]) {
        return false;
      }
      for (int k = 0; k < writers[a + i].length; k++) {
        if (offset(writers[a + i][k], a, length) != offset(writers[b + i][k], b, length)) {
          return false;
        }
      }
    }
    return true;
  }

  /** A position's place within a run, or -1 outside it. */
  private static int offset(int position, int start, int length) {
    int offset = position - start;
    return offset >= 0 && offset < length ? offset : -1;
  }

  private static boolean continues(Op before, Op op) {
    return before.section() == op.section()
        && before.placement().equals(op.placement())
        && before.slice() == op.slice();
  }

  /** Transfers stay outside calls, where they can merge and overlap. */
  private static boolean canBeCalled(Op op) {
    for (Tensor tensor : op.writes()) {
      if (!tensor.role().isPersistent() && op.reads().contains(tensor)) {
        return false;
      }
    }
    return op.operator() != null;
  }
}
