package dev.tilewright.app.measure;

import dev.tilewright.compiler.Sessions;
import dev.tilewright.device.poplar.PoplarException;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.session.RunInputs;
import dev.tilewright.device.session.Session;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.profiler.measured.MeasuredProfiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Poplar's measurement of a model beside our estimate.
 *
 * @param cycles the session's count for one run; absent when the model did not fit, and so never
 *     ran
 * @param warnings why the profile has less than it might
 */
public record Measured(
    Profile estimate, Profile profile, OptionalLong cycles, List<String> warnings) {
  /**
   * Compiles with Poplar and runs one step, on random values for the inputs that are not given. Not
   * fitting is a result, as long as Poplar reports its figures.
   *
   * @throws SettingsException when {@code device} does not name one of Poplar's
   * @throws PoplarException when Poplar is missing or fails
   */
  public static Measured of(Model model, Settings settings, Map<String, NdArray> given) {
    if (settings.get(DeviceOptions.DEVICE) == Choices.Device.MODEL) {
      throw new SettingsException(
          "the IPU model only estimates; to measure, set device to poplar-model or ipu");
    }
    try (Session session = Sessions.open(model, settings)) {
      session.run(RunInputs.completed(given, session, settings.get(FlowOptions.RANDOM_SEED)));
      long cycles = session.getCycleCount();
      List<String> warnings = new ArrayList<>();
      Profile profile = fullest(session.reports(), warnings);
      return new Measured(
          session.profile(),
          MeasuredProfiles.matchedTo(profile, session.profile()),
          OptionalLong.of(cycles),
          warnings);
    } catch (PoplarException failure) {
      Profile overflowing =
          failure.summary().flatMap(MeasuredProfiles::ofSummary).orElseThrow(() -> failure);
      return new Measured(
          dev.tilewright.compiler.Compiler.compile(model, settings).profile(),
          overflowing,
          OptionalLong.empty(),
          List.of(String.valueOf(failure.getMessage())));
    }
  }

  private static Profile fullest(List<Path> reports, List<String> warnings) {
    for (Path report : reports.subList(0, reports.size() - 1)) {
      try {
        return MeasuredProfiles.read(report);
      } catch (PoplarException | ModelException unread) {
        warnings.add("Only Poplar's summary is shown. " + unread.getMessage());
      }
    }
    return MeasuredProfiles.read(reports.getLast());
  }

  /** The measured cycles beside the estimated ones, in a sentence. */
  public String verdict() {
    return cycles.isEmpty()
        ? "It does not fit, so it did not run."
        : String.format(
            Locale.ROOT,
            "One run took %,d cycles, measured; the estimate is %,d.",
            cycles.getAsLong(),
            estimate.cycles().total());
  }
}
