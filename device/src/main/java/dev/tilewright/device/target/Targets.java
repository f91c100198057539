package dev.tilewright.device.target;

import dev.tilewright.device.target.Target.Code;
import dev.tilewright.device.target.Target.Exchange;
import dev.tilewright.device.target.Target.Link;
import dev.tilewright.device.target.Target.Links;
import dev.tilewright.device.target.Target.MatrixUnit;
import dev.tilewright.device.target.Target.Memory;
import java.util.List;
import java.util.Optional;

/** The built-in targets. docs/ipu-model.md gives the source of each constant. */
public final class Targets {
  private static final long GIGA = 1_000_000_000L;
  private static final long MEGA = 1_000_000L;
  private static final int WORKERS = 6;

  private static final Exchange EXCHANGE = new Exchange(4, 2, 107, 157, 1);
  private static final Link HOST = new Link(8_800, 12_500 * MEGA);
  private static final Link REMOTE = new Link(10_000, 20 * GIGA);
  private static final Links POD_LINKS = links(HOST, 4);
  private static final Code CODE = new Code(3_168, 1_200, 20, 18, 4, 440, 1_500);

  /** The first generation, GC2. */
  public static final Target MK1 =
      new Target(
          "mk1",
          "ipu1",
          1216,
          262_144,
          1_600 * MEGA,
          WORKERS,
          new MatrixUnit(8, 8, 8, 0, 32, 8),
          EXCHANGE,
          POD_LINKS,
          new Memory(131_072, 16_384, 128),
          CODE,
          Rates.POPLIBS,
          Vertices.POPLIBS,
          false);

  /** The second generation, GC200, and the default. */
  public static final Target MK2 = secondGeneration("mk2", "ipu2", 1472, 1_325, 0, POD_LINKS);

  /** A Mk2 at a higher clock. */
  public static final Target BOW = secondGeneration("bow", "ipu2", 1472, 1_850, 0, POD_LINKS);

  /** The PCIe card, with FP8 and a host port of its own. */
  public static final Target C600 =
      secondGeneration("c600", "ipu21", 1472, 1_500, 16, links(new Link(8_800, 16 * GIGA), 1));

  /** Sixteen Mk2 tiles: few enough to look at one by one. */
  public static final Target TOY = secondGeneration("toy", "ipu2", 16, 1_325, 0, POD_LINKS);

  private Targets() {}

  /** Every built-in target, the default first. */
  public static List<Target> all() {
    return List.of(MK2, MK1, BOW, C600, TOY);
  }

  /** The built-in target of that name, in any letter case. */
  public static Optional<Target> named(String name) {
    return all().stream().filter(target -> target.name().equalsIgnoreCase(name)).findFirst();
  }

  private static Links links(Link host, int ipusPerMachine) {
    Link ipu = new Link(520, 26_500 * MEGA);
    Link gateway = new Link(5_000, 12_500 * MEGA);
    return new Links(600, 160, ipu, host, REMOTE, gateway, ipusPerMachine, 64, 3_500);
  }

  private static Target secondGeneration(
      String name, String architecture, int tiles, int megahertz, int quarterUnits, Links links) {
    return new Target(
        name,
        architecture,
        tiles,
        638_976,
        megahertz * MEGA,
        WORKERS,
        new MatrixUnit(16, 8, 16, quarterUnits, 32, 8),
        EXCHANGE,
        links,
        new Memory(212_992, 16_384, 128),
        CODE,
        Rates.POPLIBS,
        Vertices.POPLIBS,
        false);
  }
}
