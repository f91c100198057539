package dev.tilewright.compiler.cost;

import static dev.tilewright.compiler.cost.Rate.ADD;
import static dev.tilewright.compiler.cost.Rate.COMPARE;
import static dev.tilewright.compiler.cost.Rate.DIVIDE;
import static dev.tilewright.compiler.cost.Rate.EXP;
import static dev.tilewright.compiler.cost.Rate.LOG;
import static dev.tilewright.compiler.cost.Rate.MAX;
import static dev.tilewright.compiler.cost.Rate.NEGATE;
import static dev.tilewright.compiler.cost.Rate.SCALED_ADD;
import static dev.tilewright.compiler.cost.Rate.SQRT;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.tile.TileRuns;
import java.util.List;
import java.util.Optional;

/**
 * Operators that compute each element from the corresponding elements of their inputs. Those that
 * the library has no vertex for are charged as the expression that defines them.
 */
final class ElementwiseRules {
  private static final Rate SELECT = COMPARE.then(MAX);

  private ElementwiseRules() {}

  static void register(CostTable rules) {
    registerArithmetic(rules);
    registerActivations(rules);
    registerGenerators(rules);
    registerTraining(rules);
  }

  private static void registerArithmetic(CostTable rules) {
    rules.onnx("Add Sub Mul And Or Xor BitShift BitwiseAnd BitwiseOr BitwiseXor", at(ADD));
    rules.onnx("Neg Abs Not BitwiseNot", at(NEGATE));
    rules.onnx("Sum Mean", op -> apply(op, ADD.times(Math.max(1, op.inputCount() - 1))));
    rules.onnx("Min Max", op -> apply(op, MAX.times(Math.max(1, op.inputCount() - 1))));
    rules.onnx("Equal Less Greater LessOrEqual GreaterOrEqual IsNaN IsInf Sign", at(COMPARE));
    rules.onnx("Where Trilu Shrink ThresholdedRelu", at(SELECT));
    rules.onnx("Floor Ceil Round", at(Rate.ROUND));
    // Dividing by a constant becomes a multiplication.
    rules.onnx("Div", op -> apply(op, op.input(1).values().size() == 1 ? ADD : DIVIDE));
    rules.onnx("Pow", op -> apply(op, power(op.input(1).values())));
    rules.onnx("Mod", at(Rate.REMAINDER));
    rules.onnx("Reciprocal", at(Rate.RECIPROCAL));
    rules.onnx("Sqrt", at(SQRT));
    rules.onnx("Exp", at(EXP));
    rules.onnx("Log", at(LOG));
    rules.onnx("Erf", at(Rate.ERF));
    rules.onnx("Sin Cos Tan Asin Acos Atan", at(Rate.SINE));
    rules.onnx("Sinh Cosh", at(EXP.then(Rate.RECIPROCAL, SCALED_ADD)));
    rules.onnx("Asinh Acosh Atanh", at(SCALED_ADD.then(SQRT, ADD, LOG)));
    rules.onnx("Cast CastLike", ElementwiseRules::cast);
    rules.onnx("QuantizeLinear", at(SCALED_ADD.then(Rate.ROUND, MAX, MAX, Rate.CAST_INTEGER)));
    rules.onnx("DequantizeLinear", at(Rate.CAST_INTEGER.then(ADD, ADD)));
    rules.onnx("RotaryEmbedding", op -> loopOverFirst(op, ADD.times(3)));
    rules.graphcore("Scale ScaledAdd", at(SCALED_ADD));

    rules.graphcore("Expm1", at(EXP.then(ADD)));
    rules.graphcore("Log1p", at(ADD.then(LOG)));
    rules.graphcore("Remainder", at(Rate.REMAINDER));
    rules.graphcore("Round", at(Rate.ROUND));
    rules.graphcore("Atan2", at(DIVIDE.then(Rate.SINE)));
  }

  private static void registerActivations(CostTable rules) {
    rules.onnx("Relu Dropout", at(ADD));
    rules.onnx("Clip", at(MAX.times(2)));
    rules.onnx("LeakyRelu PRelu", at(ADD.then(MAX)));
    rules.onnx("HardSigmoid", at(SCALED_ADD.then(MAX, MAX)));
    rules.onnx("HardSwish", at(SCALED_ADD.then(MAX, MAX, ADD)));
    rules.onnx("Elu Selu Celu", at(EXP.then(SCALED_ADD, SELECT)));
    rules.onnx("Softplus", at(EXP.then(ADD, LOG)));
    rules.onnx("Softsign", at(NEGATE.then(ADD, DIVIDE)));
    rules.onnx("Mish", at(EXP.then(ADD, LOG, Rate.TANH, ADD)));
    rules.onnx("Tanh", at(Rate.TANH));
    rules.onnx("Sigmoid", at(Rate.SIGMOID));
    rules.onnx("Swish", at(Rate.SWISH));
    rules.onnx(
        "Gelu",
        op -> apply(op, op.text("approximate").equals("tanh") ? Rate.GELU : Rate.GELU_BY_ERF));
  }

  private static void registerGenerators(CostTable rules) {
    rules.onnx("Constant ConstantOfShape Shape Size", generate(Rate.CAST));
    rules.onnx("Range EyeLike OneHot", generate(COMPARE));
    rules.onnx("AffineGrid", generate(SCALED_ADD.times(3)));
    rules.onnx("HannWindow HammingWindow BlackmanWindow", generate(Rate.SINE));
    rules.onnx("MelWeightMatrix", generate(DIVIDE.then(MAX, MAX)));
    rules.onnx(
        "RandomUniform RandomNormal RandomUniformLike RandomNormalLike", generate(Rate.RANDOM));
    rules.onnx("Bernoulli", at(Rate.RANDOM.then(COMPARE)));

    rules.internal(InternalOp.RANDOM, generate(Rate.RANDOM));
  }

