package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import java.util.Optional;

/** The forms of a cache of keys or values, which is [batch, head, position, feature]. */
final class Caches {
  private static final int NIBBLE = 4;

  private Caches() {}

  /** Cut, or padded with zeros, to a length along an axis. */
  static Term sized(Term x, int axis, long length) {
    long own = x.dim(axis);
    return own > length
        ? x.slice(axis, 0, length)
        : x.pad(Axes.normalize(axis, x.rank()), 0, length - own);
  }

  /** For each sample, some positions of any sample; they are counted through the whole batch. */
  static Term rows(Term cache, Term positions) {
    return cache.swap(1, 2).reshape(-1, cache.dim(1), cache.dim(3)).gather(0, positions).swap(1, 2);
  }

  /**
   * How a cache holds its numbers: as they are or, with a scale, as 8-bit floats, as signed bytes,
   * or two to an unsigned byte.
   */
  record Format(ElementType type, Optional<Term> scale) {
    Term stored(Term heads) {
      if (scale.isEmpty()) {
        return heads;
      }
      Term steps = heads.over(step(heads));
      return switch (type) {
        case INT8 -> steps.apply("Round").clip(-128, 127).cast(type);
        case UINT8 -> {
          Term pairs = steps.apply("Round").clip(-8, 7).plus(8).regroup(3, heads.dim(3) / 2, 2);
          yield pairs
              .slice(4, 0, 1)
              .plus(1 << NIBBLE, pairs.slice(4, 1, 2))
              .regroup(3, heads.dim(3) / 2)
              .cast(type);
        }
        default -> steps.cast(type);
      };
    }

    Term loaded(Term cache) {
      if (scale.isEmpty()) {
        return cache;
      }
      Term steps =
          type == ElementType.UINT8
              ? BlockQuantised.unpacked(cache, NIBBLE).plus(-8)
              : cache.asFloat();
      return steps.times(step(steps));
    }

    /** One for the tensor, or one for each feature of each head. */
    private Term step(Term heads) {
      Term given = scale.orElseThrow().cast(heads.type());
      return given.shape().elements() == 1
          ? given.reshape(Shape.SCALAR)
          : given.reshape(heads.dim(1), 1, heads.dim(3));
    }
  }
}
