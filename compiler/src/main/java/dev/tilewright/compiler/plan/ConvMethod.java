package dev.tilewright.compiler.plan;

import static java.lang.Math.ceilDiv;

import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.Vertices;
import java.util.ArrayList;
import java.util.List;

/** A vertex that computes partial sums, with the channel grains that it works in. */
sealed interface ConvMethod {

  /** The name that Graphcore's documentation uses. */
  String label();

  default int groupGrain() {
    return 1;
  }

  default int inGrain() {
    return 1;
  }

  default int outGrain() {
    return 1;
  }

  /** Tile cycles for {@code load}. Never less for a larger load. */
  long cycles(TileLoad load, Target target);

  /** The methods that can compute {@code shape} on {@code target}. */
  static List<ConvMethod> candidates(ConvProblem shape, Target target) {
    Precision operands = shape.operands();
    boolean halfPartials = shape.partials() != Precision.FLOAT;
    int units = units(shape, target.matrixUnit());
    List<ConvMethod> methods = new ArrayList<>();
    Amp amp = Amp.of(shape, target, units);
    methods.add(amp);
    // Several kernel rows can share the weight registers when there are few input channels.
    if (!shape.axes().isEmpty() && shape.inChannels() % amp.inGrain() != 0) {
      methods.add(amp.withKernelRows(2));
      methods.add(amp.withKernelRows(4));
    }
    methods.add(new HorizontalMac(operands.vectorWidth(), halfPartials ? 2 : 1));
    if (shape.inChannels() == 1 && shape.axes().isEmpty()) {
      methods.add(new OuterProduct(operands.vectorWidth()));
    }
    if (operands != Precision.FLOAT && shape.groups() > 1) {
      if (shape.outChannels() == 1) {
        methods.add(new VerticalMac());
      }
      long channels = Math.max(shape.inChannels(), shape.outChannels());
      ConvProblem.Axis row = shape.axes().isEmpty() ? null : shape.axes().getLast();
      if (channels <= 4 && row != null && row.stride() <= 2 && row.dilation() == 1) {
        int grain = channels == 3 ? 4 : (int) channels;
        methods.add(new Slic(grain, (int) row.stride(), units >= 16 ? 1 : 2));
      }
    }
    return methods;
  }

  /** Multiply-accumulates per tile cycle at best, whichever partials that takes. */
  static int peakMacs(ConvProblem shape, Target target) {
    Target.MatrixUnit unit = target.matrixUnit();
    int units = shape.operands() == Precision.HALF ? unit.halfUnits() : units(shape, unit);
    Amp amp = Amp.of(shape, target, units);
    return amp.inGrain() * units / amp.loop().perPosition();
  }

  private static int units(ConvProblem shape, Target.MatrixUnit unit) {
    return switch (shape.operands()) {
      case FLOAT -> unit.floatUnits();
      case HALF -> shape.partials() == Precision.FLOAT ? unit.mixedUnits() : unit.halfUnits();
      case QUARTER -> unit.quarterUnits();
    };
  }

  /**
   * The matrix unit. It loads a block of weights, then streams positions through it.
   *
   * @param kernelRows kernel rows that are loaded together
   * @param weightLoad tile cycles to load one block of weights
   * @param loop the worker's inner loop
   */
  record Amp(int inGrain, int outGrain, int kernelRows, int weightLoad, Loop loop)
      implements ConvMethod {

    /** Worker cycles of one pass over p positions, and to zero the partials on the first pass. */
    record Loop(int overhead, int perPosition, int shortest, int zeroingPerPosition) {
      Loop(Vertices.Pass pass, int zeroingPerPosition) {
        this(pass.overhead(), pass.perPosition(), pass.shortest(), zeroingPerPosition);
      }
    }

    static Amp of(ConvProblem shape, Target target, int units) {
      Target.MatrixUnit unit = target.matrixUnit();
      Vertices.Amp counts = target.vertices().amp();
      Loop loop =
          switch (shape.operands()) {
            case FLOAT -> new Loop(counts.floatPass(), units / 2);
            case QUARTER -> new Loop(counts.quarterPass(), 0);
            case HALF ->
                shape.partials() == Precision.HALF && units < 16
                    ? new Loop(counts.narrowHalfPass(), 2)
                    : new Loop(counts.halfPass(), 0);
          };
      int inGrain = unit.weightBytesPerUnit() / shape.operands().bytes();
      int weightLoad = units * unit.weightBytesPerUnit() / counts.weightLoadBytes();
      return new Amp(inGrain, units, 1, weightLoad, loop);
    }

    Amp withKernelRows(int rows) {
      return new Amp(Math.max(1, inGrain / rows), outGrain, rows, weightLoad, loop);
    }

    @Override
    public String label() {
      return "AMP";
    }

    @Override
    public long cycles(TileLoad load, Target target) {
      int workers = target.workers();
      long inGroups = load.inChannels() / inGrain;
      long outGroups = load.outChannels() / outGrain;
      long perWorker = ceilDiv(load.positionsPerTap(), workers);
      if (load.taps() == 1 && load.rowLength() >= load.positions()) {
        long pass = Math.max(loop.shortest, loop.overhead + loop.perPosition * perWorker);
        Vertices.Pointwise counts = target.vertices().amp().pointwise();
        long block = counts.block() + weightLoad + workers * pass;
        long zeroing = outGroups * workers * loop.zeroingPerPosition * perWorker;
        return counts.vertex()
            + load.groups()
                * (counts.group() + inGroups * (counts.inGroup() + outGroups * block) + zeroing);
      }
      long rows = ceilDiv(perWorker, load.rowLength());
      Vertices.Windowed counts = target.vertices().amp().windowed();
      long pass = counts.pass() + counts.row() * rows + loop.perPosition * perWorker;
      int setUp =
          kernelRows == 1
              ? counts.oneRow()
              : kernelRows == 2 ? counts.twoRows() : counts.fourRows();
      long block = counts.block() + weightLoad + setUp + workers * pass;
      long kernel =
          load.kernelRows() > 1
              ? ceilDiv(load.kernelRows(), kernelRows)
                  * (counts.loop() + load.kernelColumns() * block)
              : counts.loop() + ceilDiv(load.kernelColumns(), kernelRows) * block;
      long zeroing = outGroups * (counts.zeroing() + load.positions() * loop.perPosition);
      long products = inGroups * (counts.loop() + outGroups * (counts.loop() + kernel));
      return counts.vertex() + load.groups() * (counts.group() + zeroing + products);
    }
  }

