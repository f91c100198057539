package dev.tilewright.app.window.teach;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.lesson.Question;
import java.util.Map;
import java.util.Optional;
import javafx.scene.control.Button;
import javafx.scene.control.Label;
import javafx.scene.control.RadioButton;
import javafx.scene.control.ToggleGroup;
import javafx.scene.layout.FlowPane;
import javafx.scene.layout.VBox;

/** One prediction. The first answer that is checked is the one that counts. */
final class QuestionPane extends VBox {
  QuestionPane(
      Question question, Map<String, String> answers, String onwardTitle, Runnable onward) {
    super(7);
    getChildren().add(LessonText.of(question.text(), "question"));
    var group = new ToggleGroup();
    for (String text : question.answers()) {
      var answer = new RadioButton(text);
      answer.setMnemonicParsing(false);
      answer.setWrapText(true);
      answer.setMinHeight(USE_PREF_SIZE);
      answer.setToggleGroup(group);
      answer.setSelected(text.equals(answers.get(question.text())));
      getChildren().add(answer);
    }
    Label reply =
        LessonText.of(
            Optional.ofNullable(answers.get(question.text())).map(question::reply).orElse(""),
            Styles.TEXT_MUTED);
    reply.setId("lesson-reply");
    // Arrow keys choose as they move, so the answer is given only when it is asked for.
    var reveal = new Button("Check my prediction");
    reveal.disableProperty().bind(group.selectedToggleProperty().isNull());
    reveal.setOnAction(
        _ -> {
          String chosen = ((RadioButton) group.getSelectedToggle()).getText();
          answers.putIfAbsent(question.text(), chosen);
          reply.setText(question.reply(chosen));
        });
    var next = new Button(onwardTitle);
    next.setOnAction(_ -> onward.run());
    getChildren().addAll(new FlowPane(6, 6, reveal, next), reply);
  }
}
