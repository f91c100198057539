package dev.tilewright.app.window.profile;

import static java.util.Objects.requireNonNull;

import atlantafx.base.theme.Styles;
import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.command.Commands;
import dev.tilewright.app.window.shell.Documents;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.file.ProfileFiles;
import dev.tilewright.profiler.report.Export;
import dev.tilewright.profiler.view.ProfilerPane;
import dev.tilewright.profiler.view.ProfilerState;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javafx.scene.control.Label;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.SeparatorMenuItem;
import javafx.scene.control.Tab;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** The Profile menu, and the buttons beside the profiler's tabs. */
public final class ProfileActions {
  private static final String MENU = "Profile";

  private final Workbench workbench;
  private final Map<Editor, ProfileHistory> histories = new HashMap<>();

  /** The profiler in front, and the name of what it shows. */
  private record Front(String name, ProfilerPane pane) {}

  private ProfileActions(Workbench workbench) {
    this.workbench = workbench;
  }

  public static void install(Workbench workbench) {
    var actions = new ProfileActions(workbench);
    workbench.onOpen(actions::attach);
    workbench
        .files()
        .addOpener(
            new Documents.Opener(
                ProfileFiles.EXTENSIONS,
                ProfileFiles::recognises,
                file ->
                    actions.read(file, named -> open(workbench, named.name(), named.profile()))));
    actions.addCommands();
  }

  /** Shows a profile without its model, in a tab of its own. */
  public static void open(Workbench workbench, String name, Profile profile) {
    var pane = new ProfilerPane();
    pane.darkProperty().bind(workbench.dark());
    pane.profileProperty().set(profile);
    workbench.addPage(new Tab(name, pane));
  }

  private void attach(Editor editor) {
    histories.put(editor, ProfileHistory.following(editor.document()));
    editor.onClose(() -> histories.remove(editor));
    editor.profiler().setModelAccess(new OpenModel(workbench, editor));
    editor
        .profiler()
        .getSelectionModel()
        .selectedItemProperty()
        .addListener((_, _, _) -> workbench.commands().refresh());
  }

  private void addCommands() {
    Command pin =
        onFront("Pin this profile", this::togglePin)
            .key("Shortcut+P")
            .icon(Feather.MAP_PIN)
            .ticked(() -> pinned().isPresent());
    Command enlarge =
        workbench
            .command("Enlarge the profiler", _ -> workbench.profilerDock().toggleEnlarged())
            .key("Shortcut+Shift+M")
            .icon(Feather.MAXIMIZE_2);
    Command[] comparing = {
      onFront(
          "Compare with a saved profile…",
          front ->
              choose(
                  "Compare with a profile",
                  named -> front.pane.state().compareWith(named.name(), named.profile()))),
      workbench.command(
          "Profile history",
          editor ->
              editor.showBelow(
                  HistoryTab.class,
                  () ->
                      new HistoryTab(
                          requireNonNull(histories.get(editor)), editor.profiler().state())))
    };
    Command[] exports =
        Stream.concat(
                Stream.of(Export.values())
                    .map(
                        kind ->
                            onFront(
                                (kind == Export.PROFILE ? "Save " : "Export ") + kind.title() + "…",
                                front -> export(front, kind))),
                Stream.of(onFront("Export chart as PNG…", this::exportChart)))
            .toArray(Command[]::new);
    Commands commands = workbench.commands();
    commands.add(MENU, pin);
    commands.add(MENU, comparing);
    commands.add(
        MENU,
        new Command(
            "Open a profile…",
            () ->
                choose("Open a profile", named -> open(workbench, named.name(), named.profile()))));
    commands.add(MENU, exports);
    commands.add(MENU, enlarge);
    addCorner(pin.button(), more(comparing, exports), enlarge.button());
  }

  private static MenuButton more(Command[] comparing, Command[] exports) {
    var more = new MenuButton(null, new FontIcon(Feather.MORE_HORIZONTAL), new MenuItem());
    more.getStyleClass()
        .addAll(Styles.FLAT, Styles.BUTTON_ICON, atlantafx.base.theme.Tweaks.NO_ARROW);
    more.setAccessibleText("Compare and export");
    more.setTooltip(new Tooltip("Compare and export"));
    more.setFocusTraversable(false);
    more.setOnShowing(
        _ -> {
          more.getItems().setAll(Stream.of(comparing).map(Command::contextItem).toList());
          more.getItems().add(new SeparatorMenuItem());
          more.getItems().addAll(Stream.of(exports).map(Command::contextItem).toList());
        });
    return more;
  }

