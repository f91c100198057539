package dev.tilewright.compiler.autodiff;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.build.NodeBuilder;
import dev.tilewright.onnx.infer.ModelShapes;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.schema.RuleTable;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A line of gradient-cases.txt as a model whose loss is a random weighting of one node's outputs.
 */
record GradientCase(String operator, String line) {
  private static final Pattern OPERAND = Pattern.compile("([a-z])(?:\\[(.*?)])?(?:\\((.*)\\))?");

  static List<GradientCase> all() throws IOException {
    try (var in = GradientCase.class.getResourceAsStream("gradient-cases.txt")) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> !line.startsWith("#"))
          .flatMap(
              line ->
                  Stream.of(line.substring(0, line.indexOf(' ')).split("\\|"))
                      .map(
                          operator ->
                              new GradientCase(operator, line.substring(line.indexOf(' ')))))
          .toList();
    }
  }

  RuleTable.Key key() {
    return new RuleTable.Key(
        operator.startsWith("gc.") ? "ai.graphcore" : "",
        operator.replaceFirst("@.*", "").replace("gc.", ""));
  }

  Model model() {
    SplittableRandom random = new SplittableRandom(7);
    int opset = operator.contains("@") ? Integer.parseInt(operator.replaceFirst(".*@", "")) : 20;
    ModelBuilder b = new ModelBuilder(opset);
    String[] halves = line.split(" : ", -1);
    List<String> operands = new ArrayList<>();
    for (String operand : halves[1].split(" ", -1)) {
      operands.add(operand(b, operand, "w" + operands.size(), random));
    }
    String type = key().type();
    NodeBuilder node = b.custom(key().domain(), type, operands.toArray(String[]::new));
    int outputs = 1;
    for (String attribute : halves[0].strip().split(" ", -1)) {
      String[] pair = attribute.split("=", 2);
      if (pair[0].equals("outputs")) {
        outputs = Integer.parseInt(pair[1]);
      } else if (pair.length == 2) {
        node = node.set(pair[0], attribute(pair[1]));
      }
    }
    List<String> results = node.outputs(outputs);
    ModelShapes shapes = ShapeInference.infer(b.build()).orThrow();
    String loss = b.constant(NdArray.scalar(ElementType.FLOAT32, 0));
    for (String result : type.equals("BatchNormalization") ? results.subList(0, 1) : results) {
      TensorInfo info = shapes.value(result).info().orElseThrow();
      if (info.type().isFloat()) {
        String weighted =
            b.op(
                "Mul",
                b.node("Cast", result).set("to", 1).output(),
                b.constant(
                    NdArray.ofDoubles(
                        ElementType.FLOAT32,
                        info.shape(),
                        random.doubles(info.elements(), -1, 1).toArray())));
        loss =
            b.graphcore(
                    "IdentityLoss",
                    b.op(
                        "Add",
                        loss,
                        b.graphcore("IdentityLoss", weighted).set("reduction", "Sum").output()))
                .set("reduction", "Sum")
                .output();
      }
    }
    b.output(b.node("Identity", loss).output("loss"));
    return b.build();
  }

  private static Attribute attribute(String text) {
    if (text.startsWith("[")) {
      return new Attribute.Ints(
          LongStream.of(longs(text.substring(1, text.length() - 1))).boxed().toList());
    }
    if (text.matches("-?\\d+")) {
      return new Attribute.Int(Long.parseLong(text));
    }
    return text.matches("-?[\\d.]+")
        ? new Attribute.Real(Float.parseFloat(text))
        : new Attribute.Text(text);
  }

  private static String operand(ModelBuilder b, String text, String name, SplittableRandom random) {
    Matcher parts = OPERAND.matcher(text);
    if (!parts.matches()) {
      return "";
    }
    if (parts.group(3) != null) {
      double[] values =
          Stream.of(parts.group(3).split(",")).mapToDouble(Double::parseDouble).toArray();
      ElementType type =
          Map.of(
                  "i",
                  ElementType.INT64,
                  "j",
                  ElementType.INT32,
                  "f",
                  ElementType.FLOAT32,
                  "b",
                  ElementType.BOOL)
              .get(parts.group(1));
      return b.constant(
          NdArray.ofDoubles(
              type,
              parts.group(2) == null ? Shape.of(values.length) : Shape.of(longs(parts.group(2))),
              values));
    }
    Shape shape = Shape.of(longs(parts.group(2)));
    double[] range =
        Map.of(
                "w",
                new double[] {-0.93, 0.9},
                "p",
                new double[] {0.13, 0.95},
                "g",
                new double[] {1.2, 2},
                "h",
                new double[] {-4.83, 4.9})
            .get(parts.group(1));
    // Evenly spaced and shuffled, so that a small step crosses no tie.
    List<Double> values =
        IntStream.range(0, (int) shape.elements())
            .mapToObj(i -> range[0] + (range[1] - range[0]) * (i + 0.37) / shape.elements())
            .collect(Collectors.toList());
    Collections.shuffle(values, random);
    return b.initializer(
        name,
        NdArray.ofDoubles(
            ElementType.FLOAT32, shape, values.stream().mapToDouble(x -> x).toArray()));
  }

  private static long[] longs(String text) {
    return Stream.of(text.split(","))
        .filter(part -> !part.isEmpty())
        .mapToLong(Long::parseLong)
        .toArray();
  }

  @Override
  public String toString() {
    return operator + line;
  }
}
