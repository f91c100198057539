package dev.tilewright.compiler.state;

import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which output becomes which input at the next step. */
public final class StatePairs {
  /** How exporters name an input and its successor. */
  private static final List<Map.Entry<String, String>> CONVENTIONS =
      List.of(
          Map.entry("past_key_values.*", "present.*"),
          Map.entry("past*", "present*"),
          Map.entry("*_in", "*_out"),
          Map.entry("in_*", "out_*"),
          Map.entry("*", "*_out"),
          Map.entry("*", "new_*"),
          Map.entry("*", "next_*"),
          Map.entry("*", "*_next"),
          Map.entry("*", "*N"),
          Map.entry("*", "*n"),
          Map.entry("*0", "*n"));

  /** How exporters name what a decoder has from its encoder. */
  private static final Pattern OF_ENCODER = Pattern.compile("(?i).*(encoder|cross).*");

  private StatePairs() {}

  public static boolean isOfEncoder(String input) {
    return OF_ENCODER.matcher(input).matches();
  }

  /**
   * The output for each carried input, in the order of the inputs, or its own name if it is only
   * kept. An input whose partner under a pattern does not exist stays streamed.
   *
   * @throws SettingsException when a key pairs nothing up
   */
  public static Map<String, String> of(Model model, Settings settings) {
    Map<String, String> pairs = new LinkedHashMap<>();
    settings
        .all(InputOptions.CARRIED_STATE)
        .forEach(
            (input, output) -> {
              String key = InputOptions.CARRIED_STATE.keyFor(input);
              if (stars(input) > 1 || stars(input) != stars(output)) {
                throw new SettingsException(
                    key + " = " + output + ": use one * on both sides, or none");
              }
              Map<String, String> found = matching(model, input, output);
              if (found.isEmpty()) {
                throw new SettingsException(
                    key
                        + " = "
                        + output
                        + ": the model has no such input and output"
                        + proposed(model).entrySet().stream()
                            .findFirst()
                            .map(
                                pair ->
                                    "; did you mean "
                                        + InputOptions.CARRIED_STATE.keyFor(pair.getKey())
                                        + " = "
                                        + pair.getValue()
                                        + "?")
                            .orElse(""));
              }
              found.forEach(
                  (from, to) -> {
                    if (!pairs.computeIfAbsent(from, _ -> to).equals(to)) {
                      throw new SettingsException(
                          key
                              + ": the input '"
                              + from
                              + "' is already carried from '"
                              + pairs.get(from)
                              + "'");
                    }
                  });
            });
    return pairs;
  }

  /** The values of {@code carriedState} that the model's names suggest, by input or pattern. */
  public static Map<String, String> proposed(Model model) {
    Map<String, String> proposed = new LinkedHashMap<>();
    Set<String> paired = new HashSet<>();
    for (Map.Entry<String, String> convention : CONVENTIONS) {
      Map<String, String> found = matching(model, convention.getKey(), convention.getValue());
      int all = found.size();
      found
          .entrySet()
          .removeIf(
              pair ->
                  paired.contains(pair.getKey())
                      || !areAlike(model, pair.getKey(), pair.getValue()));
      paired.addAll(found.keySet());
      boolean asPattern = found.size() == all && all > 1 && !convention.getKey().equals("*");
      proposed.putAll(asPattern ? Map.ofEntries(convention) : found);
    }
    // A transducer has state too, but takes another frame of its encoder at every step.
    if (paired.stream().anyMatch(input -> input.startsWith("past"))) {
      proposed.putAll(ofEncoder(model, paired));
    }
    return proposed;
  }

  /** The settings, which also keep what an encoder gave, since no step of a decoder changes it. */
  public static Settings keepingEncoder(Model model, Settings settings) {
    return with(settings, ofEncoder(model, of(model, settings).keySet()));
  }

  /** An encoder's states and caches that are not carried yet, each as its own successor. */
  private static Map<String, String> ofEncoder(Model model, Set<String> carried) {
    List<String> inputs =
        model.graph().requiredInputs().stream()
            .filter(input -> input.dims().size() >= 3 && !carried.contains(input.name()))
            .map(ValueInfo::name)
            .filter(name -> isOfEncoder(name) && !name.contains("mask"))
            .toList();
    Map<String, String> byPattern = new LinkedHashMap<>();
    inputs.stream()
        .collect(
            Collectors.groupingBy(
                name -> name.replaceFirst("\\d+", "*"), LinkedHashMap::new, Collectors.toSet()))
        .forEach(
            (pattern, names) ->
                (matching(model, pattern, pattern).keySet().equals(names)
                        ? Stream.of(pattern)
                        : names.stream().sorted())
                    .forEach(key -> byPattern.put(key, key)));
    return byPattern;
  }

  /** The settings with the proposal, unless they carry state already. */
  public static Settings withProposed(Model model, Settings settings) {
    return settings.all(InputOptions.CARRIED_STATE).isEmpty()
        ? with(settings, proposed(model))
        : settings;
  }

  private static Settings with(Settings settings, Map<String, String> pairs) {
    Settings result = settings;
    for (Map.Entry<String, String> pair : pairs.entrySet()) {
      result = result.with(InputOptions.CARRIED_STATE, pair.getKey(), pair.getValue());
    }
    return result;
  }

  private static long stars(String pattern) {
    return pattern.chars().filter(c -> c == '*').count();
  }

  private static Map<String, String> matching(Model model, String input, String output) {
    Pattern pattern =
        Pattern.compile(
            Stream.of(input.split("\\*", -1))
                .map(Pattern::quote)
                .collect(Collectors.joining("(.*)")));
    Set<String> outputs =
        model.graph().outputs().stream().map(ValueInfo::name).collect(Collectors.toSet());
    Map<String, String> found = new LinkedHashMap<>();
    for (ValueInfo candidate : model.graph().requiredInputs()) {
      Matcher match = pattern.matcher(candidate.name());
      if (match.matches()) {
        found.put(
            candidate.name(),
            match.groupCount() == 0 ? output : output.replace("*", match.group(1)));
      }
    }
    found.entrySet().removeIf(pair -> !input.equals(output) && !outputs.contains(pair.getValue()));
    return found;
  }

  private static boolean areAlike(Model model, String input, String output) {
    List<TensorType> types =
        Stream.concat(
                model.graph().inputs().stream().filter(value -> value.name().equals(input)),
                model.graph().outputs().stream().filter(value -> value.name().equals(output)))
            .flatMap(value -> value.tensorType().stream())
            .filter(TensorType::hasRank)
            .toList();
    return types.stream().map(type -> List.of(type.type(), type.rank())).distinct().count() <= 1;
  }
}
