package dev.tilewright.app.lesson;

import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.EditScript;
import dev.tilewright.onnx.io.Drafts;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a student hands in: their answers, and the settings and edits that they ended with. The file
 * is also an edit script, so the edit command replays it on the lesson's model.
 *
 * @param answers the first answer that was given to each question, by its text
 */
public record StudentWork(
    Lesson lesson,
    Map<String, String> answers,
    Settings settings,
    List<Edit> edits,
    Figure.Source now,
    Figure.Source start) {
  private static final int VERSION = 1;

  public void write(Path file) {
    JsonMapper mapper = JsonMapper.shared();
    ObjectNode json =
        mapper
            .createObjectNode()
            .put("version", VERSION)
            .put("lesson", lesson.one("title"))
            .put("solved", lesson.isSolved(now, start));
    ArrayNode given = json.putArray("answers");
    for (Question question : lesson.questions()) {
      given
          .addObject()
          .put("question", question.text())
          .put("answer", answers.get(question.text()))
          .put("right", question.correct().equals(answers.get(question.text())));
    }
    ArrayNode checks = json.putArray("checks");
    lesson
        .checks()
        .forEach(
            check ->
                checks
                    .addObject()
                    .put("check", check.describe(now, start))
                    .put("holds", check.holds(now, start)));
    json.put("source", now.profile().source().label())
        .put("settings", settings.toToml())
        .putRawValue(
            "edits", new tools.jackson.databind.util.RawValue(EditScript.toJson(edits).strip()));
    Drafts.replace(
        file, out -> out.write(mapper.writerWithDefaultPrettyPrinter().writeValueAsBytes(json)));
  }
}
