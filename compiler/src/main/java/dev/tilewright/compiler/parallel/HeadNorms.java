package dev.tilewright.compiler.parallel;

import dev.tilewright.compiler.ir.Action;
import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Shape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Exporters normalise each head by reshaping to a row for every token and head, and back. No axis
 * of those rows is the heads', so this gives them one, along which a split tensor can stay split.
 */
final class HeadNorms {
  private HeadNorms() {}

  static void run(Ir ir) {
    Table<Tensor, Op> producers = ir.producers();
    Tally<Tensor> readers = ir.readerCounts();
    Set<Tensor> wanted = ir.wanted();
    Map<Tensor, Tensor> widened = new HashMap<>();
    for (Op last : ir.ops()) {
      List<Tensor> chain = new ArrayList<>();
      Op op = is(last, "Reshape") ? last : null;
      while (op != null
          && (chain.isEmpty() || worksOnRows(op))
          && readers.get(op.input(0)) == 1
          && !wanted.contains(op.input(0))) {
        chain.add(op.input(0));
        op = producers.get(op.input(0));
      }
      if (op != null && is(op, "Reshape") && chain.size() > 1 && mergesHeads(op)) {
        Shape shape = byHead(op.input(0), op.output(0).dim(-1));
        chain.forEach(
            rows ->
                widened.put(rows, Tensor.activation(rows.name(), rows.info().withShape(shape))));
      }
    }
    List<Op> ops = new ArrayList<>();
    for (Op op : ir.ops()) {
      Op changed = op.substitute(widened);
      if (is(op, "Reshape")
          && (op.readsAny(widened::containsKey) || op.writesAny(widened::containsKey))) {
        Emitter emit = new Emitter(ops, op.context(), op.output(0).name());
        emit.add(
            new Action.Compute(Operator.standard("Reshape", Attributes.EMPTY)),
            List.of(changed.input(0), Emitter.tensor(emit.longs(changed.output(0).shape().dims()))),
            changed.outputs());
      } else {
        ops.add(changed);
      }
    }
    ir.setOps(ops);
  }

  private static boolean is(@Nullable Op op, String type) {
    Operator operator = op == null ? null : op.operator();
    return operator != null && operator.is(type);
  }

  private static boolean worksOnRows(Op op) {
    Operator operator = op.operator();
    return is(op, "Cast")
        || (operator != null
            && (operator.is("RMSNormalization") || operator.is("LayerNormalization"))
            && operator.attributes().getInt("axis", -1) == -1
            && op.writes().size() == 1
            && op.reads().stream().skip(1).allMatch(vector -> vector.rank() == 1));
  }

  private static boolean mergesHeads(Op reshape) {
    Tensor features = reshape.input(0);
    Tensor rows = reshape.output(0);
    return rows.rank() > 0
        && rows.rank() <= features.rank()
        && rows.info().elements() > 0
        && features.dim(-1) % rows.dim(-1) == 0;
  }

  private static Shape byHead(Tensor features, long depth) {
    return Shape.of(
        LongStream.concat(
                LongStream.of(features.shape().withDim(-1, features.dim(-1) / depth).dims()),
                LongStream.of(depth))
            .toArray());
  }
}
