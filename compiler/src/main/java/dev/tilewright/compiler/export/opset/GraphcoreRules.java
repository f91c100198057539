package dev.tilewright.compiler.export.opset;

import dev.tilewright.onnx.model.Attributes;

/** PopART's own operators, which go as they are but for what its reader will not default. */
final class GraphcoreRules {
  private static final Attributes PRINT_FORMAT =
      Attributes.EMPTY
          .with("summariseThreshold", 1000)
          .with("edgeItems", 3)
          .with("maxLineWidth", 75)
          .with("digits", 8)
          .with("floatFormat", 0)
          .with("separator", ' ')
          .with("openBracket", '[')
          .with("closeBracket", ']');

  private GraphcoreRules() {}

  static void register(Rules rules) {
    rules.graphcore("PrintTensor", r -> r.keep(PRINT_FORMAT.withAll(r.attributes()), r.inputs()));
    rules.graphcore(
        "GroupNormalization", r -> r.graphcore(r.type(), r.attributes(), 3, r.inputs()));
    rules.graphcore("Sort", r -> r.graphcore(r.type(), r.attributes(), 2, r.inputs()));
  }
}
