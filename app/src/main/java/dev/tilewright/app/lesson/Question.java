package dev.tilewright.app.lesson;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A prediction to make, with its answers in order. */
public record Question(String text, List<String> answers, String correct, String because) {
  private static final Set<String> PARTS = Set.of("answer", "correct", "because");

  /** Each {@code question} takes the lines after it, and the first also those before it. */
  static List<Question> in(List<Lesson.Entry> header) {
    List<List<Lesson.Entry>> groups = new ArrayList<>();
    for (Lesson.Entry entry : header) {
      boolean asks = entry.key().equals("question");
      if (asks || PARTS.contains(entry.key())) {
        if (groups.isEmpty() || (asks && !valuesOf(groups.getLast(), "question").isEmpty())) {
          groups.add(new ArrayList<>());
        }
        groups.getLast().add(entry);
      }
    }
    return groups.stream().map(Question::of).toList();
  }

  private static Question of(List<Lesson.Entry> group) {
    String text =
        valuesOf(group, "question").stream()
            .findFirst()
            .orElseThrow(
                () -> new IllegalArgumentException("There are answers, but no 'question'."));
    List<String> correct = valuesOf(group, "correct");
    if (correct.size() != 1) {
      throw new IllegalArgumentException(
          "The question '"
              + text
              + "' needs exactly one 'correct' answer, after it and before the next question.");
    }
    return new Question(
        text,
        valuesOf(group, "answer", "correct"),
        correct.getFirst(),
        String.join(" ", valuesOf(group, "because")));
  }

  private static List<String> valuesOf(List<Lesson.Entry> entries, String... keys) {
    return entries.stream()
        .filter(entry -> List.of(keys).contains(entry.key()))
        .map(Lesson.Entry::value)
        .toList();
  }

  /** What a student who gives this answer is told. */
  public String reply(String answer) {
    return (answer.equals(correct) ? "Right. " : "Not so: " + correct + ". ") + because;
  }
}
