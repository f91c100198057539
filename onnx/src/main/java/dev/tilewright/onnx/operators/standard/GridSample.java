package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.function.Function;

/** GridSample as a weighted sum of gathers, one for each corner around a point. */
final class GridSample {
  /** For every point of the grid, a row of the flattened image and its share of the result. */
  private record Tap(Term row, Term weight) {
    Tap and(Tap other) {
      return new Tap(row.plus(other.row), weight.times(other.weight));
    }
  }

  private GridSample() {}

  static List<Dim> shape(Call call) {
    List<Dim> grid = call.dimsAtLeast(1, 3);
    return Dims.join(call.dimsAtLeast(0, 3).subList(0, 2), grid.subList(1, grid.size() - 1));
  }

  static Term apply(Formula r) {
    r.require(!r.text("mode").endsWith("cubic"), "cubic sampling");
    r.require(!r.text("padding_mode").equals("reflection"), "reflection");
    Term x = r.input(0);
    int spatial = x.rank() - 2;
    Shape image = x.shape().slice(2, x.rank());
    long batch = x.dim(0);
    long points = r.result(0).shape().slice(2, x.rank()).elements();
    Term grid = r.input(1).reshape(batch, points, spatial);
    Term firstRows =
        r.table(
            TensorInfo.of(ElementType.INT32, batch, 1, 1), n -> (double) (n * image.elements()));

    List<Tap> corners = List.of();
    for (int axis = 0; axis < spatial; axis++) {
      // The grid lists the innermost axis first.
      Term coordinate = grid.slice(2, spatial - 1L - axis, (long) spatial - axis);
      List<Tap> taps = along(r, coordinate, image.dim(axis), image.strides()[axis]);
      corners =
          axis == 0
              ? taps
              : corners.stream().flatMap(corner -> taps.stream().map(corner::and)).toList();
    }
    Term rows =
        x.reshape(batch, x.dim(1), image.elements())
            .transpose(0, 2, 1)
            .reshape(batch * image.elements(), x.dim(1));
    Function<Tap, Term> share =
        tap ->
            rows.gather(0, tap.row().plus(firstRows).reshape(batch, points))
                .times(tap.weight().cast(x.type()));
    Term sum = corners.stream().map(share).reduce(Term::plus).orElseThrow();
    return sum.transpose(0, 2, 1).reshape(r.result(0).shape());
  }

  /** The pixels that a coordinate between -1 and 1 draws on along one axis. */
  private static List<Tap> along(Formula r, Term coordinate, long length, long stride) {
    double last = length - 1.0;
    double extent = r.flag("align_corners") ? last : length;
    Term at = coordinate.times(extent / 2).plus(last / 2);
    if (r.text("padding_mode").equals("border")) {
      at = at.clip(0, last);
    }
    if (r.text("mode").equals("nearest")) {
      return List.of(tap(at.apply("Round"), at.number(1), last, stride));
    }
    Term below = at.apply("Floor");
    Term share = at.minus(below);
    return List.of(
        tap(below, share.from(1), last, stride), tap(below.plus(1), share, last, stride));
  }

  /** A pixel outside the image reads the nearest one inside, with no weight. */
  private static Tap tap(Term pixel, Term weight, double last, long stride) {
    Term inside = pixel.clip(0, last);
    return new Tap(
        inside.cast(ElementType.INT32).times((double) stride),
        weight.times(inside.equalTo(pixel).cast(weight.type())));
  }
}
