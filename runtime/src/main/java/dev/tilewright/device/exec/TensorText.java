package dev.tilewright.device.exec;

import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.Locale;
import java.util.StringJoiner;

/**
 * What PrintTensor prints: the shape, and the elements in order with the middle of a long tensor
 * left out.
 */
final class TensorText {
  private TensorText() {}

  static String of(NdArray array, Attributes format) {
    long edge =
        array.size() > format.getLong("summariseThreshold", 1000)
            ? format.getLong("edgeItems", 3)
            : array.size();
    StringJoiner text =
        new StringJoiner(
            Character.toString(format.getInt("separator", ' ')),
            array.info() + " " + Character.toString(format.getInt("openBracket", '[')),
            Character.toString(format.getInt("closeBracket", ']')));
    for (long i = 0; i < array.size(); i++) {
      if (i == edge && i < array.size() - edge) {
        text.add("...");
        i = array.size() - edge - 1;
      } else {
        text.add(
            array.type().isFloat()
                ? String.format(
                    Locale.ROOT,
                    "%." + Math.max(1, format.getInt("digits", 8)) + "g",
                    array.getDouble(i))
                : String.valueOf(array.getLong(i)));
      }
    }
    return text.toString();
  }
}
