package dev.tilewright.device.settings;

import dev.tilewright.onnx.io.TextFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Settings on disk: NAME.toml beside NAME.onnx, and named variants as NAME.VARIANT.toml. */
public final class SettingsFiles {
  private static final String EXTENSION = ".toml";

  private SettingsFiles() {}

  /** Where a model's default settings are, whether or not the file exists. */
  public static Path beside(Path model) {
    return model.resolveSibling(stem(model) + EXTENSION);
  }

  /** Where a model's named variant is, whether or not the file exists. */
  public static Path variant(Path model, String name) {
    return model.resolveSibling(stem(model) + "." + name + EXTENSION);
  }

  /** The variants that exist beside a model, by name. */
  public static SortedMap<String, Path> variants(Path model) throws IOException {
    Pattern pattern = Pattern.compile(Pattern.quote(stem(model)) + "\\.(.+)\\.toml");
    SortedMap<String, Path> found = new TreeMap<>();
    try (Stream<Path> files = Files.list(model.toAbsolutePath().resolveSibling(""))) {
      files.forEach(
          file -> {
            Matcher name = pattern.matcher(String.valueOf(file.getFileName()));
            if (name.matches()) {
              found.put(name.group(1), file);
            }
          });
    }
    return found;
  }

  /** A model's default settings, or none if it has no such file. */
  public static Settings readBeside(Path model) {
    return Files.exists(beside(model)) ? read(beside(model)) : Settings.DEFAULTS;
  }

  /**
   * Reads a settings file in UTF-8, or in UTF-16 with a byte-order mark.
   *
   * @throws SettingsException naming the file and the cause
   */
  public static Settings read(Path file) {
    try {
      return withTargetFound(Settings.fromToml(TextFiles.read(file)), file);
    } catch (NoSuchFileException e) {
      throw new SettingsException("the settings file " + file + " does not exist", e);

    } catch (IOException | SettingsException e) {
      throw new SettingsException(file + ": " + e.getMessage(), e);
    }
  }

  /** Copies a file that is about to be replaced to a free name ending in .bak, which it returns. */
  public static Path keepCopy(Path file) throws IOException {
    Path copy = file.resolveSibling(file.getFileName() + ".bak");
    for (int number = 2; Files.exists(copy); number++) {
      copy = file.resolveSibling(file.getFileName() + ".bak" + number);
    }
    return Files.copy(file, copy);
  }

  /** Replaces a settings file in one step, so that a failure leaves the old one. */
  public static void write(Path file, Settings settings) throws IOException {
    Path draft = file.resolveSibling("." + file.getFileName() + ".part");
    try {
      Files.writeString(draft, withTargetBeside(settings, file).toToml());
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** A target file that is not in the working directory is looked for beside the settings. */
  private static Settings withTargetFound(Settings settings, Path file) {
    String target = settings.get(DeviceOptions.TARGET);
    File beside = new File(file.toFile().getAbsoluteFile().getParentFile(), target);
    return target.toLowerCase(Locale.ROOT).endsWith(EXTENSION)
            && !new File(target).exists()
            && beside.isFile()
        ? settings.with(DeviceOptions.TARGET, beside.getPath())
        : settings;
  }

  /** The inverse, so that a folder still works when it is moved. */
  private static Settings withTargetBeside(Settings settings, Path file) {
    File target = new File(settings.get(DeviceOptions.TARGET));
    return file.toAbsolutePath().resolveSibling(target.getName()).toFile().equals(target)
        ? settings.with(DeviceOptions.TARGET, target.getName())
        : settings;
  }

  private static String stem(Path model) {
    return String.valueOf(model.getFileName()).replaceFirst("(?i)\\.onnx$", "");
  }
}
