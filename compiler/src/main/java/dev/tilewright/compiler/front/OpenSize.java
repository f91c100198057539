package dev.tilewright.compiler.front;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.Dim;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A setting that a model's inputs need and do not have.
 *
 * @param key a member of {@code dims} or, for axes without a name, of {@code shapes}
 * @param onlyBatch whether it leaves only the batch open, for which 1 is a fair choice
 * @param proposal a usual value, as it is typed
 */
public record OpenSize(String key, boolean onlyBatch, String proposal) {
  private static final Pattern BATCH = Pattern.compile("(?i).*batch.*|n|b|bs");
  private static final Pattern PAST = Pattern.compile("(?i).*(past|cache|kv).*");
  private static final Pattern TOTAL = Pattern.compile("(?i).*(total|max).*|.*\\+.*");
  private static final Pattern TOKENS =
      Pattern.compile("(?i).*(seq|len|time|token|step|frame).*|t|s|l");
  private static final Pattern PIXELS = Pattern.compile("(?i).*(height|width).*|h|w");
  private static final Pattern CHANNELS = Pattern.compile("(?i).*channel.*|c");
  private static final int IMAGE_RANK = 4;
  private static final long CONTEXT = 1024;

  /** What is open, in the order of the inputs. */
  public static List<OpenSize> of(Model model, Settings given) {
    Settings settings = ImpliedSizes.completed(model, given);
    List<ValueInfo> inputs =
        model.graph().requiredInputs().stream()
            .filter(
                input ->
                    settings.find(InputOptions.SHAPES, input.name()).isEmpty()
                        && settings.find(InputOptions.VALUES, input.name()).isEmpty())
            .toList();
    boolean decodes =
        inputs.stream().flatMap(input -> input.dims().stream()).anyMatch(dim -> is(PAST, dim));
    Map<String, OpenSize> open = new LinkedHashMap<>();
    for (ValueInfo input : inputs) {
      List<Dim> dims = input.dims();
      List<Long> usual =
          IntStream.range(0, dims.size())
              .mapToObj(
                  axis ->
                      InputBindings.sizeOf(dims.get(axis), settings)
                          .orElseGet(() -> usual(dims, axis, decodes)))
              .toList();
      for (int axis = 0; axis < dims.size(); axis++) {
        if (InputBindings.sizeOf(dims.get(axis), settings).isEmpty()) {
          String key = InputBindings.keyFor(input, dims.get(axis));
          boolean whole = key.equals(InputOptions.SHAPES.keyFor(input.name()));
          open.merge(
              key,
              new OpenSize(
                  key, isBatch(dims, axis), whole ? usual.toString() : usual.get(axis).toString()),
              (first, later) -> first.onlyBatch ? later : first);
        }
      }
    }
    return List.copyOf(open.values());
  }

  /** An axis is the batch if its name says so, or if it leads and its name says nothing else. */
  private static boolean isBatch(List<Dim> dims, int axis) {
    Dim dim = dims.get(axis);
    return is(BATCH, dim)
        || (axis == 0
            && Stream.of(PAST, TOKENS, PIXELS, CHANNELS).noneMatch(kind -> is(kind, dim))
            && dims.stream().noneMatch(other -> is(BATCH, other)));
  }

  /**
   * The sizes of the best-known benchmarks: ImageNet's pictures, BERT's sequences, and one new
   * token.
   */
  private static long usual(List<Dim> dims, int axis, boolean decodes) {
    Dim dim = dims.get(axis);
    if (isBatch(dims, axis)) {
      return 1;
    }
    if (decodes) {
      return is(TOTAL, dim) ? CONTEXT : is(PAST, dim) ? CONTEXT - 1 : 1;
    }
    boolean image = dims.size() == IMAGE_RANK && !is(TOKENS, dim);
    if (is(PIXELS, dim)) {
      return 224;
    }
    if (is(CHANNELS, dim) || (image && axis == 1 && !dims.getLast().isFixed())) {
      return 3;
    }
    return image ? 224 : 128;
  }

  private static boolean is(Pattern kind, Dim dim) {
    return dim instanceof Dim.Symbolic && kind.matcher(dim.toString()).matches();
  }
}
