package dev.tilewright.compiler;

import dev.tilewright.device.program.BlockKind;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.IoKind;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.tensor.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Shows a program as a model, for looking at: one node for each step, copies, loads and gradients
 * included. It does not run.
 */
public final class CompiledGraph {
  private final Set<Step> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Map<Buffer, String> current = new HashMap<>();

  /** A pipeline repeats the same copy in each cycle. */
  private final Set<List<Buffer>> copied = new HashSet<>();

  private final Map<String, Integer> uses = new HashMap<>();
  private final List<Node> nodes = new ArrayList<>();
  private final List<ValueInfo> inputs = new ArrayList<>();
  private final List<ValueInfo> outputs = new ArrayList<>();
  private final List<ValueInfo> types = new ArrayList<>();
  private final List<Initializer> weights = new ArrayList<>();
  private final Map<NodeId, NodeId> sources = new HashMap<>();

  /**
   * A program's graph. Its nodes are annotated with their IPU, phase and stage, and named after
   * their pass and source node.
   *
   * @param sources the node of the user's graph that each node serves, where there is one
   */
  public record View(Model model, Map<NodeId, NodeId> sources) {}

  private CompiledGraph() {}

  public static View of(Program program) {
    CompiledGraph builder = new CompiledGraph();
    builder.visit(program.steps());
    Graph graph =
        Graph.EMPTY
            .withName("compiled")
            .withNodes(builder.nodes)
            .withInputs(builder.inputs)
            .withOutputs(builder.outputs)
            .withInitializers(builder.weights)
            .withValueInfos(builder.types);
    return new View(
        Model.of(graph, Operator.OPSET).withOpset(Operator.INTERNAL, 1), builder.sources);
  }

  private void visit(List<Step> steps) {
    for (Step step : steps) {
      if (step instanceof Step.Block block
          && (block.kind() == BlockKind.FILL || block.kind() == BlockKind.FLUSH)) {
        // The first pass through a pipeline meets its stages in the order of the data.
        if (block.kind() == BlockKind.FILL) {
          visit(block.steps());
        }
      } else if (step instanceof Step.Leaf leaf) {
        if (seen.add(step)) {
          add(leaf);
        }
      } else if (seen.add(step)) {
        step.bodies().forEach(this::visit);
      }
    }
  }

  private void add(Step.Leaf step) {
    switch (step) {
      case Step.Compute compute ->
          node(
              compute.operator().type(),
              compute.operator().attributes(),
              step.reads(),
              step.writes(),
              step.origin(),
              step);
      case Step.OnHost host ->
          node(
              host.node().node().opType(),
              Attributes.EMPTY.with("runs_on", "host"),
              step.reads(),
              step.writes(),
              step.origin(),
              step);
      case Step.Copy _ ->
          IntStream.range(0, step.reads().size())
              .forEach(i -> copy(step.reads().get(i), step.writes().get(i), step));
      case Step.Transfer transfer -> transfer.moves().forEach(move -> move(move, step));
      case Step.Collective collective ->
          node(
              switch (collective.kind()) {
                case ALL_REDUCE -> "AllReduce";
                case REDUCE_SCATTER -> "ReduceScatter";
                case ALL_GATHER -> "AllGather";
              },
              Attributes.EMPTY,
              step.reads(),
              step.writes(),
              step.origin(),
              step);
      case Step.Stash stash ->
          node(
              "Stash",
              Attributes.EMPTY,
              List.of(stash.value()),
              step.writes(),
              step.origin(),
              step);
      case Step.Restore _ ->
          node("Restore", Attributes.EMPTY, step.reads(), step.writes(), step.origin(), step);
    }
  }

  private void copy(Buffer from, Buffer to, Step.Leaf step) {
    if (step.origin().io() == IoKind.CALL_COPY) {
      // A call's arguments would double the picture and say nothing.
      current.put(to, read(from));
    } else if (copied.add(List.of(from, to))) {
      boolean sameIpu =
          !(from.home() instanceof Home.OnChip a && to.home() instanceof Home.OnChip b)
              || a.ipu() == b.ipu();
      node(
          from.home().equals(to.home()) ? "Copy" : sameIpu ? "IoTileCopy" : "IpuCopy",
          Attributes.EMPTY,
          List.of(from),
          List.of(to),
          step.origin(),
          step);
    }
  }

  private void move(Move<Buffer> move, Step.Leaf step) {
    switch (move) {
      case Move.FromHost<Buffer> input -> {
        String stream = fresh(input.stream());
        inputs.add(ValueInfo.of(stream, TensorType.of(move.onChip().info())));
        emit(
            "HostLoad",
            Attributes.EMPTY,
            List.of(stream),
            List.of(write(move.onChip())),
            move.origin(),
            step);
      }
      case Move.ToHost<Buffer> anchor -> {
        String stream = fresh(anchor.stream());
        emit(
            "HostStore",
            Attributes.EMPTY,
            List.of(read(move.onChip())),
            List.of(stream),
            move.origin(),
            step);
        outputs.add(ValueInfo.of(stream, TensorType.of(move.onChip().info())));
      }
      case Move.Load<Buffer> _ ->
          node("RemoteLoad", Attributes.EMPTY, move.reads(), move.writes(), move.origin(), step);
      case Move.Store<Buffer> _ ->
          node("RemoteStore", Attributes.EMPTY, move.reads(), move.writes(), move.origin(), step);
    }
  }

  private void node(
      String type,
      Attributes attributes,
      List<Buffer> reads,
      List<Buffer> writes,
      Origin origin,
      Step.Leaf step) {
    emit(
        type,
        attributes,
        reads.stream().map(this::read).toList(),
        writes.stream().map(this::write).toList(),
        origin,
        step);
  }

  private void emit(
      String type,
      Attributes attributes,
      List<String> reads,
      List<String> writes,
      Origin origin,
      Step.Leaf step) {
    Placement at = step.placement();
    Attributes placed = attributes.with(Annotations.IPU, at.ipu());
    if (at.phase() >= 0) {
      placed = placed.with(Annotations.EXECUTION_PHASE, at.phase());
    }
    if (at.stage() >= 0) {
      placed = placed.with(Annotations.PIPELINE_STAGE, at.stage());
    }
    Node node =
        Node.of(Operator.INTERNAL, type, reads, writes, placed)
            .withName(origin.pass() + ": " + origin.label());
    nodes.add(node);
    if (origin.node() != null) {
      sources.put(node.id(), origin.node());
    }
  }

  /**
   * The latest version of a buffer; one that nothing has written yet is a weight, with its shape
   * and no data.
   */
  private String read(Buffer buffer) {
    return current.computeIfAbsent(
        buffer,
        _ -> {
          String name = fresh(buffer.name());
          weights.add(
              Initializer.of(
                  dev.tilewright.onnx.proto.TensorProto.newBuilder()
                      .setName(name)
                      .setDataType(buffer.info().type().onnxCode())
                      .addAllDims(buffer.info().shape().toList())
                      .build()));
          return name;
        });
  }

  private String write(Buffer buffer) {
    String name = fresh(buffer.name());
    current.put(buffer, name);
    types.add(ValueInfo.of(name, TensorType.of(buffer.info())));
    return name;
  }

  private String fresh(String name) {
    int count = uses.merge(name, 1, Integer::sum);
    return count == 1 ? name : fresh(name + "#" + count);
  }
}
