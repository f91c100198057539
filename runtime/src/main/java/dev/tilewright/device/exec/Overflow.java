package dev.tilewright.device.exec;

import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Tells an overflow in float16 from an infinity that was there before, as in an attention mask. */
final class Overflow {
  private static final ValueLayout.OfShort HALF =
      ValueLayout.JAVA_SHORT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
  private static final int MAGNITUDE = 0x7fff;
  private static final int INFINITY = 0x7c00;

  private Overflow() {}

  static boolean happened(NdArray result, Supplier<List<NdArray>> operands) {
    return result.type() == ElementType.FLOAT16
        && hasInfinity(result)
        && operands.get().stream().noneMatch(Overflow::hasInfinity);
  }

  private static boolean hasInfinity(NdArray array) {
    if (array.type() != ElementType.FLOAT16) {
      return array.type().isFloat()
          && LongStream.range(0, array.size()).anyMatch(i -> Double.isInfinite(array.getDouble(i)));
    }
    MemorySegment data = array.data();
    boolean found = false;
    for (long i = 0; i < array.size(); i++) {
      found |= (data.getAtIndex(HALF, i) & MAGNITUDE) == INFINITY;
    }
    return found;
  }
}
