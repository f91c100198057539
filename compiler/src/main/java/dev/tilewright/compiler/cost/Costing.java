package dev.tilewright.compiler.cost;

import dev.tilewright.compiler.vertex.Precision;
import dev.tilewright.compiler.vertex.VertexCycles;
import dev.tilewright.compiler.vertex.WorkBuilder;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.onnx.infer.Attributed;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.Shape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.LongUnaryOperator;

/** The state of one cost rule at work, with the primitives that all families share. */
final class Costing implements Attributed {

  private final OpCall call;
  private final WorkBuilder work;
  private final VertexCycles vertices;
  private final Map<Integer, Layout> inputLayouts = new HashMap<>();
  private final Map<Integer, Layout> outputLayouts = new HashMap<>();
  private boolean elementwise;
  private boolean endsElementwise;

  Costing(OpCall call) {
    this.call = call;
    this.work = new WorkBuilder(call.target());
    this.vertices = new VertexCycles(call.target());
  }

  /** A scratch pad for one iteration of a loop, to be added with {@link WorkBuilder#repeat}. */
  Costing body() {
    return new Costing(call);
  }

  Cost finish() {
    return new Cost(
        work.build(),
        Map.copyOf(inputLayouts),
        Map.copyOf(outputLayouts),
        elementwise,
        endsElementwise);
  }

  OpCall call() {
    return call;
  }

  String type() {
    return call.operator().type();
  }

  @Override
  public Attributes attributes() {
    return call.operator().attributes();
  }

  @Override
  public Attributes defaults() {
    return call.operator().use(List.of(), List.of()).defaults();
  }

  /** The attribute {@code axis}, as it is given. */
  int axis(int fallback) {
    return attributes().getInt("axis", fallback);
  }

  Target target() {
    return call.target();
  }

  WorkBuilder work() {
    return work;
  }

  VertexCycles vertices() {
    return vertices;
  }

  int inputCount() {
    return call.inputs().size();
  }

  Operand input(int index) {
    return call.inputs().get(index).orElseThrow();
  }

  Optional<Operand> optionalInput(int index) {
    return index < inputCount() ? call.inputs().get(index) : Optional.empty();
  }

  /** The first output that is present. */
  Operand output() {
    return call.outputs().stream().flatMap(Optional::stream).findFirst().orElseThrow();
  }

  Optional<Operand> optionalOutput(int index) {
    return index < call.outputs().size() ? call.outputs().get(index) : Optional.empty();
  }

  /** Where an input is; one that is nowhere yet is put where {@code wanted} says. */
  Layout place(int index, Layout wanted) {
    Operand input = input(index);
    return input.layout() != null
        ? input.layout()
        : inputLayouts.computeIfAbsent(index, _ -> wanted.withElementBytes(input.elementBytes()));
  }

  /** Where an input is; one that is nowhere yet is spread evenly. */
  Layout place(int index) {
    return place(index, linear(input(index)));
  }

  Layout linear(Operand operand) {
    return linear(operand.elements(), operand.elementBytes());
  }

  Layout linear(long elements, int elementBytes) {
    return Layout.linear(elements, elementBytes, target());
  }

  /** A reduction of the first input over some of its axes. */
  Reduction over(IntPredicate reduced) {
    return Reduction.over(input(0), place(0), reduced);
  }

  /** Says where an output ends up, if it is present and {@code layout} has as many elements. */
  void result(int index, Layout layout) {
    optionalOutput(index)
        .filter(output -> layout.bytes().sum() == output.elements() * layout.elementBytes())
        .ifPresent(
            output -> outputLayouts.put(index, layout.withElementBytes(output.elementBytes())));
  }

  /** Allows the first output to overwrite an input, and the next op to join the last loop. */
  void markElementwise() {
    elementwise = true;
    endsElementwise = true;
  }

  void markEndsElementwise() {
    endsElementwise = true;
  }

  /** An element-wise loop over what each tile holds of {@code layout}. */
  void loop(String name, Layout layout, Rate rate) {
    loop(name, layout, rate, TileRuns.ZERO);
  }

  /** An element-wise loop that first receives other operands. */
  void loop(String name, Layout layout, Rate rate, TileRuns received) {
    work.step(name, received, name, loopCycles(layout, rate));
  }

  /** More work for the loop of the op before, whose start and whose loads it shares. */
  void continueLoop(String name, Layout layout, Rate rate, TileRuns received) {
    work.step(name + " (fused)", received, name, loopCycles(layout, rate.fused(), 0));
  }

  TileRuns loopCycles(Layout layout, Rate rate) {
    return loopCycles(layout, rate, target().vertices().launch().loop());
  }

  private TileRuns loopCycles(Layout layout, Rate rate, int overhead) {
    LongUnaryOperator cycles = rate.cycles(layout.elementBytes(), target());
    return layout.perTile(count -> overhead + cycles.applyAsLong(count));
  }

  /**
   * Makes a copy of a tensor whose contiguous axis is another. Tiles exchange its pieces, pack them
   * into square blocks and transpose those.
   */
  void transpose(String name, Layout layout) {
    Precision precision = Precision.ofBytes(layout.elementBytes());
    long elements = layout.bytes().sum() / layout.elementBytes();
    Layout spread = linear(elements, layout.elementBytes());
    TileRuns cycles =
        spread.perTile(
            count ->
                packing(count * layout.elementBytes(), precision)
                    + vertices.transpose(count, precision));
    work.step("transpose " + name, spread.bytes(), "Transpose", cycles);
    work.scratch(spread.bytes(), spread.bytes());
  }

  /** The exchange can put whole words anywhere, so only narrower elements need packing. */
  private long packing(long bytes, Precision precision) {
    return precision == Precision.FLOAT ? 0 : vertices.rearrange(bytes, Long.BYTES);
  }

  /**
   * The bytes that each tile of {@code onto}, a layout of {@code shape}, needs of an operand that
   * is broadcast to that shape.
   */
  TileRuns broadcastBytes(Shape operand, int elementBytes, Shape shape, Layout onto) {
    if (operand.elements() == 0 || shape.rank() == 0 || shape.elements() == 0) {
      return TileRuns.ZERO;
    }
    int axis = onto.innerAxis(shape);
    int own = axis - (shape.rank() - operand.rank());
    long alongInner = own < 0 ? 1 : operand.dim(own);
    long run = onto.innerRun(shape);
    double outerShare =
        (double) operand.elements() / alongInner / ((double) shape.elements() / shape.dim(axis));
    long inner = Math.min(run, alongInner);
    return onto.perTile(
        count -> {
          long outer = (long) Math.ceil(Math.ceilDiv(count, run) * Math.min(1, outerShare));
          return Math.min(operand.elements(), inner * outer) * elementBytes;
        });
  }
}
