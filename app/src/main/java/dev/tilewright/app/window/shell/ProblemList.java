package dev.tilewright.app.window.shell;

import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import javafx.scene.control.ListView;
import javafx.scene.input.KeyCode;

/** A list of problems. Choosing one shows its nodes. */
public final class ProblemList extends ListView<Problem> {
  public ProblemList(Consumer<List<NodeId>> reveal) {
    setCellFactory(_ -> new SentenceCell<>(problem -> Icons.of(problem.severity())));
    Runnable revealChosen =
        () ->
            Optional.ofNullable(getSelectionModel().getSelectedItem())
                .map(Problem::nodes)
                .ifPresent(reveal);
    setAccessibleText("Problems");
    setOnMouseClicked(_ -> revealChosen.run());
    setOnKeyReleased(
        event -> {
          if (event.getCode().isArrowKey() || event.getCode() == KeyCode.ENTER) {
            revealChosen.run();
          }
        });
  }
}
