package dev.tilewright.app.window.teach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.compiler.Compilation;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.tile.Range;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.resources.Examples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LessonTest {
  @TempDir Path folder;

  private static Snapshot set(Snapshot snapshot, String key, String value) {
    return snapshot.withSettings(snapshot.settings().with(key, value));
  }

  private static Snapshot proportion(Snapshot snapshot, double value) {
    return snapshot.withModel(
        Annotate.of(List.of("y"))
            .withAvailableMemoryProportion(Change.to(value))
            .apply(snapshot.model()));
  }

  private static Snapshot layerPerIpu(Snapshot snapshot) {
    return snapshot.withModel(
        snapshot
            .model()
            .mapGraphs(
                graph ->
                    graph.mapNodes(
                        node ->
                            node.withAttributes(
                                node.attributes()
                                    .with(
                                        Annotations.IPU,
                                        Long.parseLong(node.name().substring(5, 6)))))));
  }

  /** A try that is not good enough, and then the solution. */
  private static List<Snapshot> attempts(int lesson, Snapshot start) {
    return switch (lesson) {
      case 0 -> List.of(set(start, "tilesPerIpu", "7"), set(start, "tilesPerIpu", "16"));
      case 1 -> List.of(proportion(start, 0.02), proportion(start, 0.05));
      case 2 -> List.of(set(start, "tilesPerIpu", "16"), layerPerIpu(start));
      case 3 ->
          List.of(
              set(start, "enablePipelining", "true"),
              set(set(start, "enablePipelining", "true"), "batchesPerStep", "16"));
      case 4 ->
          List.of(
              set(start, "executionPhaseSettings.schedule", "Batch"),
              set(start, "executionPhaseSettings.schedule", "BatchClusteredIO"));
      case 6 ->
          List.of(
              set(start, "dims.batch", "8"),
              set(set(start, "dims.batch", "8"), "dims.past", "127"));
      default ->
          List.of(set(start, "dims.batch", "64"), set(start, "autoRecomputation", "Standard"));
    };
  }

  private static Compilation compile(Snapshot snapshot) {
    return Compiler.compile(snapshot.model(), snapshot.settings());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6})
  void onlyTheSolutionPassesALesson(int index) throws IOException {
    Lesson lesson = Lesson.bundled().get(index);
    Snapshot start = lesson.start().snapshot();
    Profile first = compile(start).profile();

    Stream<Boolean> passes =
        Stream.concat(Stream.of(start), attempts(index, start).stream())
            .map(snapshot -> compile(snapshot).profile())
            .map(
                profile -> lesson.checks().stream().allMatch(check -> check.holds(profile, first)));

    assertThat(passes).containsExactly(false, false, true);
    assertThat(
            Pattern.compile("(?<!\\*)\\*([\\w ]+)\\*(?!\\*)")
                .matcher(String.join(" ", lesson.text()))
                .results())
        .isNotEmpty()
        .allMatch(term -> lesson.terms().containsKey(term.group(1)));
  }

  @Test
  void aTeachersFolderHasItsOwnModelsAndAFaultNamesItsFile() throws IOException {
    ModelWriter.write(Examples.named("matmul").orElseThrow().model(), folder.resolve("own.onnx"));
    String text =
        "\uFEFF---\r\ntitle: Mine\r\nmodel: own.onnx\r\ntask: Fit\r\ncheck: FITS = 1\r\n---\r\nText";
    Files.writeString(folder.resolve("a.md"), text);
    Files.writeString(folder.resolve("README.md"), "# Not a lesson");

    assertThat(Lesson.in(folder)).hasSize(1);
    assertThat(Lesson.in(folder).getFirst().start().origin().file()).isEmpty();

    Files.writeString(folder.resolve("b.md"), text.replace("FITS", "speed"));
    assertThatThrownBy(() -> Lesson.in(folder)).hasMessageContainingAll("b.md", "speed", "cycles");
  }

  @Test
  void theMomentsAddUpToTheProfileAndEachTileIsSentTheRestOfItsBlock() throws IOException {
    Compilation compiled = compile(Lesson.bundled().get(1).start().snapshot());
    List<Moment> moments = Moment.allOf(compiled.program());

    assertThat(moments.stream().mapToLong(moment -> moment.cycles().max() * moment.repeats()).sum())
        .isEqualTo(compiled.profile().cycles().total());
    Moment gather =
        moments.stream()
            .filter(moment -> moment.messages().stream().anyMatch(m -> m.operand() == 1))
            .findFirst()
            .orElseThrow();
    TileMapping weights = gather.tensors().get(1).mapping();
    for (int tile = 0; tile < 16; tile++) {
      int to = tile;
      List<TileMapping.Slice> sent =
          gather.messages().stream()
              .filter(m -> m.to() == to && m.operand() == 1)
              .map(m -> weights.slice(m.from()).orElseThrow())
              .toList();
      // The plan cuts the 256 inner terms in four, and neighbouring tiles take successive quarters.
      assertThat(sent)
          .hasSizeBetween(3, 4)
          .allMatch(slice -> slice.block().contains(new Range(to % 4 * 64L, to % 4 * 64L + 64)));
    }
  }

  @Test
  void anUnevenSplitShowsWhoWaits() throws IOException {
    Compilation compiled =
        compile(set(Lesson.bundled().getFirst().start().snapshot(), "tilesPerIpu", "7"));

    assertThat(Moment.allOf(compiled.program()))
        .anyMatch(
            moment ->
                moment.kind() == Moment.Kind.COMPUTE && moment.describe(7).contains("must wait"));
  }
}
