package dev.tilewright.device.settings;

import static dev.tilewright.device.settings.ValueKind.TEXT;
import static dev.tilewright.device.settings.ValueKind.choice;
import static dev.tilewright.device.settings.ValueKind.integer;

import dev.tilewright.device.settings.Choices.Device;

/** The hardware that a model is compiled for. */
public final class DeviceOptions {
  /** The most IPUs that a system may have. */
  public static final int MOST_IPUS = 1024;

  static final OptionTable TABLE = new OptionTable("Device");

  public static final Option<String> TARGET =
      TABLE.add(
          "target",
          "Chip",
          TEXT,
          "mk2",
          "The chip: mk2, mk1, bow, c600, toy, or the path of a target file.");
  public static final Option<Device> DEVICE =
      TABLE.add(
          "device",
          "Runs on",
          choice(Device.class),
          Device.MODEL,
          "What runs the program: the built-in IPU model or, with a Poplar SDK, Poplar's IPUModel or real IPUs.");
  public static final Option<Integer> IPUS =
      TABLE.add(
          "ipus",
          "IPUs",
          integer(1, MOST_IPUS),
          null,
          "IPUs in all. By default as many as the annotations and replicas need.");
  public static final Option<Integer> TILES_PER_IPU =
      TABLE.add(
          "tilesPerIpu",
          "Tiles per IPU",
          integer(1, 16384),
          null,
          "Tiles on each IPU. By default the target's.");
  public static final Option<Integer> IO_TILES =
      TABLE.add(
          "numIOTiles",
          "IO tiles",
          integer(0, 16384),
          0,
          "Tiles per IPU set aside for transfers, so that they overlap compute: 0, or an even number from 32.");

  private DeviceOptions() {}
}
