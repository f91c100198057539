package dev.tilewright.device.target;

import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.Spelling;
import dev.tilewright.device.settings.Toml;
import dev.tilewright.device.settings.ValueKind;
import dev.tilewright.onnx.io.TextFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.toml.TomlMapper;

/**
 * A target of the user's own: a TOML file that names a built-in {@code base} and replaces any of
 * its constants.
 */
public final class TargetFile {
  private static final int FORMAT_VERSION = 1;
  private static final long MAX_FILE_BYTES = 1 << 20;

  /** No clock or link is slower than this many cycles or bytes a second. */
  private static final long LEAST_RATE = 1_000_000;

  /** The constants that may be 0; all others divide something or must exist at all. */
  private static final Pattern MAY_BE_ZERO =
      Pattern.compile(
          "(code|vertices)\\.(?!.*(perPosition|weightLoadBytes)).*|.*(Cycles|Nanos|quarterUnits)");

  private TargetFile() {}

  /** Jackson takes long to start, and most runs use a built-in target. */
  private static final class Lazy {
    static final TomlMapper TOML = new TomlMapper();
  }

  /**
   * The built-in target of that name, or the one in that {@code .toml} file.
   *
   * @throws SettingsException naming what is wrong with the name or the file
   */
  public static Target resolve(String name) {
    if (name.toLowerCase(Locale.ROOT).endsWith(".toml")) {
      return read(Path.of(name));
    }
    return Targets.named(name)
        .orElseThrow(
            () ->
                new SettingsException(
                    "target must be one of "
                        + names()
                        + " or a .toml file, but is '"
                        + name
                        + "'"));
  }

  /** The text of a file that describes {@code target} in full, to start from. */
  public static String toToml(Target target) {
    ObjectNode file = Lazy.TOML.createObjectNode().put("version", FORMAT_VERSION);
    return Lazy.TOML.writeValueAsString(file.setAll(Lazy.TOML.<ObjectNode>valueToTree(target)));
  }

  /** Every number of a target by its key in a file, such as {@code rates.exp.perHalf}. */
  public static Map<String, Number> numbers(Target target) {
    Map<String, Number> numbers = new LinkedHashMap<>();
    collect(Lazy.TOML.valueToTree(target), "", numbers);
    return numbers;
  }

  /**
   * The target with some of its {@link #numbers} replaced.
   *
   * @throws SettingsException for a key or a value that a file could not have either
   */
  public static Target withNumbers(Target target, Map<String, ? extends Number> changed) {
    ObjectNode merged = Lazy.TOML.valueToTree(target);
    merge(changed, merged);
    return Lazy.TOML.treeToValue(merged, Target.class);
  }

  private static void collect(JsonNode table, String prefix, Map<String, Number> numbers) {
    for (Map.Entry<String, JsonNode> entry : table.properties()) {
      if (entry.getValue().isNumber()) {
        numbers.put(prefix + entry.getKey(), entry.getValue().numberValue());
      } else {
        collect(entry.getValue(), prefix + entry.getKey() + ".", numbers);
      }
    }
  }

  private static Target read(Path file) {
    try {
      if (Files.size(file) > MAX_FILE_BYTES) {
        throw new SettingsException("it is far too large to be one");
      }
      String stem = file.getFileName().toString().replaceFirst("(?i)\\.toml$", "");
      return plausible(parse(TextFiles.read(file), stem));
    } catch (IOException e) {
      String reason = Files.exists(file) ? "cannot be read: " + e.getMessage() : "does not exist";
      throw new SettingsException("the target file " + file + " " + reason, e);
    } catch (JacksonException e) {
      String reason =
          e.getCause() instanceof IllegalArgumentException cause
              ? cause.getMessage()
              : e.getOriginalMessage();
      throw new SettingsException("in the target file " + file + ": " + reason, e);
    } catch (SettingsException e) {
      throw new SettingsException("in the target file " + file + ": " + e.getMessage(), e);
    }
  }

  /**
   * The inverse of {@link #toToml}; it throws an unchecked exception for text that is no target.
   */
  public static Target fromToml(String text) {
    return parse(text, "custom");
  }

