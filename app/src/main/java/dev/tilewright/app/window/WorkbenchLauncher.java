package dev.tilewright.app.window;

import dev.tilewright.app.window.action.Appearance;
import dev.tilewright.app.window.action.CheckActions;
import dev.tilewright.app.window.action.EditActions;
import dev.tilewright.app.window.action.FileActions;
import dev.tilewright.app.window.action.HelpActions;
import dev.tilewright.app.window.action.ModelActions;
import dev.tilewright.app.window.action.PlacementActions;
import dev.tilewright.app.window.action.SelectActions;
import dev.tilewright.app.window.action.TargetActions;
import dev.tilewright.app.window.action.ViewActions;
import dev.tilewright.app.window.compare.CompareSheet;
import dev.tilewright.app.window.decoder.DecoderActions;
import dev.tilewright.app.window.dialog.FileDialogs;
import dev.tilewright.app.window.document.UserState;
import dev.tilewright.app.window.poplar.PoplarActions;
import dev.tilewright.app.window.profile.ProfileActions;
import dev.tilewright.app.window.run.RunTab;
import dev.tilewright.app.window.settings.SettingsSheet;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.app.window.surgery.SurgeryActions;
import dev.tilewright.app.window.teach.TeachActions;
import dev.tilewright.app.window.tune.TuneTab;
import dev.tilewright.editor.paint.AwtFonts;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import javafx.application.Platform;
import javafx.stage.Stage;
import javafx.stage.WindowEvent;

/** Starts JavaFX and opens the window. */
public final class WorkbenchLauncher {
  private static final System.Logger LOG = System.getLogger(WorkbenchLauncher.class.getName());

  /** JavaFX warns at each start that it is on the class path, where it works as well. */
  private static final java.util.logging.Logger JAVAFX_LOG =
      java.util.logging.Logger.getLogger("javafx");

  private WorkbenchLauncher() {}

  /** Opens the window with these files or examples, and returns when it has been closed. */
  public static void open(List<String> files) {

    // The charts only measure text with AWT, whose toolkit would contend with JavaFX's on macOS.
    System.getProperties().putIfAbsent("java.awt.headless", "true");
    JAVAFX_LOG.setFilter(
        record ->
            !String.valueOf(record.getMessage()).startsWith("Unsupported JavaFX configuration"));
    var closed = new CompletableFuture<Boolean>();
    Platform.startup(
        () -> {
          try {
            var stage = new Stage();
            stage.addEventHandler(WindowEvent.WINDOW_HIDDEN, _ -> closed.complete(true));
            show(stage, files);
          } catch (RuntimeException | LinkageError e) {
            closed.completeExceptionally(e);
          }
        });
    try {
      AwtFonts.install();
      closed.join();
    } finally {
      Platform.exit();
    }
  }

  /** A workbench with all of its features, on a stage that is not yet shown. */
  public static Workbench assemble(Stage stage, UserState state, FileDialogs dialogs) {
    var workbench = new Workbench(stage, state, dialogs);
    // Menus and the toolbar are filled in this order.
    FileActions.install(workbench);
    EditActions.install(workbench);
    SelectActions.install(workbench);
    ModelActions.install(workbench);
    SurgeryActions.install(workbench);
    PlacementActions.install(workbench);
    TargetActions.install(workbench);
    PoplarActions.install(workbench);

    SettingsSheet.install(workbench);
    RunTab.install(workbench);
    CompareSheet.install(workbench);
    TuneTab.install(workbench);
    ProfileActions.install(workbench);
    DecoderActions.install(workbench);
    CheckActions.install(workbench);
    ViewActions.install(workbench);
    Appearance.install(workbench, stage);
    TeachActions.install(workbench);
    HelpActions.install(workbench);
    return workbench;
  }

  private static void show(Stage stage, List<String> files) {
    Workbench workbench =
        assemble(stage, new UserState(UserState.defaultFolder()), FileDialogs.system(stage));
    Thread.currentThread().setUncaughtExceptionHandler((_, failure) -> workbench.report(failure));
    workbench.files().open(files);
    stage.show();
    workbench.files().offerRecovery();
    if (!files.isEmpty() && LOG.isLoggable(System.Logger.Level.INFO)) {
      whenReady(
          workbench, () -> LOG.log(System.Logger.Level.INFO, "The model is drawn and profiled"));
    }
  }

  /** Calls back once, in the frame after the one that first shows a model with its profile. */
  public static void whenReady(Workbench workbench, Runnable action) {
    new javafx.animation.AnimationTimer() {
      private boolean settled;

      @Override
      public void handle(long now) {
        if (settled) {
          stop();
          action.run();
        }
        settled = workbench.current().filter(Editor::isSettled).isPresent();
      }
    }.start();
  }
}
