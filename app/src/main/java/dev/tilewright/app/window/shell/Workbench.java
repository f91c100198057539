package dev.tilewright.app.window.shell;

import atlantafx.base.theme.PrimerDark;
import atlantafx.base.theme.PrimerLight;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.command.Commands;
import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.dialog.FileDialogs;
import dev.tilewright.app.window.dialog.Manual;
import dev.tilewright.app.window.dialog.Sheets;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.UserState;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.editor.view.Fonts;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.resources.Stylesheets;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javafx.application.Application;
import javafx.application.Platform;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.geometry.Orientation;
import javafx.geometry.Pos;
import javafx.geometry.Side;
import javafx.scene.Scene;
import javafx.scene.control.Separator;
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
import javafx.scene.input.TransferMode;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import javafx.stage.Stage;
import javafx.stage.WindowEvent;

/**
 * The window. It owns the frame and the open editors, and features plug into it: {@link
 * #commands()} for menus and the palette, {@link #addToToolbar} for controls, and {@link #onOpen}
 * for what each editor gets, such as a tab in {@link Editor#profiler()}.
 */
public final class Workbench {
  private static final System.Logger LOG = System.getLogger(Workbench.class.getName());

  private static final double READING_WIDTH = 350;

  private final Stage stage;
  private final UserState state;
  private final FileDialogs dialogs;
  private final Commands commands =
      new Commands("File", "Edit", "Select", "Model", "IPU", "Run", "Profile", "View", "Help");
  private final BorderPane frame = new BorderPane();
  private final Sheets sheets = new Sheets(frame);
  private final Tasks tasks = new Tasks(sheets::warn);
  private final HBox toolbar = new HBox();
  private final HBox toolbarEnd = new HBox(6);
  private final TabPane tabs = new TabPane();
  private final StackPane editorArea = new StackPane(tabs);
  private final Dock inspector = new Dock(Side.RIGHT, 0.25, 284);
  private final Dock navigator = new Dock(Side.LEFT, 0.17, 224);
  private final Dock profiler = new Dock(Side.BOTTOM, 0.32, 150);
  private final Region graphAndInspector = inspector.beside(editorArea);
  private Region workspace = profiler.beside(navigator.beside(graphAndInspector));
  private boolean isNavigatorTall;
  private final BooleanProperty dark = new SimpleBooleanProperty();
  private final List<Editor> editors = new ArrayList<>();
  private final List<Consumer<Editor>> openListeners = new ArrayList<>();
  private final List<Runnable> changeListeners = new ArrayList<>();
  private final StatusLine status;
  private final Documents files;

  public Workbench(Stage stage, UserState state, FileDialogs dialogs) {
    this.stage = stage;
    this.state = state;
    this.dialogs = dialogs;
    Fonts.install();
    files = new Documents(this);
    status =
        new StatusLine(
            tasks, () -> Manual.show(sheets, "accuracy"), title -> commands.named(title).run());

    tabs.setId("editors");
    tabs.setTabClosingPolicy(TabPane.TabClosingPolicy.ALL_TABS);
    tabs.getSelectionModel().selectedItemProperty().addListener((_, _, _) -> showCurrent());
    toolbarEnd.setAlignment(Pos.CENTER_RIGHT);
    HBox.setHgrow(toolbarEnd, Priority.ALWAYS);
    toolbar.getChildren().add(toolbarEnd);
    toolbar.getStyleClass().add("main-toolbar");
    frame.setTop(new VBox(commands.menuBar(), toolbar));
    frame.setBottom(status);
    frame.setMinSize(0, 0);

    var scene = new Scene(sheets.root());
    acceptDrops(scene);
    dark.set(state.isDark());
    dark.subscribe(isDark -> applyTheme(scene, isDark));
    dark.addListener((_, _, isDark) -> state.setDark(isDark));
    stage.setScene(scene);
    stage.setMinWidth(900);
    stage.setMinHeight(560);
    stage.getIcons().add(Icons.windowIcon());
    stage.setOnCloseRequest(
        event -> {
          event.consume();
          quit();
        });
    stage.addEventHandler(WindowEvent.WINDOW_HIDDEN, _ -> release());
    showCurrent();
  }

