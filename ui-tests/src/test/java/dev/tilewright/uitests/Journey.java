package dev.tilewright.uitests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.app.window.WorkbenchLauncher;
import dev.tilewright.app.window.dialog.FileDialogs;
import dev.tilewright.app.window.document.Profiling;
import dev.tilewright.app.window.document.UserState;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.layout.Area;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Problem;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import javafx.event.EventType;
import javafx.geometry.Point2D;
import javafx.scene.Node;
import javafx.scene.Parent;
import javafx.scene.control.Cell;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Labeled;
import javafx.scene.control.ScrollPane;
import javafx.scene.control.TextInputControl;
import javafx.scene.image.PixelFormat;
import javafx.scene.image.WritableImage;
import javafx.scene.input.KeyCode;
import javafx.scene.input.MouseButton;
import javafx.scene.input.MouseEvent;
import javafx.stage.Stage;
import javafx.stage.Window;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.testfx.api.FxRobot;
import org.testfx.api.FxToolkit;
import org.testfx.service.query.NodeQuery;
import org.testfx.util.WaitForAsyncUtils;

/** A window of its own for each test, and the ways a user acts on it. Nothing here sleeps. */
abstract class Journey extends FxRobot {
  private static final int PATIENCE_SECONDS = Integer.getInteger("journey.patience", 90);

  static {
    System.setProperty("testfx.robot.move_max_count", "3");
  }

  @TempDir Path folder;
  Workbench workbench;
  Stage stage;

  /** The files that the next file dialogs answer with. */
  final Queue<Path> chosenFiles = new ConcurrentLinkedQueue<>();

  @BeforeEach
  void openWindow() throws TimeoutException {
    FxToolkit.registerPrimaryStage();
    FileDialogs dialogs =
        new FileDialogs() {
          @Override
          public Optional<Path> open(String title, String... extensions) {
            return Optional.ofNullable(chosenFiles.poll());
          }

          @Override
          public Optional<Path> folder(String title) {
            return Optional.ofNullable(chosenFiles.poll());
          }

          @Override
          public Optional<Path> save(String title, String suggestedName) {
            return Optional.ofNullable(chosenFiles.poll());
          }
        };
    interact(
        () -> {
          stage = new Stage();
          workbench =
              WorkbenchLauncher.assemble(stage, new UserState(folder.resolve("state")), dialogs);
          stage.setX(0);
          stage.setY(0);
          stage.setWidth(1000);
          stage.setHeight(1000);
          stage.show();
          stage.requestFocus();
        });
    targetWindow(stage);
  }

  @AfterEach
  void closeWindow(org.junit.jupiter.api.TestInfo test) throws Throwable {
    release(new KeyCode[0]).release(new MouseButton[0]);
    String picture = System.getProperty("journey.screenshot");
    if (picture != null) {
      screenshot(Path.of(picture, test.getTestMethod().orElseThrow().getName() + ".png"));
    }
    interact(() -> List.copyOf(Window.getWindows()).forEach(Window::hide));
    WaitForAsyncUtils.checkException();
  }

  /** Reads something on the JavaFX thread. */
  <T> T read(Callable<T> question) {
    return WaitForAsyncUtils.waitFor(WaitForAsyncUtils.asyncFx(question));
  }

