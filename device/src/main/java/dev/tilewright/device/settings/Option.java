package dev.tilewright.device.settings;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One settings key.
 *
 * @param key the dotted name; a {@code *} in it stands for a name of the user's, as in dims.*
 * @param group the heading under which editors and the manual list it
 * @param label its name in the window
 * @param fallback the value when it is not set; null where the model or another option decides
 * @param conditions what must hold for it to take effect
 */
public record Option<T>(
    String key,
    String group,
    String label,
    ValueKind<T> kind,
    @Nullable T fallback,
    String meaning,
    List<Condition> conditions) {

  /** Whether the key holds a name of the user's. */
  public boolean isFamily() {
    return key.contains("*");
  }

  /** The key of this family's member for a name. */
  public String keyFor(String name) {
    return key.replace("*", name);
  }

  /** The user's name within a key, if the key belongs to this family. */
  public Optional<String> nameIn(String candidate) {
    int star = key.indexOf('*');
    String suffix = key.substring(star + 1);
    boolean matches =
        star >= 0
            && candidate.length() >= key.length()
            && candidate.startsWith(key.substring(0, star))
            && candidate.endsWith(suffix);
    return matches
        ? Optional.of(candidate.substring(star, candidate.length() - suffix.length()))
        : Optional.empty();
  }

  /** The label for one of its keys, with the user's name if it has one. */
  public String labelFor(String written) {
    return label + nameIn(written).map(name -> ": " + name).orElse("");
  }

  T read(String writtenKey, Object raw) {
    return kind.reader()
        .apply(raw)
        .orElseThrow(
            () ->
                new SettingsException(
                    writtenKey + " must be " + kind.expected() + ", but is " + Toml.literal(raw)));
  }

  /** The default as a user would type it; empty when there is none. */
  public String fallbackText() {
    return fallback == null ? "" : Toml.plain(fallback);
  }
}
