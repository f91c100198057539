package dev.tilewright.device.exec;

import dev.tilewright.onnx.tensor.NdArray;
import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;

/** Copies a range of one axis between two arrays that agree in their other axes. */
public final class Blocks {
  private Blocks() {}

  public static void copy(NdArray from, long start, NdArray to, long at, int axis, long length) {
    long outer = from.shape().slice(0, axis).elements();
    long inner = from.shape().slice(axis + 1, from.shape().rank()).elements();
    int bytes = from.type().bits() / Byte.SIZE;
    for (long row = 0; row < outer; row++) {
      long source = (row * from.shape().dim(axis) + start) * inner;
      long target = (row * to.shape().dim(axis) + at) * inner;
      if (bytes > 0) {
        MemorySegment.copy(
            from.data(), source * bytes, to.data(), target * bytes, length * inner * bytes);
      } else {
        LongStream.range(0, length * inner)
            .forEach(i -> to.setBits(target + i, from.getBits(source + i)));
      }
    }
  }
}
