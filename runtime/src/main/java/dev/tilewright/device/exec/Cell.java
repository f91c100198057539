package dev.tilewright.device.exec;

import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;

/**
 * An array with a count of its holders. Its contents never change once written, so copies, loads
 * and stashes share it and only computation needs fresh memory.
 */
final class Cell {
  final NdArray array;
  private final Storage storage;

  private static final class Storage {
    final Runnable recycle;
    int holders = 1;
    boolean constant;

    Storage(Runnable recycle) {
      this.recycle = recycle;
    }
  }

  Cell(NdArray array, Runnable recycle) {
    this(array, new Storage(recycle));
  }

  private Cell(NdArray array, Storage storage) {
    this.array = array;
    this.storage = storage;
  }

  /** Another hold on the same elements. */
  Cell share() {
    storage.holders++;
    return this;
  }

  Cell shareAs(Shape shape) {
    return new Cell(share().array.reshape(shape), storage);
  }

  void release() {
    if (--storage.holders == 0 && !storage.constant) {
      storage.recycle.run();
    }
  }

  /** Promises that this memory is never reused, so that kernels may build it in. */
  void markConstant() {
    storage.constant = true;
  }

  boolean isConstant() {
    return storage.constant;
  }
}