  private static Target parse(String text, String defaultName) {
    Map<String, Object> given = Toml.parse(text);
    Object version = given.remove("version");
    if (version != null && !version.toString().equals(String.valueOf(FORMAT_VERSION))) {
      throw new SettingsException(
          "it has version " + version + ", but this Tilewright reads version " + FORMAT_VERSION);
    }
    Object baseName = given.remove("base");
    Target base =
        baseName == null
            ? Targets.MK2
            : Targets.named(baseName.toString())
                .orElseThrow(
                    () ->
                        new SettingsException(
                            "base must be one of " + names() + ", but is '" + baseName + "'"));
    ObjectNode merged = Lazy.TOML.<ObjectNode>valueToTree(base).put("name", defaultName);
    merge(given, merged);
    Target target = Lazy.TOML.treeToValue(merged, Target.class);
    if (target.matrixUnit().weightBytesPerUnit() % Float.BYTES != 0) {
      throw new SettingsException("matrixUnit.weightBytesPerUnit must be a multiple of 4");
    }
    return target;
  }

  /** Refuses figures that were surely meant in a larger unit, such as a clock of 1850. */
  private static Target plausible(Target target) {
    numbers(target)
        .forEach(
            (key, number) -> {
              boolean isRate = key.equals("clockHz") || key.endsWith("bytesPerSecond");
              if (isRate && number.longValue() < LEAST_RATE) {
                throw new SettingsException(
                    "%s is %s %s; if you mean %s, write %se%s"
                        .formatted(
                            key,
                            number,
                            key.equals("clockHz") ? "Hz" : "bytes a second",
                            key.equals("clockHz") ? "MHz" : "GB/s",
                            number,
                            key.equals("clockHz") ? 6 : 9));
              }
            });
    if (target.bytesPerTile() <= target.code().stackBytes()) {
      throw new SettingsException(
          "bytesPerTile is %s, which the stack alone exceeds; if you mean KiB, write %s"
              .formatted(target.bytesPerTile(), target.bytesPerTile() * 1024));
    }
    return target;
  }

  private static void merge(Map<String, ?> given, ObjectNode into) {
    given.forEach(
        (key, raw) -> {
          int dot = key.lastIndexOf('.');
          JsonNode table = dot < 0 ? into : into.at("/" + key.substring(0, dot).replace('.', '/'));
          String name = key.substring(dot + 1);
          if (!(table instanceof ObjectNode entries && entries.has(name))) {
            Map<String, Number> known =
                new LinkedHashMap<>(
                    Map.of("name", 0, "base", 0, "architecture", 0, "calibrated", 0));
            collect(into, "", known);
            throw new SettingsException(
                "unknown key '"
                    + key
                    + "'; did you mean '"
                    + Spelling.nearest(key, known.keySet()).orElseThrow()
                    + "'?");
          }
          entries.set(name, checked(key, entries.get(name), raw));
        });
  }

  /** A value of the same kind as the one that it replaces. */
  private static JsonNode checked(String key, JsonNode old, Object raw) {
    if (old.isObject()) {
      throw new SettingsException(key + " is a table; set its entries");
    }
    if (old.isBoolean()) {
      if (!(raw instanceof Boolean)) {
        throw new SettingsException(key + " must be true or false, but is " + raw);
      }
      return Lazy.TOML.valueToTree(raw);
    }
    long least = MAY_BE_ZERO.matcher(key).matches() ? 0 : 1;
    Optional<?> value =
        old.isString()
            ? Optional.of(raw).filter(String.class::isInstance)
            : old.isFloatingPointNumber()
                ? ValueKind.POSITIVE.reader().apply(raw)
                : ValueKind.SIZE.reader().apply(raw).filter(number -> number >= least);
    String expected =
        old.isString()
            ? "text"
            : old.isFloatingPointNumber()
                ? ValueKind.POSITIVE.expected()
                : "a whole number of at least " + least;
    return Lazy.TOML.valueToTree(
        value.orElseThrow(
            () -> new SettingsException(key + " must be " + expected + ", but is " + raw)));
  }

  private static String names() {
    return Targets.all().stream().map(Target::name).collect(Collectors.joining(", "));
  }
}
