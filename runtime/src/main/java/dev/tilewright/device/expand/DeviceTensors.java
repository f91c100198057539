package dev.tilewright.device.expand;

import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.List;

/** The ops on tensors as the device holds them: carried state and quantised values. */
final class DeviceTensors {
  private DeviceTensors() {}

  /** The device keeps a ring, and moves nothing when the oldest positions drop out. */
  static Term writeState(Formula f) {
    int axis = f.axis(0);
    long dropped = f.integer("dropped");
    Term kept = f.input(0).slice(axis, dropped, f.input(0).dim(axis));
    if (f.flag("append")) {
      return f.concat(axis, List.of(kept, f.input(1)));
    }
    Term moved = kept.pad(axis, 0, dropped);
    return f.optional(3)
        .map(full -> full.choose(moved, f.input(0)))
        .orElse(moved)
        .along("TensorScatter", axis, f.input(1), f.orAbsent(2));
  }

  static Term fakeQuantise(Formula f) {
    return f.input(0)
        .apply("QuantizeLinear", f.input(1), f.input(2))
        .apply("DequantizeLinear", f.input(1), f.input(2));
  }

  static Term unpack(Formula f) {
    Term bytes = f.input(0).cast(ElementType.INT32).unsqueeze(-1);
    Term fields =
        f.concat(-1, List.of(bytes.apply("Mod", bytes.number(16)), bytes.over(bytes.number(16))))
            .reshape(f.result(0).shape());
    return f.resultType(0).isSignedInteger()
        ? fields.above(7).choose(fields.plus(-16), fields)
        : fields;
  }
}
