package dev.tilewright.device.session;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.poplar.PopartProcess;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Program;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A session on IPUs or Poplar's IPUModel. The program compiled for our own model says what it
 * takes, returns and trains. Cancelling a run ends the session, since only the end of its process
 * stops Poplar.
 */
public final class PoplarSession implements Session {
  private final PopartProcess process;
  private final DataFlow flow;
  private final Profile estimate;
  private final Variables variables;
  private final Set<String> streamed;
  private boolean hasRun;
  private boolean closed;

  /**
   * Takes over a process that has compiled the export of a model.
   *
   * @param streamed the inputs that the export still reads
   */
  public PoplarSession(
      PopartProcess process, Model model, Program program, Profile estimate, Set<String> streamed) {
    this.process = process;
    this.estimate = estimate;
    this.streamed = Set.copyOf(streamed);
    flow = program.dataFlow();
    variables = new Variables(model, program);
  }

  @Override
  public DataFlow dataFlow() {
    return flow;
  }

  @Override
  public Profile profile() {
    return estimate;
  }

  @Override
  public Profile.Source cycleSource() {
    return Profile.Source.MEASURED;
  }

  @Override
  public List<Path> reports() {
    return open().reports();
  }

  @Override
  public NdArray allocateInput(String name) {
    TensorInfo info = RunInputs.expected(flow, name);
    return streamed.contains(name) ? open().allocate(name, info.shape()) : NdArray.zeros(info);
  }

  @Override
  public Map<String, NdArray> run(Map<String, NdArray> inputs, RunListener listener) {
    Map<String, NdArray> read = new LinkedHashMap<>(inputs);
    read.keySet().retainAll(streamed);
    Map<String, TensorInfo> expected = RunInputs.expected(flow);
    read.forEach(
        (name, values) -> {
          if (open().readsInPlace(name, values)) {
            expected.computeIfPresent(name, (_, info) -> info.withType(values.type()));
          }
        });
    RunInputs.check(inputs, expected, variables.model());
    Map<String, Shape> shapes = new LinkedHashMap<>();
    flow.anchors()
        .forEach(
            anchor ->
                shapes.put(
                    anchor.name(),
                    flow.shapeOf(anchor.type(), open().info(anchor.name()).shape())));
    Map<String, NdArray> results = open().run(read, shapes);
    flow.anchors()
        .forEach(
            anchor ->
                results.computeIfPresent(
                    anchor.name(), (_, values) -> as(anchor.info().type(), values)));
    hasRun = true;
    listener.progress(1);
    return results;
  }

  @Override
  public long getCycleCount() {
    if (!hasRun) {
      throw new IllegalStateException(
          "there is no cycle count before the first run; profile() has the estimate");
    }
    return open().cycleCount();
  }

  @Override
  public void setRandomSeed(long seed) {
    open().setRandomSeed(seed);
  }

  @Override
  public Map<String, NdArray> readWeights() {
    Map<String, TensorInfo> infos = variables.hostInfos();
    Map<String, NdArray> weights = open().readWeights(infos.keySet());
    weights.replaceAll((name, values) -> as(requireNonNull(infos.get(name)).type(), values));
    return weights;
  }

  @Override
  public void writeWeights(Map<String, NdArray> weights) {
    variables.checkWritable(weights);
    open().writeWeights(weights, variables.hostInfos().keySet());
  }

  @Override
  public Model checkpoint() {
    return variables.checkpoint(readWeights());
  }

  @Override
  public void updateExternallySavedTensorLocations(String from, String to) {
    variables.moveDataFile(from, to);
  }

  private static NdArray as(ElementType type, NdArray values) {
    return values.type() == type ? values : values.cast(type);
  }

  private PopartProcess open() {
    if (closed) {
      throw new IllegalStateException("the session is closed");
    }
    return process;
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      process.close();
    }
  }
}
