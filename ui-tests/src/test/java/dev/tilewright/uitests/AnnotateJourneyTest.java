package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.document.Document;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.tensor.Dim;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorType;
import dev.tilewright.profiler.chart.ColumnChart;
import dev.tilewright.profiler.chart.Columns;
import java.util.List;
import java.util.stream.IntStream;
import javafx.geometry.Bounds;
import javafx.geometry.Point2D;
import javafx.scene.input.KeyCode;
import org.junit.jupiter.api.Test;

/** See a cost, find its node, change it, see the new cost. */
class AnnotateJourneyTest extends Journey {
  private static final List<String> CHARTS =
      List.of("#cycles-tab", "#memory-tab", "#proportion-tab");

  @Test
  void loweringAProportionChangesAllThreeChartsAndSurvivesSaving() {
    click("too-big");
    Part matmul = op("MatMul");
    List<List<Double>> before = CHARTS.stream().map(this::chartValues).toList();

    click(matmul);
    Bounds slider = bounds(lookup("#proportion-slider").queryParent()).query();
    Point2D thumb = point("#proportion-slider .thumb").query();
    dragBetween(thumb, new Point2D(slider.getMinX() + 0.12 * slider.getWidth(), thumb.getY()));

    double proportion = annotations(matmul).availableMemoryProportion().orElseThrow();
    assertThat(proportion).isLessThan(0.2);
    assertThat(read(() -> workbench.current().orElseThrow().document().edits())).hasSize(1);
    for (int chart = 0; chart < CHARTS.size(); chart++) {
      int index = chart;
      click(CHARTS.get(index));
      await(CHARTS.get(index) + " to change", () -> !values().equals(before.get(index)));
    }
    assertThat(text("#verdict")).contains("%)");

    chosenFiles.add(folder.resolve("tuned.onnx"));
    click("#save");
    Profile saved = profile();
    keys(KeyCode.CONTROL, KeyCode.W);
    click("tuned.onnx");
    click(op("MatMul"));

    assertThat(Float.parseFloat(text("#proportion"))).isEqualTo((float) proportion);
    assertThat(profile().cycles()).isEqualTo(saved.cycles());
  }

  @Test
  void theInspectorTakesADecimalCommaRefusesNonsenseAndUndoes() {
    open(Models.stack(2), "stack.onnx");
    Part matmul = op("MatMul");
    click(matmul);

    enter("#proportion", "0,25");
    assertThat(annotations(matmul).availableMemoryProportion()).hasValue(0.25);
    enter("#proportion", "1.5");
    assertThat(text(".refusal")).contains("1.5");
    assertThat(annotations(matmul).availableMemoryProportion()).hasValue(0.25);
    fill("#proportion", "0.25");

    enter("#phase", "2");
    enter("#stage", "1");
    assertThat(annotations(matmul).executionPhase()).hasValue(2);
    assertThat(annotations(matmul).pipelineStage()).hasValue(1);
    assertThat(annotations(matmul).ipu()).as("a digit typed in a field is no shortcut").isEmpty();

    click("#undo");
    assertThat(annotations(matmul).pipelineStage()).isEmpty();
    assertThat(text("#stage")).isEmpty();
    click("#redo");
    assertThat(text("#stage")).isEqualTo("1");
  }

  @Test
  void aModelThatFailsAtSizeOneAsksForItsSizes() {
    var builder = new ModelBuilder(17);
    String image =
        builder.input(
            "image",
            TensorType.of(
                ElementType.FLOAT32,
                List.of(Dim.of(1), Dim.of(3), Dim.of(8), Dim.named("p2o.Dynamic.1"))));
    builder.output(builder.node("MaxPool", image).setInts("kernel_shape", 2, 2).output());
    open(builder.build(), "open.onnx");
    assertThat(text("#verdict")).contains("The inputs have open sizes");

    click("#set-sizes");
    fill("#size-dims-p2o-Dynamic-1", "8");
    click("#use-sizes");

    assertThat(profile().fits()).isTrue();
    assertThat(read(() -> lookup("#set-sizes").queryLabeled().isVisible())).isFalse();
  }

  @Test
  void theProfileShownIsThatOfTheLastOfManyQuickEdits() {
    open(Models.stack(2), "stack.onnx");
    Document document = editor().document();

    interact(
        () -> {
          for (int percent = 1; percent <= 50; percent++) {
            document.apply(
                Annotate.of(List.of("product0"))
                    .withAvailableMemoryProportion(Change.to(percent / 100.0)));
          }
          assertThat(document.profiling().isStale()).isTrue();
        });

    assertThat(
            profile().ops().stream()
                .flatMap(op -> op.plan().stream())
                .findFirst()
                .orElseThrow()
                .proportion())
        .isEqualTo(0.5);
  }

  @Test
  void targetsAndVariantsAreUndoStepsAndAreSavedBesideTheModel() {
    click("mlp");
    click("#target");
    click("Target Mk1");
    assertThat(profile().target().name()).isEqualTo("mk1");
    click("#variant");
    click("train");
    assertThat(profile().ops()).anyMatch(op -> op.pass() == Pass.BACKWARD);

    click("#undo");
    assertThat(profile().ops()).noneMatch(op -> op.pass() == Pass.BACKWARD);
    chosenFiles.add(folder.resolve("net.onnx"));
    click("#save");

    assertThat(folder.resolve("net.toml")).content().contains("mk1");
    assertThat(folder.resolve("net.train.toml")).content().contains("Adam");
  }

  @Test
  void theWordEstimatedOpensTheAccuracyPage() {
    click("matmul");
    click("#profile-source");

    assertThat(text(".form > .heading")).containsIgnoringCase("accura");
    assertThat(lookup(".manual .table").queryAll()).isNotEmpty();
  }

  private Annotations annotations(Part op) {
    return model().node(((Part.Op) op).id()).orElseThrow().annotations();
  }

  /** The values of the chart in a tab, once it shows the current profile. */
  private List<Double> chartValues(String tab) {
    profile();
    click(tab);
    return read(this::values);
  }

  private List<Double> values() {
    Columns columns =
        ((ColumnChart) workbench.current().orElseThrow().profiler().shownCharts().getFirst())
            .columns();
    return IntStream.range(0, columns.size())
        .boxed()
        .flatMap(
            column ->
                IntStream.range(0, columns.series().size())
                    .mapToObj(series -> columns.value(series, column)))
        .toList();
  }
}
