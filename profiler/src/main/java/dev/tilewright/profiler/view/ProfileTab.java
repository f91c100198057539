package dev.tilewright.profiler.view;

import dev.tilewright.background.Latest;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Subject;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javafx.collections.FXCollections;
import javafx.geometry.Pos;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.Tab;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;

/**
 * One view of the profile. Its content is prepared off the JavaFX thread, the latest request wins,
 * and a hidden view catches up only when it is shown, so that an edit pays for one view.
 *
 * @param <T> what is prepared
 */
abstract class ProfileTab<T> extends Tab {
  private static final System.Logger LOG = System.getLogger(ProfileTab.class.getName());

  final ProfilerPane pane;
  final DetailsPanel details;
  private final Latest builder = new Latest();
  private final Label message = new Label();
  private boolean outdated = true;

  private boolean filled;
  private boolean marksOutdated;

  private Runnable afterwards = () -> {};

  ProfileTab(String title, ProfilerPane pane) {
    super(title);
    this.pane = pane;
    details = new DetailsPanel(this::follow);
    setId(title.toLowerCase(Locale.ROOT) + "-tab");
    setClosable(false);
    selectedProperty().addListener((_, _, _) -> catchUp());
  }

  /** The chart or table. Asked for once, when the view is first shown. */
  abstract Region body();

  /** The controls above the details. Asked for once. */
  List<Region> controls() {
    return List.of();
  }

  /** Why there is nothing to show of this profile, if there is not. */
  abstract Optional<String> obstacle(Profile profile);

  /** Reads the controls, and returns the work that then runs in the background. */
  abstract Function<Subject, T> prepare(Profile profile);

  abstract void display(T content);

  /** Marks the selected ops in the content on display, if it has anything that stands for them. */
  void mark(BitSet ops) {}

  /** Whether the indices in what is on display are those of the state's profile. */
  final boolean isCurrent() {
    return filled && !outdated && !builder.isPending();
  }

  boolean isBuilding() {
    return builder.busy().get();
  }

  final void invalidate() {
    outdated = true;
    afterwards = () -> {};
    catchUp();
  }

  final void selectionChanged() {
    marksOutdated = true;
    catchUp();
  }

  /** Brings the view to the front, and acts on it once it is up to date. */
  final void showAndThen(Runnable action) {
    pane.getSelectionModel().select(this);
    if (isCurrent()) {
      action.run();
    } else {
      afterwards = action;
    }
  }

  final void follow(Destination destination) {
    if (isCurrent()) {
      pane.follow(destination);
    }
  }

  final void catchUp() {
    if (!isSelected() || pane.getScene() == null) {
      return;
    }
    if (getContent() == null) {
      setContent(frame());
    }
    if (outdated) {
      rebuild();
    } else if (marksOutdated && isCurrent()) {
      marksOutdated = false;
      mark(pane.state().ops());
    }
  }

  private void rebuild() {

    outdated = false;
    Optional<Profile> profile = pane.state().profile();
    Optional<String> obstacle =
        profile.isEmpty()
            ? Optional.of("This appears once the model is profiled.")
            : obstacle(profile.get());
    if (obstacle.isPresent()) {
      say(obstacle.get());
      return;
    }

    Supplier<Subject> subject = pane.state().subject().orElseThrow();
    Function<Subject, T> work = prepare(profile.get());
    builder.submit(
        () -> work.apply(subject.get()),
        content -> {
          if (!outdated) {
            install(content);
          }
        },
        failure -> {
          LOG.log(System.Logger.Level.DEBUG, "Cannot build the view " + getText(), failure);
          say("This view cannot be made from the profile: " + failure.getMessage());
        });
  }

  private void install(T content) {
    filled = true;
    marksOutdated = false;
    message.setText("");
    display(content);
    mark(pane.state().ops());
    Runnable action = afterwards;
    afterwards = () -> {};
    action.run();
  }

  private void say(String text) {
    builder.cancel();
    filled = false;
    message.setText(text);
    details.clear();
  }

  private Region frame() {
    Region body = body();
    ProfilerState state = pane.state();
    body.visibleProperty().bind(message.textProperty().isEmpty());
    body.setMinSize(0, 0);
    message.setWrapText(true);
    message.getStyleClass().add("empty-state");
    message.visibleProperty().bind(message.textProperty().isNotEmpty());
    Label badge = new Label("Out of date");
    badge.getStyleClass().add("stale-badge");
    badge.visibleProperty().bind(state.staleProperty().and(body.visibleProperty()));
    StackPane.setAlignment(badge, Pos.TOP_RIGHT);
    StackPane main = new StackPane(body, message, badge);
    main.setMinSize(0, 0);
    main.setPrefWidth(0);
    HBox.setHgrow(main, Priority.ALWAYS);
    Stream.of(body, details)
        .forEach(
            part ->
                part.opacityProperty()
                    .bind(state.staleProperty().map(stale -> stale ? 0.45 : 1.0)));
    return new HBox(main, side());
  }

  private Region side() {
    VBox side = new VBox(details);
    List<Region> controls = controls();
    if (!controls.isEmpty()) {
      HBox bar = new HBox(controls.toArray(Region[]::new));
      bar.getStyleClass().add("view-controls");
      side.getChildren().addFirst(bar);
    }
    side.getStyleClass().add("view-side");
    side.setMinHeight(0);
    VBox.setVgrow(details, Priority.ALWAYS);
    return side;
  }

  /** A list to choose from, which rebuilds the view. The first option is chosen. */
  final <C> ComboBox<C> choice(String id, String hint, List<C> options) {
    var box = new ComboBox<>(FXCollections.observableArrayList(options));
    box.setId(id);
    box.setAccessibleText(hint);
    box.setTooltip(new Tooltip(hint));
    box.getSelectionModel().selectFirst();
    box.valueProperty().addListener((_, _, _) -> invalidate());
    return box;
  }
}
