package dev.tilewright.compiler.decoder;

import dev.tilewright.compiler.front.ImpliedSizes;
import dev.tilewright.compiler.state.StatePairs;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A model that takes new tokens and a cache of the earlier ones, and what the axes of its inputs
 * mean.
 */
public final class Decoder {
  private static final Pattern NOT_TOKENS =
      Pattern.compile("(?i).*(mask|position|type|encoder|len).*");

  /**
   * One pass through the model.
   *
   * @param tokens the new ones of each sequence
   * @param past the tokens that the cache holds already
   */
  public record Step(long batch, long tokens, long past) {
    /** One more token, which brings each sequence to a length. */
    public static Step decode(long batch, long context) {
      return new Step(batch, 1, context - 1);
    }

    public static Step prefill(long batch, long prompt) {
      return new Step(batch, prompt, 0);
    }
  }

  /** What onnxruntime-genai gives a page of its cache. */
  private static final long USUAL_PAGE = 256;

  private final Model model;
  private final ValueInfo tokens;
  private final Set<String> caches;

  /** One of its PagedAttention nodes, if its tokens are packed and its cache is in pages. */
  private final Optional<Node> paged;

  private Decoder(Model model, ValueInfo tokens, Set<String> caches) {
    this.model = model;
    this.tokens = tokens;
    this.caches = caches;
    paged = pagedIn(model);
  }

  private static Optional<Node> pagedIn(Model model) {
    return model.graph().nodes().stream()
        .filter(node -> node.opType().equals("PagedAttention"))
        .findFirst();
  }

  /**
   * Finds the tokens, and a cache of open length that is carried by the settings or pairs up by
   * name.
   */
  public static Optional<Decoder> of(Model model, Settings settings) {
    Set<String> carried = StatePairs.of(model, StatePairs.withProposed(model, settings)).keySet();
    List<ValueInfo> inputs = model.graph().requiredInputs();
    boolean packed = pagedIn(model).isPresent();
    Set<String> caches =
        inputs.stream()
            .filter(
                input ->
                    carried.contains(input.name())
                        && !StatePairs.isOfEncoder(input.name())
                        && input.dims().size() >= 3
                        && !input.dims().get(packed ? 0 : input.dims().size() - 2).isFixed())
            .map(ValueInfo::name)
            .collect(Collectors.toSet());
    return inputs.stream()
        .filter(
            input ->
                !caches.isEmpty()
                    && !carried.contains(input.name())
                    && !NOT_TOKENS.matcher(input.name()).matches())
        .filter(
            input ->
                input
                    .tensorType()
                    .filter(
                        type ->
                            type.hasRank()
                                && type.rank()
                                    == (type.type().isFloat() ? 3 : 2) - (packed ? 1 : 0))
                    .isPresent())
        .findFirst()
        .map(input -> new Decoder(model, input, caches));
  }

  public Model model() {
    return model;
  }

  /** The same decoder with other nodes or weights. */
  Decoder with(Model other) {
    return new Decoder(other, tokens, caches);
  }

  public int cacheCount() {
    return caches.size();
  }

  /** The batch that the model was exported for, if it takes no other. */
  public OptionalLong fixedBatch() {
    return paged.isEmpty() && tokens.dims().getFirst().isFixed()
        ? OptionalLong.of(tokens.dims().getFirst().size())
        : OptionalLong.empty();
  }

  /** Whether one pass can take a whole prompt. */
  public boolean takesPrompts() {
    return !tokens.dims().get(paged.isPresent() ? 0 : 1).isFixed();
  }

  /** The step that some settings describe, where they bind its sizes. */
  public Optional<Step> stepOf(Settings settings) {
    if (paged.isPresent()) {
      return Optional.empty();
    }
    ValueInfo cache =
        model.graph().requiredInputs().stream()
            .filter(input -> caches.contains(input.name()))
            .max(Comparator.comparingLong(input -> formOf(input).capacity()))
            .orElseThrow();
    return size(tokens, 0, settings)
        .flatMap(
            batch ->
                size(tokens, 1, settings)
                    .flatMap(
                        count ->
                            size(cache, cache.dims().size() - 2, settings)
                                .map(
                                    length ->
                                        new Step(
                                            batch, count, formOf(cache).past(length, count)))));
  }

  private static Optional<Long> size(ValueInfo input, int axis, Settings settings) {
    Dim dim = input.dims().get(axis);
    return settings
        .find(InputOptions.SHAPES, input.name())
        .filter(shape -> axis < shape.size())
        .map(shape -> shape.get(axis))
        .or(
            () ->
                dim.isFixed()
                    ? Optional.of(dim.size())
                    : settings.find(InputOptions.DIMS, dim.toString()));
  }

  /** The length of its tables of positions, past which the model itself does not work. */
  public OptionalLong positions() {
    return PositionTables.limit(model.graph());
  }

