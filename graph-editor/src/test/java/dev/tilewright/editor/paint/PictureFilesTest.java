package dev.tilewright.editor.paint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tilewright.editor.Graphs;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.layout.LayeredLayout;
import dev.tilewright.editor.picture.Folding;
import dev.tilewright.editor.picture.Picture;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.onnx.schema.Family;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.NodeList;

class PictureFilesTest {
  @TempDir Path folder;

  private static Marks plain(Picture picture) {
    return new Marks(picture, Overlay.FAMILIES, List.of(), Palette.LIGHT);
  }

  private List<String> svgTexts(Marks marks) throws Exception {
    Path file = folder.resolve("graph.svg");
    PictureFiles.write(marks, file);
    NodeList texts =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(file.toFile())
            .getElementsByTagName("text");
    return IntStream.range(0, texts.getLength())
        .mapToObj(i -> texts.item(i).getTextContent())
        .toList();
  }

  @Test
  void markupInANameStaysText() throws Exception {
    Picture picture = Graphs.picture(Graphs.of(Graphs.node("", "<script>&\0", "y", "x")));

    assertThat(svgTexts(plain(picture))).contains("<script>&\uFFFD", "2×3");
  }

  @Test
  void annotationsRollUpToBlocksAndCutEdgesShowTheirBytes() throws Exception {
    Model model = Graphs.masked(3);
    Model placed =
        model.withGraph(
            model
                .graph()
                .mapNodes(
                    node ->
                        node.name().startsWith("/layer.2")
                            ? node
                            : node.withAttributes(
                                node.attributes()
                                    .with(
                                        Annotations.IPU,
                                        node.name().startsWith("/layer.0") ? 0L : 1L))));
    Diagram diagram = Graphs.diagram(placed);
    var byIpu = new Overlay.Numbered("IPU", Annotations::ipu, Map.of(), ipu -> ipu);
    var marks =
        new Marks(
            Picture.of(diagram, Folding.all(diagram), new LayeredLayout()),
            byIpu,
            List.of(),
            Palette.LIGHT);

    assertThat(svgTexts(marks)).containsOnlyOnce("IPU 0", "IPU 1", "no IPU", "128 B");
    assertThat(marks.legend())
        .extracting(Marks.Key::label)
        .containsExactly("IPU 0 · 5 nodes", "IPU 1 · 5 nodes", "Not annotated · 5 nodes");
    Node running =
        placed.graph().nodes().stream()
            .filter(node -> node.name().startsWith("/layer.2"))
            .findFirst()
            .orElseThrow();
    var restFolded =
        new Overlay.Numbered("IPU", Annotations::ipu, Map.of(running.id(), 1), ipu -> ipu);
    assertThat(new Marks(marks.picture(), restFolded, List.of(), Palette.LIGHT).legend())
        .extracting(Marks.Key::label)
        .endsWith("Not annotated · 1 node");
    var inHalf =
        new Marks(
            Picture.of(diagram, Folding.all(diagram), new LayeredLayout()),
            byIpu,
            List.of(),
            Palette.LIGHT,
            _ -> true);
    assertThat(svgTexts(inHalf)).contains("64 B").doesNotContain("128 B");
  }

  @Test
  void heatAddsUpInACollapsedBlock() throws Exception {
    Model model = Graphs.masked(2);
    Map<NodeId, Double> cycles =
        model.graph().nodes().stream().collect(Collectors.toMap(Node::id, _ -> 300.0));
    Diagram diagram = Graphs.diagram(model);
    Picture picture = Picture.of(diagram, Folding.all(diagram), new LayeredLayout());

    assertThat(
            svgTexts(
                new Marks(
                    picture,
                    new Overlay.Heat("Cycles", cycles, true, Units::count),
                    List.of(),
                    Palette.DARK)))
        .contains("1.5 k");
  }

  @Test
  void aPngHasTheCardsInTheirColours() throws IOException {
    Path file = folder.resolve("graph.PNG");
    PictureFiles.write(plain(Graphs.picture(Graphs.masked(1))), file);

    BufferedImage image = ImageIO.read(file.toFile());
    int[] pixels =
        image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth());
    assertThat(
            Arrays.stream(pixels)
                .filter(pixel -> (pixel & 0xFFFFFF) == Palette.LIGHT.of(Family.LAYER))
                .count())
        .isGreaterThan(1000);
  }

  @Test
  void aPictureTooLargeForAPngIsRefusedAndLeavesTheOldFile() throws IOException {
    Path file = Files.writeString(folder.resolve("graph.png"), "old");

    assertThatThrownBy(() -> PictureFiles.write(plain(Graphs.picture(Graphs.masked(1000))), file))
        .hasMessageContaining("SVG");
    assertThat(folder.toFile().list()).containsExactly("graph.png");
    assertThat(file).hasContent("old");
  }
}
