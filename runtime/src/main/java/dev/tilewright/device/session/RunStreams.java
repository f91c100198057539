package dev.tilewright.device.session;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.exec.Host;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * The host's buffers for one run: it deals inputs out by micro-batch and replica, and collects the
 * anchors.
 */
final class RunStreams implements Host {
  private final DataFlow flow;
  private final Map<String, NdArray> data;
  private final LongSupplier seeds;
  private final RunListener listener;
  private final Map<String, DataFlow.Input> inputs = new HashMap<>();
  private final Map<String, DataFlow.Anchor> anchors = new LinkedHashMap<>();
  private final Map<String, NdArray> results = new HashMap<>();
  private final Map<Cursor, Long> positions = new HashMap<>();
  private final Set<String> taken = new HashSet<>();
  private long furthest;

  private record Cursor(boolean input, String stream, int replica) {}

  RunStreams(DataFlow flow, Map<String, NdArray> data, LongSupplier seeds, RunListener listener) {
    this.flow = flow;
    this.data = data;
    this.seeds = seeds;
    this.listener = listener;
    flow.inputs().forEach(input -> inputs.put(input.name(), input));
    flow.anchors().forEach(anchor -> anchors.put(anchor.name(), anchor));
  }

  @Override
  public NdArray next(String stream, int replica) {
    DataFlow.Input input = requireNonNull(inputs.get(stream));
    long microBatch = advance(new Cursor(true, stream, replica));
    if (stream.equals(DataFlow.SEED_STREAM)) {
      long seed = seeds.getAsLong();
      return NdArray.ofLongs(
          input.info().type(), input.info().shape(), seed >> 32, seed << 32 >> 32);
    }
    long index = input.broadcast() ? microBatch : microBatch * flow.replicas() + replica;
    long bytes = input.info().bytes();
    return NdArray.wrap(
        input.info(), requireNonNull(data.get(stream)).data().asSlice(index * bytes, bytes));
  }

  @Override
  public void receive(String stream, int replica, NdArray value, int microBatches) {
    if (listener.take(stream, value)) {
      taken.add(stream);
      return;
    }
    DataFlow.Anchor anchor = requireNonNull(anchors.get(stream));
    NdArray each = value.type() == ElementType.FLOAT16 ? value.cast(anchor.info().type()) : value;
    TensorInfo info = each.info().withShape(flow.shapeOf(anchor.type(), each.shape()));
    NdArray all = results.computeIfAbsent(stream, _ -> NdArray.zeros(info));
    if (!all.info().equals(info)) {
      throw new ModelException(
          "The shape of the anchor '"
              + stream
              + "' depends on data and differs between micro-batches",
          "Run one micro-batch at a time, or anchor it as Final.");
    }
    boolean everyOne =
        anchor.type().kind() == AnchorType.Kind.ALL
            || anchor.type().kind() == AnchorType.Kind.EVERY_N;
    for (int i = 0; i < microBatches; i++) {
      long count = advance(new Cursor(false, stream, replica)) + 1;
      if (count % anchor.type().period() == 0) {
        long slot = (everyOne ? count / anchor.type().period() - 1 : 0) * flow.replicas() + replica;
        MemorySegment.copy(
            each.data(), 0, all.data(), slot * each.info().bytes(), each.info().bytes());
      }
    }
  }

  @Override
  public void computed(Origin origin, String tensor, NdArray value) {
    listener.computed(origin, tensor, value);
  }

  @Override
  public void overflowed(Origin origin, String tensor) {
    listener.overflowed(origin, tensor);
  }

  @Override
  public boolean savesMemory() {
    return listener.savesMemory();
  }

  /** The anchors, in the order in which they were asked for. */
  Map<String, NdArray> results() {
    Map<String, NdArray> ordered = new LinkedHashMap<>();
    for (String name : anchors.keySet()) {
      if (!taken.contains(name)) {
        ordered.put(name, requireNonNull(results.get(name), name));
      }
    }
    return ordered;
  }

  private long advance(Cursor cursor) {
    long position = positions.merge(cursor, 1L, Long::sum) - 1;
    if (position > furthest) {
      furthest = position;
      listener.progress((double) position / flow.microBatches());
    }
    return position;
  }
}
