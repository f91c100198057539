package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.infer.Value;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import java.util.Arrays;
import java.util.List;

/** Signal processing and strings. */
final class SignalsAndText {

  private static final Dim REAL_AND_IMAGINARY = Dim.of(2);

  private SignalsAndText() {}

  static void define(Definitions rules) {
    rules.add("BlackmanWindow HammingWindow HannWindow", call -> call.gives(call.scalar(0)));
    rules.add("MelWeightMatrix", call -> call.gives(oneSided(call.scalar(1)), call.scalar(0)));
    rules.add("DFT", SignalsAndText::dft);
    rules.add("STFT", SignalsAndText::stft);
    rules.add(
        "ImageDecoder",
        call ->
            call.gives(
                Dim.unknown(),
                Dim.unknown(),
                Dim.of(
                    call.attributes().getString("pixel_format", "RGB").equals("Grayscale")
                        ? 1
                        : 3)));
    rules.add(
        "StringNormalizer",
        call ->
            call.gives(Dims.replace(call.dims(0, 1, 2), call.dims(0).size() - 1, Dim.unknown())));
    rules.add(
        "StringSplit",
        call -> call.givesEach(List.of(Dims.join(call.dims(0), Dims.unknown(1)), call.dims(0))));
    rules.add(
        "TfIdfVectorizer",
        call ->
            call.gives(
                Dims.replace(
                    call.dims(0, 1, 2),
                    call.dims(0).size() - 1,
                    Dim.of(
                        1
                            + Arrays.stream(call.attributes().getLongs("ngram_indexes"))
                                .max()
                                .orElse(-1)))));
  }

  private static Dim oneSided(Dim length) {
    return Dims.map(length, size -> size / 2 + 1);
  }

  private static List<Value> dft(Call call) {
    List<Dim> dims = call.dimsAtLeast(0, 2);
    int axis =
        call.has(2)
            ? Axes.normalize(call.array(2).getLong(0), dims.size())
            : call.axis(call.opset() < 20 ? 1 : -2, dims.size());
    boolean half = call.attributes().getBoolean("onesided", false);
    boolean toReal = half && call.attributes().getBoolean("inverse", false);
    Dim length =
        call.has(1)
            ? call.scalar(1)
            : toReal ? Dims.map(dims.get(axis), size -> 2 * (size - 1)) : dims.get(axis);
    List<Dim> result = Dims.replace(dims, axis, half && !toReal ? oneSided(length) : length);
    return call.gives(
        Dims.replace(result, dims.size() - 1, toReal ? Dim.of(1) : REAL_AND_IMAGINARY));
  }

  private static List<Value> stft(Call call) {
    List<Dim> signal = call.dims(0, 2, 3);
    Dim frame = call.has(2) ? call.dims(2, 1, 1).get(0) : call.scalar(3);
    Dim step = call.scalar(1);
    Dim frames =
        frame.isFixed() && step.isFixed()
            ? Dims.map(signal.get(1), length -> 1 + (length - frame.size()) / step.size())
            : Dim.unknown();
    return call.gives(
        signal.get(0),
        frames,
        call.attributes().getBoolean("onesided", true) ? oneSided(frame) : frame,
        REAL_AND_IMAGINARY);
  }
}
