package dev.tilewright.onnx.precision;

import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.schema.Family;
import dev.tilewright.onnx.schema.Schemas;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the operators that must stay in float32 when a model goes to float16. The edit {@code
 * to-half} and the setting {@code precision = half} both follow it.
 *
 * <p>An operator stays if it is annotated so, if it reads a constant that float16 cannot hold, if
 * it computes an index or a size, or if it works on integers that were cast to float. What such an
 * operator gives may be out of range too, so its readers stay until the value is normalised or
 * meets ordinary data. Overflow that depends on the inputs cannot be seen here; a run reports it.
 *
 * @param <K> what the caller knows an operator by
 * @param <T> a tensor
 */
public final class HalfPlan<K, T> {
  /**
   * One operator, with only the operands that are present.
   *
   * @param isMarked whether an annotation keeps it in float32
   */
  public record Step<K, T>(
      K key, String operator, List<T> inputs, List<T> outputs, boolean isMarked) {
    public Step(K key, String operator, List<T> inputs, List<T> outputs) {
      this(key, operator, inputs, outputs, false);
    }
  }

  /** What the caller knows of its tensors. */
  public interface Tensors<T> {
    String nameOf(T tensor);

    ElementType typeOf(T tensor);

    /** Whether it is a weight or a constant. */
    boolean isStored(T tensor);

    /** The range of a stored float32 tensor, if the caller is willing to read it. */
    Optional<HalfRange> rangeOf(T tensor);
  }

  /**
   * Why a tensor does not suit float16.
   *
   * @param isExact true for whole numbers, which may be rounded once they meet ordinary data
   */
  private record Wide(String reason, boolean isExact) {}

  /** Nothing is known of the range of a marked result, so the next layer is the last to stay. */
  private static final Wide MARKED = new Wide("of the annotation " + Annotations.KEEP_FLOAT, false);

  /** Unlike other whole numbers, these cannot be rounded until they have been scaled. */
  private static final Wide SUMS = new Wide("sums of products of bytes overflow float16", false);

  private static final Set<String> TAKE_MASKS =
      Set.of(
          "Softmax",
          "LogSoftmax",
          "Attention",
          "MultiHeadAttention",
          "Equal",
          "Less",
          "Greater",
          "LessOrEqual",
          "GreaterOrEqual",
          "Shape");
  private static final Set<String> PASS_MASKS =
      Set.of(
          "Add",
          "Sub",
          "Mul",
          "Neg",
          "Sum",
          "Min",
          "Max",
          "Clip",
          "Where",
          "Cast",
          "CastLike",
          "Gather",
          "Slice",
          "Trilu",
          "ScatterND");
  private static final Set<String> BOUNDS = Set.of("Clip", "Min", "Max");
  private static final Set<String> NEED_SMALL_VALUES =
      Set.of("Div", "Reciprocal", "Log", "Sqrt", "Pow");
  private static final Set<String> MEASURE_SPREAD =
      Set.of("ReduceMean", "ReduceSum", "ReduceSumSquare", "ReduceL2", "Sqrt", "Pow");
  private static final Set<String> BOUNDED = Set.of("Sin", "Cos", "Erf", "Sign");
  private static final Set<String> TAKE_SIZES = Set.of("Resize", "Upsample");
  private static final Set<Family> PASS_INDICES =
      Set.of(Family.ELEMENTWISE, Family.SHAPE, Family.CONSTANT);

  private final Tensors<T> tensors;
  private final Map<T, Step<K, T>> producers = new HashMap<>();
  private final Map<T, Boolean> feedsOnlyMasks = new HashMap<>();
  private final Map<T, Optional<HalfRange>> ranges = new HashMap<>();
  private final Set<T> constants = new HashSet<>();
  private final Map<T, Wide> wide = new HashMap<>();
  private final Map<K, String> kept = new LinkedHashMap<>();

