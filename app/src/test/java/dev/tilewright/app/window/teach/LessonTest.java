package dev.tilewright.app.window.teach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.lesson.Figure;
import dev.tilewright.app.lesson.Lesson;
import dev.tilewright.app.lesson.LessonProof;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.compiler.Compilation;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.tile.Range;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LessonTest {

  private static Snapshot set(Snapshot snapshot, String key, String value) {
    return snapshot.withSettings(snapshot.settings().with(key, value));
  }

  private static Snapshot proportion(Snapshot snapshot, double value) {
    return snapshot.withModel(
        Annotate.of(List.of("y"))
            .withAvailableMemoryProportion(Change.to(value))
            .apply(snapshot.model()));
  }

  /** A try that a student may well make, and that is not good enough. */
  private static Snapshot nearMiss(int lesson, Snapshot start) {
    return switch (lesson) {
      case 0 -> set(start, "tilesPerIpu", "7");
      case 1 -> proportion(start, 0.02);
      case 2 -> set(start, "tilesPerIpu", "16");
      case 3 -> set(start, "enablePipelining", "true");
      case 4 -> set(start, "executionPhaseSettings.schedule", "Batch");
      case 5 -> set(start, "dims.batch", "64");
      case 6 -> set(start, "dims.batch", "8");
      default -> set(start, "dims.batch", "4");
    };
  }

  private static Compilation compile(Snapshot snapshot) {
    return Compiler.compile(snapshot.model(), snapshot.settings());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7})
  void aNearMissDoesNotPassALesson(int index) throws IOException {
    Lesson lesson = Lesson.bundled().get(index);
    Snapshot start = lesson.start().snapshot();

    Figure.Source tried = new Figure.Source(compile(nearMiss(index, start)).profile());

    assertThat(lesson.isSolved(tried, LessonProof.startOf(lesson, start))).isFalse();
    assertThat(
            Pattern.compile("(?<!\\*)\\*([\\w ]+)\\*(?!\\*)")
                .matcher(String.join(" ", lesson.text()))
                .results())
        .isNotEmpty()
        .allMatch(term -> lesson.terms().containsKey(term.group(1)));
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
