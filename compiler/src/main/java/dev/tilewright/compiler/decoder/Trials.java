package dev.tilewright.compiler.decoder;

import dev.tilewright.compiler.Recompiler;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.onnx.model.ModelException;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Profiles steps of one decoder, each once. Several threads may ask, and interrupting the one that
 * made it stops them all.
 */
final class Trials {
  private final Decoder decoder;
  private final Thread owner = Thread.currentThread();
  private final Recompiler compiler = new Recompiler();
  private final Map<Settings, Trial> known = new ConcurrentHashMap<>();

  /**
   * A decoding step, and how near it is to fitting.
   *
   * @param spare the bytes that the fullest tile has left; negative if it overflows
   * @param overfull whether what is never freed outgrows an IPU, so that no plan would help
   */
  record Trial(Sizing.Point point, long spare, boolean overfull) {}

  Trials(Decoder decoder) {
    this.decoder = decoder;
  }

  Trial decode(Settings arrangement, long batch, long context) {
    Settings settings = decoder.settingsFor(Decoder.Step.decode(batch, context), arrangement);
    Trial trial = known.get(settings);
    if (trial == null) {
      trial = trialOf(profile(settings), settings, batch, context);
      known.put(settings, trial);
    }
    return trial;
  }

  Profile profile(Settings settings) {
    if (owner.isInterrupted()) {
      throw new CancellationException("the sizing was cancelled");
    }
    Profile profile = compiler.compile(decoder.model(), settings).profile();
    if (!profile.uncounted().isEmpty()) {
      Uncounted gap = profile.uncounted().getFirst();
      throw new ModelException(
          "The decoder cannot be sized, because not all of it is counted: "
              + String.join(", ", gap.names()),
          gap.remedy());
    }
    return profile;
  }

  private static Trial trialOf(Profile profile, Settings settings, long batch, long context) {
    MemoryProfile memory = profile.memory();
    long weights = memory.totalBytes(MemoryCategory.WEIGHTS);
    long cache = memory.totalBytes(MemoryCategory.CARRIED_STATE);
    long ipuBytes = (long) profile.target().tilesPerIpu() * profile.target().bytesPerTile();
    Profile.Run run = profile.run();
    return new Trial(
        new Sizing.Point(
            settings,
            batch,
            context,
            run.ipus(),
            profile.tensorParallel(),
            profile.fits(),
            (double) (batch * run.replicas()) / profile.seconds(),
            profile.cycles(),
            weights,
            cache,
            memory.totalBytes() - weights - cache,
            run.ipus() * ipuBytes,
            profile.warnings()),
        profile.target().bytesPerTile() - memory.maxTileBytes(),
        memory.ipus().stream().anyMatch(ipu -> held(ipu) > ipuBytes));
  }

  private static long held(MemoryProfile.Ipu ipu) {
    return ipu.byCategory().entrySet().stream()
        .filter(
            each ->
                each.getKey() == MemoryCategory.WEIGHTS
                    || each.getKey() == MemoryCategory.CARRIED_STATE)
        .mapToLong(each -> each.getValue().sum())
        .sum();
  }
}
