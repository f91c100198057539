package dev.tilewright.editor.text;

import static java.util.stream.Collectors.joining;

import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.proto.AttributeProto.AttributeType;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementRange;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Attributes as they are typed in a field. Lists are separated by spaces, commas or semicolons. */
public final class AttributeText {
  private AttributeText() {}

  /** Whether values of a type can be typed. */
  public static boolean isTyped(AttributeType type) {
    return switch (type) {
      case INT, FLOAT, STRING, INTS, FLOATS, STRINGS -> true;
      default -> false;
    };
  }

  public static String format(Attribute value) {
    return switch (value) {
      case Attribute.Ints(List<Long> values) -> join(values);
      case Attribute.Reals(List<Float> values) -> join(values);
      case Attribute.Texts(List<String> values) -> join(values);
      default -> value.display();
    };
  }

  /** Reads a value of a type, or throws an {@link IllegalArgumentException} that says why not. */
  public static Attribute parse(AttributeType type, String text) {
    return switch (type) {
      case INT -> new Attribute.Int(Units.parseWhole(text));
      case FLOAT -> new Attribute.Real(ElementRange.toFloat(Units.parse(text)));
      case STRING -> new Attribute.Text(text);
      case INTS -> new Attribute.Ints(items(text, "[\\s,;×]+").map(Units::parseWhole).toList());
      case FLOATS ->
          new Attribute.Reals(
              reals(text).map(item -> ElementRange.toFloat(Units.parse(item))).toList());
      case STRINGS -> new Attribute.Texts(items(text, "\\s*[,;]\\s*").toList());
      default -> throw new IllegalArgumentException("A " + type + " attribute cannot be typed.");
    };
  }

  /** Reads a shape such as {@code batch, 3, 224, 224}, where {@code ?} is an unknown size. */
  public static List<Dim> parseShape(String text) {
    return items(text.strip().equals("scalar") ? "" : text, "[\\s,;×]+|(?<=\\d)x(?=\\d)")
        .map(AttributeText::dimension)
        .toList();
  }

  public static String formatShape(List<Dim> dims) {
    return join(dims);
  }

  /**
   * Splits a list of reals. A comma between digits is a decimal comma, as in {@code 0,5 1,5},
   * unless the text has decimal points or is a run such as {@code 1,2,3}.
   */
  public static Stream<String> reals(String text) {
    boolean commasSeparate =
        text.contains(".") || Pattern.compile(",\\d+,\\d").matcher(text).find();
    return items(text, commasSeparate ? "[\\s,;]+" : ",?[\\s;]+");
  }

  private static Dim dimension(String text) {
    if (text.equals("?")) {
      return new Dim.Unknown();
    }
    if (Character.isLetter(text.charAt(0)) || text.charAt(0) == '_') {
      return new Dim.Symbolic(1, List.of(text));
    }
    long size = Units.parseWhole(text);
    if (size < 0) {
      throw new IllegalArgumentException(
          "A size cannot be negative. Write a name or ? for one that varies.");
    }
    return new Dim.Fixed(size);
  }

  private static Stream<String> items(String text, String separator) {
    return Pattern.compile(separator)
        .splitAsStream(text.strip().replaceAll("^\\[|]$", ""))
        .filter(item -> !item.isEmpty());
  }

  private static String join(List<?> values) {
    return values.stream().map(Object::toString).collect(joining(", "));
  }
}
