package dev.tilewright.onnx.edit;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.cfg.CoercionAction;
import tools.jackson.databind.cfg.CoercionInputShape;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.InvalidTypeIdException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.NamedType;
import tools.jackson.databind.type.LogicalType;

/**
 * Edit scripts: a JSON array of edits, which is version 1 of the format, or {@code {"version": 1,
 * "edits": [...]}}. A faulty script fails with a {@link ModelException} that says which edit.
 */
public final class EditScript {
  private static final int VERSION = 1;

  private static final List<Class<?>> KINDS = List.of(Edit.class.getPermittedSubclasses());
  private static final JsonMapper JSON = mapper(Path.of(""));

  private EditScript() {}

  /** The name in scripts: {@code RenameTensor} is {@code rename-tensor}. */
  static String nameOf(Class<?> kind) {
    return kind.getSimpleName().replaceAll("(?<=.)([A-Z])", "-$1").toLowerCase(Locale.ROOT);
  }

  /** Binds edits to their record components. An unknown field is an error, never ignored. */
  private static JsonMapper mapper(Path folder) {
    JsonFactory factory =
        JsonFactory.builder()
            // Pasted weights make long strings.
            .streamReadConstraints(
                StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
            .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();
    JsonMapper.Builder builder =
        JsonMapper.builder(factory)
            .addModule(ScriptValues.module(folder))
            .registerSubtypes(
                KINDS.stream()
                    .map(kind -> new NamedType(kind, nameOf(kind)))
                    .toArray(NamedType[]::new))
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_VALUES)
            .disable(
                MapperFeature.ALLOW_COERCION_OF_SCALARS,
                MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
            .withCoercionConfig(
                LogicalType.Textual,
                text ->
                    Stream.of(
                            CoercionInputShape.Integer,
                            CoercionInputShape.Float,
                            CoercionInputShape.Boolean)
                        .forEach(shape -> text.setCoercion(shape, CoercionAction.Fail)))
            .changeDefaultNullHandling(_ -> JsonSetter.Value.construct(Nulls.FAIL, Nulls.FAIL));
    for (Class<?> optional : List.of(Optional.class, Change.class)) {
      builder.withConfigOverride(
          optional,
          override ->
              override
                  .setNullHandling(JsonSetter.Value.construct(Nulls.SET, Nulls.SET))
                  .setInclude(
                      JsonInclude.Value.construct(
                          optional == Change.class
                              ? JsonInclude.Include.NON_EMPTY
                              : JsonInclude.Include.NON_ABSENT,
                          JsonInclude.Include.ALWAYS)));
    }
    return builder.build();
  }

  /** Reads a script in UTF-8 or UTF-16. Files that it names are relative to its folder. */
  public static List<Edit> read(Path file) {
    try {
      return parse(
          file.toString(), Files.readAllBytes(file), file.toAbsolutePath().resolveSibling(""));
    } catch (IOException e) {
      throw ModelException.cannot("read", file, e);
    }
  }

  public static List<Edit> parse(String json) {
    return parse("The script", json.getBytes(StandardCharsets.UTF_8), Path.of(""));
  }

  private static List<Edit> parse(String source, byte[] json, Path folder) {
    JsonMapper reader = folder.equals(Path.of("")) ? JSON : mapper(folder);
    List<Edit> edits = new ArrayList<>();
    for (JsonNode line : linesOf(source, tree(source, json))) {
      try {
        edits.add(
            Optional.ofNullable(reader.treeToValue(line, Edit.class))
                .orElseThrow(() -> new IllegalArgumentException("it is null")));
      } catch (JacksonException | IllegalArgumentException | ModelException e) {
        throw new ModelException(
            source + ", edit " + (edits.size() + 1) + ": " + explain(e, line), "", e);
      }
    }
    return edits;
  }

  /** Jackson's complaint in the script's own terms. */
  private static String explain(RuntimeException failure, JsonNode line) {
    if (!(failure instanceof JacksonException complaint)) {
      return String.valueOf(failure.getMessage());
    }
    String edit = line.path("edit").asString("");
    String field =
        complaint.getPath().stream()
            .map(
                step ->
                    step.getPropertyName() == null
                        ? Integer.toString(step.getIndex() + 1)
                        : step.getPropertyName())
            .collect(Collectors.joining("."));
    return switch (complaint) {
      case InvalidTypeIdException unknown when unknown.getTypeId() != null ->
          "there is no edit '"
              + unknown.getTypeId()
              + "'; the edits are "
              + KINDS.stream().map(EditScript::nameOf).sorted().collect(Collectors.joining(", "));
      case InvalidTypeIdException _ -> "it must be an object with a field \"edit\"";
      case UnrecognizedPropertyException unknown ->
          edit
              + " has no field '"
              + field
              + "'; its fields are "
              + Stream.of(unknown.getReferringClass().getRecordComponents())
                  .map(RecordComponent::getName)
                  .toList();
      case InvalidNullException _ when complaint.getPath().size() > 1 ->
          "field '" + field + "' of " + edit + ": needs a value";
      case InvalidNullException missing -> {
        String name = missing.getPropertyName().getSimpleName();
        // A misspelt field is also a missing one, and the misspelling is what to mend.
        yield edit + " needs the field '" + name + "'; it has " + line.propertyNames();
      }
      case MismatchedInputException wrong when wrong.getTargetType() != null ->
          "field '" + field + "' of " + edit + ": must be " + inWords(wrong.getTargetType());
      default ->
          (field.isEmpty() ? "" : "field '" + field + "' of ")
              + edit
              + ": "
              + (complaint.getCause() instanceof NullPointerException
                  ? "a list may not hold null"
                  : complaint.getCause() == null
                      ? complaint.getOriginalMessage()
                      : complaint.getCause().getMessage());
    };
  }

  private static String inWords(Class<?> type) {
    return type == String.class
        ? "a string"
        : type == Boolean.class || type == boolean.class
            ? "true or false"
            : Collection.class.isAssignableFrom(type)
                ? "a list"
                : type == byte[].class
                    ? "base64"
                    : type.isPrimitive() || Number.class.isAssignableFrom(type)
                        ? "a number"
                        : "an object";
  }

  private static JsonNode tree(String source, byte[] json) {
    try {
      return JSON.readTree(json);
    } catch (JacksonException e) {
      TokenStreamLocation at = e.getLocation();
      // The parser's advice on its own options is of no use to the script's author.
      String reason = String.valueOf(e.getOriginalMessage()).replaceFirst(": enable `.*", "");
      throw new ModelException(
          source
              + " is not valid JSON"
              + (at == null ? "" : " at line " + at.getLineNr())
              + ": "
              + reason,
          "",
          e);
    }
  }

  private static JsonNode linesOf(String source, JsonNode script) {
    if (script.has("version") && script.path("version").asInt(-1) != VERSION) {
      throw new ModelException(
          source
              + " has version "
              + script.path("version")
              + ", but this Tilewright reads version "
              + VERSION,
          "Use a newer Tilewright.");
    }
    JsonNode lines = script.isObject() ? script.path("edits") : script;
    if (!lines.isArray()) {
      throw new ModelException(
          source + " must be a JSON array of edits",
          "For example: [{\"edit\": \"remove-unused\"}]");
    }
    return lines;
  }

  /** A script with one edit on each line. */
  public static String toJson(List<Edit> edits) {

    return edits.isEmpty()
        ? "[]\n"
        : edits.stream()
            .map(edit -> "  " + JSON.writeValueAsString(edit))
            .collect(Collectors.joining(",\n", "[\n", "\n]\n"));
  }

  /** Applies edits in order, all or none. */
  public static Model apply(Model model, List<Edit> edits) {
    return perform(model, edits).model();
  }

  /** As {@link #apply}, with the notes of all the edits. */
  public static Outcome perform(Model model, List<Edit> edits) {
    Outcome result = new Outcome(model, List.of());
    for (int i = 0; i < edits.size(); i++) {
      try {
        result = result.then(edits.get(i));
      } catch (ModelException e) {
        String step = "Edit " + (i + 1) + " (" + nameOf(edits.get(i).getClass()) + ") is refused. ";
        throw new ModelException(
            e.problems().stream()
                .map(
                    problem ->
                        new Problem(
                            problem.severity(),
                            step + problem.message(),
                            problem.remedy(),
                            problem.nodes()))
                .toList());
      }
    }
    return result;
  }
}
