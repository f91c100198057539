package dev.tilewright.device.settings;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An immutable set of option values. Each was checked on its way in; unset options have their
 * defaults.
 */
public final class Settings {
  /** Nothing set. */
  public static final Settings DEFAULTS = new Settings(Map.of());

  private static final int FORMAT_VERSION = 1;

  private final Map<String, Object> values;

  private Settings(Map<String, Object> values) {
    this.values = values;
  }

  /**
   * Reads the text of a settings file.
   *
   * @throws SettingsException naming the line or the key at fault
   */
  public static Settings fromToml(String text) {
    Map<String, Object> entries = Toml.parse(text);
    Object version = entries.remove("version");
    if (version != null && !version.toString().equals(String.valueOf(FORMAT_VERSION))) {
      throw new SettingsException(
          "these settings have version "
              + version
              + ", but this Tilewright reads version "
              + FORMAT_VERSION);
    }
    Map<String, Object> values = new LinkedHashMap<>();
    entries.forEach((key, raw) -> values.put(key, optionFor(key).read(key, raw)));
    return new Settings(values);
  }

  /** The text of a settings file that holds exactly what is set. */
  public String toToml() {
    StringBuilder text = new StringBuilder("version = " + FORMAT_VERSION + "\n");
    values.forEach(
        (key, value) -> {
          Option<?> option = optionFor(key);
          String written =
              option.nameIn(key).map(name -> option.keyFor(Toml.key(name))).orElse(key);
          text.append(written).append(" = ").append(Toml.literal(value)).append('\n');
        });
    return text.toString();
  }

  /**
   * The option to which a key belongs.
   *
   * @throws SettingsException suggesting the nearest key, when there is none
   */
  public static Option<?> optionFor(String key) {
    return Options.all().stream()
        .filter(
            option -> option.isFamily() ? option.nameIn(key).isPresent() : option.key().equals(key))
        .findFirst()
        .orElseThrow(
            () ->
                new SettingsException(
                    "unknown setting '" + key + "'; did you mean '" + nearestKey(key) + "'?"));
  }

  private static String nearestKey(String key) {
    String name = key.contains(".") ? key.substring(key.indexOf('.') + 1) : "NAME";
    return Spelling.nearest(key, Options.all().stream().map(option -> option.keyFor(name)).toList())
        .orElseThrow();
  }

  /** Sets a key as {@code --set KEY=VALUE} does. */
  public Settings with(String key, String value) {
    Option<?> option = optionFor(key);
    String canonical =
        option
            .nameIn(key)
            .map(name -> option.keyFor(name.replaceFirst("^\"(.+)\"$", "$1")))
            .orElse(key);
    return put(canonical, option.read(canonical, Toml.parseValue(value)));
  }

  public <T> Settings with(Option<T> option, T value) {
    return put(option.key(), option.read(option.key(), value));
  }

  /** Sets one member of a family such as {@link FlowOptions#ANCHORS}. */
  public <T> Settings with(Option<T> family, String name, T value) {
    return put(family.keyFor(name), family.read(family.keyFor(name), value));
  }

  /** These settings with everything that is set in the others laid over them. */
  public Settings with(Settings others) {
    Map<String, Object> merged = new LinkedHashMap<>(values);
    merged.putAll(others.values);
    return new Settings(merged);
  }

  public Settings without(String key) {
    Map<String, Object> rest = new LinkedHashMap<>(values);
    rest.remove(key);
    return new Settings(rest);
  }

  private Settings put(String key, Object value) {
    return with(new Settings(Map.of(key, value)));
  }

  /** The value that is set, if one is. */
  public <T> Optional<T> find(Option<T> option) {
    return find(option.key(), option);
  }

  /** The value of one member of a family, if it is set. */
  public <T> Optional<T> find(Option<T> family, String name) {
    return find(family.keyFor(name), family);
  }

  @SuppressWarnings("unchecked") // Only the option's own reader stores values under its keys.
  private <T> Optional<T> find(String key, Option<T> unused) {
    return Optional.ofNullable((T) values.get(key));
  }

  /** The value that is set, or else the default. Use {@link #find} for options that have none. */
  public <T> T get(Option<T> option) {
    return find(option).orElseGet(() -> requireNonNull(option.fallback(), option.key()));
  }

  /** The members of a family that are set, by name, in the order of setting. */
  public <T> Map<String, T> all(Option<T> family) {
    Map<String, T> members = new LinkedHashMap<>();
    for (String key : values.keySet()) {
      family.nameIn(key).ifPresent(name -> members.put(name, find(key, family).orElseThrow()));
    }
    return members;
  }

  /** Every key that is set, with its value as {@link #with(String, String)} takes it. */
  public Map<String, String> entries() {
    Map<String, String> entries = new LinkedHashMap<>();
    values.forEach((key, value) -> entries.put(key, Toml.plain(value)));
    return entries;
  }

  public boolean isTraining() {
    return find(TrainingOptions.LOSS).isPresent();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Settings that && values.equals(that.values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }

  @Override
  public String toString() {
    return entries().toString();
  }
}
