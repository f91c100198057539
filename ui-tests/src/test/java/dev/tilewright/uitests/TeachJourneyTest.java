package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.concurrent.TimeoutException;
import javafx.scene.Parent;
import javafx.scene.input.KeyCode;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;

/** Learning from a lesson, and a window set up for a projector. */
class TeachJourneyTest extends Journey {
  @Test
  void theFirstLessonIsCompleted() {
    click("Lessons…");
    keys(KeyCode.ENTER);
    await("the program", () -> lookup("#moment").queryLabeled().getText().startsWith("1 of"));

    var seen = new ArrayList<String>();
    for (int step = 0; step < 4; step++) {
      keys(KeyCode.RIGHT);
      seen.add(text("#moment"));
    }
    assertThat(String.join("\n", seen)).containsSubsequence("Sync", "Exchange", "Compute");
    click("Back");
    assertThat(text("#moment")).isEqualTo(seen.get(2));

    click("less than twice as fast");
    click("Check my prediction");
    assertThat(text("#lesson-reply")).startsWith("Right.");
    click("To the task");
    assertThat(text("#lesson-verdict")).isEqualTo("Not solved yet.");
    click("#choice-16");
    assertThat(text("#lesson-verdict")).isEqualTo("Solved.");

    click("Next lesson");
    assertThat(texts(".lesson > .heading")).containsExactly("The memory proportion");
  }

  @Test
  void aTeachersLessonFollowsItsFileAndAStudentHandsInTheirWork() throws IOException {
    Path lessons = Files.createDirectory(folder.resolve("course"));
    ImageIO.write(
        new BufferedImage(900, 90, BufferedImage.TYPE_INT_RGB),
        "png",
        lessons.resolve("tiles.png").toFile());
    String text =
        """
      ---
      title: First draft
      model: example:matmul
      set: target = toy
      question: One?
      answer: no
      correct: yes
      question: Two?
      correct: sure
      task: Use half.
      control: precision = model, half
      check: memory.totalBytes < 1 x start
      ---
      ![Tiles](tiles.png) See [the product](node:y).
      """;
    Path file = Files.writeString(lessons.resolve("a.md"), text);
    chosenFiles.add(lessons);
    command("Open a folder of lessons");
    keys(KeyCode.ESCAPE);
    keys(KeyCode.CONTROL, KeyCode.L);
    keys(KeyCode.ENTER);
    assertThat(read(() -> lookup(".lesson .image-view").query().getLayoutBounds().getWidth()))
        .isBetween(100.0, 400.0);
    click("the product");
    assertThat(read(() -> editor().graph().selectedNodes())).hasSize(1);
    assertThat(texts(".lesson .radio-button")).containsExactly("no", "yes");
    click("no");
    click("Check my prediction");

    Files.writeString(file, text.replace("task:", "tusk:"));
    awaitText("#lesson-fault", "'tusk'");
    Files.writeString(file, text.replace("First", "Second"));
    awaitText(".lesson > .heading", "Second draft");
    click("#lesson-task");
    click("#choice-half");
    chosenFiles.add(folder.resolve("work.json"));
    click("Export my work…");
    assertThat(Files.readString(folder.resolve("work.json")))
        .contains("\"solved\" : true", "\"answer\" : \"no\"", "precision = \\\"half\\\"");
  }

  @Test
  void theLessonOnBertShowsTheRealResultBesideTheEstimate() {
    keys(KeyCode.CONTROL, KeyCode.L);
    enter("#picker-query", "BERT");
    click("#lesson-task");

    assertThat(text(".lesson .measured")).contains("16.4 k", "Graphcore's published result");
  }

  @Test
  void atTheLargestTextTheProfilerEnlargesAndItsChartsGrow() {
    click("matmul");
    for (int step = 0; step < 4; step++) {
      command("Larger text");
    }
    click("#cycles-tab");
    command("Enlarge the profiler");

    assertThat(read(workbench.profilerDock()::share)).isGreaterThan(0.75);
    Parent chart = lookup("#cycles-chart").queryParent();
    assertThat(read(() -> chart.getLocalToParentTransform().getMxx())).isGreaterThan(1.5);

    command("Enlarge the profiler");
    assertThat(read(workbench.profilerDock()::share)).isLessThan(0.6);
  }

  @Test
  void theTextSizeAndThePanesAreRemembered() throws TimeoutException {
    click("matmul");
    double before = read(() -> lookup("#verdict").queryLabeled().getFont().getSize());
    command("Larger text");
    command("Inspector pane");
    interact(workbench::quit);

    openWindow();
    click("matmul");

    assertThat(read(() -> lookup("#verdict").queryLabeled().getFont().getSize()))
        .isGreaterThan(1.2 * before);
    assertThat(read(workbench.inspectorDock()::isShown)).isFalse();
  }
}
