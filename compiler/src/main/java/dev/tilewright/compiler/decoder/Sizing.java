package dev.tilewright.compiler.decoder;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.report.Units;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How a decoder would sit on IPUs. Every figure is estimated, for one step at a time.
 *
 * @param chosen the arrangement that the figures are for: the settings' own, or else the fewest
 *     IPUs
 * @param fewest absent when no number of IPUs holds the model
 * @param alternatives the other sizes of tensor-parallel group on as many IPUs
 * @param withoutOutlining the chosen arrangement with outlining off, if that fits and is faster
 * @param fourBit the fewest IPUs if the matrices had four bits, where they are floats
 * @param firstToken absent when the prompt fits in no pieces
 * @param longestContext 0 when none fits
 * @param limitedByModel whether the longest context is that of the model's own tables, not of
 *     memory
 * @param curve decoding at other lengths and batches
 */
public record Sizing(
    Request request,
    Point chosen,
    Optional<Point> fewest,
    List<Point> alternatives,
    Optional<Point> withoutOutlining,
    Optional<Point> fourBit,
    Optional<FirstToken> firstToken,
    long longestContext,
    boolean limitedByModel,
    List<Point> curve) {
  public static final String PREFILL = "prefill";
  public static final String DECODE = "decode";

  /** The sequences of each replica, their length when decoding, and that of their prompts. */
  public record Request(long batch, long context, long prompt) {
    /** The longest that the product handles. */
    public static final long MOST_TOKENS = 1 << 20;

    public Request {
      if (batch < 1
          || batch > MOST_TOKENS
          || context < 2
          || context > MOST_TOKENS
          || prompt < 1
          || prompt > context) {
        throw new SettingsException(
            "the batch must be at least 1, the context from 2 to "
                + MOST_TOKENS
                + " tokens, and the prompt from 1 token to the context, but they are "
                + batch
                + ", "
                + context
                + " and "
                + prompt);
      }
    }
  }

  /**
   * One decoding step under some settings. Bytes are of all IPUs together, and the warnings are its
   * profile's.
   */
  public record Point(
      Settings settings,
      long batch,
      long context,
      int ipus,
      int tensorParallel,
      boolean fits,
      double tokensPerSecond,
      CycleSplit cycles,
      long weightBytes,
      long cacheBytes,
      long otherBytes,
      long capacityBytes,
      List<String> warnings) {
    /** Such as "32 IPUs, tensor-parallel in groups of 8". */
    public String arrangement() {
      return Units.counted(ipus, "IPU")
          + (tensorParallel == 1
              ? ""
              : tensorParallel == ipus
                  ? ", tensor-parallel"
                  : ", tensor-parallel in groups of " + tensorParallel);
    }

    public String speed() {
      return fits ? Units.count(tokensPerSecond) + " tokens/s" : "does not fit";
    }
  }

  /** The prompt goes through in pieces where it does not fit whole. */
  public record FirstToken(double seconds, long pieces, Settings settings) {}

  /** The settings of the two kinds of step, by name. A prompt that does not fit has none. */
  public Map<String, Settings> variants() {
    Map<String, Settings> variants = new TreeMap<>(Map.of(DECODE, chosen.settings()));
    firstToken.ifPresent(first -> variants.put(PREFILL, first.settings()));
    return variants;
  }

  /** The answers in words, by their headings. */
  public SequencedMap<String, String> facts() {
    SequencedMap<String, String> facts = new LinkedHashMap<>();
    facts.put(
        "Fewest IPUs",
        fewest
            .map(point -> point.arrangement() + ": " + point.speed())
            .orElse("no arrangement of up to " + Sizer.MOST_IPUS + " IPUs fits"));
    facts.put(
        "Decoding",
        chosen.speed()
            + (chosen.fits() ? ", " + Units.seconds(step(chosen)) + " a step," : "")
            + " on "
            + chosen.arrangement());
    String planning =
        Stream.of(PlanningOptions.AVAILABLE_MEMORY_PROPORTION, CodeOptions.OUTLINING)
            .flatMap(
                option ->
                    chosen
                        .settings()
                        .find(option)
                        .map(value -> option.key() + " = " + value)
                        .stream())
            .collect(Collectors.joining(", "));
    if (!planning.isEmpty()) {
      facts.put("Planned with", planning);
    }
    facts.put(
        "First token",
        firstToken
            .map(
                first ->
                    Units.seconds(first.seconds())
                        + " for "
                        + Units.counted(request.prompt(), "token")
                        + (first.pieces() > 1
                            ? ", in " + Units.exact(first.pieces()) + " pieces"
                            : ""))
            .orElse("the prompt does not fit"));
    facts.put(
        "Longest context",
        longestContext == 0
            ? "none fits"
            : Units.counted(longestContext, "token")
                + (limitedByModel
                    ? ", the model's own limit"
                    : longestContext == Request.MOST_TOKENS ? ", the most that is tried" : ""));
    facts.put(
        "Memory",
        "weights %s, cache %s, rest %s, of %s"
            .formatted(
                Units.bytes(chosen.weightBytes()),
                Units.bytes(chosen.cacheBytes()),
                Units.bytes(chosen.otherBytes()),
                Units.bytes(chosen.capacityBytes())));
    CycleSplit cycles = chosen.cycles();
    facts.put(
        "A step's time",
        "compute %s, exchange and sync %s, links and host %s"
            .formatted(
                Units.percent(cycles.compute(), cycles.total()),
                Units.percent(cycles.exchange() + cycles.sync(), cycles.total()),
                Units.percent(cycles.io(), cycles.total())));
    if (!alternatives.isEmpty()) {
      facts.put(
          "Tensor-parallel by",
          alternatives.stream()
              .map(point -> point.tensorParallel() + ": " + point.speed())
              .collect(Collectors.joining("; ")));
    }
    withoutOutlining.ifPresent(
        point -> facts.put("Without outlining", point.speed() + ", as no call copies weights"));
    fourBit.ifPresent(
        point -> facts.put("With 4-bit weights", point.arrangement() + ": " + point.speed()));
    if (!chosen.warnings().isEmpty()) {
      facts.put("Warnings", String.join("\n", chosen.warnings()));
    }
    return facts;
  }

  private static double step(Point point) {
    return (double) (point.batch() * point.settings().get(PlacementOptions.REPLICAS))
        / point.tokensPerSecond();
  }
}
