package dev.tilewright.onnx.operators.microsoft;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Formula;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.infer.Trait;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Whole loops that generate text, and what Whisper's timestamps need after them. A loop calls its
 * decoder on a cache that grows until the data says stop, so it has no form on an IPU.
 */
final class Generation {
  private static final int MAX_LENGTH = 1;
  private static final int BEAMS = 3;
  private static final int RETURNED = 4;

  private Generation() {}

  static void define(Definitions ops) {
    ops.add(
            "GreedySearch Sampling",
            call -> {
              Dim batch = call.dimsAtLeast(0, 2).getFirst();
              return call.givesEach(
                  List.of(
                      List.of(batch, call.scalar(MAX_LENGTH)), List.of(batch, vocabulary(call))));
            })
        .is(Trait.GENERATION);
    ops.add("BeamSearch WhisperBeamSearch", Generation::ofBeams).is(Trait.GENERATION);
    ops.add("DynamicTimeWarping", call -> call.gives(Dim.of(2), Dim.unknown()));
    ops.add("UnfoldTensor", Generation::ofWindows).as(Generation::windows);
  }

  private static Dim vocabulary(Call call) {
    long size = call.attributes().getLong("vocab_size", -1);
    return size > 0 ? Dim.of(size) : Dim.unknown();
  }

  private static List<Value> ofBeams(Call call) {
    Dim batch = call.dimsAtLeast(0, 2).getFirst();
    Dim returned = call.scalar(RETURNED);
    return call.givesEach(
        List.of(
            List.of(batch, returned, call.scalar(MAX_LENGTH)),
            List.of(batch, returned),
            List.of(Dim.unknown(), batch, call.scalar(BEAMS), vocabulary(call)),
            Dims.join(List.of(batch, returned), Dims.unknown(3)),
            List.of(batch)));
  }

  private static List<Value> ofWindows(Call call) {
    List<Dim> x = call.dimsAtLeast(0, 1);
    int axis = Axes.normalize(call.attributes().getInt("dim", -1), x.size());
    long size = call.attributes().getLong("size");
    long step = call.attributes().getLong("step", 1);
    if (step < 1 || size < 1 || (x.get(axis).isFixed() && x.get(axis).size() < size)) {
      throw new IllegalArgumentException(
          "windows of "
              + size
              + " in steps of "
              + step
              + " do not suit a length of "
              + x.get(axis));
    }
    Dim count = Dims.map(x.get(axis), length -> (length - size) / step + 1);
    return call.gives(Dims.join(Dims.replace(x, axis, count), Dims.of(size)));
  }

  /** The windows along an axis, with each one's elements last. */
  private static Term windows(Formula f) {
    Term x = f.input(0);
    int axis = Axes.normalize(f.attributes().getInt("dim", -1), x.rank());
    long size = f.attributes().getLong("size");
    long step = f.attributes().getLong("step", 1);
    Term positions =
        f.range(f.result(0).shape().dim(axis))
            .times((double) step)
            .unsqueeze(1)
            .plus(f.range(size));
    return x.gather(axis, positions)
        .transpose(
            LongStream.rangeClosed(0, x.rank())
                .map(i -> i == x.rank() ? axis + 1 : i > axis ? i + 1 : i)
                .toArray());
  }
}
