package dev.tilewright.compiler.tune;

import dev.tilewright.compiler.Lowered;
import dev.tilewright.compiler.Recompiler;
import dev.tilewright.compiler.export.PopartExport;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Problem;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Compiles the variations of one design, on every core and with what they have in common reused.
 */
final class Workshop implements AutoCloseable {
  static final int CORES = Runtime.getRuntime().availableProcessors();

  private final Design start;
  private final Goal goal;
  private final Recompiler compiler = new Recompiler();
  private final ExecutorService threads =
      Executors.newFixedThreadPool(CORES, Thread.ofPlatform().daemon().name("tuner-", 0).factory());
  private @Nullable ForwardOrder order;

  Workshop(Design start, Goal goal) {
    this.start = start;
    this.goal = goal;
  }

  Design start() {
    return start;
  }

  Goal goal() {
    return goal;
  }

  synchronized ForwardOrder order() {
    if (order == null) {
      order =
          ForwardOrder.of(
              forward(Arrangements.plain(start).with(PlanningOptions.CONSTANT_WEIGHTS, false)));
    }
    return order;
  }

  Ir forward(Design design) {
    return compiler.forward(design.model(), design.settings());
  }

  /**
   * Compiles a design.
   *
   * @throws ModelException or {@link SettingsException} if it breaks a rule
   */
  Situation compile(Design design) {
    return new Situation(design, lower(design), this);
  }

  Lowered lower(Design design) {
    return compiler.lower(design.model(), design.settings());
  }

  /** Compiles a design, unless it breaks a rule. */
  Optional<Situation> attempt(Design design) {
    try {
      return Optional.of(compile(design));
    } catch (ModelException | SettingsException brokenRule) {
      return Optional.empty();
    }
  }

  /**
   * Compiles a design whose memory is counted in full.
   *
   * @throws ModelException if it is not, since no change could then be said to fit
   */
  Situation counted(Design design) {
    return requireCounted(compile(design));
  }

  static Situation requireCounted(Situation at) {
    List<Problem> gaps =
        at.uncounted().stream()
            .filter(Uncounted::affectsMemory)
            .map(
                gap ->
                    Problem.error(
                        "No change can be priced, as the model is not counted in full: "
                            + gap.summary(),
                        gap.remedy()))
            .toList();
    if (!gaps.isEmpty()) {
      throw new ModelException(gaps);
    }
    return at;
  }

  /** A design with the held settings put back as they were at the start. */
  Design restored(Design design) {
    Settings settings = design.settings();
    Map<String, String> first = start.settings().entries();
    for (String key : goal.held()) {
      settings =
          first.containsKey(key) ? settings.with(key, first.get(key)) : settings.without(key);
    }
    return new Design(design.model(), settings);
  }

  /** Why PopART would refuse a design's placement or settings; nothing if it would not. */
  List<String> blockers(Design design) {
    return PopartExport.limitsOf(forward(design)).stream()
        .filter(Problem::isError)
        .map(Problem::message)
        .toList();
  }

  <T> Future<T> submit(Callable<T> work) {
    return threads.submit(work);
  }

  /** Waits for some work, and fails as it did. */
  static <T> T await(Future<T> work) {
    try {
      return work.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("the search was cancelled");
    } catch (ExecutionException e) {
      switch (e.getCause()) {
        case RuntimeException failure -> throw failure;
        case Error failure -> throw failure;
        case null, default -> throw new IllegalStateException(e);
      }
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
