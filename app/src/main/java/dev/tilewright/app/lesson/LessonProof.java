package dev.tilewright.app.lesson;

import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.ModelException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Whether a lesson's task fails at the start and passes with a solution: its own, or failing that a
 * choice among its controls.
 */
public record LessonProof(Verdict verdict, String reason) {
  private static final int MOST_CHOICES = 64;

  /** A lesson is {@code UNPROVEN} when nothing is wrong with it, but no solution is known. */
  public enum Verdict {
    PROVEN,
    UNPROVEN,
    FAULTY
  }

  public static LessonProof of(Lesson lesson) {
    try {
      return prove(lesson);
    } catch (IOException | IllegalArgumentException | ModelException | SettingsException fault) {
      return new LessonProof(Verdict.FAULTY, String.valueOf(fault.getMessage()));
    }
  }

  /** The figures at a lesson's start, of which each check's must be known. */
  public static Figure.Source startOf(Lesson lesson, Snapshot start) {
    Figure.Source figures = figuresOf(start);
    Stream.concat(
            lesson.checks().stream().map(Check::figure),
            lesson.measurements().stream().map(Measurement::figure))
        .filter(figure -> Double.isNaN(figure.of(figures)))
        .findFirst()
        .ifPresent(
            figure -> {
              throw new IllegalArgumentException(
                  "The profile has no figure '"
                      + figure.name()
                      + "'; see what 'profile --json' prints.");
            });
    return figures;
  }

  private static Figure.Source figuresOf(Snapshot snapshot) {
    return new Figure.Source(Compiler.compile(snapshot.model(), snapshot.settings()).profile());
  }

  private static LessonProof prove(Lesson lesson) throws IOException {
    Snapshot start = lesson.start().snapshot();
    Figure.Source first = startOf(lesson, start);
    List<String> links = LessonLink.faultsOf(lesson, start.model());
    if (!links.isEmpty() || lesson.isSolved(first, first)) {
      return new LessonProof(
          Verdict.FAULTY,
          links.isEmpty()
              ? "The task is solved before the student has done anything."
              : String.join(" ", links));
    }
    Optional<Snapshot> solution = lesson.solution(start);
    if (solution.isPresent()) {
      Figure.Source solved = figuresOf(solution.get());
      List<String> unmet =
          lesson.checks().stream()
              .filter(check -> !check.holds(solved, first))
              .map(check -> check.describe(solved, first))
              .toList();
      return unmet.isEmpty()
          ? new LessonProof(
              Verdict.PROVEN, "The task fails at the start and passes with its solution.")
          : new LessonProof(
              Verdict.FAULTY, "The solution does not pass. " + String.join("; ", unmet) + ".");
    }
    return choicesOf(lesson).stream()
        .filter(choice -> passes(lesson, start, choice, first))
        .findFirst()
        .map(
            choice ->
                new LessonProof(
                    Verdict.PROVEN,
                    "The task fails at the start and passes with " + choice.entries() + "."))
        .orElse(
            new LessonProof(
                Verdict.UNPROVEN,
                "The task fails at the start. Add 'solution' or 'solution-edit' to show that it can be solved."));
  }

  private static boolean passes(
      Lesson lesson, Snapshot start, Settings choice, Figure.Source first) {
    try {
      return lesson.isSolved(figuresOf(start.withSettings(start.settings().with(choice))), first);
    } catch (ModelException | SettingsException doesNotCompile) {
      return false;
    }
  }

  private static List<Settings> choicesOf(Lesson lesson) {
    List<Settings> choices = List.of(Settings.DEFAULTS);
    for (Map.Entry<String, List<String>> control : lesson.controls().entrySet()) {
      choices =
          choices.stream()
              .flatMap(
                  choice ->
                      control.getValue().stream()
                          .map(value -> choice.with(control.getKey(), value)))
              .limit(MOST_CHOICES)
              .toList();
    }
    return choices;
  }
}
