package dev.tilewright.app.cli;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.editor.paint.AwtFonts;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.chart.StandardChart;
import dev.tilewright.profiler.file.NamedProfile;
import dev.tilewright.profiler.file.ProfileFiles;
import dev.tilewright.profiler.report.Export;
import dev.tilewright.resources.Examples;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The files that {@code profile -o} is to write. A wrong call is refused before any compiling. */
final class ProfileOutputs {
  private final List<Path> files;
  private final StandardChart chart;
  private final Optional<NamedProfile> pinned;

  ProfileOutputs(List<Path> files, Optional<String> chartName, Optional<Path> against) {
    this.files = files;
    for (Path file : files) {
      if (!isPicture(file) && Export.of(file).isEmpty()) {
        throw new SettingsException(
            "-o " + file + " must end in .twprofile, .html, .csv, .trace.json or .png");
      }
    }
    if (chartName.isPresent() && files.stream().noneMatch(ProfileOutputs::isPicture)) {
      throw new SettingsException("--chart needs -o with a .png file");
    }
    if (against.isPresent()
        && files.stream()
            .allMatch(
                file ->
                    Export.of(file)
                        .filter(kind -> kind == Export.PROFILE || kind == Export.TRACE)
                        .isPresent())) {
      throw new SettingsException(
          "--against needs -o with a .html, .csv or .png file; in the terminal, use diff");
    }
    chart = chartName.map(ProfileOutputs::chart).orElse(StandardChart.CYCLES);
    pinned =
        against.map(file -> new NamedProfile(file.toString(), ProfileFiles.read(file).profile()));
  }

  /** Whether a name on the command line is that of a saved or measured profile. */
  static boolean isProfile(String name) {
    return !name.startsWith(Examples.PREFIX) && ProfileFiles.recognises(Path.of(name));
  }

  void write(String name, Profile profile) {
    if (files.isEmpty()) {
      return;
    }
    // Charts only draw into pictures, and must do so where DISPLAY leads nowhere.
    System.getProperties().putIfAbsent("java.awt.headless", "true");
    Subject subject =
        pinned
            .map(other -> Subject.of(profile).against(other.name(), other.profile()))
            .orElse(Subject.of(profile));
    for (Path file : files) {
      Optional<Export> kind = Export.of(file);
      if (isPicture(file) || kind.equals(Optional.of(Export.HTML))) {
        AwtFonts.install();
      }
      kind.ifPresentOrElse(
          known -> known.write(name, subject, file), () -> Export.writeChart(chart, subject, file));
    }
  }

  private static boolean isPicture(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".png");
  }

  private static StandardChart chart(String name) {
    return Stream.of(StandardChart.values())
        .filter(chart -> chart.key().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                new SettingsException(
                    "--chart must be one of "
                        + Stream.of(StandardChart.values()).map(StandardChart::key).toList()
                        + ", but is '"
                        + name
                        + "'"));
  }
}
