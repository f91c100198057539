package dev.tilewright.device.timing;

import dev.tilewright.device.profile.Fit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.target.Target;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * The few figures by which programs are ranked. They are those of the program's {@link Profile}, in
 * a fraction of its time.
 *
 * @param cycles of one run
 * @param latency the cycles until the first micro-batch has been through the model
 * @param stages those of a pipeline, forward and backward; 1 without one
 * @param ipus those of one replica; of a tensor-parallel group, one
 * @param busyCycles for each of those, what it spends on a micro-batch without waiting for another
 */
public record Estimate(
    Target target,
    Profile.Run run,
    long cycles,
    long latency,
    int stages,
    List<Ipu> ipus,
    List<Long> busyCycles) {
  /** The most that any tile of an IPU holds: in all, with its gaps, and of instructions. */
  public record Ipu(long bytes, long bytesWithGaps, long instructionBytes) {}

  public Fit fit() {
    return new Fit(
        target, MemoryProfile.RELATIVE_ERROR, most(Ipu::bytes), most(Ipu::instructionBytes));
  }

  /** Whether gaps or the model's error could change the verdict. */
  public boolean marginal() {
    return fit().marginal(most(Ipu::bytesWithGaps));
  }

  public double samplesPerSecond() {
    return run.samplesPerSecond(cycles, target);
  }

  private long most(ToLongFunction<Ipu> figure) {
    return ipus.stream().mapToLong(figure).max().orElse(0);
  }
}
