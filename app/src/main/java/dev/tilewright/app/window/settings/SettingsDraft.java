package dev.tilewright.app.window.settings;

import dev.tilewright.device.settings.Circumstances;
import dev.tilewright.device.settings.Option;
import dev.tilewright.device.settings.Options;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Settings while they are being edited: the legal values so far, and what is wrong with the others.
 */
final class SettingsDraft {
  /** The page that lists only what is set, and the sizes that the model's inputs lack. */
  static final String CHANGED = "This model";

  private final Map<String, String> errors = new LinkedHashMap<>();
  private final Map<String, String> refused = new HashMap<>();
  private final List<String> missing;
  private final boolean hasPhases;
  private final int annotatedIpus;
  private Settings settings;

  /**
   * One line of the editor: a plain option, a member of a family, or with a {@code *} in its key
   * the line that adds a member.
   */
  record Line(Option<?> option, String key) {
    boolean addsMember() {
      return option.isFamily() && key.equals(option.key());
    }
  }

  SettingsDraft(Model model, Settings start, List<String> missing) {
    List<Annotations> annotations = model.graph().nodes().stream().map(Node::annotations).toList();
    hasPhases = annotations.stream().anyMatch(own -> own.executionPhase().orElse(0) > 0);
    annotatedIpus = annotations.stream().mapToInt(own -> own.ipu().orElse(-1) + 1).max().orElse(0);
    this.missing = missing;
    settings = start;
  }

  static List<String> pages() {
    return Stream.concat(Stream.of(CHANGED), Options.all().stream().map(Option::group).distinct())
        .toList();
  }

  /**
   * The lines of a page or, if a search is given, those of all pages that mention it. Those that
   * apply come first.
   */
  List<Line> lines(String page, String search) {
    String wanted = search.strip().toLowerCase(Locale.ROOT);
    Set<String> set = new LinkedHashSet<>(missing);
    set.addAll(settings.entries().keySet());
    set.addAll(errors.keySet());
    return Options.all().stream()
        .flatMap(
            option ->
                Stream.concat(
                        set.stream()
                            .filter(
                                key -> option.isFamily() && Settings.optionFor(key).equals(option)),
                        Stream.of(option.key()))
                    .map(key -> new Line(option, key)))
        .filter(
            line ->
                !wanted.isEmpty()
                    ? (line.key() + " " + line.option().label() + " " + line.option().meaning())
                        .toLowerCase(Locale.ROOT)
                        .contains(wanted)
                    : page.equals(CHANGED)
                        ? set.contains(line.key())
                        : line.option().group().equals(page))
        .sorted(Comparator.comparing(line -> !whyIdle(line.option()).isEmpty()))
        .toList();
  }

  /** A sentence for an option that would change nothing now; empty for one that applies. */
  String whyIdle(Option<?> option) {
    return Circumstances.of(settings, hasPhases, annotatedIpus)
        .unmet(option)
        .map(condition -> "No effect " + condition.otherwise().get() + ".")
        .orElse("");
  }

  /** What the user has typed for a key; empty for its default. */
  String text(String key) {
    return refused.getOrDefault(key, settings.entries().getOrDefault(key, ""));
  }

  String error(String key) {
    return errors.getOrDefault(key, "");
  }

  /** Sets a key, or with blank text returns it to its default. */
  void type(String key, String text) {
    errors.remove(key);
    refused.remove(key);
    // In many countries 0,3 is how a number is typed.
    boolean decimalComma =
        text.strip().matches("-?\\d+,\\d+")
            && Settings.optionFor(key).kind().expected().matches("(a number|in ).*");
    try {
      settings =
          text.isBlank()
              ? settings.without(key)
              : settings.with(key, decimalComma ? text.replace(',', '.') : text);
    } catch (SettingsException e) {
      errors.put(key, String.valueOf(e.getMessage()));
      refused.put(key, text);
    }
  }

  /** The legal values so far. */
  Settings current() {
    return settings;
  }

  /**
   * The finished settings.
   *
   * @throws SettingsException while a value is illegal
   */
  Settings result() {
    if (!errors.isEmpty()) {
      throw new SettingsException(String.join("\n", errors.values()));
    }
    return settings;
  }
}
