package dev.tilewright.app.cli;

import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag that says how tightly a search may pack a tile. */
final class Headroom {
  @Option(
      names = "--headroom",
      paramLabel = "SHARE",
      description =
          "Keep this share of each tile free. By default as much as keeps the result from being marginal; 0 packs to the last byte.")
  @Nullable Double given;

  OptionalDouble share() {
    return given == null ? OptionalDouble.empty() : OptionalDouble.of(given);
  }
}
