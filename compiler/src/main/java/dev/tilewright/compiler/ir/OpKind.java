package dev.tilewright.compiler.ir;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What an op does, whatever its tensors are called and wherever it runs. A model has far fewer
 * kinds than ops, since its layers repeat, and each kind exists once: what is worked out for one is
 * found again by identity.
 */
public final class OpKind {
  private static final double HEAVY_OP = 1000;
  private static final double CHEAP_OP = 0.1;
  private static final List<Trait> HEAVY_TRAITS =
      List.of(Trait.MATMUL, Trait.CONVOLUTION, Trait.RECURRENT, Trait.NORMALISES);
  private static final List<InternalOp> HEAVY_INTERNALS =
      List.of(
          InternalOp.MATMUL_GRAD,
          InternalOp.CONV_DATA_GRAD,
          InternalOp.CONV_WEIGHTS_GRAD,
          InternalOp.RECURRENT_GRAD,
          InternalOp.NORM_GRAD,
          InternalOp.ADAM_UPDATE,
          InternalOp.ADAPTIVE_UPDATE);

  private final OpKind code;
  private final double codeValue;

  /** The kinds of one model's ops. Several threads may share it. */
  static final class Registry {
    private final Map<Key, OpKind> kinds = new ConcurrentHashMap<>();

    /** An omitted operand has a null for its type and shape. */
    private record Key(
        Object action,
        List<@Nullable TensorInfo> operands,
        int inputs,
        Map<Integer, List<Double>> values) {}

    OpKind of(Op op) {
      List<@Nullable TensorInfo> operands =
          new ArrayList<>(op.inputs().size() + op.outputs().size());
      Map<Integer, List<Double>> values = Map.of();
      for (Tensor input : op.inputs()) {
        // Indices cost less when they are known, even if they are too many to list.
        if (input != null
            && (input.isImmediate() || (input.known() != null && input.type().isSignedInteger()))) {
          values = new HashMap<>(values);
          values.put(operands.size(), input.immediateValues());
        }
        operands.add(input == null ? null : input.info());
      }
      for (Tensor output : op.outputs()) {
        operands.add(output == null ? null : output.info());
      }
      Object action = op.action() instanceof Action.Transfer ? op.origin().type() : op.action();
      return of(new Key(action, operands, op.inputs().size(), values));
    }

    private OpKind of(Key key) {
      OpKind kind = kinds.get(key);
      if (kind != null) {
        return kind;
      }
      OpKind code =
          key.values.isEmpty() ? null : of(new Key(key.action, key.operands, key.inputs, Map.of()));
      return kinds.computeIfAbsent(key, _ -> new OpKind(key.action, code));
    }
  }

  private OpKind(Object action, @Nullable OpKind code) {
    this.code = code == null ? this : code;
    codeValue =
        action instanceof Action.Compute(Operator operator) && isCheap(operator)
            ? CHEAP_OP
            : HEAVY_OP;
  }

  private static boolean isCheap(Operator operator) {
    return HEAVY_TRAITS.stream().noneMatch(operator::is)
        && HEAVY_INTERNALS.stream().noneMatch(operator::is);
  }

  /** The kind that is the same for ops that can run one copy of code, whatever their constants. */
  public OpKind code() {
    return code;
  }

  /** PopART's worth of sharing this op's code: high where there is much of it. */
  public double codeValue() {
    return codeValue;
  }
}
