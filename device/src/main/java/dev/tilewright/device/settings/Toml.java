package dev.tilewright.device.settings;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.dataformat.toml.TomlMapper;

/** TOML as flat maps from dotted keys to values. */
public final class Toml {
  private static final TomlMapper MAPPER = new TomlMapper();
  private static final Pattern BARE_KEY = Pattern.compile("[A-Za-z0-9_-]+");

  private Toml() {}

  /**
   * Reads a document.
   *
   * @throws SettingsException with the line at fault and, for a usual slip, its cause
   */
  public static Map<String, Object> parse(String text) {
    Map<String, Object> flat = new LinkedHashMap<>();
    try {
      flatten("", MAPPER.readValue(text, Map.class), flat);
    } catch (JacksonException e) {
      throw new SettingsException(
          TomlSlips.explain(
              text,
              e.getLocation() == null ? 0 : e.getLocation().getLineNr(),
              e.getOriginalMessage()),
          e);
    }
    return flat;
  }

  /** A value as typed on a command line, where strings need no quotes. */
  static Object parseValue(String text) {
    String value = text.strip();
    if (TomlSlips.hasCurlyQuotes(value)) {
      throw new SettingsException(
          value + " has curly quotes; write it with straight ones, or none");
    }
    if (!value.startsWith("[") && !value.startsWith("\"") && !value.startsWith("'")) {
      return value;
    }
    return parse("value = " + value).getOrDefault("value", value);
  }

  private static void flatten(String prefix, Map<?, ?> table, Map<String, Object> flat) {
    table.forEach(
        (key, value) -> {
          if (value instanceof Map<?, ?> inner) {
            flatten(prefix + key + ".", inner, flat);
          } else if (flat.put(prefix + key, value) != null) {
            throw new SettingsException(prefix + key + " is set twice");
          }
        });
  }

  static String key(String name) {
    return BARE_KEY.matcher(name).matches() ? name : quote(name);
  }

  static String literal(Object value) {
    return value instanceof Number || value instanceof Boolean || value instanceof List<?>
        ? plain(value)
        : quote(plain(value));
  }

  static String plain(Object value) {
    return switch (value) {
      case List<?> list ->
          list.stream().map(Toml::literal).collect(Collectors.joining(", ", "[", "]"));
      case Double x when x.isInfinite() -> x > 0 ? "inf" : "-inf";
      case Enum<?> constant -> ValueKind.spell(constant);
      default -> value.toString();
    };
  }

  private static String quote(String text) {
    StringBuilder out = new StringBuilder("\"");
    text.codePoints()
        .forEach(
            c -> {
              if (c < ' ' || c == 0x7f) {
                out.append("\\u").append(String.format("%04x", c));
              } else {
                out.append(c == '"' || c == '\\' ? "\\" : "").appendCodePoint(c);
              }
            });
    return out.append('"').toString();
  }
}