  /** Dot products along the input channels, for any shape. */
  record HorizontalMac(int vectorWidth, int outGrain) implements ConvMethod {
    /** One word, the least that the exchange moves. */
    @Override
    public int inGrain() {
      return vectorWidth / 2;
    }

    @Override
    public String label() {
      return "HMAC";
    }

    @Override
    public long cycles(TileLoad load, Target target) {
      int workers = target.workers();
      long perWorker = ceilDiv(load.positionsPerTap(), workers);
      Vertices.HorizontalMac counts = target.vertices().hmac();
      long dot = counts.dot() + outGrain * ceilDiv(load.inChannels(), vectorWidth);
      long position = counts.position() + load.outChannels() / outGrain * dot;
      long tap = counts.row() * ceilDiv(perWorker, load.rowLength()) + perWorker * position;
      long zeroing = counts.vertex() + load.outputs() / 2;
      return zeroing + load.groups() * workers * (counts.group() + load.taps() * tap);
    }
  }

  /** Products vectorised across four groups, for depthwise convolutions. */
  record VerticalMac() implements ConvMethod {
    @Override
    public String label() {
      return "VMAC";
    }

    @Override
    public int groupGrain() {
      return 4;
    }

    @Override
    public long cycles(TileLoad load, Target target) {
      int workers = target.workers();
      // Workers share out the products of all outputs and add up their own sums at the end.
      long rows = load.positions() * load.kernelRows();
      Vertices.VerticalMac counts = target.vertices().vmac();
      long work = rows * (counts.row() + counts.tap() * load.kernelColumns() * load.inChannels());
      long gather = workers * (counts.gather() + load.positions());
      return counts.vertex()
          + load.groups() / 4 * (workers * (counts.group() + ceilDiv(work, workers)) + gather);
    }
  }

  /**
   * Slim convolution: the matrix unit slides a window of four taps along a row.
   *
   * @param passes 2 when only half of the unit's chains are usable
   */
  record Slic(int channels, int stride, int passes) implements ConvMethod {
    private static final int WINDOW = 4;

    @Override
    public String label() {
      return "SLIC";
    }

    @Override
    public int groupGrain() {
      return WINDOW / channels;
    }

    @Override
    public int inGrain() {
      return channels;
    }

    @Override
    public int outGrain() {
      return channels;
    }

    @Override
    public long cycles(TileLoad load, Target target) {
      int workers = target.workers();
      // The window cannot skip the zeros of a dilated input, so every position counts.
      long perWorker = ceilDiv(load.positions(), workers);
      Vertices.Slic counts = target.vertices().slic();
      long pass = counts.row() * ceilDiv(perWorker, load.rowLength()) + stride * perWorker;
      long windows = load.kernelRows() * ceilDiv(load.kernelColumns(), WINDOW);
      return counts.vertex()
          + load.groups() / groupGrain() * windows * (counts.window() + pass * workers * passes);
    }
  }

  /** With one input channel there is nothing to accumulate. */
  record OuterProduct(int outGrain) implements ConvMethod {
    @Override
    public String label() {
      return "outer product";
    }

    @Override
    public long cycles(TileLoad load, Target target) {
      int workers = target.workers();
      Vertices.OuterProduct counts = target.vertices().outerProduct();
      long row =
          ceilDiv(load.positions(), workers) * (counts.position() + load.outChannels() / outGrain);
      return workers * (counts.vertex() + load.groups() * (counts.group() + row));
    }
  }
}