  /** One set of buttons moves to whichever profiler is in front. */
  private void addCorner(Region... buttons) {
    var pinned = new Label();
    pinned.setId("pinned");
    pinned.setMaxWidth(170);
    pinned.setTooltip(
        new Tooltip("Every view shows the difference from this profile. The pin releases it."));
    var corner = new HBox(pinned);
    corner.getChildren().addAll(buttons);
    corner.getStyleClass().add("profiler-corner");
    workbench.onChange(
        () ->
            front()
                .ifPresentOrElse(
                    front -> attach(corner, pinned, front.pane), () -> detach(corner, pinned)));
    pinned.textProperty().addListener((_, _, _) -> workbench.commands().refresh());
  }

  private static void attach(HBox corner, Label pinned, ProfilerPane pane) {
    pinned
        .textProperty()
        .bind(
            pane.state()
                .pinnedProperty()
                .map(other -> other.map(named -> "vs " + named.name()).orElse("")));
    pane.setCorner(corner);
  }

  /** The corner outlives every pane, and would keep the last one's model in memory. */
  private static void detach(HBox corner, Label pinned) {
    pinned.textProperty().unbind();
    if (corner.getParent() instanceof HBox holder) {
      holder.getChildren().remove(corner);
    }
  }

  private Optional<Front> front() {
    return workbench
        .current()
        .map(editor -> new Front(editor.document().origin().name(), editor.profiler()))
        .or(
            () ->
                workbench
                    .currentPage()
                    .flatMap(
                        page ->
                            page.getContent() instanceof ProfilerPane pane
                                ? Optional.of(new Front(page.getText(), pane))
                                : Optional.empty()));
  }

  private Optional<NamedProfile> pinned() {
    return front().flatMap(front -> front.pane.state().pinnedProperty().get());
  }

  private Command onFront(String title, Consumer<Front> action) {
    return new Command(title, () -> front().ifPresent(action))
        .when(() -> front().flatMap(front -> front.pane.state().profile()).isPresent());
  }

  private void togglePin(Front front) {
    ProfilerState state = front.pane.state();
    if (pinned().isPresent()) {
      state.pinnedProperty().set(Optional.empty());
    } else {
      String name =
          workbench
              .current()
              .map(histories::get)
              .map(history -> history.entries().getLast().name())
              .orElse(front.name);
      state.compareWith(name, state.profile().orElseThrow());
    }
  }

  private void choose(String title, Consumer<NamedProfile> then) {
    workbench
        .dialogs()
        .open(title, ProfileFiles.EXTENSIONS.toArray(String[]::new))
        .ifPresent(file -> read(file, then));
  }

  private void read(Path file, Consumer<NamedProfile> then) {
    String name = String.valueOf(file.getFileName());
    workbench
        .tasks()
        .run(
            "Reading " + name,
            () -> new NamedProfile(name, ProfileFiles.read(file).profile()),
            then);
  }

  private void export(Front front, Export kind) {
    if (front.pane.staleProperty().get()) {
      workbench
          .sheets()
          .warn(
              "The profile is out of date, so it was not written. Wait for the new one, or mend what Problems lists.");
      return;
    }
    Supplier<Subject> subject = front.pane.state().subject().orElseThrow();
    workbench.export(
        "Write the " + kind.title(),
        stem(front) + kind.extension(),
        file -> kind.write(front.name, subject.get(), file));
  }

  private void exportChart(Front front) {
    String tab = front.pane.getSelectionModel().getSelectedItem().getText();
    front
        .pane
        .picture()
        .ifPresentOrElse(
            picture ->
                workbench.export(
                    "Write the chart",
                    stem(front) + "-" + tab.toLowerCase(Locale.ROOT) + ".png",
                    file -> Export.writePicture(picture, file)),
            () -> workbench.sheets().warn(tab + " shows no chart. Choose a tab that does."));
  }

  private static String stem(Front front) {
    return front.name.replaceFirst("\\.[^.]*$", "");
  }
}