  void await(String what, Callable<Boolean> condition) {
    try {
      WaitForAsyncUtils.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS, () -> read(condition));
    } catch (TimeoutException e) {
      throw new AssertionError("Gave up waiting for " + what + "; notices: " + notices(), e);
    }
  }

  /** Waits until no background work is left, and the window has been laid out. */
  void settle() {
    WaitForAsyncUtils.waitForFxEvents(1);
    await(
        "the window to settle",
        () ->
            workbench.tasks().current().get().isEmpty()
                && workbench.editors().stream().allMatch(Editor::isSettled));
    interact(
        () -> {
          stage.getScene().getRoot().applyCss();
          stage.getScene().getRoot().layout();
        });
  }

  Editor editor() {
    return read(() -> workbench.current().orElseThrow());
  }

  Model model() {
    return read(() -> workbench.current().orElseThrow().document().model());
  }

  /** The profile of the current snapshot. */
  Profile profile() {
    settle();
    Profiling profiling = editor().document().profiling();
    assertThat(read(profiling::isStale))
        .as("stale, with " + read(() -> profiling.outcome().get().problems()))
        .isFalse();
    return read(() -> profiling.outcome().get().profile());
  }

  List<String> operators() {
    return TopologicalOrder.sort(model().graph()).nodes().stream()
        .map(node -> node.opType())
        .toList();
  }

  List<String> notices() {
    return texts(".notice > .label");
  }

  List<Problem> problems() {
    return read(() -> workbench.current().orElseThrow().document().problems().get());
  }

  List<String> cardTitles() {
    return read(
        () ->
            workbench.current().orElseThrow().graph().picture().figures().stream()
                .map(figure -> figure.card().title())
                .toList());
  }

  /** The texts of the visible labels or fields that a query finds, in the order of the scene. */
  List<String> texts(String query) {
    return read(
        () ->
            lookup(query).queryAll().stream()
                .filter(Journey::isShown)
                .filter(node -> node instanceof Labeled || node instanceof TextInputControl)
                .map(
                    node ->
                        node instanceof Labeled label
                            ? label.getText()
                            : ((TextInputControl) node).getText())
                .filter(Objects::nonNull)
                .toList());
  }

  String text(String query) {
    return texts(query).getFirst();
  }

  List<String> selectedNames() {
    return read(() -> editor().graph().selectedNodes().stream().map(node -> node.name()).toList());
  }

  /** The lines beside the chart in front. */
  List<String> details() {
    settle();
    return texts(".chart-details .rows > *");
  }

  String formText() {
    return String.join("\n", texts(".form .label"));
  }

  /** Opens a model through File › Open. */
  void open(Model model, String name) {
    ModelWriter.write(model, folder.resolve(name));
    open(folder.resolve(name));
  }

  void open(Path file) {
    chosenFiles.add(file);
    keys(KeyCode.CONTROL, KeyCode.O);
  }

  void keys(KeyCode... chord) {
    push(chord);
    settle();
  }

  /** Runs a command from the command palette. */
  void command(String title) {
    keys(KeyCode.CONTROL, KeyCode.SHIFT, KeyCode.P);
    interact(() -> lookup("#picker-query").queryTextInputControl().setText(title));
    keys(KeyCode.ENTER);
  }

  /** Types over the text of a field. */
  void fill(String query, String text) {
    click(query);
    push(KeyCode.CONTROL, KeyCode.A);
    if (text.isEmpty()) {
      push(KeyCode.BACK_SPACE);
    }
    typeText(text);
  }

  void typeText(String text) {
    // The robot's own write() rests after each character, which would double a journey's time.
    text.chars()
        .forEach(
            c ->
                robotContext()
                    .getBaseRobot()
                    .typeKeyboard(stage.getScene(), KeyCode.UNDEFINED, Character.toString(c)));
    WaitForAsyncUtils.waitForFxEvents(1);
  }

  void enter(String query, String text) {
    fill(query, text);
    keys(KeyCode.ENTER);
  }

  /** Picks an item of a list of choices by its text. */
  void choose(String box, String item) {
    await(box, () -> visible(box).isPresent());
    interact(
        () -> {
          ComboBox<Object> choices = lookup(box).queryComboBox();
          choices.setValue(
              choices.getItems().stream()
                  .filter(each -> each.toString().equals(item))
                  .findFirst()
                  .orElseThrow());
        });
    settle();
  }

  /** Waits until a label that background work fills in holds some text. */
  void awaitText(String query, String part) {
    try {
      await(
          part,
          () ->
              visible(query)
                  .filter(label -> ((Labeled) label).getText().contains(part))
                  .isPresent());
    } catch (AssertionError late) {
      throw new AssertionError(query + " says " + texts(query), late);
    }
  }

  void awaitStatus(String part) {
    awaitText("#run-status", part);
  }

  /** Clicks a control once it is there, scrolling the inspector to it if need be. */
  void click(String query) {
    await(query, () -> visible(query).isPresent());
    Node node = read(() -> visible(query).orElseThrow());
    interact(() -> scrollTo(node));
    clickOn(node);
    settle();
  }

  void click(Part part) {
    clickOn(centreOf(part));
    settle();
  }

  Optional<Node> visible(String query) {
    NodeQuery scope = workbench.sheets().isOpen() ? lookup(".sheet").lookup(query) : lookup(query);
    return scope.queryAll().stream()
        .filter(Journey::isShown)
        .filter(node -> !(node instanceof Cell<?> cell && cell.isEmpty()))
        .findFirst();
  }

  /** The first node of an operator. */
  Part op(String opType) {
    return new Part.Op(
        model().graph().nodes().stream()
            .filter(node -> node.is(opType))
            .findFirst()
            .orElseThrow()
            .id());
  }

  /** A point on a card's title. */
  Point2D centreOf(Part part) {
    return pointOf(part, area -> new Point2D(area.x() + 32, area.y() + 11));
  }

  Point2D outletOf(Part part) {
    return pointOf(part, area -> new Point2D(area.centreX(), area.bottom() + 1));
  }

  /** Scrolls a part into view, and finds on the screen a point given by the part's area. */
  Point2D pointOf(Part part, Function<Area, Point2D> point) {
    Editor editor = editor();
    interact(() -> editor.graph().scrollTo(part));
    settle();
    return read(
        () -> {
          Point2D at = point.apply(editor.graph().picture().areaOf(part).orElseThrow());
          return editor.view().canvas().toScreen(at.getX(), at.getY());
        });
  }

  /**
   * Presses, drags and releases, with keys held. The headless robot leaves the state of buttons and
   * keys out of its moves, so these events are given to the scene, which picks and routes them.
   */
  void dragBetween(Point2D from, Point2D to, KeyCode... held) {
    moveTo(from);
    mouse(MouseEvent.MOUSE_PRESSED, from, List.of(held));
    if (!from.equals(to)) {
      mouse(MouseEvent.MOUSE_DRAGGED, from.midpoint(to), List.of(held));
      mouse(MouseEvent.MOUSE_DRAGGED, to, List.of(held));
    }
    mouse(MouseEvent.MOUSE_RELEASED, to, List.of(held));
    settle();
  }

  private void mouse(EventType<MouseEvent> type, Point2D screen, List<KeyCode> held) {
    interact(
        () -> {
          Point2D at = stage.getScene().getRoot().screenToLocal(screen);
          boolean down = !type.equals(MouseEvent.MOUSE_RELEASED);
          com.sun.javafx.scene.SceneHelper.processMouseEvent(
              stage.getScene(),
              new MouseEvent(
                  type,
                  at.getX(),
                  at.getY(),
                  screen.getX(),
                  screen.getY(),
                  MouseButton.PRIMARY,
                  1,
                  held.contains(KeyCode.SHIFT),
                  held.contains(KeyCode.CONTROL),
                  false,
                  false,
                  down,
                  false,
                  false,
                  false,
                  false,
                  false,
                  null));
        });
  }

  private static boolean isShown(Node node) {
    return node.isVisible() && (node.getParent() == null || isShown(node.getParent()));
  }

  private static void scrollTo(Node node) {
    for (Parent parent = node.getParent(); parent != null; parent = parent.getParent()) {
      if (parent instanceof ScrollPane scroll) {
        double y = scroll.getContent().sceneToLocal(node.localToScene(0, 0)).getY();
        double spare =
            scroll.getContent().getLayoutBounds().getHeight()
                - scroll.getViewportBounds().getHeight();
        scroll.setVvalue(spare <= 0 ? 0 : Math.clamp((y - 100) / spare, 0, 1));
        scroll.layout();
      }
    }
  }

  /** With {@code -Djourney.screenshot=FOLDER}, shows how a journey left the window. */
  private void screenshot(Path file) throws IOException {
    WritableImage shot = read(() -> stage.getScene().snapshot(null));
    int width = (int) shot.getWidth();
    int height = (int) shot.getHeight();
    int[] pixels = new int[width * height];
    shot.getPixelReader()
        .getPixels(0, 0, width, height, PixelFormat.getIntArgbInstance(), pixels, 0, width);
    var image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    image.setRGB(0, 0, width, height, pixels, 0, width);
    ImageIO.write(image, "png", file.toFile());
  }
}
