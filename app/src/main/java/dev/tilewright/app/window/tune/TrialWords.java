package dev.tilewright.app.window.tune;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javafx.beans.value.ObservableValue;
import javafx.scene.control.Label;
import javafx.scene.layout.VBox;
import javafx.scene.text.Text;
import javafx.scene.text.TextFlow;

/** A trial's outcome, and under it each of the tuner's reasons with its subject in bold. */
final class TrialWords extends VBox {
  private static final Pattern SUBJECT = Pattern.compile("[\\p{L} '-]{1,28}: ");

  /** Follows a text with a line for each. */
  TrialWords(ObservableValue<String> words) {
    getStyleClass().addAll("manual", "reasons");
    var outcome = new Label();
    outcome.setId("trial-words");
    outcome.getStyleClass().add("strong");
    outcome.setWrapText(true);
    outcome.setMinHeight(USE_PREF_SIZE);
    words.subscribe(
        text -> {
          outcome.setText(text.lines().findFirst().orElse(""));
          getChildren().setAll(outcome);
          text.lines().skip(1).map(TrialWords::paragraph).forEach(getChildren()::add);
        });
  }

  private static TextFlow paragraph(String line) {
    Matcher subject = SUBJECT.matcher(line);
    int end = subject.lookingAt() ? subject.end() : 0;
    var lead = new Text(line.substring(0, end));
    lead.getStyleClass().add("strong");
    return new TextFlow(lead, new Text(line.substring(end)));
  }
}
