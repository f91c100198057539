package dev.tilewright.device.program;

import dev.tilewright.device.target.Target;

/**
 * The IPUs that a program is compiled for. The program is that of one rank: each IPU that it names
 * stands for a group of {@code tensorParallel} neighbours.
 *
 * @param ipus IPUs in all; each replica has an equal, consecutive share
 * @param ioTiles the last so many tiles of each IPU
 */
public record Machine(Target target, int ipus, int replicas, int ioTiles, int tensorParallel) {
  /** Ends the name of one rank's part of an activation. */
  public static final String PART = "/part";

  public Machine(Target target, int ipus, int replicas, int ioTiles) {
    this(target, ipus, replicas, ioTiles, 1);
  }

  /** The IPUs that the program can name. */
  public int ipusPerReplica() {
    return ipus / replicas / tensorParallel;
  }

  /** The copies of the program that run side by side. */
  public int copies() {
    return replicas * tensorParallel;
  }
}
