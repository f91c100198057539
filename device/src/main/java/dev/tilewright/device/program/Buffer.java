package dev.tilewright.device.program;

import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One tensor of a program.
 *
 * @param id its index in {@link Program#buffers}
 * @param dynamic whether its shape depends on data; the unknown dimensions are then given as 1
 * @param mapping its spread over the tiles of its tile set; none when it is off chip or has no
 *     bytes of its own
 * @param bytes those of the mapping, which takes long to add them up
 * @param initial its value before the first run; a persistent buffer without one starts at zero or
 *     is written by the set-up
 */
public record Buffer(
    int id,
    String name,
    TensorInfo info,
    boolean dynamic,
    Role role,
    Home home,
    TileMapping mapping,
    TileRuns bytes,
    Alias alias,
    @Nullable Initial initial) {

  /** Whether a buffer shares its bytes with another, named by its id. */
  public sealed interface Alias {
    Alias NONE = new None();

    /** It has bytes of its own. */
    record None() implements Alias {}

    /** It reads the other buffer's bytes, which must live as long as it does. */
    record ViewOf(int buffer) implements Alias {}

    /**
     * It is written over the other buffer; reading that one, or a view of it, afterwards is a
     * fault.
     */
    record Overwrites(int buffer) implements Alias {}
  }

  /**
   * A value that is fetched only when a session starts.
   *
   * @param name the initialiser under which a checkpoint stores it
   * @param whole the type and shape of the tensor on the device, before any sharding
   * @param sharded whether each replica holds only its part of the flattened tensor, padded with
   *     zeros
   * @param splitAxis the axis along which the ranks of a tensor-parallel group each hold a part, or
   *     {@link #UNSPLIT}; replicas shard that part
   */
  public record Initial(
      String name, TensorInfo whole, boolean sharded, Supplier<NdArray> data, int splitAxis) {
    public static final int UNSPLIT = -1;

    public Initial(String name, TensorInfo whole, boolean sharded, Supplier<NdArray> data) {
      this(name, whole, sharded, data, UNSPLIT);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return id;
  }

  @Override
  public String toString() {
    return name;
  }
}
