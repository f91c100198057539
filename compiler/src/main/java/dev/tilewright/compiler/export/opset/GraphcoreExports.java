package dev.tilewright.compiler.export.opset;

/** PopART's own operators, which go as they are but for what its reader will not default. */
final class GraphcoreExports {

  private GraphcoreExports() {}

  static void register(Rules rules) {
    rules.graphcore("PrintTensor", r -> r.keep(r.defaults().withAll(r.attributes()), r.inputs()));
    rules.graphcore(
        "GroupNormalization", r -> r.graphcore(r.type(), r.attributes(), 3, r.inputs()));
    rules.graphcore("Sort", r -> r.graphcore(r.type(), r.attributes(), 2, r.inputs()));
  }
}
