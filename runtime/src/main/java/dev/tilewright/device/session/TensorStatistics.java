package dev.tilewright.device.session;

import dev.tilewright.onnx.tensor.NdArray;
import java.util.Locale;

/**
 * A summary of a tensor's elements. The range and the moments are those of the finite ones, and NaN
 * if there are none.
 */
public record TensorStatistics(
    long count, long nans, long infinities, double min, double max, double mean, double deviation) {

  public static TensorStatistics of(NdArray array) {
    long finite = 0;
    long nans = 0;
    double min = Double.NaN;
    double max = Double.NaN;
    double mean = 0;
    double squares = 0;
    for (long i = 0; i < array.size(); i++) {
      double x = array.getDouble(i);
      nans += Double.isNaN(x) ? 1 : 0;
      if (Double.isFinite(x)) {
        min = finite == 0 ? x : Math.min(min, x);
        max = finite == 0 ? x : Math.max(max, x);
        double step = x - mean;
        mean += step / ++finite;
        squares += step * (x - mean);
      }
    }
    return new TensorStatistics(
        array.size(),
        nans,
        array.size() - finite - nans,
        min,
        max,
        finite == 0 ? Double.NaN : mean,
        Math.sqrt(squares / finite));
  }

  public boolean isFinite() {
    return nans == 0 && infinities == 0;
  }

  @Override
  public String toString() {
    String values =
        count == 0
            ? "empty"
            : count == 1 && isFinite()
                ? String.format(Locale.ROOT, "%.6g", mean)
                : String.format(Locale.ROOT, "min %.6g, mean %.6g, max %.6g", min, mean, max);
    return values
        + (nans > 0 ? ", " + nans + " NaN" : "")
        + (infinities > 0 ? ", " + infinities + " infinite" : "");
  }
}
