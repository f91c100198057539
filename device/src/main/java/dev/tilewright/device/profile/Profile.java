package dev.tilewright.device.profile;

import dev.tilewright.device.target.Target;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What one run of a program costs. It is self-contained, so it can be saved and reopened without
 * the model. Its parts refer to one another by their index in {@link #ops} and {@link #steps}.
 *
 * @param target the chip, with all its tiles
 * @param ops one entry for each source node, pass and replica, in program order
 * @param steps every step of the program once, however often it runs
 * @param program the steps as a tree
 * @param timeline when each step runs, for the first replica; the others do the same
 * @param unmodelled operators with no cost rule, which are charged as host steps
 * @param hostOps operators that have no IPU form and run on the host
 * @param uncounted what keeps the figures from being those of the whole model
 * @param absent what the source of a measured profile does not record
 */
public record Profile(
    Source source,
    Target target,
    Run run,
    CycleSplit cycles,
    MemoryProfile memory,
    List<OpProfile> ops,
    List<StepProfile> steps,
    ProgramNode program,
    List<Span> timeline,
    List<String> unmodelled,
    List<String> hostOps,
    List<Uncounted> uncounted,
    List<String> warnings,
    Set<ProfilePart> absent) {

  public Profile {
    absent = Set.copyOf(absent);
    ops = ops instanceof ReplicatedOps ? ops : List.copyOf(ops);
    steps = List.copyOf(steps);
    timeline = List.copyOf(timeline);
    unmodelled = List.copyOf(unmodelled);
    hostOps = List.copyOf(hostOps);
    warnings = List.copyOf(warnings);
    uncounted = List.copyOf(uncounted);
  }

  /** Where the figures come from. */
  public enum Source {
    ESTIMATED,
    MEASURED;

    /** The word that labels the figures. */
    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * The extent of one run.
   *
   * @param ipus IPUs in all; each replica has an equal, consecutive share
   * @param ioTiles the tiles at the end of each IPU that are set aside for transfers
   * @param microBatches micro-batches that each replica consumes
   * @param batchSize samples in a micro-batch, taken from the first axis of the first input
   */
  public record Run(int ipus, int replicas, int ioTiles, long microBatches, long batchSize) {
    public int ipusPerReplica() {
      return ipus / replicas;
    }

    /** The throughput of all replicas together, if the run takes so many cycles; 0 for none. */
    public double samplesPerSecond(long cycles, Target target) {
      double samples = (double) microBatches * batchSize * replicas;
      return cycles == 0 ? 0 : samples / ((double) cycles / target.clockHz());
    }
  }

  /** Whether the source records all of these parts. */
  public boolean has(ProfilePart... parts) {
    return Stream.of(parts).noneMatch(absent::contains);
  }

  /** Whether the model fits. */
  public enum Verdict {
    FITS,
    DOES_NOT_FIT,
    /** The source does not record it, or what was not counted could change the answer. */
    UNKNOWN
  }

  /** This profile, with what it leaves out. */
  public Profile leavingOut(List<Uncounted> gaps) {
    return new Profile(
        source,
        target,
        run,
        cycles,
        memory,
        ops,
        steps,
        program,
        timeline,
        unmodelled,
        hostOps,
        gaps,
        warnings,
        absent);
  }

  /** Whether the largest tile can be set against a capacity. */
  public boolean hasCapacity() {
    return has(ProfilePart.TARGET, ProfilePart.MEMORY);
  }

  /** What was not counted can only add memory, so an overflow stands even without it. */
  public Verdict verdict() {
    if (!hasCapacity()) {
      return Verdict.UNKNOWN;
    }
    if (fit().overflows()) {
      return Verdict.DOES_NOT_FIT;
    }
    return uncounted.stream().anyMatch(Uncounted::affectsMemory) ? Verdict.UNKNOWN : Verdict.FITS;
  }

  /** By how much a tile's instructions pass the only region of memory that they can run from. */
  public long excessCodeBytes() {
    return fit().excessCodeBytes();
  }

  private Fit fit() {
    if (source == Source.MEASURED) {
      return new Fit(target, 0, memory.maxTileBytes(), 0);
    }
    double error = MemoryProfile.RELATIVE_ERROR;
    long harmless = (long) (target.memory().nonInterleavedBytes() / (1 + error));
    return new Fit(
        target,
        error,
        memory.maxTileBytes(),
        memory.ipus().stream()
            .limit(run.ipusPerReplica())
            .mapToLong(ipu -> ipu.instructionBytes(harmless))
            .max()
            .orElse(0));
  }

  /** The ops of the first replica, which are the first of {@link #ops}. The others do the same. */
  public List<OpProfile> firstReplicaOps() {
    return ops instanceof ReplicatedOps all
        ? all.first()
        : ops.stream().filter(op -> op.replica() == 0).toList();
  }

  /** Whether everything was counted and no tile needs more than its capacity, gaps excluded. */
  public boolean fits() {
    return verdict() == Verdict.FITS;
  }

  /** Whether some tile is known to need more than its capacity. */
  public boolean overflows() {
    return verdict() == Verdict.DOES_NOT_FIT;
  }

  /** Whether gaps or the model's error could change the verdict. */
  public boolean marginal() {
    return verdict() != Verdict.UNKNOWN && fit().marginal(memory.maxTileBytesWithGaps());
  }

  /** The most that a tile may hold, gaps included, for a fit not to be marginal. */
  public long safeTileBytes() {
    return fit().safeTileBytes();
  }

  /** Whether {@link #samplesPerSecond()} is that of the whole model. */
  public boolean knowsThroughput() {
    return has(ProfilePart.TARGET, ProfilePart.CYCLES, ProfilePart.THROUGHPUT)
        && uncounted.isEmpty();
  }

  /** The tiles on each IPU that are not IO tiles. They come first. */
  public int computeTiles() {
    return target.tilesPerIpu() - run.ioTiles();
  }

  /**
   * The IPUs of a tensor-parallel group. In {@link #ops} each of them counts as a replica, as it
   * does in Poplar.
   */
  public int tensorParallel() {
    return ops.isEmpty() ? 1 : Math.max(1, (ops.getLast().replica() + 1) / run.replicas());
  }

  /**
   * The IPU of the first replica, and the first of its group, that does the same as an IPU. Steps
   * and tensors are listed for it.
   */
  public int representative(int ipu) {
    return ipu % run.ipusPerReplica() / tensorParallel() * tensorParallel();
  }

  /** The length of one run. */
  public double seconds() {
    return (double) cycles.total() / target.clockHz();
  }

  /**
   * The throughput of all replicas together, of the counted work alone; 0 for a program that takes
   * no time.
   */
  public double samplesPerSecond() {
    return run.samplesPerSecond(cycles.total(), target);
  }

  /** The likely throughput of real IPUs, if {@link #samplesPerSecond()} is an estimate of it. */
  public Optional<LikelyRange> likelyRange() {
    return source == Source.ESTIMATED && knowsThroughput()
        ? Optional.of(LikelyRange.OF_ESTIMATE.times(samplesPerSecond()))
        : Optional.empty();
  }
}
