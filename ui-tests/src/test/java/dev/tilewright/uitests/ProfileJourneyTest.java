package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.shell.Colouring;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.BlockTree;
import dev.tilewright.profiler.analysis.OpTree;
import dev.tilewright.profiler.chart.ColumnChart;
import dev.tilewright.profiler.chart.PlotChart;
import dev.tilewright.profiler.chart.TimelineChart;
import dev.tilewright.profiler.view.PlotView;
import dev.tilewright.profiler.view.ProfilerPane;
import java.awt.geom.Rectangle2D;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import javafx.geometry.Bounds;
import javafx.geometry.Point2D;
import javafx.scene.control.TreeTableView;
import javafx.scene.input.KeyCode;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;

/** Why does it not fit, and why is it slow? */
class ProfileJourneyTest extends Journey {

  @Test
  void theSharedButtonsLetGoOfTheLastModelWhenItIsClosed() {
    click("matmul");
    var corner = lookup(".profiler-corner").queryParent();
    keys(KeyCode.CONTROL, KeyCode.W);
    assertThat(read(() -> corner.getParent() == null)).isTrue();
  }

  @Test
  void fromDoesNotFitToTheNodeToAPlanThatFitsAndBack() {
    click("too-big");
    Profile start = profile();
    assertThat(text(".finding"))
        .contains(
            "On IPU 0", "tiles are over capacity", "at expand/matmul", "temporary memory adds");
    click("#pin-this-profile");

    click(".show-finding");
    assertThat(frontTab()).isEqualTo("Memory");
    assertThat(details().getFirst()).contains("IPU 0, tile 0", "over");
    clickLink("Peaks at");
    assertThat(frontTab()).isEqualTo("Liveness");
    assertThat(details().getFirst())
        .startsWith("Peak: " + Units.bytes(start.memory().maxTileBytes()));
    interact(() -> editor().graph().selection().set(Set.of()));
    clickLink("expand/matmul:0");
    assertThat(selectedNames()).containsExactly("expand/matmul");

    click("#proportion-tab");
    usePlanNear(100);
    clickColumn("#proportion-chart", 1);
    assertThat(selectedNames()).containsExactly("project/matmul");
    usePlanNear(100);
    assertThat(profile().fits()).isTrue();
    assertThat(profile().cycles().total()).isGreaterThan(start.cycles().total());

    click("#summary-tab");
    assertThat(texts(".summary .change.better")).singleElement().asString().startsWith("−");
    assertThat(details().getFirst()).contains("changed from profile 1");
    click("#undo");
    click("#undo");
    assertThat(profile().memory().maxTileBytes()).isEqualTo(start.memory().maxTileBytes());
    assertThat(details().getFirst()).startsWith("0 ops changed");
    command("Profile history");
    assertThat(texts("#history .table-cell"))
        .contains("As opened")
        .anyMatch(edit -> edit.startsWith("Undo: "));
  }

  @Test
  void fromTheSplitOfTheTimeToTheSlowOpAndWhatAChangeDoesToIt() {
    click("transformer");
    profile();
    assertThat(texts("#time-split .key"))
        .map(label -> label.split(" ", -1)[0])
        .containsExactly("Compute", "Exchange", "Sync", "IO");
    command("Colour by Cycles");
    assertThat(read(() -> editor().colouring().get())).isEqualTo(Colouring.CYCLES);

    click("#operations-tab");
    fill("#operations-filter", "matmul");
    settle();
    Point2D header = point("Of peak").query();
    dragBetween(header, header);
    Profile start = profile();
    List<Double> shares =
        rows().stream().map(row -> row.now().shareOfPeak(start).orElse(1)).toList();
    assertThat(shares).hasSizeGreaterThan(3).isSorted();
    dragBetween(header, header);
    OpTree best = rows().getFirst();
    clickOn(lookup("#operations-table").lookup(best.label()).queryParent());
    settle();
    assertThat(selectedNames()).containsExactly(best.label());
    assertThat(details())
        .anyMatch(line -> line.startsWith("Plan: "))
        .anyMatch(line -> line.startsWith("It"))
        .contains("= " + Units.exact(best.now().cycles().total()) + " cycles");

    keys(KeyCode.CONTROL, KeyCode.P);
    enter("#proportion", "0.002");
    long now =
        profile().ops().stream()
            .filter(op -> op.node().equals(best.label()) && op.plan().isPresent())
            .findFirst()
            .orElseThrow()
            .cycles()
            .total();
    assertThat(now).isGreaterThan(best.now().cycles().total());
    assertThat(texts("#operations-table .tree-table-cell"))
        .contains(Units.signed(now - best.now().cycles().total(), Units::exact));
  }

