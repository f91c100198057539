package dev.tilewright.device.target;

/**
 * One kind of IPU. Every physical constant that the cost model uses is a named field here, so that
 * a user's own target can change any of them.
 *
 * @param name what the user calls it
 * @param architecture Poplar's name for the instruction set: {@code ipu1}, {@code ipu2} or {@code
 *     ipu21}
 * @param workers hardware threads per tile; they issue in rotation, so one worker cycle takes this
 *     many tile cycles
 * @param calibrated whether the constants were fitted to measured profiles
 */
public record Target(
    String name,
    String architecture,
    int tilesPerIpu,
    long bytesPerTile,
    long clockHz,
    int workers,
    MatrixUnit matrixUnit,
    Exchange exchange,
    Links links,
    Memory memory,
    Code code,
    Rates rates,
    Vertices vertices,
    boolean calibrated) {

  /** The most tiles that an IPU may be given. */
  public static final int MAX_TILES = 16_384;

  public Target {
    if (tilesPerIpu < 1 || tilesPerIpu > MAX_TILES) {
      throw new IllegalArgumentException(
          "tilesPerIpu must be between 1 and " + MAX_TILES + ", not " + tilesPerIpu);
    }
  }

  /**
   * The accumulating matrix product unit (AMP). Each unit produces one output channel per pass.
   *
   * @param halfUnits units usable with half inputs and half partials
   * @param mixedUnits units usable with half inputs and float partials
   * @param floatUnits units usable with float inputs
   * @param quarterUnits units usable with FP8 inputs; 0 when FP8 is computed as half
   * @param weightBytesPerUnit the size of one unit's weight registers
   * @param loadBytesPerCycle the width of the data path
   */
  public record MatrixUnit(
      int halfUnits,
      int mixedUnits,
      int floatUnits,
      int quarterUnits,
      int weightBytesPerUnit,
      int loadBytesPerCycle) {}

  /**
   * The fabric between the tiles of one IPU.
   *
   * @param bytesPerCycle what one tile can send, and receive, in a cycle
   * @param tilesPerSharedBus neighbours that pool their bandwidth when they receive the same data
   * @param syncCycles the barrier before every exchange
   * @param latencyCycles the flight time of the first word
   * @param efficiency the share of the width that is reached; 1 until it is calibrated
   */
  public record Exchange(
      int bytesPerCycle,
      int tilesPerSharedBus,
      int syncCycles,
      int latencyCycles,
      double efficiency) {
    /** The bytes that a tile really receives in a cycle. */
    public double rate() {
      return bytesPerCycle * efficiency;
    }
  }

  /**
   * The ways off the chip.
   *
   * @param syncCycles the barrier across IPUs
   * @param hopNanos the latency that each IPU adds to a message that only passes through it
   * @param ipu a pair of IPU-Links to a neighbour, one way
   * @param host streams to and from the host, for all the IPUs of a machine together
   * @param remote streaming memory, shared likewise
   * @param gateway from one machine to its peer in the next rack, one way, shared likewise
   * @param ipusPerMachine the IPUs behind one gateway
   * @param ipusPerRack the most IPUs that IPU-Links join
   * @param collectiveNanos the fixed time of a collective for each doubling of the IPUs
   */
  public record Links(
      int syncCycles,
      long hopNanos,
      Link ipu,
      Link host,
      Link remote,
      Link gateway,
      int ipusPerMachine,
      int ipusPerRack,
      long collectiveNanos) {}

  /** One route off the chip. */
  public record Link(long latencyNanos, long bytesPerSecond) {
    /** What each gets when {@code users} transfer at once. */
    public Link sharedBy(int users) {
      return new Link(latencyNanos, Math.max(1, bytesPerSecond / users));
    }
  }

  /**
   * The layout of a tile's memory.
   *
   * @param nonInterleavedBytes the size of region 0, the only one that code runs from
   * @param elementBytes the size of a memory element; code and data never share one
   * @param minBytesPerTile the smallest piece that a linearly mapped tensor is cut into
   */
  public record Memory(long nonInterleavedBytes, int elementBytes, int minBytesPerTile) {}

  /**
   * Always-live bytes on each tile that takes part.
   *
   * @param stackBytes the supervisor's and workers' stacks
   * @param runtimeBytes start-up, sync and host-link code that every program has
   * @param controlBytesPerStep the instructions that launch one superstep
   * @param vertexStateBytes the pointers and sizes of one vertex
   * @param exchangeBytesPerMessage the instructions that send or receive one message
   * @param vertexBytes the code of a simple vertex type, such as an element-wise one
   * @param matrixVertexBytes the code of a convolution vertex type
   */
  public record Code(
      int stackBytes,
      int runtimeBytes,
      int controlBytesPerStep,
      int vertexStateBytes,
      int exchangeBytesPerMessage,
      int vertexBytes,
      int matrixVertexBytes) {}

  /** The same chip with another number of tiles. */
  public Target withTiles(int tiles) {
    return tiles == tilesPerIpu
        ? this
        : new Target(
            name,
            architecture,
            tiles,
            bytesPerTile,
            clockHz,
            workers,
            matrixUnit,
            exchange,
            links,
            memory,
            code,
            rates,
            vertices,
            calibrated);
  }

  /** The same chip with other instruction counts. */
  public Target with(Vertices counts) {
    return counts.equals(vertices)
        ? this
        : new Target(
            name,
            architecture,
            tilesPerIpu,
            bytesPerTile,
            clockHz,
            workers,
            matrixUnit,
            exchange,
            links,
            memory,
            code,
            rates,
            counts,
            calibrated);
  }

  /** The same constants, marked as fitted to measurements. */
  public Target asCalibrated() {
    return new Target(
        name,
        architecture,
        tilesPerIpu,
        bytesPerTile,
        clockHz,
        workers,
        matrixUnit,
        exchange,
        links,
        memory,
        code,
        rates,
        vertices,
        true);
  }

  /** Targets are part of many cache keys, and these few fields nearly always tell them apart. */
  @Override
  public int hashCode() {
    return 31 * name.hashCode() + tilesPerIpu;
  }

  /** The memory of one IPU. */
  public long bytesPerIpu() {
    return bytesPerTile * tilesPerIpu;
  }

  /** The cycles before the first byte arrives over {@code link}. */
  public long latencyCycles(Link link) {
    return cycles(link.latencyNanos());
  }

  /** A time in cycles. */
  public long cycles(long nanos) {
    return Math.round(nanos * 1e-9 * clockHz);
  }

  /** The cycles for which {@code bytes} occupy {@code link}, without its latency. */
  public long transferCycles(Link link, long bytes) {
    return (long) Math.ceil((double) bytes * clockHz / link.bytesPerSecond());
  }
}
