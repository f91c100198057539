package dev.tilewright.device.exec;

import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/** Native memory for one executor, reused by size and freed at once when it closes. */
final class Pool implements AutoCloseable {
  private static final int ALIGNMENT = 64;

  private final Arena arena = Arena.ofShared();
  private final Map<Long, Deque<MemorySegment>> free = new HashMap<>();

  /** A cell whose contents are undefined. */
  Cell allocate(TensorInfo info) {
    Deque<MemorySegment> spare = free.computeIfAbsent(info.bytes(), _ -> new ArrayDeque<>());
    MemorySegment memory = spare.isEmpty() ? arena.allocate(info.bytes(), ALIGNMENT) : spare.pop();
    return new Cell(NdArray.wrap(info, memory), () -> spare.push(memory));
  }

  Cell zeros(TensorInfo info) {
    Cell cell = allocate(info);
    cell.array.data().fill((byte) 0);
    return cell;
  }

  /** A copy of an array in the given type. */
  Cell copyOf(NdArray array, ElementType type) {
    Cell cell = allocate(array.info().withType(type));
    cell.array.data().copyFrom((array.type() == type ? array : array.cast(type)).data());
    return cell;
  }

  @Override
  public void close() {
    arena.close();
  }
}
