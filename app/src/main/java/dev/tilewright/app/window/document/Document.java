package dev.tilewright.app.window.document;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.Compiler;
import dev.tilewright.compiler.front.InputBindings;
import dev.tilewright.compiler.front.OpenSize;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.editor.view.EditReceiver;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.SetAnnotations;
import dev.tilewright.onnx.infer.Bindings;
import dev.tilewright.onnx.infer.ShapeInference;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.AlikeWarnings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyBooleanWrapper;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.ReadOnlyObjectWrapper;
import org.jspecify.annotations.Nullable;

/**
 * An open model. Only the JavaFX thread changes it; each change is one undo step, and starts shape
 * inference and profiling of the new snapshot in the background.
 */
public final class Document implements EditReceiver, AutoCloseable {
  /** A larger model is drawn before it is compiled, or the two would contend for the processor. */
  private static final int DRAWN_AT_ONCE = 2000;

  private final Latest inference = new Latest();
  private final Profiling profiling = new Profiling();
  private final List<Runnable> listeners = new ArrayList<>();
  private final ReadOnlyObjectWrapper<Origin> origin;
  private final ReadOnlyBooleanWrapper modified = new ReadOnlyBooleanWrapper();
  private final ReadOnlyObjectWrapper<GraphViewModel.@Nullable Subject> subject =
      new ReadOnlyObjectWrapper<>();
  private final ReadOnlyObjectWrapper<List<Problem>> problems =
      new ReadOnlyObjectWrapper<>(List.of());
  private List<Problem> shapeProblems = List.of();
  private final History history;
  private @Nullable Snapshot saved;

  /** Opens a snapshot. {@code unsaved} says that it holds work that is in no file. */
  public Document(Origin from, Snapshot start, boolean unsaved) {
    this(from, new History(start), unsaved);
  }

  /** Takes up a history where it stands. */
  public Document(Origin from, History past, boolean unsaved) {
    origin = new ReadOnlyObjectWrapper<>(from);
    history = past;
    saved = unsaved ? null : past.current();
    profiling.outcome().addListener((_, _, _) -> gatherProblems());
    publish();
  }

  public Snapshot snapshot() {
    return history.current();
  }

  /** Calls back after each edit, undo, save or reload. */
  public void onChange(Runnable listener) {
    listeners.add(listener);
  }

  @Override
  public Model model() {
    return snapshot().model();
  }

  public Settings settings() {
    return snapshot().settings();
  }

  /** The sizes that the inputs leave open, and that are taken as 1 until they are given. */
  public List<OpenSize> openSizes() {
    return OpenSize.of(model(), settings());
  }

  public Origin origin() {
    return origin.get();
  }

  public ReadOnlyObjectProperty<Origin> originProperty() {
    return origin.getReadOnlyProperty();
  }

  public ReadOnlyBooleanProperty modified() {
    return modified.getReadOnlyProperty();
  }

  /** The latest model whose shapes are known; null until the first is. */
  public ReadOnlyObjectProperty<GraphViewModel.@Nullable Subject> subject() {
    return subject.getReadOnlyProperty();
  }

  /** What inference and the compiler found, errors first. */
  public ReadOnlyObjectProperty<List<Problem>> problems() {
    return problems.getReadOnlyProperty();
  }

  public Profiling profiling() {
    return profiling;
  }

  public ReadOnlyBooleanProperty inferring() {
    return inference.busy();
  }

  @Override
  public void apply(Edit edit) {
    if (AutomaticSplit.isOverruledBy(edit, settings())) {
      Profile known = profiling.isStale() ? null : profiling.outcome().get().profile();
      Edit split =
          AutomaticSplit.asAnnotations(
              model(), known != null ? known : Compiler.compile(model(), settings()).profile());
      commit(
          edit.title(),
          snapshot()
              .withModel(edit.apply(split.apply(model())))
              .withSettings(AutomaticSplit.manual(settings())),
          List.of(split, edit));
    } else {
      accept(edit, edit.apply(model()));
    }
  }

  /** Records an edit that has been applied to the current model elsewhere, with its result. */
  public void accept(Edit edit, Model result) {
    commit(edit.title(), StaleBindings.follow(snapshot(), edit, result), List.of(edit));
  }

