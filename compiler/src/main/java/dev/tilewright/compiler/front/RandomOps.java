package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.OpFormula;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;

/**
 * Rewrites Dropout and the random operators to draw from a streamed seed. Their results are then a
 * pure function of their inputs, so recomputing one gives the same mask, and pipelines carry the
 * seed like any other tensor.
 */
final class RandomOps {
  private static final TensorInfo SEED = TensorInfo.of(ElementType.INT32, 2);

  private final Ir ir;
  private int sites;

  RandomOps(Ir ir) {
    this.ir = ir;
  }

  /** The results of an op that was rewritten; empty if it is not random. */
  Optional<List<Tensor>> rewrite(Op op, Operator operator, Emitter emit) {
    if (!operator.isStandard()) {
      return Optional.empty();
    }
    Attributes a = operator.attributes();
    return Optional.ofNullable(
        switch (operator.type()) {
          case "Dropout" ->
              OpFormula.tensors(dropout(new OpFormula(emit, operator, op.inputs(), op.outputs())));
          case "RandomNormal", "RandomNormalLike" ->
              List.of(
                  draw(
                      emit,
                      a,
                      "normal",
                      a.getFloat("mean", 0),
                      a.getFloat("scale", 1),
                      op.output(0).info()));
          case "RandomUniform", "RandomUniformLike" ->
              List.of(
                  draw(
                      emit,
                      a,
                      "uniform",
                      a.getFloat("low", 0),
                      a.getFloat("high", 1) - a.getFloat("low", 0),
                      op.output(0).info()));
          case "Bernoulli" ->
              List.of(
                  Emitter.tensor(
                      emit.term(draw(emit, a, "uniform", 0, 1, op.input(0).info()))
                          .apply("Less", emit.term(op.input(0)))
                          .cast(op.output(0).type())));
          default -> null;
        });
  }

  private List<Term> dropout(OpFormula f) {
    Term x = f.input(0);
    Term mode =
        f.opset() < 12
            ? f.number(ElementType.BOOL, ir.settings().isTraining() ? 1 : 0)
            : f.orAbsent(2);
    if (mode.isAbsent() || mode.value().constant().filter(on -> on.getLong(0) == 0).isPresent()) {
      return f.writes(1) ? List.of(x, f.filled(f.result(1), 1)) : List.of(x);
    }
    float usual = f.attributes().getFloat("ratio", 0.5f);
    Term ratio = mode.select(f.optional(1).orElseGet(() -> f.number(ElementType.FLOAT32, usual)));
    Operator mask = InternalOp.RANDOM.with(site(f.attributes(), "mask"));
    Term keep = f.emit(mask, x.info().withType(ElementType.BOOL), f.term(seed()), ratio);
    Term y = keep.select(x).over(ratio.from(1).cast(x.type()));
    return f.writes(1) ? List.of(y, keep.cast(f.resultType(1))) : List.of(y);
  }

  private Tensor draw(
      Emitter emit,
      Attributes own,
      String distribution,
      float offset,
      float scale,
      TensorInfo result) {
    return emit.emit(
        InternalOp.RANDOM.with(site(own, distribution).with("offset", offset).with("scale", scale)),
        result,
        seed());
  }

  private Attributes site(Attributes own, String distribution) {
    long nodeSeed = own.get("seed").map(Attribute::display).map(String::hashCode).orElse(0);
    return Attributes.EMPTY
        .with("distribution", distribution)
        .with("site", (nodeSeed << 32) + sites++);
  }

  private Tensor seed() {
    return ir.stream(new DataFlow.Input(DataFlow.SEED_STREAM, SEED, false));
  }
}
