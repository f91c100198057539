package dev.tilewright.compiler;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A line of runtime-cases.txt or reference-cases.txt as a model of one node, whose first operand is
 * an input and whose others are stored.
 *
 * @param results those that the line gives, or empty if ONNX Runtime's kernel is to give them
 */
record RuntimeCase(String operator, String line, String results) {
  private static final Pattern OPERAND = Pattern.compile("([a-z])\\[(.*?)](?:\\((.*)\\))?");
  private static final Map<String, ElementType> TYPES =
      Map.ofEntries(
          Map.entry("f", ElementType.FLOAT32),
          Map.entry("p", ElementType.FLOAT32),
          Map.entry("e", ElementType.FLOAT8E4M3FN),
          Map.entry("m", ElementType.FLOAT8E8M0),
          Map.entry("u", ElementType.UINT8),
          Map.entry("s", ElementType.INT8),
          Map.entry("n", ElementType.UINT4),
          Map.entry("h", ElementType.INT16),
          Map.entry("j", ElementType.INT32),
          Map.entry("i", ElementType.INT64),
          Map.entry("b", ElementType.BOOL));

  static List<RuntimeCase> all() throws IOException {
    List<RuntimeCase> cases = new ArrayList<>();
    for (String file : List.of("runtime-cases.txt", "reference-cases.txt")) {
      try (var in = RuntimeCase.class.getResourceAsStream(file)) {
        new String(in.readAllBytes(), StandardCharsets.UTF_8)
            .lines()
            .filter(line -> !line.startsWith("#"))
            .flatMap(RuntimeCase::parse)
            .forEach(cases::add);
      }
    }
    return cases;
  }

  static Stream<RuntimeCase> parse(String line) {
    String[] sides = line.substring(line.indexOf(' ')).split(" => ", 2);
    return Stream.of(line.substring(0, line.indexOf(' ')).split("\\|"))
        .map(operator -> new RuntimeCase(operator, sides[0], sides.length == 2 ? sides[1] : ""));
  }

  /** The line's results, by output. */
  Map<String, NdArray> given() {
    Iterator<String> texts = List.of(results.split(" ")).iterator();
    return model().graph().outputs().stream()
        .collect(Collectors.toMap(ValueInfo::name, _ -> operand(texts.next(), null)));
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
