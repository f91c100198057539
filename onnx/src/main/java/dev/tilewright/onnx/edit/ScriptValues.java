package dev.tilewright.onnx.edit;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.io.TensorFiles;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Domains;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.NamedAttribute;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementRange;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;

/**
 * Tells Jackson how the model's own values are written in scripts: sizes, attributes, tensors and
 * fragments.
 */
final class ScriptValues {
  private static final int MOST_LISTED_VALUES = 1024;

  /** A tensor, or for an attribute of a rare kind the model that carries it. */
  @SuppressWarnings("ArrayRecordComponent") // Jackson reads base64 into byte arrays.
  record TensorForm(
      Optional<ElementType> type,
      Optional<List<Long>> shape,
      Optional<List<Object>> values,
      Optional<byte[]> base64,
      Optional<String> file,
      Optional<byte[]> onnx) {}

  record ModelForm(Optional<String> file, Optional<byte[]> onnx) {}

  private final Path folder;

  private ScriptValues(Path folder) {
    this.folder = folder;
  }

  /** The module for scripts whose files, if they name any, are relative to {@code folder}. */
  static SimpleModule module(Path folder) {
    ScriptValues values = new ScriptValues(folder);
    SimpleModule module = new SimpleModule();
    // Scripts that Python writes may have 1.0 for 1.
    module.addDeserializer(
        int.class, new Reader<>(BigDecimal.class, (number, _) -> whole(number), null));
    module.addDeserializer(
        Integer.class, new Reader<>(BigDecimal.class, (number, _) -> whole(number), null));
    module.addDeserializer(
        Dim.class, new Reader<>(JsonNode.class, (json, _) -> dim(json), Dim.unknown()));
    module.addSerializer(
        Dim.class,
        new Writer<>(
            dim ->
                dim instanceof Dim.Unknown
                    ? null
                    : dim.isFixed() ? (Object) dim.size() : dim.toString()));
    module.addDeserializer(
        ElementType.class, new Reader<>(String.class, (label, _) -> elementType(label), null));
    module.addSerializer(ElementType.class, new Writer<>(ElementType::label));
    module.addDeserializer(
        NdArray.class, new Reader<>(TensorForm.class, (form, _) -> values.tensor(form), null));
    module.addSerializer(NdArray.class, new Writer<>(ScriptValues::formOf));
    module.addDeserializer(
        Model.class, new Reader<>(ModelForm.class, (form, _) -> values.model(form), null));
    module.addSerializer(Model.class, new Writer<>(ScriptValues::formOf));
    module.addDeserializer(Attribute.class, new Reader<>(JsonNode.class, values::attribute, null));
    module.addSerializer(Attribute.class, new Writer<>(ScriptValues::formOf));
    module.addDeserializer(
        Attributes.class, new Reader<>(JsonNode.class, values::attributes, Attributes.EMPTY));
    module.addSerializer(Attributes.class, new Writer<>(ScriptValues::formOf));
    module.addDeserializer(Change.class, new ChangeReader(null));
    module.addSerializer(Change.To.class, new Writer<>(change -> change.value()));
    module.addSerializer(Change.Clear.class, new Writer<>(_ -> null));
    module.addSerializer(Change.Keep.class, new Writer<>(_ -> Map.of()));
    return module;
  }

  private static IllegalArgumentException expected(String what, Object found) {
    String text = found.toString();
    return new IllegalArgumentException(
        "must be " + what + ", not " + (text.length() > 60 ? text.substring(0, 60) + "..." : text));
  }

  private static int whole(BigDecimal number) {
    try {
      return number.intValueExact();
    } catch (ArithmeticException e) {
      throw expected("a whole number", number);
    }
  }

  private static ElementType elementType(String label) {
    return ElementType.fromLabel(label)
        .orElseThrow(() -> expected("an element type such as float32", label));
  }

  private static Dim dim(JsonNode json) {
    // A quoted number is a number: nobody names a dimension "8".
    if (json.isString() && !json.stringValue().isBlank()) {
      return json.stringValue().matches("[0-9]{1,18}")
          ? Dim.of(Long.parseLong(json.stringValue()))
          : Dim.named(json.stringValue());
    }
    if (!json.canConvertToLong() || json.longValue() < 0) {
      throw expected("a size: a whole number that is not negative, or a name", json);
    }
    return Dim.of(json.longValue());
  }

