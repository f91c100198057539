package dev.tilewright.onnx.model;

import static java.util.Objects.requireNonNull;

import dev.tilewright.onnx.proto.AttributeProto.AttributeType;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * PopART's annotations among a node's attributes. A getter is empty when its annotation is absent
 * or invalid; {@link #problems(Node)} reports the invalid ones.
 */
public record Annotations(Attributes attributes) {
  public static final String IPU = "__ipu_number";
  public static final String EXECUTION_PHASE = "__execution_phase";
  public static final String PIPELINE_STAGE = "__pipeline_stage";
  public static final String AVAILABLE_MEMORY = "__available_memory";
  public static final String RECOMPUTE = "__recompute_output_in_backward_pass";
  public static final String PARTIALS_TYPE = "__partials_type";
  public static final String TILE_SET = "__tile_set";
  public static final String OUTPUT_LOCATION = "__output_tensor_location";
  public static final String SERIALIZE_MODE = "__serialize_matmul_mode";
  public static final String SERIALIZE_FACTOR = "__serialize_matmul_factor";
  public static final String SERIALIZE_PRECISION = "__serialize_matmul_precision";
  public static final String OUTPUT_TYPE = "__output_type";
  public static final String SCHEDULE_PRIORITY = "__schedule_priority";

  /** Tilewright's own: the IPUs over which the node is split, or 1 to keep it whole. */
  public static final String TENSOR_PARALLEL = "__tensor_parallel";

  /** Tilewright's own: 1 keeps the node in float32 when the model goes to float16. */
  public static final String KEEP_FLOAT = "__keep_float";

  /** The value of {@link #RECOMPUTE} that keeps a node's outputs for the backward pass. */
  public static final int CHECKPOINT_CODE = 1;

  /** The value of {@link #RECOMPUTE} that computes a node's outputs again. */
  public static final int RECOMPUTE_CODE = 2;

  private static final List<String> SERIALIZE_MODES =
      List.of("none", "input_channels", "reducing_dim", "output_channels");
  private static final List<Long> LARGEST_LOCATION =
      List.of(1L, 2L, 2L, 1L, 3L, (long) Integer.MAX_VALUE);

  /** What an annotation's value must be, as a test and in words. */
  private record Rule(Predicate<Attribute> accepts, String demand) {}

  private static final Map<String, Rule> RULES =
      Map.ofEntries(
          Map.entry(IPU, count("the IPU number", 0, Integer.MAX_VALUE)),
          Map.entry(EXECUTION_PHASE, count("the execution phase", 0, Integer.MAX_VALUE)),
          Map.entry(PIPELINE_STAGE, count("the pipeline stage", 0, Integer.MAX_VALUE)),
          Map.entry(TENSOR_PARALLEL, count("the number of tensor-parallel IPUs", 1, 1024)),
          Map.entry(KEEP_FLOAT, count("the keep-float flag", 0, 1)),
          Map.entry(RECOMPUTE, count("the recompute setting", 0, 3)),
          Map.entry(TILE_SET, count("the tile set", 0, 2)),
          Map.entry(SERIALIZE_FACTOR, count("the serialisation factor", 0, Integer.MAX_VALUE)),
          Map.entry(SERIALIZE_PRECISION, count("the keep-precision flag", 0, 1)),
          Map.entry(
              AVAILABLE_MEMORY,
              new Rule(
                  Annotations::isProportion,
                  "availableMemoryProportion must be in (0,1] and stored as a FLOAT")),
          Map.entry(
              PARTIALS_TYPE,
              new Rule(Annotations::isPartialsType, "the partials type must be float or half")),
          Map.entry(
              OUTPUT_TYPE,
              new Rule(
                  value ->
                      value instanceof Attribute.Text(String name)
                          && ElementType.fromLabel(name).isPresent(),
                  "the output type must name an element type")),
          Map.entry(
              SCHEDULE_PRIORITY,
              new Rule(
                  value ->
                      value instanceof Attribute.Real(float priority) && !Float.isNaN(priority),
                  "the schedule priority must be a FLOAT")),
          Map.entry(
              SERIALIZE_MODE,
              new Rule(
                  value ->
                      value instanceof Attribute.Text(String mode)
                          && SERIALIZE_MODES.contains(mode),
                  "the serialisation mode must be one of " + SERIALIZE_MODES)),
          Map.entry(
              OUTPUT_LOCATION,
              new Rule(
                  Annotations::isLocation,
                  "the output location must be six INTS, at most " + LARGEST_LOCATION)));

  /** How a MatMul is cut into pieces that run one after another. */
  public record MatMulSerialization(String mode, int factor, boolean keepPrecision) {}

  /** Where a node's outputs live between their uses. */
  public record OutputLocation(
      boolean offChip, boolean loadOnIoTiles, boolean storeOnIoTiles, boolean sharded) {}

  /** Whether an attribute is an annotation rather than part of the operator. */
  public static boolean isAnnotation(String attributeName) {
    return attributeName.startsWith("__");
  }

  /** The annotations alone. */
  public Attributes only() {
    return attributes.filter(Annotations::isAnnotation);
  }

  public OptionalInt ipu() {
    return integer(IPU);
  }

  public OptionalInt executionPhase() {
    return integer(EXECUTION_PHASE);
  }

  public OptionalInt tensorParallel() {
    return integer(TENSOR_PARALLEL);
  }

  public OptionalInt pipelineStage() {
    return integer(PIPELINE_STAGE);
  }

  /** The proportion as the decimal it was written as: 0.6, not 0.60000002. */
  public OptionalDouble availableMemoryProportion() {
    return availableMemoryProportion(0);
  }

  /** The proportion for one convolution of a MultiConv. */
  public OptionalDouble availableMemoryProportion(int convolution) {
    return switch (valid(AVAILABLE_MEMORY).orElse(null)) {
      case Attribute.Real(float value) -> decimal(value);
      case Attribute.Reals(List<Float> values) when convolution < values.size() ->
          decimal(values.get(convolution));
      case null, default -> OptionalDouble.empty();
    };
  }

  /** {@link ElementType#FLOAT32} or {@link ElementType#FLOAT16}. */
  public Optional<ElementType> partialsType() {
    return partialsType(0);
  }

  /** The partials type for one convolution of a MultiConv. */
  public Optional<ElementType> partialsType(int convolution) {
    return switch (valid(PARTIALS_TYPE).orElse(null)) {
      case Attribute.Text(String name) -> ElementType.fromLabel(name);
      case Attribute.Texts(List<String> names) when convolution < names.size() ->
          ElementType.fromLabel(names.get(convolution));
      case null, default -> Optional.empty();
    };
  }

  /** True to recompute the outputs in the backward pass, false to keep them as a checkpoint. */
  public Optional<Boolean> recompute() {
    int code = integer(RECOMPUTE).orElse(0);
    return code == 0 ? Optional.empty() : Optional.of(code >= RECOMPUTE_CODE);
  }

  public boolean keepsFloat() {
    return integer(KEEP_FLOAT).orElse(0) == 1;
  }

  public boolean onIoTiles() {
    return integer(TILE_SET).orElse(0) == 1;
  }

  /** Higher runs earlier; 0 when not set. */
  public float schedulePriority() {
    return valid(SCHEDULE_PRIORITY).isPresent() ? attributes.getFloat(SCHEDULE_PRIORITY) : 0;
  }

  public Optional<ElementType> outputType() {
    return valid(OUTPUT_TYPE).flatMap(value -> ElementType.fromLabel(value.display()));
  }

  public Optional<MatMulSerialization> matMulSerialization() {
    int factor = integer(SERIALIZE_FACTOR).orElse(0);
    return valid(SERIALIZE_MODE)
        .map(Attribute::display)
        .filter(mode -> !mode.equals("none") && factor > 0)
        .map(
            mode ->
                new MatMulSerialization(mode, factor, integer(SERIALIZE_PRECISION).orElse(0) == 1));
  }

  public Optional<OutputLocation> outputLocation() {
    return valid(OUTPUT_LOCATION)
        .map(_ -> attributes.getLongs(OUTPUT_LOCATION))
        .map(
            codes ->
                new OutputLocation(codes[0] == 1, codes[1] == 1, codes[2] == 1, codes[3] == 1));
  }

  /** What is wrong with a node's annotations. */
  public static List<Problem> problems(Node node) {
    List<Problem> problems = new ArrayList<>();
    Attributes attributes = node.attributes();
    for (NamedAttribute attribute : attributes) {
      problem(node, attribute.name(), attribute.value()).ifPresent(problems::add);
    }
    if (attributes.has(SERIALIZE_MODE)
        && !(attributes.has(SERIALIZE_FACTOR) && attributes.has(SERIALIZE_PRECISION))) {
      problems.add(
          Problem.error(
              node + ": " + SERIALIZE_MODE + " is incomplete",
              "Also set " + SERIALIZE_FACTOR + " and " + SERIALIZE_PRECISION + ".",
              node.id()));
    }
    return problems;
  }

  /** What would be wrong with one annotation of a node. */
  public static Optional<Problem> problem(Node node, String name, Attribute value) {
    Rule rule = RULES.get(name);
    if (rule == null || value instanceof Attribute.Reference || rule.accepts().test(value)) {
      return Optional.empty();
    }
    String found =
        value.type() == AttributeType.INT ? "the INT " + value.display() : value.display();
    return Optional.of(
        Problem.error(
            node + ": " + rule.demand() + ", but is " + found,
            "Change or clear " + name + ".",
            node.id()));
  }

  private Optional<Attribute> valid(String name) {
    Optional<Attribute> value = attributes.get(name);
    return value.isEmpty() || requireNonNull(RULES.get(name)).accepts().test(value.get())
        ? value
        : Optional.empty();
  }

  private OptionalInt integer(String name) {
    return valid(name).orElse(null) instanceof Attribute.Int(long number)
        ? OptionalInt.of((int) number)
        : OptionalInt.empty();
  }

  private static OptionalDouble decimal(float value) {
    return OptionalDouble.of(Double.parseDouble(Float.toString(value)));
  }

  private static Rule count(String what, int least, int most) {
    String range = most == Integer.MAX_VALUE ? least + " or more" : "from " + least + " to " + most;
    return new Rule(
        value -> value instanceof Attribute.Int(long number) && number >= least && number <= most,
        what + " must be an INT, " + range);
  }

  private static boolean isProportion(Attribute value) {
    return switch (value) {
      case Attribute.Real(float proportion) -> proportion > 0 && proportion <= 1;
      case Attribute.Reals(List<Float> values) ->
          values.stream().allMatch(each -> each > 0 && each <= 1);
      default -> false;
    };
  }

  private static boolean isPartialsType(Attribute value) {
    return switch (value) {
      case Attribute.Text(String name) ->
          name.equalsIgnoreCase("float") || name.equalsIgnoreCase("half");
      case Attribute.Texts(List<String> names) ->
          names.stream().map(Attribute::of).allMatch(Annotations::isPartialsType);
      default -> false;
    };
  }

  private static boolean isLocation(Attribute value) {
    return value instanceof Attribute.Ints(List<Long> codes)
        && codes.size() == LARGEST_LOCATION.size()
        && IntStream.range(0, codes.size())
            .allMatch(i -> codes.get(i) >= 0 && codes.get(i) <= LARGEST_LOCATION.get(i));
  }
}
