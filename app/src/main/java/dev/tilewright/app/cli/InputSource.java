package dev.tilewright.app.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** Where a run's inputs come from. */
final class InputSource {
  @Option(
      names = "--inputs",
      paramLabel = "[NAME=]FILE",
      description =
          "An .npz, .npy or .pb file, or example:shapes. Repeatable. A lone tensor goes to the input of its name, or else to the next one.")
  List<String> files = new ArrayList<>();

  @Option(
      names = "--random-inputs",
      description = "Fill the inputs that no file gives with seeded random values.")
  boolean random;
}
