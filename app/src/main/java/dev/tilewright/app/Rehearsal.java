package dev.tilewright.app;

import dev.tilewright.app.cli.Cli;
import dev.tilewright.app.window.WorkbenchLauncher;
import dev.tilewright.app.window.dialog.FileDialogs;
import dev.tilewright.app.window.document.UserState;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.editor.paint.AwtFonts;
import dev.tilewright.onnx.edit.Insert;
import dev.tilewright.onnx.model.Attributes;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javafx.application.Platform;
import javafx.stage.Stage;

/**
 * Goes through what a user does first, with no display and none of the user's files, so that the
 * JVM can record its ahead-of-time cache. Whatever it leaves out still works, only more slowly.
 */
public final class Rehearsal {
  private static final int PATIENCE_SECONDS = 60;
  private static final int EDITS = 33;

  private Rehearsal() {}

  /** Takes a scratch folder. */
  public static void main(String[] args) throws InterruptedException {
    Path scratch = Path.of(args[0]);
    String model = scratch.resolve("model.onnx").toString();
    for (List<String> command :
        List.of(
            List.of(
                "tune", "example:transformer", "--trials", "12", "--set", "ipus=2", "-o", model),
            List.of("inspect", model, "--json"),
            List.of("fixes", "example:too-big"),
            List.of("profile", model, "example:cnn", "--json"),
            List.of("profile", "example:decoder", "--variant", "tensor-parallel"),
            List.of("profile", "example:cnn", "--variant", "train"),
            List.of(
                "profile",
                "example:bert",
                "--json",
                "--set",
                "autoRecomputation=Pipeline",
                "--set",
                "optimizerStateTensorLocationSettings.location.storage=OffChip",
                "--set",
                "optimizerStateTensorLocationSettings.location.replicatedTensorSharding=On"))) {
      new Cli(_ -> {})
          .run(
              new PrintWriter(Writer.nullWriter()),
              new PrintWriter(Writer.nullWriter()),
              command.toArray(String[]::new));
    }
    try {
      showWindow(scratch, model).get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException | RuntimeException | LinkageError noWindow) {
      System.err.println("The window was not rehearsed: " + noWindow);
    }
    System.exit(0);
  }

  private static CompletableFuture<Boolean> showWindow(Path scratch, String model) {
    Map.of("glass.platform", "Headless", "prism.order", "sw", "java.awt.headless", "true")
        .forEach(System::setProperty);
    CompletableFuture<Boolean> shown = new CompletableFuture<>();
    Platform.startup(
        () -> {
          Thread.currentThread()
              .setUncaughtExceptionHandler((_, failure) -> shown.completeExceptionally(failure));
          Stage stage = new Stage();
          Workbench workbench =
              WorkbenchLauncher.assemble(stage, new UserState(scratch), FileDialogs.system(stage));
          workbench.files().open(List.of(model));
          stage.setWidth(1000);
          stage.setHeight(800);
          stage.show();
          WorkbenchLauncher.whenReady(workbench, () -> edit(workbench, 0, shown));
        });
    AwtFonts.install();
    return shown;
  }

  /** Inserts nodes one by one, and looks at another of the profiler's views after each. */
  private static void edit(Workbench workbench, int round, CompletableFuture<Boolean> done) {
    if (round == EDITS) {
      done.complete(true);
      return;
    }
    Editor editor = workbench.current().orElseThrow();
    String tensor = editor.document().model().graph().outputs().getFirst().name();
    editor.edits().applyAndSelectNew(new Insert(tensor, "Relu", "new" + round, Attributes.EMPTY));
    editor.profiler().getSelectionModel().select(round % editor.profiler().getTabs().size());
    WorkbenchLauncher.whenReady(workbench, () -> edit(workbench, round + 1, done));
  }
}
