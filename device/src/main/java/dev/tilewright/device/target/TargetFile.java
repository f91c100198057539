package dev.tilewright.device.target;

import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.Spelling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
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

  /** The constants that may be 0; all others divide something or must exist at all. */
  private static final Pattern MAY_BE_ZERO =
      Pattern.compile("(code|vertices)\\.(?!.*perPosition).*|.*(Cycles|Nanos|quarterUnits)");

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
    String lines =
        changed.entrySet().stream()
            .map(entry -> entry.getKey() + " = " + entry.getValue())
            .collect(Collectors.joining("\n"));
    ObjectNode merged = Lazy.TOML.valueToTree(target);
    merge(Lazy.TOML.readValue(lines, ObjectNode.class), merged, "");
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
      return parse(Files.readString(file).replaceFirst("^\uFEFF", ""), stem);
    } catch (IOException e) {
      String reason = Files.exists(file) ? "cannot be read as UTF-8 text" : "does not exist";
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
    ObjectNode given = Lazy.TOML.readValue(text, ObjectNode.class);
    JsonNode version = given.remove("version");
    if (version != null && !(version.isInt() && version.intValue() == FORMAT_VERSION)) {
      throw new SettingsException(
          "it has version " + version + ", but this Tilewright reads version " + FORMAT_VERSION);
    }
    JsonNode baseName = given.remove("base");
    Target base =
        baseName == null
            ? Targets.MK2
            : Targets.named(baseName.asString(""))
                .orElseThrow(() -> new SettingsException("base must be one of " + names()));
    ObjectNode merged = Lazy.TOML.<ObjectNode>valueToTree(base).put("name", defaultName);
    merge(given, merged, "");
    Target target = Lazy.TOML.treeToValue(merged, Target.class);
    if (target.matrixUnit().weightBytesPerUnit() % Float.BYTES != 0) {
      throw new SettingsException("matrixUnit.weightBytesPerUnit must be a multiple of 4");
    }
    return target;
  }

  private static void merge(JsonNode given, ObjectNode into, String prefix) {
    for (Map.Entry<String, JsonNode> entry : given.properties()) {
      String key = prefix + entry.getKey();
      JsonNode old = into.get(entry.getKey());
      JsonNode value = entry.getValue();
      if (old == null) {
        String nearest = Spelling.nearest(entry.getKey(), into.propertyNames()).orElseThrow();
        throw new SettingsException(
            "unknown key '" + key + "'; did you mean '" + prefix + nearest + "'?");
      }
      if (old instanceof ObjectNode table && value.isObject()) {
        merge(value, table, key + ".");
      } else {
        check(key, old, value);
        into.set(entry.getKey(), value);
      }
    }
  }

  private static void check(String key, JsonNode old, JsonNode value) {
    long least = MAY_BE_ZERO.matcher(key).matches() ? 0 : 1;
    if (old.isObject()) {
      throw new SettingsException(key + " is a table; set its entries");
    } else if (old.isString() && !value.isString()) {
      throw new SettingsException(key + " must be text, but is " + value);
    } else if (old.isFloatingPointNumber()) {
      if (!(value.isNumber() && value.doubleValue() > 0 && Double.isFinite(value.doubleValue()))) {
        throw new SettingsException(key + " must be a number above 0, but is " + value);
      }
    } else if (old.isNumber()
        && !(value.isIntegralNumber() && value.canConvertToLong() && value.longValue() >= least)) {
      throw new SettingsException(
          key + " must be a whole number of at least " + least + ", but is " + value);
    }
  }

  private static String names() {
    return Targets.all().stream().map(Target::name).collect(Collectors.joining(", "));
  }
}
