package dev.tilewright.app.window.document;

import dev.tilewright.onnx.edit.Edit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The snapshots of a document, for undo and redo. Snapshots share what an edit did not touch, but
 * each has its own list and index of nodes, so a larger model keeps fewer of them.
 */
public final class History {
  private static final int FEWEST_STEPS = 30;
  private static final int MOST_STEPS = 500;
  private static final int NODES_KEPT = 1_500_000;

  /**
   * What one gesture did.
   *
   * @param edits what it did to the model; none for a change of settings
   * @param base the model that the edits apply to, if that is not the one of the step before
   */
  record Step(String title, Snapshot result, List<Edit> edits, @Nullable Snapshot base) {}

  /**
   * A history as it stood, for another thread.
   *
   * @param steps the first leads from the model as it was opened to the oldest that undo can reach
   * @param done how many of the others are not undone
   */
  record Past(List<Step> steps, int done) {}

  private final Deque<Step> done = new ArrayDeque<>();
  private final Deque<Step> undone = new ArrayDeque<>();
  private final List<Edit> beyondUndo = new ArrayList<>();
  private Snapshot oldest;
  private Snapshot oldestBase;

  public History(Snapshot start) {
    oldest = start;
    oldestBase = start;
  }

  History(Past past) {
    Step first = past.steps().getFirst();
    oldest = first.result();
    oldestBase = Objects.requireNonNullElse(first.base(), oldest);
    beyondUndo.addAll(first.edits());
    done.addAll(past.steps().subList(1, 1 + past.done()));
    undone.addAll(past.steps().subList(1 + past.done(), past.steps().size()).reversed());
  }

  Past past() {
    Step first = new Step("", oldest, List.copyOf(beyondUndo), oldestBase);
    return new Past(
        Stream.of(List.of(first), done, undone.reversed())
            .<Step>flatMap(Collection::stream)
            .toList(),
        done.size());
  }

  public Snapshot current() {
    return done.isEmpty() ? oldest : done.getLast().result();
  }

  public void record(String title, Snapshot result, List<Edit> edits) {
    add(new Step(title, result, List.copyOf(edits), null));
  }

  /** Records a step whose edits start from another model, so that earlier edits no longer count. */
  public void restart(String title, Snapshot base, Snapshot result, List<Edit> edits) {
    add(new Step(title, result, List.copyOf(edits), base));
  }

  private void add(Step step) {
    done.addLast(step);
    undone.clear();
    int nodes = step.result().model().graph().nodes().size();
    while (done.size() > Math.clamp(NODES_KEPT / (nodes + 1), FEWEST_STEPS, MOST_STEPS)) {
      Step forgotten = done.removeFirst();
      oldest = forgotten.result();
      oldestBase = Objects.requireNonNullElse(forgotten.base(), oldestBase);
      collect(forgotten, beyondUndo);
    }
  }

  /** The title of the step that undo would take back. */
  public Optional<String> nextUndo() {
    return Optional.ofNullable(done.peekLast()).map(Step::title);
  }

  public Optional<String> nextRedo() {
    return Optional.ofNullable(undone.peekLast()).map(Step::title);
  }

  public void undo() {
    if (!done.isEmpty()) {
      undone.addLast(done.removeLast());
    }
  }

  public void redo() {
    if (!undone.isEmpty()) {
      done.addLast(undone.removeLast());
    }
  }

  /** The snapshot that {@link #edits()} start from. */
  public Snapshot base() {
    return done.reversed().stream()
        .flatMap(step -> Stream.ofNullable(step.base()))
        .findFirst()
        .orElse(oldestBase);
  }

  /** The edits that turn the {@link #base()} into the current model. */
  public List<Edit> edits() {
    var edits = new ArrayList<>(beyondUndo);
    done.forEach(step -> collect(step, edits));
    return edits;
  }

  private static void collect(Step step, List<Edit> edits) {
    if (step.base() != null) {
      edits.clear();
    }
    edits.addAll(step.edits());
  }
}
