package dev.tilewright.device.settings;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Names the usual slips in a TOML file, where the parser says only that it met an unknown token.
 */
final class TomlSlips {
  private static final String CURLY = "[\\u2018-\\u201F\\u00AB\\u00BB]";
  private static final Pattern ENTRY = Pattern.compile("\\s*([^=#]+?)\\s*=\\s*(.*?)\\s*(\\s#.*)?");

  private TomlSlips() {}

  static boolean hasCurlyQuotes(String value) {
    return value.matches(CURLY + ".*" + CURLY);
  }

  /** The message for a fault that the parser met in a line, counted from 1. */
  static String explain(String text, int number, String parsersWords) {
    List<String> lines = text.lines().toList();
    // The parser reports a value that is cut short, or a repeated key, at the token after it.
    for (int at = Math.min(number, lines.size()); at >= Math.max(1, number - 1); at--) {
      Optional<String> cause = cause(lines.get(at - 1));
      if (cause.isPresent()) {
        return "not valid TOML at line " + at + ": " + cause.get();
      }
    }
    return "not valid TOML" + (number > 0 ? " at line " + number : "") + ": " + parsersWords;
  }

  private static Optional<String> cause(String line) {
    if (line.isBlank() || line.strip().startsWith("#")) {
      return Optional.empty();
    }
    if (line.strip().startsWith("```")) {
      return Optional.of("``` belongs to Markdown; remove the lines that have it");
    }
    if (line.matches("[^#]*" + CURLY + ".*")) {
      return Optional.of("it has curly quotes; write " + line.replaceAll(CURLY, "\"").strip());
    }
    if (line.matches("[^#\"']*[\\u00A0\\u202F\\u200B\\u3000].*")) {
      return Optional.of("it has a non-breaking or invisible space; type an ordinary one");
    }
    if (line.matches("\\s*(//|;).*|[^\"'#]*\\s//.*")) {
      return Optional.of("a comment starts with #");
    }
    Matcher entry = ENTRY.matcher(line);
    if (entry.matches()) {
      return Optional.ofNullable(ofEntry(entry.group(1), entry.group(2)));
    }
    return line.matches("\\s*[\\w.]+\\s*[:\\s]\\s*\\S.*")
        ? Optional.of("a key and its value are joined by =")
        : Optional.empty();
  }

  private static @Nullable String ofEntry(String key, String value) {
    String write = "write " + key + " = ";
    if (value.isEmpty()) {
      return key + " has no value";
    }
    if (!key.matches("(\\s*([\\w-]+|\"[^\"]*\"|'[^']*')\\s*\\.?)++") && key.contains(".")) {
      int dot = key.indexOf('.') + 1;
      return "a name with other signs than letters and digits needs quotes: write "
          + key.substring(0, dot)
          + Toml.key(key.substring(dot))
          + " = "
          + value;
    }
    if (value.matches("(?i)true|false") && !value.matches("true|false")) {
      return write + value.toLowerCase(Locale.ROOT) + ", in small letters";
    }
    if (value.matches("-?\\d+,\\d+")) {
      return "a number has a decimal point and no commas, and a list is in brackets: "
          + write
          + value.replace(',', '.')
          + ", "
          + value.replace(",", "")
          + " or ["
          + value
          + "]";
    }
    if (value.matches("\\(?\\s*\\d+(\\s*[,x×]\\s*\\d+)+\\s*\\)?")) {
      return "a list is in brackets: "
          + write
          + "["
          + value.replaceAll("[()\\s]", "").replaceAll("[,x×]", ", ")
          + "]";
    }
    if (value.matches("\\.\\d+|\\d+\\.")) {
      return "a decimal point has a digit on each side: " + write + Double.parseDouble(value);
    }
    if (value.matches("\"[^\"]*\\\\[^\"]*\"")) {
      return "a backslash between double quotes starts an escape: "
          + write
          + value.replace('"', '\'');
    }
    if (value.matches("\"[^\"]*|'[^']*")) {
      return "the quotes round the value of " + key + " are not closed";
    }
    if (value.matches(".*[,;]") && !value.startsWith("[")) {
      return "an entry ends with its value: " + write + value.substring(0, value.length() - 1);
    }
    if (value.matches("[\\d.,_ ]*\\d\\s*(?!e\\d)[\\p{L}%/]+")) {
      return "a number has no unit, so the " + value + " of " + key + " must be written out";
    }
    if (value.matches("[\\p{L}/_~.].*") && !value.matches("true|false|inf|nan")) {
      return "text needs quotes: " + write + Toml.literal(value);
    }
    return null;
  }
}
