package dev.tilewright.benchmarks.accuracy;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.onnx.io.ModelReader;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A whole model as real IPUs ran it: one row of {@code cases.csv}, with its estimate. */
record PublishedSystem(Row row, Figures estimate) {
  /** What is kept of a profile. */
  record Figures(
      double seconds,
      double fullness,
      boolean fits,
      boolean marginal,
      Map<MemoryCategory, Long> bytes) {}

  static List<PublishedSystem> of(Path folder) {
    return Row.read(folder, "cases").stream().map(row -> estimate(folder, row)).toList();
  }

  private static PublishedSystem estimate(Path folder, Row row) {
    Profile profile =
        Compiler.compile(
                ModelReader.read(folder.resolve(row.text("model"))),
                SettingsFiles.read(folder.resolve(row.text("case") + ".toml")))
            .profile();
    Map<MemoryCategory, Long> bytes = new EnumMap<>(MemoryCategory.class);
    Stream.of(MemoryCategory.values())
        .forEach(category -> bytes.put(category, profile.memory().totalBytes(category)));
    double fullness = (double) profile.memory().maxTileBytes() / profile.target().bytesPerTile();
    return new PublishedSystem(
        row, new Figures(profile.seconds(), fullness, profile.fits(), profile.marginal(), bytes));
  }

  String name() {
    return row.text("case");
  }

  Optional<Comparison> throughput() {
    return row.has("samples_per_s")
        ? Optional.of(
            new Comparison(
                name(),
                "",
                row.real("samples_per_run") / estimate.seconds,
                row.real("samples_per_s")))
        : Optional.empty();
  }

  boolean hasVerdict() {
    return row.has("outcome");
  }

  boolean verdictIsWrong() {
    return hasVerdict() && estimate.fits != row.text("outcome").equals("fits");
  }
}
