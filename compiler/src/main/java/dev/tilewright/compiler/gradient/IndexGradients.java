package dev.tilewright.compiler.gradient;

import dev.tilewright.device.program.InternalOp;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.operators.graphcore.Regions;
import java.util.ArrayList;
import java.util.List;

/** Gradients of the gathers and scatters. */
final class IndexGradients {
  private IndexGradients() {}

  /** A scatter operator with its indices, and the gather that reads the same positions. */
  private record Addressing(String family, Attributes axis, Term indices) {
    Term gather(Term from) {
      return from.apply("Gather" + family, axis, indices);
    }

    Term scatter(Term into, Term values, String reduction) {
      return into.apply("Scatter" + family, axis.with("reduction", reduction), indices, values);
    }
  }

  static void addTo(GradientRules rules) {
    rules.unary("Gather", b -> b.dx(InternalOp.GATHER_GRAD, axisOf(b, 0), b.input(1), b.dy()));
    rules.unary("GatherElements", b -> elements(b).scatter(zeros(b), b.dy(), "add"));
    rules.unary("GatherND", IndexGradients::gatherNd);
    rules.unary("TopK", b -> zeros(b).along("ScatterElements", b.axis(-1), b.y(1), b.dy()));
    rules.onnx("ScatterElements Scatter", b -> scatter(b, elements(b), "none", 0, 2));
    rules.onnx("ScatterND", b -> scatter(b, tuples(b.input(1)), "none", 0, 2));
    rules.graphcore(
        "ScatterReduce",
        b ->
            scatter(
                b,
                new Addressing("Elements", axisOf(b, -1), Regions.scatterIndices(b)),
                "sum",
                2,
                0));
  }

  private static Addressing elements(Backward b) {
    return new Addressing("Elements", axisOf(b, 0), b.input(1));
  }

  private static Addressing tuples(Term indices) {
    return new Addressing("ND", Attributes.EMPTY, indices);
  }

  private static Term zeros(Backward b) {
    return b.filled(b.x().info(), 0);
  }

  private static void scatter(
      Backward b, Addressing at, String usualReduction, int target, int updates) {
    Term values = b.input(updates);
    switch (b.attributes().getString("reduction", usualReduction)) {
      case "max", "min" -> {
        b.give(target, () -> b.input(target).equalTo(b.y()).select(b.dy()));
        b.give(updates, () -> values.equalTo(at.gather(b.y())).select(at.gather(b.dy())));
      }
      case "mul" -> {
        b.give(target, () -> at.scatter(b.dy(), values, "mul"));
        b.give(updates, () -> at.gather(b.dy().times(b.y())).over(values));
      }
      case "none" -> {
        b.give(target, () -> at.scatter(b.dy(), b.filled(values.info(), 0), "none"));
        b.give(updates, () -> at.gather(b.dy()));
      }
      default -> {
        b.give(target, b::dy);
        b.give(updates, () -> at.gather(b.dy()));
      }
    }
  }

  /**
   * ScatterND has no batch axes, so each index tuple is prefixed with its own position along them.
   */
  private static Term gatherNd(Backward b) {
    Term zeros = zeros(b);
    Term indices = b.input(1);
    List<Term> parts = new ArrayList<>();
    for (int axis = 0; axis < b.attributes().getInt("batch_dims", 0); axis++) {
      parts.add(b.positions(indices, axis).expand(indices.shape().withDim(-1, 1)));
    }
    parts.add(indices);
    return tuples(b.concat(indices.rank() - 1, parts)).scatter(zeros, b.dy(), "add");
  }

  private static Attributes axisOf(Backward b, int fallback) {
    return Attributes.EMPTY.with("axis", b.axis(fallback));
  }
}