  /**
   * The settings with the sizes of a step, the cache kept on the device, and the branch of a merged
   * decoder chosen.
   */
  public Settings settingsFor(Step step, Settings given) {
    Settings base = ImpliedSizes.completed(model, given);
    Settings settings = StatePairs.keepingEncoder(model, StatePairs.withProposed(model, base));
    Map<String, Long> named = new HashMap<>();
    for (ValueInfo input : model.graph().requiredInputs()) {
      settings = settings.without(InputOptions.SHAPES.keyFor(input.name()));
      if (isBranch(input)) {
        settings =
            settings.with(InputOptions.VALUES, input.name(), List.of(step.past() > 0 ? 1.0 : 0.0));
      }
      Map<Integer, Long> sizes =
          paged
              .map(node -> pagedSizes(input, node, step, base))
              .orElseGet(() -> sizesOf(input, step));
      boolean byName = true;
      for (Map.Entry<Integer, Long> size : sizes.entrySet()) {
        Dim dim = input.dims().get(size.getKey());
        byName &=
            dim instanceof Dim.Symbolic
                && named
                    .computeIfAbsent(dim.toString(), _ -> size.getValue())
                    .equals(size.getValue());
      }
      // An exporter may leave an axis unnamed, or give two that differ the same name.
      if (!byName) {
        settings =
            settings.with(
                InputOptions.SHAPES,
                input.name(),
                IntStream.range(0, input.dims().size())
                    .mapToObj(axis -> sizes.getOrDefault(axis, size(input, axis, base).orElse(1L)))
                    .toList());
      } else if (sizes.size() < input.dims().stream().filter(dim -> !dim.isFixed()).count()
          && base.find(InputOptions.SHAPES, input.name()).isPresent()) {
        List<Long> shape = base.find(InputOptions.SHAPES, input.name()).orElseThrow();
        settings =
            settings.with(
                InputOptions.SHAPES,
                input.name(),
                IntStream.range(0, shape.size())
                    .mapToObj(axis -> sizes.getOrDefault(axis, shape.get(axis)))
                    .toList());
      }
    }
    for (Map.Entry<String, Long> dim : named.entrySet()) {
      settings = settings.with(InputOptions.DIMS, dim.getKey(), dim.getValue());
    }
    return settings;
  }

  /** The sizes that a step gives to the open axes of an input. */
  private Map<Integer, Long> sizesOf(ValueInfo input, Step step) {
    List<Dim> dims = input.dims();
    Map<Integer, Long> sizes = new TreeMap<>();
    for (int axis = 0; axis < dims.size(); axis++) {
      Dim dim = dims.get(axis);
      boolean own = !StatePairs.isOfEncoder(input.name());
      if (dim.isFixed()) {
        continue;
      }
      if (caches.contains(input.name()) && axis == dims.size() - 2) {
        sizes.put(axis, formOf(input).length(step));
      } else if (own
          && input.name().toLowerCase(Locale.ROOT).contains("mask")
          && axis == dims.size() - 1) {
        sizes.put(axis, step.past() + step.tokens());
      } else if (isNamedLike(dim, 1)
          || (own && axis == 1 && !caches.contains(input.name()) && !isNamedLike(dim, 0))) {
        sizes.put(axis, step.tokens());
      } else if (isNamedLike(dim, 0) || axis == 0) {
        sizes.put(axis, step.batch());
      }
    }
    return sizes;
  }

  private CacheForm formOf(ValueInfo cache) {
    return CacheForm.of(model.graph(), cache.name());
  }

  /** As {@link #sizesOf}, with as many pages for each sequence as the step fills. */
  private Map<Integer, Long> pagedSizes(ValueInfo input, Node attention, Step step, Settings base) {
    long page =
        model.graph().requiredInputs().stream()
            .filter(cache -> caches.contains(cache.name()))
            .findFirst()
            .flatMap(cache -> size(cache, 1, base))
            .orElse(USUAL_PAGE);
    long pages = Math.ceilDiv(step.past() + step.tokens(), page);
    List<Long> leading =
        caches.contains(input.name())
            ? List.of(step.batch() * pages, page)
            : switch (attention.inputs().indexOf(input.name())) {
              case 5 -> List.of(step.batch() + 1);
              case 6 -> List.of(step.batch());
              case 7 -> List.of(step.batch(), pages);
              default -> List.of(step.batch() * step.tokens());
            };
    return IntStream.range(0, Math.min(leading.size(), input.dims().size()))
        .filter(axis -> !input.dims().get(axis).isFixed())
        .boxed()
        .collect(Collectors.toMap(axis -> axis, leading::get));
  }

  private boolean isNamedLike(Dim dim, int axisOfTokens) {
    return dim instanceof Dim.Symbolic && dim.equals(tokens.dims().get(axisOfTokens));
  }

  /** A merged decoder has a flag that chooses between its graphs with and without a cache. */
  private boolean isBranch(ValueInfo input) {
    return input.tensorType().filter(type -> type.type() == ElementType.BOOL).isPresent()
        && model.graph().consumers(input.name()).stream().anyMatch(node -> node.is("If"));
  }
}
