package dev.tilewright.device.session;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.exec.Blocks;
import dev.tilewright.device.exec.Executor;
import dev.tilewright.device.exec.MemoryNeed;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** A session on the IPU model: the executor gives the numbers and the profile the cycles. */
public final class IpuModelSession implements Session {

  private final Program program;
  private final Profile profile;
  private final Executor executor;

  private final Variables variables;
  private SplittableRandom seeds;
  private boolean hasRun;
  private boolean closed;

  /** Loads the weights of a model for the program compiled from it. */
  public IpuModelSession(Model model, Program program, Profile profile, long seed) {

    MemoryNeed.require(program);
    this.program = program;
    this.profile = profile;
    seeds = new SplittableRandom(seed);
    variables = new Variables(model, program);
    executor = new Executor(program);
  }

  @Override
  public DataFlow dataFlow() {
    return program.dataFlow();
  }

  @Override
  public Profile profile() {
    return profile;
  }

  @Override
  public Map<String, NdArray> run(Map<String, NdArray> inputs, RunListener listener) {
    requireOpen();
    Map<String, TensorInfo> expected = RunInputs.expected(dataFlow());
    dataFlow().carried().stream()
        .filter(
            state ->
                inputs.containsKey(state.name())
                    || (!hasRun && dataFlow().kept().contains(state.name())))
        .forEach(state -> expected.put(state.name(), state.info()));
    RunInputs.check(inputs, expected, variables.model());
    program.buffers().stream()
        .filter(buffer -> buffer.role() == Role.STATE && inputs.containsKey(buffer.name()))
        .forEach(buffer -> setState(buffer, requireNonNull(inputs.get(buffer.name()))));
    RunStreams streams = new RunStreams(dataFlow(), inputs, seeds::nextLong, listener);
    executor.run(streams);
    hasRun = true;
    listener.progress(1);
    return streams.results();
  }

  @Override
  public long getCycleCount() {
    if (!hasRun) {
      throw new IllegalStateException(
          "there is no cycle count before the first run; profile() has the estimate");
    }
    return profile.cycles().total();
  }

  @Override
  public void scaleLearningRate(double factor) {
    executor.scaleLearningRate(factor);
  }

  @Override
  public void setRandomSeed(long seed) {
    seeds = new SplittableRandom(seed);
  }

  @Override
  public Map<String, NdArray> readWeights() {
    requireOpen();
    Map<String, NdArray> weights = new LinkedHashMap<>();
    variables
        .hostInfos()
        .forEach(
            (name, info) ->
                weights.put(
                    name, executor.read(variables.buffersOf(name).getFirst()).cast(info.type())));
    return weights;
  }

  @Override
  public void writeWeights(Map<String, NdArray> weights) {
    requireOpen();
    variables.checkWritable(weights);
    weights.forEach(
        (name, value) -> variables.buffersOf(name).forEach(buffer -> executor.load(buffer, value)));
  }

  @Override
  public Model checkpoint() {
    return variables.checkpoint(readWeights());
  }

  @Override
  public void updateExternallySavedTensorLocations(String from, String to) {
    variables.moveDataFile(from, to);
  }

  /** A buffer that is longer than its input holds that in its most recent positions. */
  private void setState(Buffer buffer, NdArray value) {
    Shape shape = requireNonNull(buffer.initial()).whole().shape();
    OptionalInt axis =
        IntStream.range(0, shape.rank())
            .filter(i -> shape.dim(i) != value.shape().dim(i))
            .findFirst();
    NdArray whole = axis.isEmpty() ? value : NdArray.zeros(value.info().withShape(shape));
    axis.ifPresent(
        i ->
            Blocks.copy(
                value, 0, whole, shape.dim(i) - value.shape().dim(i), i, value.shape().dim(i)));
    executor.load(buffer, whole);
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the session is closed");
    }
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      executor.close();
    }
  }
}
