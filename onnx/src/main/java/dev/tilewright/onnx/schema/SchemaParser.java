package dev.tilewright.onnx.schema;

import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.proto.AttributeProto.AttributeType;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Parses one block of an operator table. The tables are plain lines, so that starting up parses
 * only the operators in use:
 *
 * <pre>
 * = Gemm 13                      name and first opset, then perhaps "deprecated"
 * in A:T B:T C:T?                ? optional, * any number, ~ any number of any types
 * out Y:T
 * attr alpha:FLOAT=1.0 to:INT!   = default, ! required
 * type T:float16,float32
 * help LAYER Product of two...   family and summary, in the oldest version only
 * </pre>
 */
final class SchemaParser {
  private SchemaParser() {}

  static OpSchema parse(String domain, List<String> block, List<String> oldest) {
    List<String> help = words(oldest, "help");
    List<String> title = words(block, "=");
    Map<String, Set<ElementType>> types = new HashMap<>();
    words(block, "type").forEach(word -> types.put(nameOf(word), elementTypes(detailOf(word))));
    List<OpSchema.AttributeSpec> attributes =
        words(block, "attr").stream().map(SchemaParser::attribute).toList();
    Attributes defaults = Attributes.EMPTY;
    for (OpSchema.AttributeSpec spec : attributes) {
      if (spec.defaultValue().isPresent()) {
        defaults = defaults.with(spec.name(), spec.defaultValue().get());
      }
    }
    return new OpSchema(
        domain,
        title.get(0),
        Integer.parseInt(title.get(1)),
        title.contains("deprecated"),
        help.isEmpty() ? Family.OTHER : Family.valueOf(help.getFirst()),
        help.stream().skip(1).collect(Collectors.joining(" ")),
        words(block, "in").stream().map(SchemaParser::port).toList(),
        words(block, "out").stream().map(SchemaParser::port).toList(),
        attributes,
        defaults,
        Map.copyOf(types));
  }

  private static List<String> words(List<String> block, String key) {
    for (String line : block) {
      if (line.startsWith(key + " ")) {
        return List.of(line.substring(key.length() + 1).split(" ", -1));
      }
    }
    return List.of();
  }

  private static String nameOf(String word) {
    return word.substring(0, word.indexOf(':'));
  }

  private static String detailOf(String word) {
    return word.substring(word.indexOf(':') + 1);
  }

  private static List<String> items(String list) {
    return list.isEmpty() ? List.of() : List.of(list.split(",", -1));
  }

  private static Set<ElementType> elementTypes(String list) {
    Set<ElementType> types = EnumSet.noneOf(ElementType.class);
    items(list).forEach(label -> ElementType.fromLabel(label).ifPresent(types::add));
    return Collections.unmodifiableSet(types);
  }

  private static OpSchema.Port port(String word) {
    String type = detailOf(word);
    OpSchema.Arity arity =
        switch (type.charAt(type.length() - 1)) {
          case '?' -> OpSchema.Arity.OPTIONAL;
          case '*' -> OpSchema.Arity.VARIADIC;
          case '~' -> OpSchema.Arity.MIXED;
          default -> OpSchema.Arity.SINGLE;
        };
    return new OpSchema.Port(
        nameOf(word),
        arity == OpSchema.Arity.SINGLE ? type : type.substring(0, type.length() - 1),
        arity);
  }

  private static OpSchema.AttributeSpec attribute(String word) {
    String[] parts = detailOf(word).split("=", 2);
    AttributeType type = AttributeType.valueOf(parts[0].replace("!", ""));
    Optional<Attribute> fallback =
        parts.length == 2 ? Optional.of(literal(type, parts[1])) : Optional.empty();
    return new OpSchema.AttributeSpec(nameOf(word), type, parts[0].endsWith("!"), fallback);
  }

  private static Attribute literal(AttributeType type, String text) {
    return switch (type) {
      case INT -> Attribute.of(Long.parseLong(text));
      case FLOAT -> Attribute.of(Float.parseFloat(text));
      case INTS -> new Attribute.Ints(items(text).stream().map(Long::valueOf).toList());
      case FLOATS -> new Attribute.Reals(items(text).stream().map(Float::valueOf).toList());
      case STRINGS -> new Attribute.Texts(items(text));
      default -> Attribute.of(text);
    };
  }
}
