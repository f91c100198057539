package dev.tilewright.editor.text;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.schema.OpSchema;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What operators' inputs and attributes mean, and the values of those with fixed choices. */
public final class OperatorHelp {
  private record Entry(String meaning, List<String> choices) {}

  /** The name is {@code Operator.name} where an operator gives it a meaning of its own. */
  private record Key(String domain, String name) {}

  private static final Map<Key, Entry> ENTRIES = read();

  private OperatorHelp() {}

  /** The meaning of each input and then each attribute that has one. */
  public static Map<String, String> of(OpSchema operator) {
    Map<String, String> help = new LinkedHashMap<>();
    Stream.concat(
            operator.inputs().stream().map(OpSchema.Port::name),
            operator.attributes().stream().map(OpSchema.AttributeSpec::name))
        .forEach(name -> find(operator, name).ifPresent(entry -> help.put(name, entry.meaning())));
    return help;
  }

  /** None if an attribute may have any value of its type. */
  public static List<String> choices(OpSchema operator, String attribute) {
    return find(operator, attribute).map(Entry::choices).orElse(List.of()).stream()
        .filter(
            choice ->
                !choice.contains("@")
                    || operator.sinceVersion() >= Integer.parseInt(choice.replaceFirst(".*@", "")))
        .filter(
            choice ->
                !choice.contains("<")
                    || operator.sinceVersion() < Integer.parseInt(choice.replaceFirst(".*<", "")))
        .map(choice -> choice.replaceFirst("[@<].*", ""))
        .toList();
  }

  /** Other domains use the common names in other senses, so they get only entries of their own. */
  private static Optional<Entry> find(OpSchema operator, String name) {
    return Stream.of(
            operator.name() + "." + name,
            name,
            name.replaceFirst(".*?(_scales?|_zero_points?|_token_id)$", "*$1"))
        .flatMap(key -> Stream.ofNullable(ENTRIES.get(new Key(operator.domain(), key))))
        .findFirst();
  }

  private static Map<Key, Entry> read() {
    try (InputStream in =
        requireNonNull(OperatorHelp.class.getResourceAsStream("operator-help.txt"))) {
      Map<Key, Entry> entries = new HashMap<>();
      String domain = "";
      for (String line : new String(in.readAllBytes(), StandardCharsets.UTF_8).lines().toList()) {
        if (line.startsWith("[")) {
          domain = line.substring(1, line.length() - 1);
        } else if (!line.isBlank() && !line.startsWith("#")) {
          List<String> parts = List.of(line.split(" \\| ", -1));
          var entry =
              new Entry(
                  parts.get(1),
                  parts.size() < 3 ? List.of() : List.of(parts.get(2).split(" ", -1)));
          for (String name : parts.getFirst().split(" ", -1)) {
            entries.put(new Key(domain, name), entry);
          }
        }
      }
      return entries;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
