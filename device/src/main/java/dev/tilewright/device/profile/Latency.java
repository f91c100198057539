package dev.tilewright.device.profile;

import dev.tilewright.device.program.Pass;
import java.util.BitSet;
import java.util.List;

/**
 * The cycles until the first micro-batch has been through every step that each micro-batch takes,
 * which includes sending its results to the host.
 */
public final class Latency {
  private final BitSet recurring = new BitSet();
  private final Profile profile;

  private Latency(Profile profile) {
    this.profile = profile;
  }

  public static long of(Profile profile) {
    if (profile.run().microBatches() <= 1) {
      return profile.cycles().total();
    }
    Latency latency = new Latency(profile);
    latency.findRecurring(profile.timeline(), false);
    long first = latency.endOfFirst(profile.timeline());
    return first > 0 ? first : profile.cycles().total();
  }

  /** The steps that the second micro-batch takes too; an update after several is not one. */
  private void findRecurring(List<Span> spans, boolean inEachMicroBatch) {
    for (Span span : spans) {
      switch (span) {
        case Span.Loop loop ->
            findRecurring(loop.body(), inEachMicroBatch || loop.microBatchStride() == 1);
        case Span.Event event -> {
          StepProfile step = profile.steps().get(event.step());
          Pass pass = profile.ops().get(step.op()).pass();
          boolean ofTheModel = pass == Pass.FORWARD || pass == Pass.BACKWARD;
          // A pipeline's copy carries several micro-batches, and is the last step of none.
          if (step.kind() != StepProfile.Kind.IPU_COPY
              && (ofTheModel || inEachMicroBatch || event.microBatch() == 1)) {
            recurring.set(event.step());
          }
        }
      }
    }
  }

  private long endOfFirst(List<Span> spans) {
    long end = 0;
    for (Span span : spans) {
      end =
          Math.max(
              end,
              switch (span) {
                case Span.Loop loop -> {
                  long inner = endOfFirst(loop.body());
                  yield inner > 0 && loop.microBatchStride() == 0 ? loop.end() : inner;
                }
                case Span.Event event ->
                    event.microBatch() == 0 && recurring.get(event.step()) ? event.end() : 0;
              });
    }
    return end;
  }
}