  public Commands commands() {
    return commands;
  }

  public Sheets sheets() {
    return sheets;
  }

  public Tasks tasks() {
    return tasks;
  }

  public FileDialogs dialogs() {
    return dialogs;
  }

  public UserState state() {
    return state;
  }

  /** Opening, saving and closing. */
  public Documents files() {
    return files;
  }

  public BooleanProperty dark() {
    return dark;
  }

  public Dock navigatorDock() {
    return navigator;
  }

  public Dock inspectorDock() {
    return inspector;
  }

  public Dock profilerDock() {
    return profiler;
  }

  public List<Editor> editors() {
    return List.copyOf(editors);
  }

  /** The editor whose tab is in front. */
  public Optional<Editor> current() {
    Tab front = tabs.getSelectionModel().getSelectedItem();
    return editors.stream().filter(editor -> editor.tab().equals(front)).findFirst();
  }

  /** Stops the task or the profile that the status line shows. */
  public Command cancelCommand() {
    return new Command(StatusLine.CANCEL, status::cancel);
  }

  /** A command on the editor in front. A refused edit becomes a notice. */
  public Command command(String title, Consumer<Editor> action) {
    return command(title, _ -> true, action);
  }

  /** A command on the editor in front, available while that editor meets a condition. */
  public Command command(String title, Predicate<Editor> available, Consumer<Editor> action) {
    return new Command(
            title, () -> current().ifPresent(editor -> attempt(() -> action.accept(editor))))
        .when(() -> current().filter(available).isPresent());
  }

  /** Runs something that the model or the settings may refuse, and shows the reason if they do. */
  public void attempt(Runnable action) {
    try {
      action.run();
    } catch (ModelException | SettingsException | IllegalArgumentException refusal) {
      sheets.warn(Failures.describe(refusal));
    }
  }

  /** Writes a file. */
  public interface Exporter {
    void write(Path file) throws IOException;
  }

  /** Asks for a file and writes it in the background. */
  public void export(String title, String suggestedName, Exporter exporter) {
    dialogs
        .save(title, suggestedName)
        .ifPresent(
            file ->
                tasks.runToEnd(
                    "Writing " + file.getFileName(),
                    () -> {
                      exporter.write(file);
                      return file;
                    },
                    _ -> sheets.inform("Wrote " + file.getFileName() + ".")));
  }

  /** Shows a failure that nothing expected. */
  public void report(Throwable failure) {
    LOG.log(System.Logger.Level.DEBUG, "Unexpected failure in the window", failure);
    sheets.warn(Failures.describe(failure));
  }

  /** Adds a group of controls to the toolbar, after those already there. */
  public void addToToolbar(Region... group) {
    List<javafx.scene.Node> items = toolbar.getChildren();
    if (items.size() > 1) {
      items.add(items.size() - 1, new Separator(Orientation.VERTICAL));
    }
    Stream.of(group).forEach(control -> control.setMinWidth(Region.USE_PREF_SIZE));
    items.addAll(items.size() - 1, List.of(group));
  }

  /** Adds controls at the toolbar's right end. */
  public void addToToolbarEnd(Region... controls) {
    toolbarEnd.getChildren().addAll(controls);
  }

  /** Calls back for each editor as it opens. */
  public void onOpen(Consumer<Editor> listener) {
    openListeners.add(listener);
  }

  /** Calls back now, and whenever the editor in front, its document or its selection changes. */
  public void onChange(Runnable listener) {
    changeListeners.add(listener);
    listener.run();
  }

  /** Opens a tab for a document and brings it to the front. */
  public Editor add(Document document) {
    var editor = new Editor(this, document);
    editors.add(editor);
    editor
        .tab()
        .setOnCloseRequest(
            event -> {
              event.consume();
              files.close(editor, () -> {});
            });
    openListeners.forEach(listener -> listener.accept(editor));
    tabs.getTabs().add(editor.tab());
    bringToFront(editor);
    return editor;
  }

