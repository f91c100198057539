package dev.tilewright.onnx.schema;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.model.Domains;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;

/** The signatures of the operators of every {@link OperatorDomain}. */
public final class Schemas {
  /** The newest version of the standard operators in the tables. */
  public static final int LATEST_OPSET = 26;

  private static final List<OperatorDomain> PROVIDERS =
      ServiceLoader.load(OperatorDomain.class, Schemas.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .toList();

  public static final List<String> DOMAINS = PROVIDERS.stream().map(OperatorDomain::name).toList();

  private record Key(String domain, String name) {}

  private static final Map<Key, List<List<String>>> BLOCKS = readBlocks();
  private static final Map<Key, List<OpSchema>> PARSED = new ConcurrentHashMap<>();

  private Schemas() {}

  /** The version of an operator that an opset selects; empty when it does not exist by then. */
  public static Optional<OpSchema> find(String domain, String opType, int opset) {
    for (OpSchema schema : versions(domain, opType).reversed()) {
      if (schema.sinceVersion() <= opset) {
        return Optional.of(schema);
      }
    }
    return Optional.empty();
  }

  /** As {@link #find}, but the first version where the opset is older than the operator. */
  public static Optional<OpSchema> nearest(String domain, String opType, int opset) {
    return find(domain, opType, opset).or(() -> versions(domain, opType).stream().findFirst());
  }

  /** Every version of an operator, oldest first; empty for an unknown operator. */
  public static List<OpSchema> versions(String domain, String opType) {
    Key key = new Key(Domains.normalize(domain), opType);
    List<List<String>> blocks = BLOCKS.get(key);
    if (blocks == null) {
      return List.of();
    }
    return PARSED.computeIfAbsent(
        key,
        _ ->
            blocks.stream()
                .map(block -> SchemaParser.parse(key.domain(), block, blocks.getFirst()))
                .toList());
  }

  /** The operators of a domain that an opset offers, by name, without the deprecated ones. */
  public static List<OpSchema> all(String domain, int opset) {
    return BLOCKS.keySet().stream()
        .filter(key -> key.domain().equals(Domains.normalize(domain)))
        .flatMap(key -> find(domain, key.name(), opset).stream())
        .filter(schema -> !schema.deprecated())
        .toList();
  }

  /** The family of an operator. A vendor's operator shares that of its standard namesake. */
  public static Family family(String opType) {
    return DOMAINS.stream()
        .flatMap(domain -> versions(domain, opType).stream())
        .map(OpSchema::family)
        .findFirst()
        .orElse(Family.OTHER);
  }

  public static List<OperatorDomain> domains() {
    return PROVIDERS;
  }

  private static Map<Key, List<List<String>>> readBlocks() {
    Map<Key, List<List<String>>> blocks = new LinkedHashMap<>();
    for (String domain : DOMAINS) {
      List<String> block = new ArrayList<>();
      for (String line : lines(Domains.label(domain) + ".txt")) {
        if (line.startsWith("=")) {
          block = new ArrayList<>();
          blocks
              .computeIfAbsent(
                  new Key(domain, line.substring(2, line.indexOf(' ', 2))), _ -> new ArrayList<>())
              .add(block);
        }
        block.add(line);
      }
    }
    return blocks;
  }

  private static List<String> lines(String resource) {
    try (InputStream in = requireNonNull(Schemas.class.getResourceAsStream(resource), resource)) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
