package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.schema.OpSchema;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;
import java.util.Set;

/** What PopART 3 accepts: its share of opset 11, its own operators, and the IPU's element types. */
final class Vocabulary {
  static final int OPSET = 11;

  private static final Set<String> IMPLEMENTED =
      words(
          """
          Abs Acos Acosh Add And ArgMax ArgMin Asin Asinh Atan Atanh AveragePool BatchNormalization Cast
          Ceil Clip Concat ConstantOfShape Conv ConvTranspose Cos Cosh CumSum DepthToSpace Div Dropout Elu
          Equal Erf Exp Expand Flatten Floor GRU Gather Gemm GlobalAveragePool GlobalMaxPool Greater
          HardSigmoid Identity InstanceNormalization IsInf IsNaN LRN LSTM LeakyRelu Less Log LogSoftmax
          MatMul Max MaxPool Mean Min Mod Mul Neg Not OneHot Or PRelu Pad Pow RNN RandomNormal
          RandomUniform Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean
          ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape Resize RoiAlign Round
          ScatterElements Selu Shrink Sigmoid Sign Sin Sinh Slice Softmax Softplus Softsign SpaceToDepth
          Split Sqrt Sub Sum Tan Tanh ThresholdedRelu Tile TopK Transpose Where
          """);

  /** PopART narrows the 64-bit integers to 32 bits. */
  private static final Set<String> TYPES =
      words("bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32");

  private Vocabulary() {}

  /** Refuses a standard operator that PopART lacks, or operands that opset 11 does not give it. */
  static OpSchema require(String type, List<Term> inputs) {
    OpSchema schema =
        Schemas.find("", type, OPSET)
            .filter(_ -> IMPLEMENTED.contains(type))
            .orElseThrow(
                () ->
                    new Unsupported(
                        "PopART has no "
                            + type
                            + ", and there is no rule to build it from other operators",
                        "Replace the node, or compute it outside the model."));
    for (int i = 0; i < inputs.size(); i++) {
      Term input = inputs.get(i);
      if (!input.isAbsent()) {
        requireType(input.type());
        OpSchema.Port port =
            schema
                .input(i)
                .orElseThrow(() -> new Unsupported(type + " takes fewer inputs at opset 11"));
        if (!schema.allowedTypes(port).contains(input.type())) {
          throw new Unsupported(
              type + " does not take " + input.type().label() + " at opset 11",
              "Cast its input to float32 or int32.");
        }
      }
    }
    return schema;
  }

  static boolean implementsOperator(String type) {
    return IMPLEMENTED.contains(type);
  }

  static boolean hasType(ElementType type) {
    return TYPES.contains(type.label());
  }

  static void requireType(ElementType type) {
    if (!hasType(type)) {
      throw new Unsupported(
          "PopART's standard operators do not compute in " + type.label(),
          "Use float32, float16 or an integer type.");
    }
  }

  static Set<String> words(String text) {
    return Set.of(text.strip().split("\\s+"));
  }
}
