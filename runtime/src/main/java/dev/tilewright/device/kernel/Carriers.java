package dev.tilewright.device.kernel;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxValue;
import ai.onnxruntime.OrtException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;

/**
 * Passes tensors to and from ONNX Runtime, whose Java API lacks several types; those travel in
 * another and are cast inside.
 */
final class Carriers {
  private Carriers() {}

  static ElementType of(ElementType type) {
    return switch (type) {
      case FLOAT32, FLOAT64, FLOAT16, BFLOAT16, INT8, INT16, INT32, INT64, UINT8, BOOL -> type;
      case UINT16 -> ElementType.INT16;
      case UINT32 -> ElementType.INT32;
      case UINT64 -> ElementType.INT64;
      case INT4, UINT4, INT2, UINT2 -> ElementType.INT8;
      case UNDEFINED, STRING, COMPLEX64, COMPLEX128 ->
          throw new KernelException("tensors of " + type.label() + " cannot be run");
      default -> ElementType.FLOAT32;
    };
  }

  /** Whether the carrier holds the same bits, so that no conversion is needed. */
  static boolean isFree(ElementType type) {
    return of(type).bits() == type.bits();
  }

  /** A tensor over the array's own memory. */
  static OnnxTensor wrap(NdArray array) throws OrtException {
    if (array.info().bytes() > Integer.MAX_VALUE) {
      throw new KernelException(
          "a tensor of " + array.info() + " is past the 2 GiB that one kernel operand may have");
    }
    OnnxJavaType type =
        switch (of(array.type())) {
          case FLOAT32 -> OnnxJavaType.FLOAT;
          case FLOAT64 -> OnnxJavaType.DOUBLE;
          default -> OnnxJavaType.valueOf(of(array.type()).name());
        };
    return OnnxTensor.createTensor(
        OnnxRuntime.environment(),
        array.data().asByteBuffer().order(ByteOrder.nativeOrder()),
        array.shape().dims(),
        type);
  }

  /** A copy of a result that ONNX Runtime allocated. */
  static NdArray unwrap(OnnxValue value) {
    if (!(value instanceof OnnxTensor tensor) || tensor.getInfo().type == OnnxJavaType.STRING) {
      throw new KernelException(
          "its result is not a tensor of numbers; to leave it out, set anchors.NAME = \"All\" for the outputs that you want");
    }
    String name = tensor.getInfo().onnxType.name().replace("ONNX_TENSOR_ELEMENT_DATA_TYPE_", "");
    ElementType type =
        name.equals("FLOAT")
            ? ElementType.FLOAT32
            : name.equals("DOUBLE") ? ElementType.FLOAT64 : ElementType.valueOf(name);
    NdArray array = NdArray.zeros(TensorInfo.of(type, tensor.getInfo().getShape()));
    if (array.size() > 0) {
      array.data().copyFrom(MemorySegment.ofBuffer(tensor.getByteBuffer()));
    }
    return array;
  }
}
