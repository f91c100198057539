package dev.tilewright.editor.picture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.editor.Graphs;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.editor.layout.LayeredLayout;
import dev.tilewright.onnx.model.Node;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class PictureTest {
  /** Any wiring, cycles included, under any scopes, with any blocks collapsed. */
  @Property(tries = 200, seed = "2")
  void everyCardIsShownOnceAndNothingOverlaps(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int count = random.nextInt(1, 60);
    Node[] nodes = new Node[count];
    String scope = "";
    for (int i = 0; i < count; i++) {
      if (random.nextInt(5) == 0) {
        scope =
            random.nextInt(5) == 0 ? "" : "/s" + random.nextInt(3) + "/t" + random.nextInt(2) + "/";
      }
      int far = random.nextInt(random.nextInt(20) == 0 ? count : i + 1);
      nodes[i] =
          Graphs.node(
              scope + i,
              "Add",
              "t" + i,
              i == 0 ? "x" : "t" + (i - 1 - random.nextInt(Math.min(i, 3))),
              "t" + far);
    }
    Diagram diagram = Graphs.diagram(Graphs.of(nodes));
    List<Block> collapsed = diagram.blocks().stream().filter(_ -> random.nextInt(3) == 0).toList();
    Picture picture = Picture.of(diagram, Folding.NONE.with(collapsed, false), new LayeredLayout());

    int next = 0;
    for (PlacedCard figure : picture.figures()) {
      assertThat(figure.first()).isEqualTo(next);
      next = figure.end();
      assertThat(picture.figuresIn(figure.area())).containsExactly(figure);
      assertThat(picture.extent().contains(figure.area())).isTrue();
      for (BlockFrame frame : picture.framesIn(figure.area())) {
        assertThat(frame.area().contains(figure.area())).isTrue();
        assertThat(figure.first()).isBetween(frame.block().first(), frame.block().end() - 1);
      }
    }
    assertThat(next).isEqualTo(count + 1);
  }

  @Test
  void aLargeModelOpensCollapsedAndASmallOneOpen() {
    assertThat(Folding.initial(Graphs.diagram(Graphs.masked(50))).collapsed()).hasSize(50 + 1);
    assertThat(Folding.initial(Graphs.diagram(Graphs.masked(5))).collapsed()).isEmpty();
  }

  @Test
  void aViewOfADeepModelHoldsOnlyAFewFigures() {
    Picture picture = Graphs.picture(Graphs.masked(4000));
    Area extent = picture.extent();

    assertThat(picture.figures()).hasSize(20_003);
    assertThat(extent.width()).isLessThan(500);
    assertThat(picture.figuresIn(new Area(-800, extent.centreY(), 1600, 1000)))
        .hasSizeBetween(5, 30);
  }

  @Test
  void arrowKeysFollowEdgesInAndOutOfCollapsedBlocks() {
    Diagram diagram = Graphs.diagram(Graphs.masked(3));
    Picture picture = Picture.of(diagram, Folding.all(diagram), new LayeredLayout());
    PlacedCard input = picture.figureOf(diagram.cardOf(new Part.Input("x")).orElseThrow());

    PlacedCard first = Neighbours.along(picture, input, true).orElseThrow();
    assertThat(first.card().title()).isEqualTo("layer.0");
    assertThat(Neighbours.along(picture, first, true).orElseThrow().card().title())
        .isEqualTo("layer.1");
    assertThat(Neighbours.along(picture, input, false)).isEmpty();
  }
}