  private Attributes attributes(JsonNode json, DeserializationContext context) {
    if (!json.isObject()) {
      throw expected("an object", json);
    }
    return Attributes.of(
        json.propertyStream()
            .map(entry -> NamedAttribute.of(entry.getKey(), attribute(entry.getValue(), context)))
            .toList());
  }

  private static Map<String, Attribute> formOf(Attributes attributes) {
    Map<String, Attribute> form = new LinkedHashMap<>();
    attributes.forEach(attribute -> form.put(attribute.name(), attribute.value()));
    return form;
  }

  /**
   * JSON does not say an attribute's type, so its form decides; the operator's schema corrects that
   * later.
   */
  private Attribute attribute(JsonNode json, DeserializationContext context) {
    if (json.isObject()) {
      TensorForm form = context.readTreeAsValue(json, TensorForm.class);
      return form.onnx().isEmpty()
          ? Attribute.of(tensor(form))
          : ModelReader.read(form.onnx().get()).graph().nodes().stream()
              .flatMap(node -> node.attributes().get("value").stream())
              .findFirst()
              .orElseThrow(() -> expected("an encoded attribute", json));
    }
    List<JsonNode> items = json.isArray() ? json.valueStream().toList() : List.of(json);
    if (items.stream()
        .allMatch(
            item -> item.isBoolean() || (item.isIntegralNumber() && item.canConvertToLong()))) {
      List<Long> numbers =
          items.stream()
              .map(item -> item.isBoolean() ? (item.booleanValue() ? 1L : 0L) : item.longValue())
              .toList();
      return json.isArray() ? new Attribute.Ints(numbers) : new Attribute.Int(numbers.getFirst());
    }
    if (items.stream().allMatch(JsonNode::isNumber)) {
      List<Float> numbers =
          items.stream().map(item -> ElementRange.toFloat(item.asDouble())).toList();
      return json.isArray() ? new Attribute.Reals(numbers) : new Attribute.Real(numbers.getFirst());
    }
    if (!items.stream().allMatch(JsonNode::isString)) {
      throw expected("a number, a string, a list of either, or a tensor", json);
    }
    return json.isArray()
        ? new Attribute.Texts(items.stream().map(JsonNode::stringValue).toList())
        : Attribute.of(json.stringValue());
  }

  /** Plain JSON where that reads back as the same value; otherwise ONNX's own encoding. */
  private static Object formOf(Attribute value) {
    return switch (value) {
      case Attribute.Int(long number) -> number;
      case Attribute.Real(float number) when Float.isFinite(number) -> number;
      case Attribute.Text(String text) -> text;
      case Attribute.Ints(List<Long> numbers) -> numbers;
      case Attribute.Reals(List<Float> numbers)
          when !numbers.isEmpty() && numbers.stream().allMatch(Float::isFinite) ->
          numbers;
      case Attribute.Texts(List<String> texts) when !texts.isEmpty() -> texts;
      case Attribute.Tensor(Initializer tensor)
          when tensor.info().type().isNumeric()
              && tensor.isAvailable()
              && value.equals(Attribute.of(tensor.load())) ->
          formOf(tensor.load());
      default ->
          formOf(
              Model.of(
                  Graph.EMPTY.withNodes(
                      List.of(
                          Node.of(
                              Domains.ONNX,
                              "",
                              List.of(),
                              List.of(),
                              Attributes.EMPTY.with("value", value)))),
                  1));
    };
  }

