package dev.tilewright.compiler.outline;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.PlanHints;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Outlining. Each call keeps ops of its own, so that cycles still lead to their nodes, but the
 * calls of a function share their code. The price is a copy of each argument and result, since the
 * one copy of the code works on fixed addresses.
 */
public final class Outline {
  private static final double HEAVY_OP = 1000;
  private static final double CHEAP_OP = 0.1;
  private static final Pattern HEAVY_TYPES =
      Pattern.compile("MatMul|Gemm|Einsum|Attention|Conv|Norm|LSTM|GRU|RNN|Recurrent");

  private final Ir ir;
  private final int tiles;

  /** The ops, with a gap wherever a call must not continue. */
  private final List<@Nullable Op> sequence = new ArrayList<>();

  private final Map<Tensor, Integer> writtenAt = new HashMap<>();
  private final Map<Tensor, Integer> lastReadAt = new HashMap<>();
  private final BitSet claimed = new BitSet();
  private final Map<Integer, Op> calls = new HashMap<>();
  // By position in the sequence: the kind of op, where its inputs are written, where its results
  // are last read, and the value so far.
  private final int[] symbols;
  private final int[][] writers;
  private final int[] lastNeededAt;
  private final double[] valueBefore;
  private int functions;

  /** What two ops must share to run the same code. */
  private record Signature(
      Action action, List<Optional<TensorInfo>> operands, PlanHints hints, Home home) {}

  private Outline(Ir ir, Machine machine) {
    this.ir = ir;
    tiles = machine.target().tilesPerIpu() - machine.ioTiles();
    Op previous = null;
    for (Op op : ir.ops()) {
      if (previous != null && !continues(previous, op)) {
        sequence.add(null);
      }
      op.reads().forEach(tensor -> lastReadAt.put(tensor, sequence.size()));
      op.writes().forEach(tensor -> writtenAt.put(tensor, sequence.size()));
      sequence.add(op);
      previous = op;
    }
    Map<Signature, Integer> ids = new HashMap<>();
    symbols = new int[sequence.size()];
    writers = new int[symbols.length][];
    lastNeededAt = new int[symbols.length];
    valueBefore = new double[symbols.length + 1];
    Map<String, Double> values = new HashMap<>();
    for (int i = 0; i < symbols.length; i++) {
      Op op = sequence.get(i);
      symbols[i] = -1;
      valueBefore[i + 1] = valueBefore[i];
      if (op != null && canBeCalled(op)) {
        symbols[i] = ids.computeIfAbsent(signature(op), _ -> ids.size());
        writers[i] =
            op.reads().stream().mapToInt(tensor -> writtenAt.getOrDefault(tensor, -1)).toArray();
        lastNeededAt[i] =
            op.writes().stream()
                .mapToInt(tensor -> lastReadAt.getOrDefault(tensor, 0))
                .max()
                .orElse(0);
        valueBefore[i + 1] +=
            values.computeIfAbsent(
                requireNonNull(op.operator()).type(),
                type -> HEAVY_TYPES.matcher(type).find() ? HEAVY_OP : CHEAP_OP);
      }
    }
  }

  public static void run(Ir ir, Machine machine) {
    if (ir.settings().get(CodeOptions.OUTLINING)) {
      new Outline(ir, machine).outline();
    }
  }

  private void outline() {
    Repeats repeats = new Repeats(symbols);
    Set<Long> rejected = new HashSet<>();
    List<Op> ops = new ArrayList<>();
    for (int i = 0; i < symbols.length; i++) {
      int best = claimed.get(i) ? 0 : repeats.bestLength(i);
      for (int length : best == 0 ? List.<Integer>of() : List.of(best, 1)) {
        if (!claimed.get(i) && rejected.add(repeats.hash(i, length))) {
          tryFunction(i, length, repeats.occurrences(i, length));
        }
      }
      Op op = claimed.get(i) ? calls.get(i) : sequence.get(i);
      if (op != null) {
        ops.add(op);
      }
    }
    ir.setOps(ops);
  }

  private void tryFunction(int start, int length, List<Integer> candidates) {
    double value = valueBefore[start + length] - valueBefore[start];
    double threshold = ir.settings().get(CodeOptions.OUTLINE_THRESHOLD);
    if (value < threshold || candidates.size() < 2) {
      return;
    }
    // A heavy op's value is about the bytes of code that it puts on each tile, so copies are
    // charged in bytes per tile too.
    double copies =
        ir.settings().get(CodeOptions.COPY_COST_PRUNING)
            ? (double) copiedBytes(start, length) / tiles
            : 0;
    IntPredicate worthIt = sites -> sites > 1 && value * (sites - 1) - copies * sites >= threshold;
    if (!worthIt.test(candidates.size())) {
      return;
    }
    List<Integer> starts =
        candidates.stream()
            .filter(
                other ->
                    claimed.get(other, other + length).isEmpty()
                        && sameWiring(start, other, length))
            .toList();
    if (!worthIt.test(starts.size()) || starts.getFirst() != start) {
      return;
    }
    List<Object> code = Stream.generate(Object::new).limit(length).toList();
    for (int site : starts) {
      calls.put(site, call(site, length, code));
      claimed.set(site, site + length);
    }
    functions++;
  }

