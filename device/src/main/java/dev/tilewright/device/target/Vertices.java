package dev.tilewright.device.target;

/**
 * The instruction counts of the library's vertices other than the element-wise loops. The
 * convolution vertices condense PopLibs' poplin/PerformanceEstimation.hpp.
 */
public record Vertices(
    Launch launch,
    Reduce reduce,
    Amp amp,
    HorizontalMac hmac,
    VerticalMac vmac,
    Slic slic,
    OuterProduct outerProduct) {

  /**
   * Tile cycles to start a vertex and divide its work among the workers, from popops' estimators.
   *
   * @param loop of an element-wise loop
   * @param rearrange the constant of Graphcore's fit to general copies, in poplin/ConvModel.cpp
   */
  public record Launch(int loop, int cast, int copy, int accumulate, int rearrange) {}

  /**
   * Worker cycles of the general reduction, from popops/reduction/CycleEstimationFunctions.cpp.
   *
   * @param start for the vertex
   * @param piece for each contiguous run of a row that is reduced
   * @param broadcastPiece for each such run when the row's result is applied to it, from the
   *     estimator of BroadcastVectorOuter
   * @param partial for each pair of vectors of a convolution's partial sums
   * @param sum for each pair of vectors
   * @param extreme for each vector of a maximum or minimum
   * @param argExtreme the same with the index, which is not vectorised
   */
  public record Reduce(
      int start,
      int piece,
      int broadcastPiece,
      int sum,
      int extreme,
      int argExtreme,
      int partial) {}

  /**
   * The matrix unit's vertices.
   *
   * @param weightLoadBytes the bytes of weights that it loads in a cycle
   * @param narrowHalfPass with half partials on fewer than 16 units
   */
  public record Amp(
      int weightLoadBytes,
      Pass floatPass,
      Pass halfPass,
      Pass narrowHalfPass,
      Pass quarterPass,
      Pointwise pointwise,
      Windowed windowed) {}

  /** Worker cycles to stream positions through one block of weights. */
  public record Pass(int overhead, int perPosition, int shortest) {}

  /** Tile cycles of each level of the loops around a 1×1 kernel's passes. */
  public record Pointwise(int vertex, int group, int inGroup, int block) {}

  /**
   * Tile cycles of each level of the loops around a larger kernel's passes.
   *
   * @param loop each of the loops over input groups, output groups and kernel rows
   * @param oneRow setting up a block of one kernel row; {@code twoRows} and {@code fourRows} alike
   * @param pass worker cycles, as is {@code row}
   */
  public record Windowed(
      int vertex,
      int group,
      int zeroing,
      int loop,
      int block,
      int oneRow,
      int twoRows,
      int fourRows,
      int pass,
      int row) {}

  /** Dot products: tile cycles for the vertex, worker cycles for the rest. */
  public record HorizontalMac(int vertex, int group, int row, int position, int dot) {}

  /** Depthwise products: tile cycles for the vertex, worker cycles for the rest. */
  public record VerticalMac(int vertex, int group, int row, int tap, int gather) {}

  /** The sliding window: tile cycles for the vertex and a window's weights, worker cycles a row. */
  public record Slic(int vertex, int window, int row) {}

  /** Worker cycles. */
  public record OuterProduct(int vertex, int group, int position) {}

  static final Vertices POPLIBS =
      new Vertices(
          new Launch(170, 234, 150, 185, 587),
          new Reduce(70, 10, 15, 9, 6, 24, 2),
          new Amp(
              8,
              new Pass(22, 8, 47),
              new Pass(19, 4, 31),
              new Pass(29, 4, 40),
              new Pass(32, 4, 40),
              new Pointwise(74, 13, 33, 25),
              new Windowed(220, 17, 53, 14, 12, 18, 49, 63, 17, 16)),
          new HorizontalMac(100, 30, 19, 7, 7),
          new VerticalMac(200, 30, 12, 2, 20),
          new Slic(150, 110, 20),
          new OuterProduct(25, 11, 3));

  /** With PopLibs' options use128BitConvUnitLoad and enableFastReduce. */
  public Vertices faster(boolean wideLoads, boolean fastReduce) {
    return !wideLoads && !fastReduce
        ? this
        : new Vertices(
            launch,
            new Reduce(
                reduce.start,
                reduce.piece,
                reduce.broadcastPiece,
                reduce.sum,
                reduce.extreme,
                reduce.argExtreme,
                fastReduce ? Math.ceilDiv(reduce.partial, 2) : reduce.partial),
            new Amp(
                (wideLoads ? 2 : 1) * amp.weightLoadBytes,
                amp.floatPass,
                amp.halfPass,
                amp.narrowHalfPass,
                amp.quarterPass,
                amp.pointwise,
                amp.windowed),
            hmac,
            vmac,
            slic,
            outerProduct);
  }
}
