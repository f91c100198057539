package dev.tilewright.compiler.front;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.InternalOp;
import dev.tilewright.device.program.Operator;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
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
          case "Dropout" -> dropout(op, operator, emit);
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
                  emit.cast(
                      emit.op(
                          "Less", draw(emit, a, "uniform", 0, 1, op.input(0).info()), op.input(0)),
                      op.output(0).type()));
          default -> null;
        });
  }

  private List<Tensor> dropout(Op op, Operator operator, Emitter emit) {
    Tensor x = op.input(0);
    Tensor mode =
        operator.opset() < 12
            ? emit.number(ElementType.BOOL, ir.settings().isTraining() ? 1 : 0)
            : op.optionalInput(2);
    Tensor mask = op.optionalOutput(1);
    NdArray knownMode = mode == null ? null : mode.known();
    if (mode == null || (knownMode != null && knownMode.getLong(0) == 0)) {
      return mask == null ? List.of(x) : List.of(x, emit.filled(mask.info(), 1));
    }
    Tensor given = op.optionalInput(1);
    Tensor ratio =
        emit.masked(
            mode,
            given == null
                ? emit.number(ElementType.FLOAT32, operator.attributes().getFloat("ratio", 0.5f))
                : given);
    Tensor keep =
        emit.emit(
            InternalOp.RANDOM.with(site(operator.attributes(), "mask")),
            x.info().withType(ElementType.BOOL),
            seed(),
            ratio);
    Tensor y =
        emit.over(
            emit.masked(keep, x),
            emit.cast(emit.minus(emit.number(ratio.type(), 1), ratio), x.type()));
    return mask == null ? List.of(y) : List.of(y, emit.cast(keep, mask.type()));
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