  @Test
  void aSavedProfileOpensWithoutItsModelAndItsTimelineTakesKeys() throws IOException {
    click("four-ipu");
    long total = profile().cycles().total();

    chosenFiles.add(folder.resolve("four.twprofile"));
    command("Save profile");
    keys(KeyCode.CONTROL, KeyCode.W);

    open(folder.resolve("four.twprofile"));
    click("#timeline-tab");
    await("the timeline", () -> !pane().shownCharts().isEmpty() && pane().isSettled());
    keys(KeyCode.W);
    assertThat(visibleCycles()).isLessThan(total);
    Bounds area = bounds(lookup("#timeline-chart").queryParent()).query();
    dragBetween(
        new Point2D(area.getMinX() + 200, area.getCenterY()),
        new Point2D(area.getMinX() + 300, area.getCenterY()));
    keys(KeyCode.PERIOD);
    keys(KeyCode.F);
    assertThat(details()).anyMatch(line -> line.contains(" cycles from "));
    assertThat(visibleCycles()).isLessThan(total / 10);
    chosenFiles.add(folder.resolve("timeline.png"));
    command("Export chart as PNG");
    assertThat(ImageIO.read(folder.resolve("timeline.png").toFile()).getWidth())
        .isEqualTo(2 * (int) area.getWidth());

    keys(KeyCode.CONTROL, KeyCode.W);
    open(Files.writeString(folder.resolve("bad.twprofile"), "nonsense"));
    assertThat(notices()).anyMatch(notice -> notice.contains("damaged"));
  }

  @Test
  void theSummaryLeadsToTheRooflineAndItsOpsToTheGraphAndThePlan() {
    click("transformer");
    profile();
    assertThat(texts(".finding")).isEmpty();
    assertThat(texts(".summary .hyperlink")).hasSize(1);
    assertThat(details()).anyMatch(line -> line.matches(".*%  \\d+ like .*"));
    assertThat(texts("#memory-split .key")).contains("Code", "Weights");
    click("#more-findings");
    assertThat(texts(".finding")).anyMatch(finding -> finding.startsWith("The costliest op is"));

    command("Show Roofline");
    interact(() -> visible("#roofline-chart").orElseThrow().requestFocus());
    keys(KeyCode.RIGHT);
    List<String> first = selectedNames();
    assertThat(read(() -> editor().graph().selectedNodes()))
        .isNotEmpty()
        .allMatch(node -> node.is("MatMul"));
    assertThat(details().get(1)).contains("FLOP/s", "peak allows");
    assertThat(read(() -> lookup(".plan .operand .piece").queryAll())).hasSize(3);
    assertThat(texts(".plan-table .label")).contains("rows", "inner terms", "columns");
    keys(KeyCode.RIGHT);
    assertThat(selectedNames()).isNotEmpty().doesNotContainAnyElementsOf(first);

    command("Show Blocks");
    interact(() -> visible("#blocks-chart").orElseThrow().requestFocus());
    keys(KeyCode.RIGHT);
    assertThat(details().get(1)).endsWith("of the whole");
    choose("#blocks-measure", BlockTree.Measure.MEMORY.toString());
    assertThat(details()).anyMatch(line -> line.matches(".*iB, .* of the whole"));
  }

  @Test
  void theNextStepOfAModelThatDoesNotFitIsAFix() {
    click("too-big");
    profile();
    click("#next-step");
    assertThat(frontTab()).isEqualTo("Tune");
  }

  private ProfilerPane pane() {
    return lookup(".profiler-pane").query();
  }

  private long visibleCycles() {
    return read(() -> ((TimelineChart) pane().shownCharts().getFirst()).visible().size());
  }

  private String frontTab() {
    return read(() -> pane().getSelectionModel().getSelectedItem().getText());
  }

  private List<OpTree> rows() {
    return read(
        () ->
            lookup("#operations-table")
                .<TreeTableView<OpTree>>query()
                .getRoot()
                .getChildren()
                .stream()
                .map(item -> item.getValue())
                .toList());
  }

  private void clickLink(String words) {
    click(details().stream().filter(line -> line.contains(words)).findFirst().orElseThrow());
  }

  private void clickColumn(String chart, int column) {
    ColumnChart shown = read(() -> (ColumnChart) pane().shownCharts().getFirst());
    Rectangle2D area = read(shown::dataArea);
    clickOn(
        read(
            () ->
                visible(chart)
                    .orElseThrow()
                    .localToScreen(
                        area.getX() + area.getWidth() * (column + 0.5) / shown.columns().size(),
                        area.getCenterY())));
    settle();
  }

  /** Clicks the first point of the staircase that needs at least this much memory. */
  private void usePlanNear(double kibibytes) {
    settle();
    Point2D point =
        read(
            () -> {
              PlotChart stairs = (PlotChart) pane().shownCharts().getLast();
              PlotView view = lookup("#staircase").query();
              for (int x = 0; x < view.getWidth(); x += 2) {
                for (int y = 0; y < view.getHeight(); y += 2) {
                  if (stairs
                      .itemAt(x, y)
                      .filter(
                          item ->
                              item.getDataset().getXValue(item.getSeriesIndex(), item.getItem())
                                  >= kibibytes)
                      .isPresent()) {
                    return view.localToScreen(x + 1.0, y + 1.0);
                  }
                }
              }
              throw new AssertionError("No plan needs that much");
            });
    clickOn(point);
    settle();
  }
}