  public void changeSettings(String title, Settings settings) {
    commit(title, snapshot().withSettings(settings), List.of());
  }

  /** Moves to a snapshot as one undo step. {@code edits} are what turn the model into its model. */
  public void commit(String title, Snapshot next, List<Edit> edits) {
    if (!next.savesAs(snapshot()) || !next.variant().equals(snapshot().variant())) {
      history.record(title, next, edits);
      publish();
    }
  }

  public Optional<String> nextUndo() {
    return history.nextUndo();
  }

  public Optional<String> nextRedo() {
    return history.nextRedo();
  }

  public void undo() {
    history.undo();
    publish();
  }

  public void redo() {
    history.redo();
    publish();
  }

  History history() {
    return history;
  }

  /** The edits made since the model was opened. */
  public List<Edit> edits() {
    return history.edits();
  }

  /** Notes that a snapshot, which need no longer be the current one, is now in a file. */
  public void markSaved(Snapshot written, Origin where) {
    saved = written;
    origin.set(where);
    modified.set(!written.savesAs(snapshot()));
    listeners.forEach(Runnable::run);
  }

  /**
   * Takes up a file that was read anew, with this document's annotations and its unsaved settings
   * put on it. Undo leads back to the model as it was here.
   */
  public void reload(Snapshot read, Origin where) {
    SetAnnotations carried = SetAnnotations.carriedOver(model(), read.model());
    boolean annotated = !carried.nodes().isEmpty();
    boolean ownSettings =
        saved == null
            || !saved.variants().equals(snapshot().variants())
            || !read.variants().containsKey(snapshot().variant())
            || read.settings().entries().isEmpty();
    Snapshot settings = ownSettings ? snapshot() : read.using(snapshot().variant());
    history.restart(
        "Reload " + where.name(),
        settings.withModel(read.model()),
        settings.withModel(annotated ? carried.apply(read.model()) : read.model()),
        annotated ? List.of(carried) : List.of());
    saved = read;
    origin.set(where);
    publish();
  }

  /** The document as it was opened or last reloaded, to which {@link #edits()} apply. */
  public Snapshot opened() {
    return history.base();
  }

  /** The model as it was last saved, or else as it was opened. */
  public Model savedModel() {
    return saved == null ? opened().model() : saved.model();
  }

  @Override
  public void close() {
    inference.close();
    profiling.close();
  }

  private void publish() {
    Snapshot now = history.current();
    inference.submit(
        () -> infer(now),
        inferred -> {
          shapeProblems = inferred.shapes().problems();
          subject.set(inferred);
          gatherProblems();
        },
        failure -> {
          shapeProblems = List.of(Problem.error(Failures.describe(failure), ""));
          profiling.resume();
          gatherProblems();
        });
    if (now.model().graph().nodes().size() <= DRAWN_AT_ONCE) {
      profiling.request(now);
    } else {
      profiling.postpone(now);
    }
    modified.set(saved == null || !saved.savesAs(now));
    listeners.forEach(Runnable::run);
  }

  /**
   * Settings that do not suit the model must not stop it being drawn; the compiler reports them.
   */
  private static GraphViewModel.Subject infer(Snapshot snapshot) {
    Bindings bindings;
    try {
      bindings = InputBindings.of(snapshot.model(), snapshot.settings()).withUnboundAsOne(false);
    } catch (ModelException | SettingsException e) {
      bindings = Bindings.NONE;
    }
    return new GraphViewModel.Subject(
        snapshot.model(), ShapeInference.infer(snapshot.model(), bindings));
  }

  private void gatherProblems() {
    var byMessage = new LinkedHashMap<String, Problem>();
    Stream.concat(shapeProblems.stream(), profiling.outcome().get().problems().stream())
        .sorted(Comparator.comparing(Problem::severity))
        .forEach(problem -> byMessage.putIfAbsent(problem.message(), problem));
    List<Problem> all = AlikeWarnings.merged(List.copyOf(byMessage.values()));
    if (!all.equals(problems.get())) {
      problems.set(all);
    }
  }
}
