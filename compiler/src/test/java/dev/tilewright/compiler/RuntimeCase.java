package dev.tilewright.compiler;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A line of runtime-cases.txt as a model of one node, whose first operand is an input and whose
 * others are stored.
 */
record RuntimeCase(String operator, String line) {
  private static final Pattern OPERAND = Pattern.compile("([a-z])\\[(.*?)](?:\\((.*)\\))?");
  private static final Map<String, ElementType> TYPES =
      Map.of(
          "f",
          ElementType.FLOAT32,
          "p",
          ElementType.FLOAT32,
          "u",
          ElementType.UINT8,
          "s",
          ElementType.INT8,
          "n",
          ElementType.UINT4,
          "h",
          ElementType.INT16,
          "j",
          ElementType.INT32,
          "i",
          ElementType.INT64,
          "b",
          ElementType.BOOL);

  static List<RuntimeCase> all() throws IOException {
    try (var in = RuntimeCase.class.getResourceAsStream("runtime-cases.txt")) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> !line.startsWith("#"))
          .flatMap(
              line ->
                  Stream.of(line.substring(0, line.indexOf(' ')).split("\\|"))
                      .map(
                          operator -> new RuntimeCase(operator, line.substring(line.indexOf(' ')))))
          .toList();
    }
  }

  /** Null where one is omitted. */
  List<NdArray> operands() {
    SplittableRandom random = new SplittableRandom(5);
    return Stream.of(line.split(" : ", -1)[1].split(" "))
        .map(text -> operand(text, random))
        .toList();
  }

  Map<String, NdArray> inputs() {
    return Map.of("x0", operands().getFirst());
  }

  Model model() {
    ModelBuilder b = new ModelBuilder(24);
    List<String> names = new ArrayList<>();
    for (NdArray operand : operands()) {
      names.add(
          operand == null
              ? ""
              : names.isEmpty()
                  ? b.input("x0", TensorType.of(operand.info()))
                  : b.initializer("x" + names.size(), operand));
    }
    NodeBuilder node =
        b.custom(
            operator.startsWith("ms.") ? Domains.MICROSOFT : "",
            operator.replace("ms.", ""),
            names.toArray(String[]::new));
    List<String> wanted = List.of("0");
    for (String attribute : line.split(" : ", -1)[0].strip().split(" ", -1)) {
      String[] pair = attribute.split("=", 2);
      if (pair[0].equals("outputs")) {
        wanted = List.of(pair[1].split(",", -1));
      } else if (pair.length == 2) {
        node = node.set(pair[0], attribute(pair[1]));
      }
    }
    String[] outputs = new String[Integer.parseInt(wanted.getLast()) + 1];
    Arrays.fill(outputs, "");
    wanted.forEach(index -> outputs[Integer.parseInt(index)] = "y" + index);
    node.outputs(outputs).stream().filter(name -> !name.isEmpty()).forEach(b::output);
    return b.build();
  }

  private static Attribute attribute(String text) {
    if (text.startsWith("[")) {
      List<String> items = List.of(text.substring(1, text.length() - 1).split(",", -1));
      return text.contains(".")
          ? new Attribute.Reals(items.stream().map(Float::valueOf).toList())
          : new Attribute.Ints(items.stream().map(Long::valueOf).toList());
    }
    return text.matches("-?\\d+")
        ? Attribute.of(Long.parseLong(text))
        : text.matches("-?[\\d.]+") ? Attribute.of(Float.parseFloat(text)) : Attribute.of(text);
  }

  private static NdArray operand(String text, SplittableRandom random) {
    Matcher parts = OPERAND.matcher(text);
    if (!parts.matches()) {
      return null;
    }
    ElementType type = TYPES.get(parts.group(1));
    NdArray array =
        NdArray.zeros(
            TensorInfo.of(
                type,
                Stream.of(parts.group(2).split(","))
                    .filter(part -> !part.isEmpty())
                    .mapToLong(Long::parseLong)
                    .toArray()));
    String[] given = parts.group(3) == null ? new String[0] : parts.group(3).split(",", -1);
    for (int i = 0; i < array.size(); i++) {
      array.setDouble(
          i,
          given.length > 0
              ? Double.parseDouble(given[i % given.length])
              : type.isFloat()
                  ? (text.startsWith("p")
                      ? random.nextDouble(0.01, 0.03)
                      : random.nextDouble(-1, 1))
                  : random.nextInt(1 << Math.min(8, type.bits()))
                      - (type.isSignedInteger() ? 128 : 0));
    }
    return array;
  }

  @Override
  public String toString() {
    return operator + line;
  }
}