  /** Plans steps that are in an order in which they could run. */
  public HalfPlan(List<Step<K, T>> steps, Tensors<T> tensors) {
    this.tensors = tensors;
    for (Step<K, T> step : steps) {
      step.outputs().forEach(output -> producers.putIfAbsent(output, step));
      if (step.inputs().stream().allMatch(this::isConstant)) {
        constants.addAll(step.outputs());
      }
    }
    steps.reversed().forEach(this::followMasks);
    // The second round reaches what a loop carries back to its start.
    for (int round = 0; round < 2; round++) {
      steps.forEach(this::spread);
    }
    steps.forEach(this::keepIndices);
  }

  /** Each operator that stays in float32, with the reason. */
  public Map<K, String> kept() {
    return Collections.unmodifiableMap(kept);
  }

  private boolean isMask(T tensor, HalfRange range) {
    return range.overflows() && range.looksLikeMask() && feedsOnlyMasks.getOrDefault(tensor, false);
  }

  /** Whether a tensor's large values only stand for infinity, so that they may be clamped. */
  public boolean isMask(T tensor) {
    return rangeOf(tensor).filter(range -> isMask(tensor, range)).isPresent();
  }

  /** One sentence on what was kept, with the first few operators and their reasons. */
  public static <K> String summary(Map<K, String> kept, Function<K, String> label) {
    Map<String, List<String>> byReason = new LinkedHashMap<>();
    kept.forEach(
        (key, reason) ->
            byReason.computeIfAbsent(reason, _ -> new ArrayList<>()).add(label.apply(key)));
    return "Kept "
        + Units.counted(kept.size(), "operator")
        + " in float32: "
        + byReason.entrySet().stream()
            .limit(3)
            .map(
                group ->
                    group.getValue().getFirst()
                        + (group.getValue().size() > 1
                            ? " and " + (group.getValue().size() - 1) + " more"
                            : "")
                        + ", because "
                        + group.getKey())
            .collect(Collectors.joining("; "))
        + (byReason.size() > 3 ? "; and others" : "");
  }

  private boolean isConstant(T tensor) {
    return tensors.isStored(tensor) || constants.contains(tensor);
  }

  private boolean isFloat(T tensor) {
    return tensors.typeOf(tensor) == ElementType.FLOAT32;
  }

  private Optional<HalfRange> rangeOf(T tensor) {
    return isFloat(tensor) && tensors.isStored(tensor)
        ? ranges.computeIfAbsent(tensor, tensors::rangeOf)
        : Optional.empty();
  }

  private void followMasks(Step<K, T> step) {
    boolean passes =
        PASS_MASKS.contains(step.operator()) || Schemas.family(step.operator()) == Family.SHAPE;
    boolean accepts =
        TAKE_MASKS.contains(step.operator())
            || (passes
                && step.outputs().stream()
                    .allMatch(
                        output -> !isFloat(output) || feedsOnlyMasks.getOrDefault(output, false)));
    step.inputs().forEach(input -> feedsOnlyMasks.merge(input, accepts, Boolean::logicalAnd));
  }

  private void spread(Step<K, T> step) {
    Wide cause = step.operator().startsWith("Cast") ? widenedBy(step) : null;
    boolean fromConstant = false;
    boolean meetsData = false;
    for (T input : step.inputs()) {
      Optional<HalfRange> range = rangeOf(input);
      Wide own =
          range
              .filter(known -> isUnfit(step, input, known))
              .map(
                  known ->
                      new Wide(
                          "float16 cannot hold the "
                              + known.culprit()
                              + " in '"
                              + tensors.nameOf(input)
                              + "'",
                          false))
              .orElse(wide.get(input));
      if (own == null) {
        meetsData |= (isFloat(input) && !isConstant(input)) || isMask(input);
      } else if (cause == null || cause.isExact()) {
        cause = own;
        fromConstant = !own.isExact() && isConstant(input);
      }
      if (own != null
          && range.filter(HalfRange::vanishes).isPresent()
          && (step.operator().equals("Add") || BOUNDS.contains(step.operator()))) {
        // An epsilon is of no use beside a variance that has itself been rounded to nothing.
        keepProducers(step.inputs(), own.reason(), HalfPlan::measuresSpread);
      }
    }
    if (step.isMarked() && (cause == null || cause.isExact())) {
      cause = MARKED;
    }
    if (cause == null || (cause.isExact() && meetsData)) {
      return;
    }
    kept.putIfAbsent(step.key(), cause.reason());
    if (SUMS.equals(cause) && step.operator().equals("Mul")) {
      // The product of two scales is as much too small as the sums are too large.
      keepProducers(step.inputs(), cause.reason(), producer -> producer.operator().equals("Mul"));
    }
    Family family = Schemas.family(step.operator());
    boolean bounds =
        BOUNDED.contains(step.operator())
            || family == Family.NORMALIZATION
            || (family == Family.ACTIVATION
                && (cause.isExact() ? !step.operator().equals("Clip") : isSquashing(step)));
    boolean endsMark = MARKED.equals(cause) && family == Family.LAYER;
    if (!bounds && (step.isMarked() || (!endsMark && (fromConstant || !meetsData)))) {
      for (T output : step.outputs()) {
        if (isFloat(output)) {
          wide.put(output, cause);
        }
      }
    }
  }

