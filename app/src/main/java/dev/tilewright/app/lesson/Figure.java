package dev.tilewright.app.lesson;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.profiler.report.JsonReport;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A number of a profile. It has a short name such as {@code tileBytes}, or is a path into the JSON
 * of {@code profile}: {@code cycles.io}, or {@code ops[MatMul].cycles} for a sum over some ops.
 */
public record Figure(String name) {
  private static final Pattern OF_OPS = Pattern.compile("ops\\[(.+)]\\.(\\w+)");
  private static final Pattern PATH = Pattern.compile("\\w+(\\.\\w+)+|marginal");

  private record Named(String label, ToDoubleFunction<Profile> value) {}

  private static final Map<String, Named> NAMED = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  static {
    NAMED.put("fits", new Named("Fits", profile -> profile.fits() ? 1 : 0));
    NAMED.put("cycles", new Named("Cycles", profile -> (double) profile.cycles().total()));
    NAMED.put(
        "compute", new Named("Compute cycles", profile -> (double) profile.cycles().compute()));
    NAMED.put(
        "overlapped",
        new Named("Overlapped cycles", profile -> (double) profile.cycles().overlapped()));
    NAMED.put("samplesPerSecond", new Named("Samples a second", Profile::samplesPerSecond));
    NAMED.put(
        "tileBytes",
        new Named(
            "Bytes on the largest tile", profile -> (double) profile.memory().maxTileBytes()));
    NAMED.put(
        "temporary",
        new Named(
            "Temporary bytes",
            profile ->
                (double)
                    profile.ops().stream()
                        .flatMap(op -> op.plan().stream())
                        .mapToLong(PlanReport::tempBytes)
                        .max()
                        .orElse(0)));
    NAMED.put(
        "macs",
        new Named(
            "Multiply-accumulates",
            profile -> (double) profile.ops().stream().mapToLong(OpProfile::macs).sum()));
    NAMED.put("ipus", new Named("IPUs", profile -> profile.run().ipus()));
    NAMED.put("tiles", new Named("Tiles of an IPU", profile -> profile.target().tilesPerIpu()));
  }

  /** A profile whose figures are being read. Its JSON is made at most once. */
  public static final class Source {
    private final Profile profile;
    private @Nullable JsonNode json;

    public Source(Profile profile) {
      this.profile = profile;
    }

    public Profile profile() {
      return profile;
    }

    private synchronized JsonNode json() {
      if (json == null) {
        var text = new StringWriter();
        JsonReport.write("", profile, text);
        json = JsonMapper.shared().readTree(text.toString());
      }
      return json;
    }
  }

  public Figure {
    if (!NAMED.containsKey(name)
        && !OF_OPS.matcher(name).matches()
        && !PATH.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "There is no figure '"
              + name
              + "'. Use one of "
              + NAMED.keySet()
              + ", or a path such as cycles.io or ops[MatMul].cycles.");
    }
  }

  String label() {
    return NAMED.containsKey(name) ? requireNonNull(NAMED.get(name)).label() : name;
  }

  /** NaN if the profile does not have it. */
  double of(Source source) {
    Named named = NAMED.get(name);
    if (named != null) {
      return named.value().applyAsDouble(source.profile);
    }
    Matcher ops = OF_OPS.matcher(name);
    if (!ops.matches()) {
      return number(source.json().at("/" + name.replace('.', '/')));
    }
    String which = ops.group(1);
    List<JsonNode> all = source.json().path("ops").valueStream().toList();
    // No recomputed ops is a figure of 0, but a field that no op has is a misspelling.
    return all.stream().noneMatch(op -> op.has(ops.group(2)))
        ? Double.NaN
        : all.stream()
            .filter(
                op ->
                    op.path("node").asString("").startsWith(which)
                        || Stream.of("type", "pass")
                            .anyMatch(key -> op.path(key).asString("").equalsIgnoreCase(which)))
            .mapToDouble(op -> number(op.path(ops.group(2))))
            .filter(Double::isFinite)
            .sum();
  }

  private static double number(JsonNode json) {
    return json.isBoolean()
        ? (json.booleanValue() ? 1 : 0)
        : json.isNumber() ? json.doubleValue() : Double.NaN;
  }
}
