package dev.tilewright.onnx.operators.standard;

import dev.tilewright.onnx.infer.Call;
import dev.tilewright.onnx.infer.Definitions;
import dev.tilewright.onnx.infer.Dims;
import dev.tilewright.onnx.ops.Axes;
import dev.tilewright.onnx.tensor.Dim;
import java.util.Arrays;
import java.util.List;

/** Signal processing and strings. */
final class SignalsAndText {
  private static final Dim REAL_AND_IMAGINARY = Dim.of(2);

  private SignalsAndText() {}

  static void define(Definitions ops) {
    ops.shaped("BlackmanWindow HammingWindow HannWindow", call -> List.of(call.scalar(0)));
    ops.shaped("MelWeightMatrix", call -> List.of(oneSided(call.scalar(1)), call.scalar(0)));
    ops.shaped("DFT", SignalsAndText::dft);
    ops.shaped("STFT", SignalsAndText::stft);
    ops.shaped("ImageDecoder", SignalsAndText::image);
    ops.shaped("StringNormalizer", call -> rowsOf(call, Dim.unknown()));
    ops.shaped("TfIdfVectorizer", call -> rowsOf(call, ngrams(call)));
    ops.add(
        "StringSplit",
        call -> call.givesEach(List.of(Dims.join(call.dims(0), Dims.unknown(1)), call.dims(0))));
  }

  private static List<Dim> image(Call call) {
    return Dims.join(
        Dims.unknown(2), Dims.of(call.text("pixel_format").equals("Grayscale") ? 1 : 3));
  }

  private static List<Dim> rowsOf(Call call, Dim length) {
    return Dims.replace(call.dims(0, 1, 2), call.rank(0) - 1, length);
  }

  private static Dim ngrams(Call call) {
    return Dim.of(1 + Arrays.stream(call.ints("ngram_indexes")).max().orElse(-1));
  }

  private static Dim oneSided(Dim length) {
    return Dims.map(length, size -> size / 2 + 1);
  }

  private static List<Dim> dft(Call call) {
    List<Dim> dims = call.dimsAtLeast(0, 2);
    int axis =
        call.has(2)
            ? Axes.normalize(call.array(2).getLong(0), dims.size())
            : call.axis(call.opset() < 20 ? 1 : -2);
    boolean half = call.flag("onesided");
    boolean toReal = half && call.flag("inverse");
    Dim usual = toReal ? Dims.map(dims.get(axis), size -> 2 * (size - 1)) : dims.get(axis);
    Dim length = call.has(1) ? call.scalar(1) : usual;
    List<Dim> result = Dims.replace(dims, axis, half && !toReal ? oneSided(length) : length);
    return Dims.replace(result, dims.size() - 1, toReal ? Dim.of(1) : REAL_AND_IMAGINARY);
  }

  private static List<Dim> stft(Call call) {
    List<Dim> signal = call.dims(0, 2, 3);
    Dim frame = call.has(2) ? call.dims(2, 1, 1).get(0) : call.scalar(3);
    Dim step = call.scalar(1);
    Dim frames =
        frame.isFixed() && step.isFixed()
            ? Dims.map(signal.get(1), length -> 1 + (length - frame.size()) / step.size())
            : Dim.unknown();
    Dim bins = call.flag("onesided") ? oneSided(frame) : frame;
    return List.of(signal.get(0), frames, bins, REAL_AND_IMAGINARY);
  }
}
