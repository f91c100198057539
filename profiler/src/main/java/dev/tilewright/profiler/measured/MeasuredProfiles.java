package dev.tilewright.profiler.measured;

import dev.tilewright.device.poplar.Bridge;
import dev.tilewright.device.poplar.Scratch;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.onnx.model.ModelException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Opens Poplar's text summaries, the output of the libpva script, and through that script {@code
 * profile.pop}.
 */
public final class MeasuredProfiles {
  private static final String SCRIPT_OUTPUT = ".pva.json";
  private static final int SNIFFED_BYTES = 64;

  private MeasuredProfiles() {}

  /**
   * Whether a file is meant to be one of these, by its name or, if the script wrote it, its first
   * bytes.
   */
  public static boolean recognises(Path file) {
    return isNamed(file, ".txt") || isNamed(file, ".pop") || isScriptOutput(file);
  }

  /**
   * Reads a file. What it lacks is {@link Profile#absent}.
   *
   * @throws ModelException naming the file and what is wrong with it
   * @throws PoplarException when a {@code profile.pop} needs an SDK that is not there, or the
   *     script fails
   */
  public static Profile read(Path file) {
    return read(file, Bridge.system());
  }

  /** As {@link #read(Path)}, reaching the SDK through a given bridge. */
  public static Profile read(Path file, Bridge bridge) {
    return readAll(file, bridge).getFirst();
  }

  /** Every profile in a file, as a log can hold several summaries. */
  public static List<Profile> readAll(Path file, Bridge bridge) {
    try {
      if (isNamed(file, ".pop")) {
        Path existing = file.toRealPath();
        try (var scratch = new Scratch()) {
          Path converted = scratch.path().resolve("profile" + SCRIPT_OUTPUT);
          bridge.convertProfile(existing, converted);
          return List.of(ScriptOutput.read(converted));
        }
      }
      return isScriptOutput(file)
          ? List.of(ScriptOutput.read(file))
          : fromSummaries(new String(Files.readAllBytes(file), StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw ModelException.cannot("read", file, e);
    } catch (Malformed | ArithmeticException e) {
      throw new ModelException(
          "Cannot read " + file + " as a profile of Poplar's: " + e.getMessage(), "");
    }
  }

  /** Reads the text of a summary that is in no file. It is empty when the text has no figures. */
  public static Optional<Profile> ofSummary(String text) {
    try {
      return Optional.of(fromSummaries(text).getFirst());
    } catch (Malformed | ArithmeticException noFigures) {
      return Optional.empty();
    }
  }

  private static List<Profile> fromSummaries(String text) {
    List<String> all = TextSummary.split(text);
    return IntStream.range(0, all.size())
        .mapToObj(i -> new TextSummary(all.get(i)).numbered(i + 1, all.size()).profile())
        .toList();
  }

  /**
   * A measurement with its ops tied by name to the nodes of an estimate, and its run taken to be
   * the same.
   */
  public static Profile matchedTo(Profile measured, Profile estimate) {
    return NodeMatching.apply(measured, estimate);
  }

  private static boolean isScriptOutput(Path file) {
    if (isNamed(file, SCRIPT_OUTPUT)) {
      return true;
    }
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(SNIFFED_BYTES), StandardCharsets.ISO_8859_1)
          .contains('"' + ScriptOutput.FORMAT + '"');
    } catch (IOException unreadable) {
      return false;
    }
  }

  private static boolean isNamed(Path file, String ending) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(ending);
  }
}
