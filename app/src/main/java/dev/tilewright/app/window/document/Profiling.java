package dev.tilewright.app.window.document;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.Compilation;
import dev.tilewright.compiler.Recompiler;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.profiler.text.Verdicts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyBooleanWrapper;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.ReadOnlyObjectWrapper;
import org.jspecify.annotations.Nullable;

/** Profiles each snapshot of a document in the background. The latest request wins. */
public final class Profiling implements AutoCloseable {
  /** What is known after an attempt. Compared by identity, as comparing profiles would be slow. */
  public static final class Outcome {
    private final @Nullable Compilation compilation;
    private final @Nullable Profile previous;
    private final List<Problem> problems;
    private final boolean failed;

    private Outcome(
        @Nullable Compilation compilation,
        @Nullable Profile previous,
        List<Problem> problems,
        boolean failed) {
      this.compilation = compilation;
      this.previous = previous;
      this.problems = problems;
      this.failed = failed;
    }

    /** The last compilation that succeeded, which is an older snapshot's if this attempt failed. */
    public @Nullable Compilation compilation() {
      return compilation;
    }

    public @Nullable Profile profile() {
      return compilation == null ? null : compilation.profile();
    }

    /** The profile before {@link #profile()}. */
    public @Nullable Profile previous() {
      return previous;
    }

    public List<Problem> problems() {
      return problems;
    }

    public boolean failed() {
      return failed;
    }
  }

  /**
   * On two cores, compiling a model of more nodes than this would hold up its picture, so the
   * picture gets a head start.
   */
  private static final int LARGE_MODEL = 5000;

  private static final Duration HEAD_START = Duration.ofMillis(150);

  private final Recompiler compiler = new Recompiler();
  private final Latest worker = new Latest();
  private final ReadOnlyObjectWrapper<Outcome> outcome =
      new ReadOnlyObjectWrapper<>(new Outcome(null, null, List.of(), false));
  private final ReadOnlyBooleanWrapper stale = new ReadOnlyBooleanWrapper(true);

  private @Nullable Snapshot postponed;

  Profiling() {}

  /** Marks the profile stale, and keeps a snapshot to be profiled on {@link #resume()}. */
  void postpone(Snapshot snapshot) {
    postponed = snapshot;
    worker.cancel();
    stale.set(true);
  }

  /** Starts the attempt that was postponed, if one was. */
  public void resume() {
    Optional.ofNullable(postponed).ifPresent(this::request);
  }

  public void request(Snapshot snapshot) {
    postponed = null;
    stale.set(true);
    if (snapshot.model().graph().outputs().isEmpty()) {
      worker.cancel();
      fail(
          List.of(
              Problem.warning(
                  "The model has no outputs, so there is nothing to profile",
                  "Select a node and choose Model › Make output.")));
      return;
    }
    worker.submit(
        () -> {
          if (snapshot.model().graph().nodes().size() > LARGE_MODEL) {
            Thread.sleep(HEAD_START);
          }
          return compiler.compile(snapshot.model(), snapshot.settings());
        },
        this::succeed,
        this::fail);
  }

  /** Stops the attempt under way, which leaves the profile stale. */
  public void cancel() {
    worker.cancel();
  }

  public ReadOnlyObjectProperty<Outcome> outcome() {
    return outcome.getReadOnlyProperty();
  }

  public ReadOnlyBooleanProperty busy() {
    return worker.busy();
  }

  /** Whether the profile is not that of the current snapshot. */
  public ReadOnlyBooleanProperty stale() {
    return stale.getReadOnlyProperty();
  }

  public boolean isStale() {
    return stale.get();
  }

  @Override
  public void close() {
    worker.close();
  }

  private void succeed(Compilation compiled) {
    var problems = new ArrayList<>(compiled.program().warnings());
    Profile profile = compiled.profile();
    profile.uncounted().reversed().forEach(gap -> problems.addFirst(uncounted(profile, gap)));
    Verdicts.overflow(profile).ifPresent(why -> problems.addFirst(doesNotFit(profile, why)));
    outcome.set(new Outcome(compiled, outcome.get().profile(), problems, false));
    stale.set(false);
  }

  private static Problem uncounted(Profile profile, Uncounted gap) {
    return Problem.warning(
        Verdicts.consequence(gap),
        gap.remedy(),
        profile.firstReplicaOps().stream()
            .filter(op -> gap.names().contains(op.type()))
            .flatMap(op -> op.id().stream())
            .distinct()
            .toArray(NodeId[]::new));
  }

  private static Problem doesNotFit(Profile profile, String why) {
    int ipu = profile.memory().fullestIpu();
    int tile = profile.memory().ipus().get(ipu).bytes().maxTile();
    return Problem.warning(
        why,
        "",
        Verdicts.peakOp(profile, ipu, tile).flatMap(OpProfile::id).stream().toArray(NodeId[]::new));
  }

  private void fail(Throwable cause) {
    fail(
        cause instanceof ModelException refusal
            ? refusal.problems()
            : List.of(Problem.error(Failures.describe(cause), "")));
  }

  private void fail(List<Problem> problems) {
    outcome.set(new Outcome(outcome.get().compilation(), outcome.get().previous(), problems, true));
  }
}