  /** About what a call copies. It is asked of every candidate, so it does not look for repeats. */
  private long copiedBytes(int start, int length) {
    boolean zeroCopy = ir.settings().get(CodeOptions.ALIAS_ZERO_COPY);
    long bytes = 0;
    for (int i = start; i < start + length; i++) {
      Op op = requireNonNull(sequence.get(i));
      for (int k = 0; k < writers[i].length; k++) {
        Tensor tensor = op.reads().get(k);
        bytes +=
            offset(writers[i][k], start, length) < 0 && isCopiedIn(tensor, zeroCopy)
                ? tensor.info().bytes()
                : 0;
      }
      bytes +=
          !zeroCopy && lastNeededAt[i] >= start + length
              ? op.writes().getFirst().info().bytes()
              : 0;
    }
    return bytes;
  }

  /** Known constants are part of the code. */
  private static boolean isCopiedIn(Tensor tensor, boolean zeroCopy) {
    return tensor.role().isPersistent() ? !isLiteral(tensor) : !zeroCopy;
  }

  private Op call(int start, int length, List<Object> code) {
    List<Op> body = body(start, length);
    List<Tensor> arguments = arguments(start, length);
    List<Tensor> results = results(start, length);
    Map<Tensor, Tensor> inner = new HashMap<>();
    for (Tensor tensor : Stream.concat(arguments.stream(), results.stream()).toList()) {
      Tensor parameter = tensor.like(tensor.name());
      ir.settle(parameter, requireNonNull(ir.homes().get(tensor)));
      inner.put(tensor, parameter);
    }
    UnaryOperator<List<Tensor>> inside =
        tensors -> tensors.stream().map(tensor -> inner.getOrDefault(tensor, tensor)).toList();
    List<Op> ops = new ArrayList<>();
    if (!arguments.isEmpty()) {
      ops.add(
          new Op(
              new Action.Copy(),
              arguments,
              inside.apply(arguments),
              body.getFirst().context().forIo(IoKind.CALL_COPY)));
    }
    for (int i = 0; i < length; i++) {
      ops.add(body.get(i).substitute(inner).with(body.get(i).context().sharing(code.get(i))));
    }
    if (!results.isEmpty()) {
      ops.add(
          new Op(
              new Action.Copy(),
              inside.apply(results),
              results,
              body.getLast().context().forIo(IoKind.CALL_COPY)));
    }
    // Listing what crosses the border lets later passes order calls like any other op.
    return new Op(
        new Action.Block(BlockKind.CALL, functions, ops),
        outside(start, length).toList(),
        escaping(start, length).toList(),
        body.getFirst().context());
  }

  private List<Tensor> arguments(int start, int length) {
    boolean zeroCopy = ir.settings().get(CodeOptions.ALIAS_ZERO_COPY);
    return outside(start, length).filter(tensor -> isCopiedIn(tensor, zeroCopy)).toList();
  }

  private List<Tensor> results(int start, int length) {
    return ir.settings().get(CodeOptions.ALIAS_ZERO_COPY)
        ? List.of()
        : escaping(start, length).toList();
  }

  private Stream<Tensor> outside(int start, int length) {
    return body(start, length).stream()
        .flatMap(op -> op.reads().stream())
        .filter(tensor -> offset(writtenAt.getOrDefault(tensor, -1), start, length) < 0)
        .distinct();
  }

  private Stream<Tensor> escaping(int start, int length) {
    return body(start, length).stream()
        .flatMap(op -> op.writes().stream())
        .filter(tensor -> lastReadAt.getOrDefault(tensor, 0) >= start + length);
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

  private List<Op> body(int start, int length) {
    return IntStream.range(start, start + length)
        .mapToObj(i -> requireNonNull(sequence.get(i)))
        .toList();
  }

  private static boolean isLiteral(Tensor tensor) {
    return tensor.known() != null && (!tensor.type().isFloat() || tensor.info().elements() <= 8);
  }

  private static boolean continues(Op before, Op op) {
    return before.section() == op.section()
        && before.placement().equals(op.placement())
        && before.slice() == op.slice();
  }

  /**
   * Transfers stay outside calls, where they can merge and overlap, and so do ops that update a
   * tensor in place.
   */
  private static boolean canBeCalled(Op op) {
    return op.operator() != null
        && op.writes().stream()
            .noneMatch(tensor -> tensor.role().isPersistent() || op.inputs().contains(tensor));
  }

  private static Signature signature(Op op) {
    List<Optional<TensorInfo>> operands = new ArrayList<>();
    op.inputs().forEach(tensor -> operands.add(Optional.ofNullable(tensor).map(Tensor::info)));
    op.outputs().forEach(tensor -> operands.add(Optional.ofNullable(tensor).map(Tensor::info)));
    return new Signature(op.action(), operands, op.hints(), op.placement().home());
  }
}
