package dev.tilewright.compiler.parallel;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One product often gives queries, keys and values side by side, for a Split to part. Cut by
 * columns, it would give one rank all queries and another all values. So its constant weights are
 * reordered: a slice of each part for the first rank, then one of each for the second.
 */
final class JoinedProjections {
  /** How many ops may lie between the Split and the weights. */
  private static final int DEEPEST = 6;

  private final Table<Tensor, Op> producers;
  private final Tally<Tensor> readers;
  private final Set<Tensor> wanted;
  private final int ranks;
  private final Predicate<Op> isSplit;

  private JoinedProjections(Ir ir, int ranks, Predicate<Op> isSplit) {
    producers = ir.producers();
    readers = ir.readerCounts();
    wanted = ir.wanted();
    this.ranks = ranks;
    this.isSplit = isSplit;
  }

  /** The results stay the same, whether or not a product is then divided. */
  static void run(Ir ir, int ranks, Predicate<Op> isSplit) {
    JoinedProjections pass = new JoinedProjections(ir, ranks, isSplit);
    Map<Tensor, Tensor> reordered = new HashMap<>();
    List<Op> ops = new ArrayList<>();
    for (Op op : ir.ops()) {
      Operator operator = op.operator();
      Map<Tensor, Tensor> own = new HashMap<>();
      int axis =
          operator != null && operator.is("Split") && op.writes().size() == op.outputs().size()
              ? Math.floorMod(operator.attributes().getInt("axis", 0), op.input(0).rank())
              : -1;
      if (axis >= 0 && pass.reorder(op.input(0), axis, widths(op, axis), DEEPEST, own)) {
        reordered.putAll(own);
        pass.splitByRank(op, axis, ops);
      } else {
        ops.add(op);
      }
    }
    ir.setOps(ops.stream().map(op -> op.substitute(reordered)).toList());
  }

  private static long[] widths(Op split, int axis) {
    return split.writes().stream().mapToLong(part -> part.dim(axis)).toArray();
  }

  /** Whether a tensor can come out reordered along an axis, by the constants that it adds. */
  private boolean reorder(
      Tensor tensor, int axis, long[] widths, int depth, Map<Tensor, Tensor> constants) {
    long total = LongStream.of(widths).sum();
    if (depth == 0
        || total == 0
        || readers.get(tensor) != 1
        || wanted.contains(tensor)
        || LongStream.of(widths)
            .anyMatch(width -> width * tensor.dim(axis) % (total * ranks) != 0)) {
      return false;
    }
    Buffer.Initial initial = tensor.initial();
    if (initial != null && tensor.role() == Role.CONSTANT) {
      long[] runs =
          LongStream.of(widths)
              .map(
                  width ->
                      width * tensor.shape().slice(axis, tensor.rank()).elements() / total / ranks)
              .toArray();
      constants.put(
          tensor,
          Tensor.stored(
              tensor.name(),
              tensor.info(),
              Role.CONSTANT,
              new Buffer.Initial(
                  initial.name(),
                  initial.whole(),
                  false,
                  () -> dealt(initial.data().get(), runs))));
      return true;
    }
    return division(producers.get(tensor), axis)
        .filter(
            found ->
                found.inputs().entrySet().stream()
                    .filter(input -> found.op().optionalInput(input.getKey()) != null)
                    .allMatch(
                        input ->
                            reorder(
                                found.op().input(input.getKey()),
                                input.getValue(),
                                widths,
                                depth - 1,
                                constants)))
        .isPresent();
  }

  /** Only of ops in which each column of the result comes from the same column of the inputs. */
  private Optional<Division> division(@Nullable Op op, int axis) {
    Operator operator = op == null ? null : op.operator();
    if (op == null || operator == null || op.writes().size() != 1) {
      return Optional.empty();
    }
    Products products = new Products(op, operator, ranks);
    if (products.weights().isPresent()) {
      return products
          .byColumns()
          .filter(found -> found.outputs().getFirst() == axis && isSplit.test(op));
    }
    return operator.is(Trait.POINTWISE)
            || operator.is("DequantizeLinear")
            || operator.is("Transpose")
        ? new Followers(op, operator, ranks).giving(axis)
        : Optional.empty();
  }

  /** Each row holds parts that have a run of elements for each rank; they come out rank by rank. */
  private NdArray dealt(NdArray whole, long[] runs) {
    NdArray result = NdArray.zeros(whole.info());
    long row = LongStream.of(runs).sum() * ranks;
    long to = 0;
    for (long start = 0; start < whole.size(); start += row) {
      for (int rank = 0; rank < ranks; rank++) {
        long part = start;
        for (long run : runs) {
          for (long i = 0; i < run; i++) {
            result.setBits(to++, whole.getBits(part + rank * run + i));
          }
          part += run * ranks;
        }
      }
    }
    return result;
  }

  /** The same parts, from a tensor that has been reordered. */
  private void splitByRank(Op split, int axis, List<Op> ops) {
    Tensor joined = split.input(0);
    Emitter emit = new Emitter(ops, split.context(), joined.name());
    List<Term> parts =
        emit.term(joined)
            .regroup(
                axis,
                LongStream.concat(
                        LongStream.of(ranks, joined.dim(axis) / ranks),
                        LongStream.of(joined.shape().dims()).skip(axis + 1))
                    .toArray())
            .split(
                axis + 1, LongStream.of(widths(split, axis)).map(width -> width / ranks).toArray());
    for (int i = 0; i < parts.size(); i++) {
      emit.add(
          new Action.Compute(Operator.standard("Reshape", Attributes.EMPTY)),
          List.of(
              Emitter.tensor(parts.get(i)),
              Emitter.tensor(emit.longs(split.output(i).shape().dims()))),
          List.of(split.output(i)));
    }
  }
}