  private static boolean isSquashing(Step<?, ?> step) {
    return step.operator().endsWith("Sigmoid")
        || step.operator().equals("Tanh")
        || step.operator().equals("Softmax");
  }

  private static boolean measuresSpread(Step<?, ?> step) {
    return MEASURE_SPREAD.contains(step.operator())
        || (step.operator().equals("Mul") && Set.copyOf(step.inputs()).size() == 1);
  }

  private @Nullable Wide widenedBy(Step<K, T> cast) {
    if (cast.inputs().isEmpty() || cast.outputs().stream().noneMatch(this::isFloat)) {
      return null;
    }
    T source = cast.inputs().getFirst();
    ElementType from = tensors.typeOf(source);
    Step<K, T> producer = producers.get(source);
    if (producer != null && producer.operator().endsWith("Integer")) {
      return SUMS;
    }
    if (from.isInteger() && from.bits() > Byte.SIZE) {
      return new Wide(
          "float16 would round the whole numbers of '" + tensors.nameOf(source) + "' past 2,048",
          true);
    }
    return from == ElementType.FLOAT16 && !tensors.isStored(source)
        ? new Wide("the model itself widens '" + tensors.nameOf(source) + "'", true)
        : null;
  }

  private boolean isUnfit(Step<K, T> step, T input, HalfRange range) {
    if (range.overflows()) {
      return !isMask(input, range)
          && !(BOUNDS.contains(step.operator())
              && range.smallest() >= HalfRange.LARGEST
              && !step.inputs().getFirst().equals(input));
    }
    return range.vanishes() || (range.losesSome() && NEED_SMALL_VALUES.contains(step.operator()));
  }

  /** Arithmetic whose result becomes an index or a size must round as it did. */
  private void keepIndices(Step<K, T> step) {
    Predicate<Step<K, T>> passesIndices =
        producer ->
            PASS_INDICES.contains(Schemas.family(producer.operator()))
                || BOUNDS.contains(producer.operator())
                || producer.operator().equals("Slice")
                || producer.operator().equals("Gather");
    if (TAKE_SIZES.contains(step.operator())) {
      keepProducers(
          step.inputs().stream().skip(1).toList(),
          "it computes the scales of a " + step.operator(),
          passesIndices);
    } else if (step.operator().startsWith("Cast")
        && !step.inputs().isEmpty()
        && isFloat(step.inputs().getFirst())
        && step.outputs().stream()
            .map(tensors::typeOf)
            .anyMatch(type -> type.isInteger() && type.bits() > Byte.SIZE)) {
      String reason =
          "the result becomes the whole numbers of '"
              + tensors.nameOf(step.outputs().getFirst())
              + "'";
      kept.putIfAbsent(step.key(), reason);
      keepProducers(step.inputs(), reason, passesIndices);
    }
  }

  private void keepProducers(List<T> of, String reason, Predicate<Step<K, T>> follows) {
    Deque<T> open = new ArrayDeque<>(of);
    Set<T> seen = new HashSet<>();
    while (!open.isEmpty()) {
      T tensor = open.pop();
      Step<K, T> producer = producers.get(tensor);
      if (producer != null && isFloat(tensor) && seen.add(tensor) && follows.test(producer)) {
        kept.putIfAbsent(producer.key(), reason);
        open.addAll(producer.inputs());
      }
    }
  }
}
