package dev.tilewright.compiler.vertex;

import static java.lang.Math.ceilDiv;

import dev.tilewright.device.target.Target;

/** Tile cycles of the data-moving and reducing vertices that every operator family uses. */
public record VertexCycles(Target target) {

  /** Receiving {@code bytes} from other tiles, without the barrier. */
  public long exchange(long bytes) {
    Target.Exchange fabric = target.exchange();
    return bytes == 0 ? 0 : fabric.latencyCycles() + (long) Math.ceil(bytes / fabric.rate());
  }

  /** Converting between float and half. */
  public long cast(long elements) {
    return target.vertices().launch().cast() + ceilDiv(elements, 2);
  }

  /** Copying or zeroing contiguous memory. */
  public long copy(long bytes) {
    return target.vertices().launch().copy()
        + ceilDiv(bytes, target.matrixUnit().loadBytesPerCycle());
  }

  /** Adding one vector to another in place. */
  public long accumulate(long elements, Precision precision) {
    return target.vertices().launch().accumulate()
        + perWorker(elements, precision.vectorWidth(), 2);
  }

  /** Copying {@code bytes} that are contiguous only in pieces of {@code pieceBytes}. */
  public long rearrange(long bytes, long pieceBytes) {
    double perByte = pieceBytes % 8 == 0 ? 0.44 : pieceBytes % 4 == 0 ? 3.13 : 5.15;
    return target.vertices().launch().rearrange() + (long) (bytes * perByte);
  }

  /** Transposing {@code elements} in the 16 by 16 blocks that channel groups form. */
  public long transpose(long elements, Precision precision) {
    int side = 16;
    long perBlock =
        precision == Precision.FLOAT
            ? 11 + (side / 2) * (3 + 3 * side / 2)
            : 12 + (side / 4) * (7 + side);
    long perWorker = ceilDiv(elements * perBlock, (long) side * side * target.workers());
    return target.workers() * (30 + perWorker);
  }

  /** Summing {@code depth} partial results, received side by side, for each of {@code outputs}. */
  public long reducePartials(long outputs, long depth, Precision partials) {
    int accumulators = 2 * partials.vectorWidth();
    return 33
        + 20L * target.workers()
        + perWorker(outputs, accumulators, target.vertices().reduce().partial() * depth + 8);
  }

  /** A loop over vectors of {@code width} elements, shared between the workers. */
  public long perWorker(long elements, int width, long cyclesPerVector) {
    int workers = target.workers();
    return workers * cyclesPerVector * ceilDiv(elements, (long) workers * width);
  }
}
