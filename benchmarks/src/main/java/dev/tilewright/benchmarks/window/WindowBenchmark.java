package dev.tilewright.benchmarks.window;

import dev.tilewright.app.window.WorkbenchLauncher;
import dev.tilewright.app.window.dialog.FileDialogs;
import dev.tilewright.app.window.document.Origin;
import dev.tilewright.app.window.document.UserState;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.editor.view.GraphCanvas;
import dev.tilewright.onnx.edit.Insert;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Attributes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javafx.application.Platform;
import javafx.stage.Stage;

/**
 * Times a real window of 1600 × 1000 pixels with software rendering. Profiling runs in the
 * background meanwhile, as it does for a user. The arguments are further models to open.
 */
public final class WindowBenchmark {
  private static final int OPENINGS = 3;
  private static final int EDITS = 21;
  private static final int FRAMES = 300;
  private static final int PAN_STEP = 30;

  private final Workbench workbench;
  private final Stopwatch watch;
  private final Path folder;
  private final Results results = new Results();

  private WindowBenchmark(Path folder) {
    this.folder = folder;
    var stage = new Stage();
    workbench =
        WorkbenchLauncher.assemble(
            stage, new UserState(folder.resolve("state")), FileDialogs.system(stage));
    stage.setWidth(1600);
    stage.setHeight(1000);
    stage.show();
    watch = new Stopwatch(stage.getScene());
  }

  public static void main(String[] args) throws IOException {
    System.setProperty("prism.order", "sw");
    System.setProperty("quantum.multithreaded", "false");
    Path folder = Files.createTempDirectory("tilewright-benchmark");
    Platform.startup(() -> {});
    WindowBenchmark benchmark = Stopwatch.onWindowThread(() -> new WindowBenchmark(folder));
    try {
      benchmark.run(List.of(args));
    } finally {
      delete(folder);
      Platform.exit();
    }
    System.exit(benchmark.results.allMet() ? 0 : 1);
  }

  static void delete(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    }
  }

  private void run(List<String> models) {
    Results.printHeader();
    watch.frame(() -> {});
    models.forEach(
        model -> open(Origin.of(Path.of(model), List.of()).title(), Path.of(model), 1000));
    open("10,000 nodes in blocks", write(10_000, true), 2000);
    open("10,000 nodes, flat", write(10_000, false), 2000);
    edit("10,000 nodes in blocks", write(10_000, true));
    edit("10,000 nodes, flat", write(10_000, false));
    open("100,000 nodes in blocks", write(100_000, true), 10_000);
    open("100,000 nodes, flat", write(100_000, false), 10_000);
    double small = pan("500 nodes", write(500, false), 33);
    pan("100,000 nodes", write(100_000, false), Math.min(33, 1.5 * small));
  }

  private Path write(int nodes, boolean scoped) {
    Path file = folder.resolve(nodes + "-" + scoped + ".onnx");
    if (!Files.exists(file)) {
      ModelWriter.write(DeepModels.of(nodes, scoped), file);
    }
    return file;
  }

  private void open(String what, Path file, double budget) {
    double[] times = new double[OPENINGS];
    for (int i = 0; i < OPENINGS; i++) {
      times[i] = open(file);
      close();
    }
    results.report("Open " + what, times[0], times, budget);
  }

  private double open(Path file) {
    System.gc();
    return watch.until(
        () -> workbench.files().open(List.of(file.toString())),
        () -> workbench.current().filter(editor -> editor.graph().hasPicture()).isPresent());
  }

  private void edit(String what, Path file) {
    open(file);
    double[] times = new double[EDITS];
    for (int i = 0; i < EDITS; i++) {
      Editor editor = settled();
      var edit = new Insert("t" + (9 + 10 * i), "Relu", "new" + i, Attributes.EMPTY);
      times[i] =
          watch.until(
              () -> editor.edits().applyAndSelectNew(edit),
              () ->
                  editor.graph().shown().graph().defines(edit.output())
                      && !editor.graph().busy().get());
    }
    results.report(
        "Insert a node in " + what, Arrays.stream(times).max().orElseThrow(), times, 100);
    watch.until(
        () ->
            IntStream.range(0, EDITS)
                .forEach(_ -> workbench.current().orElseThrow().document().undo()),
        () -> true);
    close();
  }

  private double pan(String what, Path file, double budget) {
    open(file);
    GraphCanvas canvas = settled().view().canvas();
    System.gc();
    double[] times = new double[FRAMES];
    Arrays.setAll(times, _ -> watch.frame(() -> canvas.panBy(0, PAN_STEP)));
    close();
    return results.report(
        "A panning frame at " + what, Arrays.stream(times).max().orElseThrow(), times, budget);
  }

  private Editor settled() {
    Editor editor = Stopwatch.onWindowThread(() -> workbench.current().orElseThrow());
    watch.until(() -> {}, editor::isSettled);
    // The charts are drawn a little after the profile arrives.
    IntStream.range(0, 20).forEach(_ -> watch.frame(() -> {}));
    return editor;
  }

  private void close() {
    watch.until(
        () -> workbench.files().close(workbench.current().orElseThrow(), () -> {}),
        () -> workbench.editors().isEmpty());
  }
}