  private NdArray tensor(TensorForm form) {
    if (form.file().isPresent()) {
      return TensorFiles.readOne(folder.resolve(form.file().get()));
    }
    if (form.type().isEmpty()
        || form.shape().isEmpty()
        || form.values().isPresent() == form.base64().isPresent()) {
      throw new IllegalArgumentException(
          "must be a tensor: type, shape and either values or base64; or else file");
    }
    TensorInfo info = new TensorInfo(form.type().get(), Shape.of(form.shape().get()));
    if (form.base64().isPresent()) {
      return NdArray.wrap(info, MemorySegment.ofArray(form.base64().get()));
    }
    List<Object> values = form.values().get();
    if (values.size() != info.elements()) {
      throw new IllegalArgumentException(
          "the shape "
              + info.shape()
              + " holds "
              + info.elements()
              + " values, not "
              + values.size());
    }
    NdArray array = NdArray.zerosOnHeap(info);
    for (int i = 0; i < values.size(); i++) {
      switch (values.get(i)) {
        case Boolean flag -> array.setLong(i, flag ? 1 : 0);
        case Double real when Double.isFinite(real) && info.type().isFloat() ->
            ElementRange.set(array, i, real);
        case Number number when Double.isFinite(number.doubleValue()) ->
            ElementRange.set(array, i, new BigDecimal(number.toString()));
        case null, default -> throw expected("finite numbers", values);
      }
    }
    return array;
  }

  private static Map<String, Object> formOf(NdArray tensor) {
    Map<String, Object> form = new LinkedHashMap<>();
    form.put("type", tensor.type());
    form.put("shape", tensor.shape().toList());
    if (!tensor.type().isNumeric()
        || tensor.type() == ElementType.UINT64
        || tensor.size() > MOST_LISTED_VALUES
        || !Arrays.stream(tensor.toDoubles()).allMatch(Double::isFinite)) {
      form.put("base64", tensor.data().toArray(ValueLayout.JAVA_BYTE));
    } else if (tensor.type() == ElementType.FLOAT32) {
      form.put(
          "values", Arrays.stream(tensor.toDoubles()).mapToObj(value -> (float) value).toList());
    } else {
      form.put("values", tensor.type().isFloat() ? tensor.toDoubles() : tensor.toLongs());
    }
    return form;
  }

  private Model model(ModelForm form) {
    return form.file()
        .map(
            file ->
                StoredTensors.map(
                    ModelReader.read(folder.resolve(file)), Initializer::storedInline))
        .or(() -> form.onnx().map(ModelReader::read))
        .orElseThrow(
            () -> new IllegalArgumentException("must be a model: onnx, in base64, or file"));
  }

  private static Map<String, byte[]> formOf(Model fragment) {
    return Map.of("onnx", ModelWriter.toBytes(fragment));
  }

  /** Reads a value through a form that Jackson binds by itself. */
  private static final class Reader<F, T> extends ValueDeserializer<T> {
    private final Class<F> form;
    private final BiFunction<F, DeserializationContext, T> convert;
    private final @Nullable T empty;

    Reader(Class<F> form, BiFunction<F, DeserializationContext, T> convert, @Nullable T empty) {
      this.form = form;
      this.convert = convert;
      this.empty = empty;
    }

    @Override
    public T deserialize(JsonParser parser, DeserializationContext context) {
      return convert.apply(context.readValue(parser, form), context);
    }

    @Override
    public @Nullable T getNullValue(DeserializationContext context) {
      return empty;
    }
  }

  /** Writes a value as a form that Jackson binds by itself. */
  private static final class Writer<T> extends ValueSerializer<T> {
    private final Function<T, @Nullable Object> form;

    Writer(Function<T, @Nullable Object> form) {
      this.form = form;
    }

    @Override
    public void serialize(T value, JsonGenerator out, SerializationContext context) {
      context.writeValue(out, form.apply(value));
    }

    @Override
    public boolean isEmpty(SerializationContext context, T value) {
      return value instanceof Change.Keep<?> || Attributes.EMPTY.equals(value);
    }
  }

  /** Tells a field that is left out from one that is null. */
  private static final class ChangeReader extends ValueDeserializer<Change<?>> {
    private final @Nullable JavaType content;

    ChangeReader(@Nullable JavaType content) {
      this.content = content;
    }

    @Override
    public ValueDeserializer<?> createContextual(
        DeserializationContext context, BeanProperty property) {
      return new ChangeReader(property.getType().containedType(0));
    }

    @Override
    public Change<?> deserialize(JsonParser parser, DeserializationContext context) {
      return Change.to(context.<Object>readValue(parser, requireNonNull(content)));
    }

    @Override
    public Change<?> getNullValue(DeserializationContext context) {
      return Change.clear();
    }

    @Override
    public Change<?> getAbsentValue(DeserializationContext context) {
      return Change.keep();
    }
  }
}
