package dev.tilewright.app.lesson;

import dev.tilewright.app.window.document.ModelFiles;
import dev.tilewright.app.window.document.Origin;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.io.TextFiles;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.resources.Examples;
import dev.tilewright.resources.LessonTexts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * A lesson: Markdown under a header of {@code key: value} lines. docs/teaching.md has the keys.
 *
 * @param file absent for a bundled lesson; what it names is relative to its folder
 */
public record Lesson(List<Entry> header, List<String> text, Optional<Path> file) {
  static final String FENCE = "---";
  private static final List<String> OF_THE_START = List.of("model", "variant", "set", "clear");
  private static final Set<String> KEYS =
      Set.of(
          "version",
          "title",
          "model",
          "variant",
          "set",
          "clear",
          "show",
          "question",
          "answer",
          "correct",
          "because",
          "task",
          "control",
          "check",
          "term",
          "measured",
          "solution",
          "solution-edit");

  /** One line of the header, or one {@code KEY = VALUE} within a line. */
  public record Entry(String key, String value) {}

  public static List<Lesson> bundled() {
    return LessonTexts.all().stream().map(text -> parse(text, Optional.empty())).toList();
  }

  /** Reads a lesson, or says what is wrong with it in an {@link IllegalArgumentException}. */
  public static Lesson read(Path file) {
    try {
      return parse(TextFiles.read(file), Optional.of(file));
    } catch (IOException | SettingsException | ModelException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  static Lesson parse(String markdown, Optional<Path> file) {
    List<String> lines = markdown.strip().lines().map(String::stripTrailing).toList();
    int end =
        lines.isEmpty() || !lines.getFirst().equals(FENCE)
            ? 0
            : lines.subList(1, lines.size()).indexOf(FENCE) + 1;
    demand(end > 0, "The header must stand between two lines of " + FENCE + ".");
    List<Entry> header =
        lines.subList(1, end).stream()
            .filter(line -> !line.isBlank() && !line.strip().startsWith("#"))
            .map(line -> split(line, ':'))
            .map(entry -> new Entry(entry.key().toLowerCase(Locale.ROOT), entry.value()))
            .toList();
    var lesson = new Lesson(header, lines.subList(end + 1, lines.size()), file);
    lesson.validate();
    return lesson;
  }

  List<String> all(String key) {
    return header.stream().filter(entry -> entry.key().equals(key)).map(Entry::value).toList();
  }

  /** The first value of a key, or the empty string. */
  public String one(String key) {
    return all(key).stream().findFirst().orElse("");
  }

  public List<Question> questions() {
    return Question.in(header);
  }

  public List<Check> checks() {
    return all("check").stream().map(Check::parse).toList();
  }

  public List<Measurement> measurements() {
    return all("measured").stream().map(Measurement::parse).toList();
  }

  public boolean isSolved(Figure.Source now, Figure.Source start) {
    return checks().stream().allMatch(check -> check.holds(now, start));
  }

  /** The settings that the panel offers, each with its choices. */
  public Map<String, List<String>> controls() {
    var controls = new LinkedHashMap<String, List<String>>();
    pairs(all("control").stream())
        .forEach(entry -> controls.put(entry.key(), List.of(entry.value().split("\\s*,\\s*"))));
    return controls;
  }

  /** The meanings of terms, whatever their letter case: the bundled ones and the lesson's own. */
  public Map<String, String> terms() {
    var terms = new TreeMap<String, String>(String.CASE_INSENSITIVE_ORDER);
    pairs(Stream.concat(LessonTexts.terms().stream(), all("term").stream()))
        .forEach(entry -> terms.put(entry.key(), entry.value()));
    return terms;
  }

  /** A file that the lesson names. */
  public Path resolve(String name) {
    return file.map(own -> own.toAbsolutePath().resolveSibling(name))
        .orElse(Path.of(name))
        .normalize();
  }

  /** Whether another version of the lesson gives the student the same model and settings. */
  public boolean startsAs(Lesson other) {
    return OF_THE_START.stream().allMatch(key -> all(key).equals(other.all(key)));
  }

  /**
   * The state that the student starts from. It has no file, so saving leaves the teacher's alone.
   */
  public ModelFiles.Opened start() throws IOException {
    String name = one("model");
    ModelFiles.Opened opened =
        ModelFiles.open(
            name.startsWith(Examples.PREFIX) ? name : resolve(name).toString(), List.of());
    Settings base =
        all("variant").isEmpty()
            ? Settings.DEFAULTS
            : opened.snapshot().variants().get(one("variant"));
    if (base == null) {
      throw new IllegalArgumentException(
          "The model has no settings variant '" + one("variant") + "'.");
    }
    Model model = opened.snapshot().model();
    if (!all("clear").isEmpty()) {
      model =
          model.mapGraphs(
              graph ->
                  graph.mapNodes(
                      node ->
                          node.withAttributes(
                              node.attributes()
                                  .without(Annotations.IPU)
                                  .without(Annotations.EXECUTION_PHASE)
                                  .without(Annotations.PIPELINE_STAGE))));
    }
    return new ModelFiles.Opened(
        Origin.unsaved(opened.origin().name()),
        Snapshot.of(model).withSettings(applied("set", base)),
        opened.warnings());
  }

  /** The start with the lesson's own solution applied, if it carries one. */
  Optional<Snapshot> solution(Snapshot start) {
    if (all("solution").isEmpty() && all("solution-edit").isEmpty()) {
      return Optional.empty();
    }
    List<Edit> edits =
        all("solution-edit").stream()
            .flatMap(
                edit ->
                    (edit.startsWith("{")
                            ? EditScript.parse("[" + edit + "]")
                            : EditScript.read(resolve(edit)))
                        .stream())
            .toList();
    return Optional.of(
        start
            .withModel(EditScript.apply(start.model(), edits))
            .withSettings(applied("solution", start.settings())));
  }

  private Settings applied(String key, Settings base) {
    Settings settings = base;
    for (Entry entry : pairs(all(key).stream())) {
      settings = settings.with(entry.key(), entry.value());
    }
    return settings;
  }

  private void validate() {
    demand(
        List.of("", "1").contains(one("version")),
        "The lesson is of version " + one("version") + ", which needs a newer Tilewright.");
    header.forEach(
        entry ->
            demand(
                KEYS.contains(entry.key()),
                "'" + entry.key() + "' is not one of the keys " + new TreeSet<>(KEYS) + "."));
    Stream.of("title", "model", "task", "check")
        .forEach(key -> demand(!one(key).isEmpty(), "The header lacks '" + key + "'."));
    demand(List.of("", "placement").contains(one("clear")), "Only 'placement' can be cleared.");
    demand(List.of("", "steps").contains(one("show")), "Only 'steps' can be shown.");
    // Each of these refuses what it cannot read.
    var _ = List.of(checks(), questions(), measurements(), terms());
    Settings settings = applied("solution", applied("set", Settings.DEFAULTS));
    controls().forEach((key, values) -> values.forEach(value -> settings.with(key, value)));
  }

  private static void demand(boolean condition, String otherwise) {
    if (!condition) {
      throw new IllegalArgumentException(otherwise);
    }
  }

  private static List<Entry> pairs(Stream<String> lines) {
    return lines.map(line -> split(line, '=')).toList();
  }

  private static Entry split(String line, char separator) {
    int at = line.indexOf(separator);
    demand(at > 0, "'" + line + "' lacks a '" + separator + "'.");
    return new Entry(line.substring(0, at).strip(), line.substring(at + 1).strip());
  }
}
