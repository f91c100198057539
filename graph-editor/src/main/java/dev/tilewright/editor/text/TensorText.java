package dev.tilewright.editor.text;

import dev.tilewright.onnx.build.InitialValues;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.ElementRange;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The elements of a tensor as text. */
public final class TensorText {
  private TensorText() {}

  public static String element(NdArray values, long index) {
    ElementType type = values.type();
    if (type == ElementType.FLOAT64) {
      return Double.toString(values.getDouble(index));
    }
    if (type.isFloat()) {
      return Float.toString((float) values.getDouble(index));
    }
    return type == ElementType.UINT64
        ? Long.toUnsignedString(values.getLong(index))
        : Long.toString(values.getLong(index));
  }

  /** The coordinates of an element, such as {@code [0, 3]}. */
  public static String position(Shape shape, long index) {
    long[] strides = shape.strides();
    return Arrays.toString(
        IntStream.range(0, shape.rank())
            .mapToLong(axis -> index / strides[axis] % shape.dim(axis))
            .toArray());
  }

  /**
   * Sets an element. A real is rounded to the type; a number that the type cannot hold is refused.
   */
  public static void set(NdArray values, long index, String text) {
    ElementType type = values.type();
    if (type.isFloat()) {
      ElementRange.set(values, index, Units.parse(text));
      return;
    }
    boolean huge = type == ElementType.UINT64 && text.strip().matches("\\d{19,20}");
    ElementRange.set(
        values,
        index,
        huge ? new BigDecimal(text.strip()) : BigDecimal.valueOf(Units.parseWhole(text)));
  }

  /** A tensor of the values in a text. One value fills all of it, and none leaves zeros. */
  public static NdArray parse(TensorInfo info, String text) {
    List<String> items =
        (info.type().isFloat()
                ? AttributeText.reals(text)
                : AttributeText.reals(text.replace(",", " ")))
            .toList();
    if (items.size() > 1 && items.size() != info.elements()) {
      throw new IllegalArgumentException(
          "The shape holds "
              + Units.counted(info.elements(), "value")
              + ", but "
              + items.size()
              + " were given.");
    }
    NdArray values = NdArray.zeros(info);
    for (long i = 0; i < values.size() && !items.isEmpty(); i++) {
      if (i < items.size()) {
        set(values, i, items.get((int) i));
      } else {
        values.setBits(i, values.getBits(0));
      }
    }
    return values;
  }

  /** Reals spread about zero, scaled down by the number of inputs as a layer's weights are. */
  public static NdArray random(TensorInfo info) {
    return InitialValues.uniform(info, InitialValues.fanIn(info.shape()), new SplittableRandom());
  }

  /** The least, mean and greatest of the finite elements, and how many are not finite. */
  public static String statistics(NdArray values) {
    DoubleSummaryStatistics finite =
        LongStream.range(0, values.size())
            .mapToDouble(values::getDouble)
            .filter(Double::isFinite)
            .summaryStatistics();
    String odd =
        finite.getCount() == values.size()
            ? ""
            : " · " + (values.size() - finite.getCount()) + " not finite";
    return Units.counted(values.size(), "value")
        + (finite.getCount() == 0
            ? ""
            : String.format(
                Locale.ROOT,
                " · least %.5g · mean %.5g · greatest %.5g",
                finite.getMin(),
                finite.getAverage(),
                finite.getMax()))
        + odd;
  }
}