  private static void registerTraining(CostTable rules) {
    Rate scaledStep = SQRT.then(ADD, DIVIDE, SCALED_ADD);
    rules.internal(InternalOp.UNARY_GRAD, op -> apply(op, derivative(op)));
    rules.internal(InternalOp.NLL_GRAD, op -> loopOverFirst(op, SELECT.then(Rate.RECIPROCAL)));
    rules.internal(InternalOp.ACCUMULATE, at(SCALED_ADD));
    rules.internal(InternalOp.ZERO, at(Rate.CAST));
    rules.internal(InternalOp.SGD_UPDATE, op -> apply(op, SCALED_ADD.times(states(op))));
    rules.internal(InternalOp.LAMB_UPDATE, at(SCALED_ADD));
    rules.internal(InternalOp.ADAM_UPDATE, at(SCALED_ADD.times(5).then(scaledStep)));
    rules.internal(
        InternalOp.ADAPTIVE_UPDATE, op -> apply(op, SCALED_ADD.times(states(op)).then(scaledStep)));
  }

  /** The tensors that an optimiser writes. */
  private static long states(Costing op) {
    return op.call().outputs().stream().filter(Optional::isPresent).count();
  }

  private static Rate derivative(Costing op) {
    return switch (op.text("of")) {
      case "Relu", "Exp" -> ADD;
      case "Sigmoid", "Tanh", "Abs", "LeakyRelu", "HardSigmoid" -> ADD.times(3);
      case "Sin", "Cos", "Tan" -> Rate.SINE.then(ADD);
      case "Log", "Sqrt", "Reciprocal" -> DIVIDE.then(ADD);
      // The rest need one transcendental function and a few products.
      default -> Rate.TANH.then(ADD.times(4));
    };
  }

  /** The powers ±0.5, ±1 and 2 are rewritten; only the others call the slow library routine. */
  private static Rate power(List<Double> exponents) {
    double exponent = exponents.size() == 1 ? exponents.getFirst() : Double.NaN;
    if (Math.abs(exponent) == 0.5) {
      return exponent > 0 ? SQRT : Rate.INVERSE_SQRT;
    }
    return exponent == -1 ? Rate.RECIPROCAL : exponent == 1 || exponent == 2 ? NEGATE : Rate.POWER;
  }

  private static void cast(Costing op) {
    loopOverFirst(
        op, op.input(0).integer() || op.output().integer() ? Rate.CAST_INTEGER : Rate.CAST);
  }

  private static CostRule at(Rate rate) {
    return op -> apply(op, rate);
  }

  private static CostRule generate(Rate rate) {
    return op -> {
      Layout layout = op.linear(op.output());
      op.loop(op.type(), layout, rate);
      op.result(0, layout);
    };
  }

  /** For operators whose other inputs are small tables or only give a type. */
  private static void loopOverFirst(Costing op, Rate rate) {
    run(op, op.place(0), rate, TileRuns.ZERO);
  }

  /** Runs where a full-size input already is, and brings the other inputs there. */
  static void apply(Costing op, Rate rate) {
    Operand output = op.output();
    Layout layout = leadingLayout(op);
    TileRuns received = TileRuns.ZERO;
    int widest = output.elementBytes();
    for (int index = 0; index < op.inputCount(); index++) {
      Operand input = op.optionalInput(index).orElse(null);
      if (input == null || input.values().size() == 1) {
        continue;
      }
      widest = Math.max(widest, input.elementBytes());
      if (input.elements() == output.elements()) {
        received = received.plus(align(op, op.place(index, layout), layout));
      } else if (input.rank() <= output.rank()) {
        received =
            received.plus(
                op.broadcastBytes(input.shape(), input.elementBytes(), output.shape(), layout));
      }
    }
    run(op, layout.withElementBytes(widest), rate, received);
  }

  private static void run(Costing op, Layout layout, Rate rate, TileRuns received) {
    if (op.call().fused()) {
      op.continueLoop(op.type(), layout, rate, received);
    } else {
      op.loop(op.type(), layout, rate, received);
    }
    for (int index = 0; index < op.call().outputs().size(); index++) {
      op.result(index, layout);
    }
    op.markElementwise();
  }

  /** The bytes that each tile of {@code onto} must receive of a tensor of the same shape. */
  static TileRuns align(Costing op, Layout operand, Layout onto) {
    if (operand.isAlignedWith(onto)) {
      return TileRuns.ZERO;
    }
    if (operand.innerStride() != onto.innerStride()) {
      op.transpose("operand", operand);
    }
    return onto.withElementBytes(operand.elementBytes()).bytes();
  }

  /** The first full-size input's layout, unless another is spread much better. */
  private static Layout leadingLayout(Costing op) {
    Operand output = op.output();
    Layout best = null;
    for (Optional<Operand> input : op.call().inputs()) {
      Layout layout =
          input.filter(in -> in.elements() == output.elements()).map(Operand::layout).orElse(null);
      if (layout != null && (best == null || 4 * layout.maxElements() < best.maxElements())) {
        best = layout;
      }
    }
    return best != null ? best : op.linear(output);
  }
}