  /** Opens a tab that is not a model's. While it is in front it has the docks' room too. */
  public void addPage(Tab page) {
    tabs.getTabs().add(page);
    tabs.getSelectionModel().select(page);
  }

  /** The tab in front, if it is not a model's. */
  public Optional<Tab> currentPage() {
    return Optional.ofNullable(tabs.getSelectionModel().getSelectedItem())
        .filter(_ -> current().isEmpty());
  }

  /** Closes the tab in front, if it is not a model's. */
  public void closePage() {
    currentPage().ifPresent(tabs.getTabs()::remove);
  }

  public void bringToFront(Editor editor) {
    tabs.getSelectionModel().select(editor.tab());
  }

  /** Closes each editor, asking about unsaved work, and then the window. */
  public void quit() {
    if (tasks.mustFinish()) {
      sheets.warn(tasks.current().get() + " has not finished. Close the window once it has.");
    } else if (editors.isEmpty()) {
      stage.hide();
    } else {
      files.close(editors.getLast(), this::quit);
    }
  }

  void remove(Editor editor) {
    editors.remove(editor);
    tabs.getTabs().remove(editor.tab());
    editor.close();
  }

  /** Brings the title, status line, commands and toolbar up to date. */
  void refresh() {
    Optional<Editor> editor = current();
    stage.setTitle(
        editor.map(Editor::tab).or(this::currentPage).map(tab -> tab.getText() + " – ").orElse("")
            + "Tilewright");
    status.show(editor.orElse(null));
    commands.refresh();
    changeListeners.forEach(Runnable::run);
  }

  /** A text to read gets the window's whole height, and otherwise the profiler its whole width. */
  private void nestDocks(boolean tall) {
    if (tall != isNavigatorTall) {
      isNavigatorTall = tall;
      navigator.makeRoom(tall ? READING_WIDTH : 0);
      frame.setCenter(null);
      Stream.of(navigator, profiler).forEach(dock -> dock.beside(new Region()));
      workspace =
          tall
              ? navigator.beside(profiler.beside(graphAndInspector))
              : profiler.beside(navigator.beside(graphAndInspector));
    }
  }

  void showCurrent() {
    Optional<Editor> editor = current();
    nestDocks(editor.filter(Editor::hasReading).isPresent());
    navigator.hold(editor.map(Editor::navigator).orElse(null));
    inspector.hold(editor.map(Editor::inspector).orElse(null));
    profiler.hold(editor.map(Editor::profiler).orElse(null));
    if (currentPage().isPresent()) {
      frame.setCenter(tabs);
    } else {
      frame.setCenter(editor.isPresent() ? workspace : new Welcome(this));
      if (editorArea.getChildren().isEmpty()) {
        editorArea.getChildren().add(tabs);
      }
    }
    editor.ifPresent(e -> Platform.runLater(() -> focusUnlessAsking(e)));
    refresh();
  }

  /** Gives a control the keys. A new pane's content is in the scene only once it is laid out. */
  public void focus(Region control) {
    if (control.getScene() == null) {
      sheets.root().applyCss();
      sheets.root().layout();
    }
    control.requestFocus();
  }

  private void focusUnlessAsking(Editor editor) {
    if (!sheets.isOpen()) {
      focus(editor.view().canvas());
    }
  }

  private void acceptDrops(Scene scene) {
    scene.setOnDragOver(
        event -> {
          if (event.getDragboard().hasFiles()) {
            event.acceptTransferModes(TransferMode.COPY);
          }
        });
    scene.setOnDragDropped(
        event -> {
          files.open(event.getDragboard().getFiles().stream().map(File::getPath).toList());
          event.setDropCompleted(true);
        });
  }

  private static void applyTheme(Scene scene, boolean dark) {
    Application.setUserAgentStylesheet(
        (dark ? new PrimerDark() : new PrimerLight()).getUserAgentStylesheetBSS());
    scene.getStylesheets().setAll(Stylesheets.of(dark));
  }

  private void release() {
    files.release();
    editors.forEach(Editor::close);
    tasks.close();
  }
}
