package dev.tilewright.profiler.measured;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.tile.MemoryCategory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Poplar's text summary: "label: value" lines, any section of which may be missing. */
final class TextSummary {
  /**
   * The share of the total that tile averages may leave unexplained and still be shown as its
   * split.
   */
  private static final double SPLIT_TOLERANCE = 0.01;

  /** Past this a figure is no measurement, and sums of such could overflow. */
  private static final double LARGEST = 1e17;

  private static final Pattern FIGURE =
      Pattern.compile("(\\d[\\d,]{0,30}(?:\\.\\d{1,20})?)(?![\\d,])\\s*([kKMGT](?=i?B|Hz))?");

  private static final Set<String> SECTIONS =
      Set.of("Target:", "Graph:", "Memory Usage:", "Execution:");

  /** The first value of each label. Later ones repeat it for single IPUs or programs. */
  private final Map<String, String> values = new LinkedHashMap<>();

  private final Measurement measurement = new Measurement();

  TextSummary(String text) {
    text.lines()
        .forEach(
            line -> {
              int colon = line.lastIndexOf(": ");
              if (colon > 0 && !line.substring(colon + 1).isBlank()) {
                values.putIfAbsent(
                    line.substring(0, colon).strip().toLowerCase(Locale.ROOT),
                    line.substring(colon + 1).strip());
              }
            });
  }

  /** The summaries in a text. A new one starts where a section's heading comes again. */
  static List<String> split(String text) {
    List<StringBuilder> summaries = new ArrayList<>(List.of(new StringBuilder()));
    Set<String> headings = new HashSet<>();
    text.lines()
        .forEach(
            line -> {
              if (SECTIONS.contains(line.strip()) && !headings.add(line.strip())) {
                summaries.add(new StringBuilder());
                headings.retainAll(Set.of(line.strip()));
              }
              summaries.getLast().append(line).append('\n');
            });
    return summaries.stream().map(StringBuilder::toString).toList();
  }

  /** Says that this summary is one of several. */
  TextSummary numbered(int number, int count) {
    if (count > 1) {
      measurement.notes.add(
          "This is summary "
              + number
              + " of the "
              + count
              + " in its file; 'tilewright profile' lists them all.");
    }
    return this;
  }

  Profile profile() {
    readTarget();
    readMemory();
    figure("total cycles").ifPresent(this::readCycles);
    return measurement.profile(List.of(), List.of(), List.of());
  }

  private void readTarget() {
    Optional<Long> tiles = figure("tiles per ipu");
    Optional<Long> bytes = figure("memory per-tile");
    Optional<Long> clock = figure("clock speed (approx)");
    if (tiles.isPresent() && bytes.isPresent() && clock.isPresent()) {
      measurement.target(
          figure("number of ipus").orElse(1L),
          figure("number of replicas").orElse(1L),
          tiles.get(),
          bytes.get(),
          clock.get());
    }
  }

  private void readMemory() {
    Optional<Long> largest = figure("maximum (excluding gaps)");
    long total =
        Stream.of("non-interleaved", "interleaved", "overflowed")
            .flatMap(region -> figure(region).stream())
            .reduce(0L, Math::addExact);
    if (largest.isEmpty() || total == 0) {
      figure("including gaps")
          .ifPresent(
              bytes ->
                  measurement.notes.add(
                      String.format(
                          Locale.ROOT,
                          "The summary's memory figures are incomplete; it gives %,d B in all, with gaps.",
                          bytes)));
      return;
    }
    Map<MemoryCategory, Long> categories = new EnumMap<>(MemoryCategory.class);
    values
        .keySet()
        .forEach(
            label ->
                Measurement.categoryOf(label)
                    .ifPresent(
                        category ->
                            figure(label)
                                .ifPresent(
                                    bytes -> categories.merge(category, bytes, Math::addExact))));
    // Newer releases list variables that share addresses, which add up to more than there is.
    if (categories.values().stream().reduce(0L, Math::addExact) == total) {
      measurement.hasCategories();
    } else {
      categories.clear();
    }
    Optional<Long> withGaps = figure("maximum (including gaps)");
    withGaps.ifPresent(_ -> measurement.has(ProfilePart.GAPS));
    measurement.memory(
        new MemoryProfile(
            List.of(),
            List.of(),
            List.of(),
            0,
            Optional.of(
                new MemoryProfile.Totals(
                    total, categories, largest.get(), withGaps.orElse(largest.get())))));
  }

  private void readCycles(long total) {
    Map<String, Long> averages = new LinkedHashMap<>();
    for (String kind :
        List.of("compute", "IPU exchange", "global exchange", "host exchange", "sync")) {
      String label = "tile average " + kind.toLowerCase(Locale.ROOT) + " cycles";
      figure(label + " (including idle threads)")
          .or(() -> figure(label))
          .ifPresent(cycles -> averages.put(kind, cycles));
    }
    long rest = total - averages.values().stream().mapToLong(Long::longValue).sum();
    ToLongFunction<String> of = kind -> averages.getOrDefault(kind, 0L);
    String listed =
        averages.entrySet().stream()
            .map(entry -> String.format(Locale.ROOT, "%s %,d", entry.getKey(), entry.getValue()))
            .collect(Collectors.joining(", "));
    // Each average is rounded, so together they can exceed the total by a cycle or two.
    long excess = Math.max(0, -rest);
    if (!averages.isEmpty()
        && excess <= Math.min(averages.size(), total)
        && rest <= total * SPLIT_TOLERANCE) {
      averages.merge(
          Collections.max(averages.entrySet(), Map.Entry.comparingByValue()).getKey(),
          -excess,
          Long::sum);
      measurement.cycles(
          new CycleSplit(
              of.applyAsLong("compute"),
              of.applyAsLong("IPU exchange"),
              of.applyAsLong("sync") + rest + excess,
              of.applyAsLong("global exchange") + of.applyAsLong("host exchange"),
              0));
      measurement.notes.add(
          String.format(
              Locale.ROOT,
              "The split is Poplar's average over tiles; the %,d cycles that it leaves over are counted as sync.",
              rest + excess));
    } else {
      measurement.cycles(total);
      if (!averages.isEmpty()) {
        measurement.notes.add(
            "Poplar's averages over tiles do not add up to the total, so they are not shown as its split. In cycles: "
                + listed
                + ".");
      }
    }
  }

  /**
   * The number that a label's value starts with. Poplar's prefixes are binary for bytes and decimal
   * for hertz.
   */
  private Optional<Long> figure(String label) {
    String value = values.getOrDefault(label, "");
    Matcher figure = FIGURE.matcher(value);
    if (!figure.lookingAt()) {
      return Optional.empty();
    }
    int power =
        figure.group(2) == null ? 0 : "KMGT".indexOf(figure.group(2).toUpperCase(Locale.ROOT)) + 1;
    double number =
        Double.parseDouble(figure.group(1).replace(",", ""))
            * Math.pow(value.contains("Hz") ? 1000 : 1024, power);
    if (number > LARGEST) {
      throw new Malformed("its figure for '" + label + "' is impossibly large");
    }
    return Optional.of(Math.round(number));
  }
}
