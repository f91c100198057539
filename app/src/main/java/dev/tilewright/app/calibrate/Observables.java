package dev.tilewright.app.calibrate;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.profiler.analysis.NodeCosts;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The figures that an estimate and a measurement can both have, by what they are of. */
final class Observables {
  private Observables() {}

  /** A kind of figure. */
  enum Part {
    COMPUTE,
    EXCHANGE,
    IO,
    RUN,
    CODE
  }

  /**
   * One figure.
   *
   * @param node whose cycles they are; for the run's total and for code, what the figure is
   * @param type the operator under which reports list it
   */
  record Id(NodeCosts.Key node, String type, Part part) {}

  /**
   * Each node's cycles where the measurement has them, or else the run's; and the bytes of code.
   */
  static Map<Id, Double> of(Profile profile, boolean byNode) {
    Map<Id, Double> figures = new LinkedHashMap<>();
    if (byNode) {
      NodeCosts.of(profile)
          .forEach(
              (key, group) -> {
                String type =
                    NodeCosts.typeOf(key, group, profile)
                        + (key.pass() == Pass.BACKWARD ? " gradient" : "");
                CycleSplit cycles = group.cycles();
                figures.put(new Id(key, type, Part.COMPUTE), (double) cycles.compute());
                figures.put(
                    new Id(key, type, Part.EXCHANGE), (double) (cycles.exchange() + cycles.sync()));
                figures.put(new Id(key, type, Part.IO), (double) cycles.io());
              });
    } else if (profile.has(ProfilePart.CYCLES)) {
      figures.put(whole("Whole run", Part.RUN), (double) profile.cycles().total());
    }
    if (profile.has(ProfilePart.CATEGORIES)) {
      Stream.of(MemoryCategory.values())
          .filter(category -> category.isCode() || category == MemoryCategory.STACK)
          .forEach(
              category ->
                  figures.put(
                      whole(category.label(), Part.CODE),
                      (double) profile.memory().totalBytes(category)));
    }
    figures.values().removeIf(figure -> figure <= 0);
    return figures;
  }

  private static Id whole(String name, Part part) {
    return new Id(new NodeCosts.Key(name, Pass.FORWARD), name, part);
  }
}
