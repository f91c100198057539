package dev.tilewright.benchmarks.accuracy;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.io.ModelReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Every comparison that a folder of measurements allows.
 *
 * @param cycles against Poplar's cycle counts
 * @param memory against Poplar's total bytes
 * @param matmuls microseconds against hardware
 * @param networks samples per second against hardware
 */
record Results(
    List<ErrorGroup> cycles,
    List<ErrorGroup> memory,
    List<Comparison> matmuls,
    List<Network> networks) {

  /**
   * A whole model on hardware.
   *
   * @param packed whether the measurement packed several short sequences into a row
   */
  record Network(Comparison throughput, boolean fits, boolean packed) {}

  private record Run(Row row, Layer.Estimate estimate) {
    Comparison compare(long estimated, String column) {
      return new Comparison(row.text("name"), row.target(), (double) estimated, row.real(column));
    }
  }

  /** Networks are compared only if {@code models} has {@code NAME/model.onnx} for them. */
  static Results of(Path folder, Optional<Path> models) {
    List<Run> matmul = run(folder, "matmul");
    List<Run> training = run(folder, "matmul_training");
    List<Run> conv = run(folder, "conv");
    List<Run> pooling = run(folder, "pooling");
    List<Run> other = run(folder, "other_ops");
    return new Results(
        present(
            cycles("Matmul", matmul),
            cycles("Matmul training", training),
            cycles("Convolution training", conv),
            cycles("Pooling", pooling),
            cycles("Reduction", ofOp(other, "reduce")),
            cycles("Embedding", ofOp(other, "embedding")),
            cycles("LSTM and GRU", ofOp(other, "lstm|gru"))),
        present(memory("Matmul", matmul), memory("Convolution training", conv)),
        Row.read(folder, "matmul_hardware").stream().map(Results::matmul).toList(),
        Row.read(folder, "models").stream()
            .flatMap(row -> models.flatMap(path -> network(row, path)).stream())
            .toList());
  }

  private static List<Run> run(Path folder, String file) {
    return Row.read(folder, file).stream().map(row -> new Run(row, Layer.estimate(row))).toList();
  }

  private static List<Run> ofOp(List<Run> runs, String pattern) {
    return runs.stream().filter(run -> run.row.text("op").matches(pattern)).toList();
  }

  private static List<ErrorGroup> present(ErrorGroup... groups) {
    return Stream.of(groups).filter(group -> !group.comparisons().isEmpty()).toList();
  }

  private static ErrorGroup cycles(String title, List<Run> runs) {
    return new ErrorGroup(
        title, runs.stream().map(run -> run.compare(run.estimate.cycles(), "cycles")).toList());
  }

  private static ErrorGroup memory(String title, List<Run> runs) {
    return new ErrorGroup(
        title,
        runs.stream()
            .map(
                run ->
                    run.compare(run.estimate.profile().memory().totalBytes(), "total_memory_bytes"))
            .toList());
  }

  private static Comparison matmul(Row row) {
    String name =
        "%s × %s × %s, %s"
            .formatted(row.text("m"), row.text("k"), row.text("n"), row.text("dtype"));
    double microseconds = Layer.estimate(row).cycles() / row.real("clock_mhz");
    return new Comparison(name, row.target(), microseconds, row.real("microseconds"));
  }

  /** The measured runs hide their host transfers behind compute, so those are left out. */
  private static Optional<Network> network(Row row, Path models) {
    String name = row.text("model").equals("bert") ? "bert-base" : row.text("model");
    Path file = models.resolve(name).resolve("model.onnx");
    if (!Files.exists(file) || !row.text("precision").equals("FP16")) {
      return Optional.empty();
    }
    Settings settings =
        Settings.DEFAULTS
            .with(DeviceOptions.TARGET, row.target())
            .with("precision", "half")
            .with("partialsType", "half")
            .with("dims.batch", row.text("batch"));
    boolean packed = row.text("packed_sequences").equals("yes");
    if (packed) {
      String length = row.text("input_shapes_at_batch_1").replaceFirst("^1x(\\d+).*", "$1");
      settings = settings.with("dims.sequence", length);
    }
    if (row.has("available_memory_proportion")) {
      settings =
          settings.with("availableMemoryProportion", row.text("available_memory_proportion"));
    }
    Profile profile = Compiler.compile(ModelReader.read(file), settings).profile();
    double seconds =
        (double) (profile.cycles().total() - profile.cycles().io()) / profile.target().clockHz();
    Comparison throughput =
        new Comparison(
            name + ", batch " + row.text("batch"),
            row.target(),
            row.real("batch") / seconds,
            row.real("samples_per_s"));
    return Optional.of(new Network(throughput, profile.fits(), packed));
  }
}
