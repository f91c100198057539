package dev.tilewright.benchmarks.window;

import dev.tilewright.app.window.WorkbenchLauncher;
import dev.tilewright.app.window.dialog.FileDialogs;
import dev.tilewright.app.window.document.UserState;
import dev.tilewright.app.window.shell.Colouring;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.StateBanner;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Diagram;
import dev.tilewright.editor.paint.AwtFonts;
import dev.tilewright.onnx.edit.Annotate;
import dev.tilewright.onnx.edit.Change;
import dev.tilewright.onnx.model.Node;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javafx.application.Platform;
import javafx.scene.control.Label;
import javafx.scene.control.ToggleButton;
import javafx.scene.image.WritableImage;
import javafx.scene.input.KeyCode;
import javafx.scene.input.KeyEvent;
import javafx.stage.Stage;
import javax.imageio.ImageIO;

/**
 * Takes the manual's pictures from the real window. The arguments are the folder to write to and,
 * optionally, the model and settings for {@code workbench.png}.
 */
public final class Screenshots {
  private static final Duration CHARTS_DRAWN = Duration.ofSeconds(2);

  private final Workbench workbench;
  private final Stage stage = new Stage();
  private final Stopwatch watch;
  private final Path folder;

  private Screenshots(Path folder, Path state) {
    this.folder = folder;
    workbench = WorkbenchLauncher.assemble(stage, new UserState(state), FileDialogs.system(stage));
    stage.show();
    watch = new Stopwatch(stage.getScene());
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    Path state = Files.createTempDirectory("tilewright-screenshots");
    AwtFonts.install();
    Platform.startup(() -> {});
    Screenshots shots = Stopwatch.onWindowThread(() -> new Screenshots(Path.of(args[0]), state));
    try {
      shots.lesson();
      shots.tutorial();
      shots.decoder();
      shots.overview(
          args.length > 1 ? List.of(args).subList(1, args.length) : List.of("example:transformer"));
    } finally {
      Platform.exit();
      WindowBenchmark.delete(state);
    }
  }

  private void lesson() throws IOException, InterruptedException {
    act(() -> workbench.commands().named("Lessons…").run());
    act(
        () ->
            stage
                .getScene()
                .lookup("#picker-query")
                .fireEvent(
                    new KeyEvent(
                        KeyEvent.KEY_PRESSED, "", "", KeyCode.ENTER, false, false, false, false)));
    act(() -> ((ToggleButton) stage.getScene().lookup("#lesson-task")).fire());
    act(() -> ((ToggleButton) stage.getScene().lookup("#choice-16")).fire());
    Thread.sleep(CHARTS_DRAWN);
    for (int step = 0; step < 2; step++) {
      act(
          () ->
              stage
                  .getScene()
                  .lookup("#tile-grid")
                  .fireEvent(
                      new KeyEvent(
                          KeyEvent.KEY_PRESSED,
                          "",
                          "",
                          KeyCode.RIGHT,
                          false,
                          false,
                          false,
                          false)));
    }
    take("lesson");
    act(() -> editor().document().undo());
  }

  private void tutorial() throws IOException, InterruptedException {
    open(List.of("example:too-big"));
    take("does-not-fit");
    act(
        () ->
            editor()
                .document()
                .apply(
                    Annotate.of(List.of("expand/matmul:0", "project/matmul:0"))
                        .withAvailableMemoryProportion(Change.to(0.15))));
    act(() -> editor().reveal(List.of(firstMatMul(0).id())));
    showTab("Proportion");
    take("proportion");
    open(List.of("example:four-ipu"));
    act(() -> editor().colouring().set(Colouring.IPU));
    act(() -> workbench.commands().named("Pipelining").run());
    showTab("Timeline");
    take("pipeline");
  }

  private void decoder() throws IOException, InterruptedException {
    open(List.of("example:decoder"));
    act(() -> workbench.commands().named(StateBanner.SIZE).run());
    watch.until(
        () -> {},
        () ->
            Optional.ofNullable(stage.getScene().lookup("#decoder-status"))
                .filter(status -> ((Label) status).getText().endsWith("estimated."))
                .isPresent());
    take("decoder");
  }

  private void overview(List<String> model) throws IOException, InterruptedException {
    act(
        () ->
            workbench
                .editors()
                .forEach(open -> IntStream.range(0, 2).forEach(_ -> open.document().undo())));
    open(model);
    act(
        () ->
            workbench.editors().stream()
                .filter(open -> !open.equals(editor()))
                .toList()
                .forEach(other -> workbench.files().close(other, () -> {})));
    act(
        () ->
            editor()
                .reveal(
                    List.of(
                        firstMatMul(editor().graph().diagram().root().children().size() / 4)
                            .id())));
    act(
        () ->
            editor()
                .view()
                .canvas()
                .panBy(
                    0,
                    editor()
                            .graph()
                            .picture()
                            .areaOf(editor().graph().selectedPart().orElseThrow())
                            .orElseThrow()
                            .y()
                        - editor().view().canvas().visibleArea().y()
                        - 150));
    showTab("Cycles");
    take("workbench");
    act(() -> workbench.profilerDock().setShare(0.5));
    showTab("Roofline");
    take("roofline");
  }

  /** The first MatMul from a top-level block onwards, or from the start if there are no blocks. */
  private Node firstMatMul(int block) {
    Diagram diagram = editor().graph().diagram();
    int first =
        diagram.root().children().stream().skip(block).mapToInt(Block::first).findFirst().orElse(0);
    return diagram.cards().stream()
        .skip(first)
        .flatMap(card -> Stream.ofNullable(card.node()))
        .filter(node -> node.is("MatMul"))
        .findFirst()
        .orElseThrow();
  }

  private Editor editor() {
    return workbench.current().orElseThrow();
  }

  private void open(List<String> names) {
    act(() -> workbench.files().open(names));
  }

  private void showTab(String title) {
    act(
        () ->
            editor()
                .showBelow(
                    editor().profiler().getTabs().stream()
                        .filter(tab -> tab.getText().equals(title))
                        .findFirst()
                        .orElseThrow()));
  }

  private void act(Runnable action) {
    watch.until(
        action,
        () ->
            workbench.tasks().current().get().isEmpty()
                && workbench.editors().stream().allMatch(Editor::isSettled));
  }

  private void take(String name) throws IOException, InterruptedException {
    Thread.sleep(CHARTS_DRAWN);
    WritableImage shot = Stopwatch.onWindowThread(() -> stage.getScene().snapshot(null));
    var image =
        new BufferedImage(
            (int) shot.getWidth(), (int) shot.getHeight(), BufferedImage.TYPE_INT_RGB);
    for (int y = 0; y < image.getHeight(); y++) {
      for (int x = 0; x < image.getWidth(); x++) {
        image.setRGB(x, y, shot.getPixelReader().getArgb(x, y));
      }
    }
    ImageIO.write(image, "png", folder.resolve(name + ".png").toFile());
  }
}
