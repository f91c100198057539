package dev.tilewright.compiler.export;

import dev.tilewright.compiler.ir.Culprits;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.compiler.serialise.SerialiseMatMuls;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * What the IPU model runs and PopART 3 throws on. Each rule names its place under PopART's {@code
 * willow/src}.
 */
final class SessionLimits {
  /** Poplar has refused a stream of 143 MiB; its real limit is not published. */
  private static final long LARGE_STREAM_BYTES = 128L << 20;

  private static final int MOST_SERIALISED_AXES = 3;

  private final Ir ir;
  private final Settings settings;
  private final Strategy strategy;
  private final List<Problem> problems = new ArrayList<>();

  private SessionLimits(Ir ir, Strategy strategy) {
    this.ir = ir;
    this.settings = ir.settings();
    this.strategy = strategy;
  }

  /** Every limit that placed forward ops and their settings break. */
  static List<Problem> of(Ir ir, Strategy strategy) {
    var limits = new SessionLimits(ir, strategy);
    limits.replicas();
    limits.ownFeatures();
    limits.anchors();
    limits.batchSerialisation();
    Op.forEachLeaf(ir.ops(), limits::matMulSerialisation);
    if (strategy.pipelined()) {
      limits.pipeline();
    }
    limits.streams();
    return limits.problems;
  }

  /** ir.cpp, getNumVirtualGraphIds. */
  private void replicas() {
    int replicas = strategy.replicas();
    if (Integer.bitCount(replicas) != 1) {
      problems.add(
          Problem.error(
              "IPUs are acquired in powers of two, which PopART cannot divide among "
                  + replicas
                  + " replicas",
              "Use "
                  + Integer.highestOneBit(replicas)
                  + " or "
                  + 2 * Integer.highestOneBit(replicas)
                  + "."));
    }
  }

  /** PopART's ONNX sessions have no counterpart of these; PopXL builds them by hand. */
  private void ownFeatures() {
    List<Op> split =
        ir.ops().stream()
            .filter(op -> op.context().annotations().tensorParallel().orElse(1) > 1)
            .toList();
    if (settings.find(PlacementOptions.TENSOR_PARALLEL).orElse(1) > 1) {
      problems.add(
          Problem.error(
              "PopART has no transform for tensorParallel: its sessions put each op of a model on one IPU",
              "Unset tensorParallel, and shard or pipeline the layers instead."));
    } else if (!split.isEmpty()) {
      problems.add(
          Culprits.error(
              "PopART cannot split an op over several IPUs",
              split,
              "Clear " + Annotations.TENSOR_PARALLEL + ", and serialise or shard instead."));
    }
    if (!settings.all(InputOptions.CARRIED_STATE).isEmpty()) {
      problems.add(
          Problem.error(
              "PopART cannot keep an output on the device as the next input, as carriedState asks",
              "Unset carriedState; the host then streams the state both ways."));
    }
  }

  /** transforms/mainloops.cpp and popx/irlowering.cpp. */
  private void anchors() {
    boolean explicit = settings.get(FlowOptions.EXPLICIT_MAIN_LOOPS);
    ir.anchors()
        .forEach(
            (name, type) -> {
              if (type.kind() == AnchorType.Kind.EVERY_N && (explicit || strategy.pipelined())) {
                problems.add(
                    Problem.error(
                        "PopART cannot return '"
                            + name
                            + "' as "
                            + type
                            + " with "
                            + (explicit ? "explicit main loops" : "pipelining"),
                        "Anchor it as All."));
              }
            });
  }

  /** ir.cpp, verifyBatchSerializationSettings. */
  private void batchSerialisation() {
    Map<String, String> set = settings.entries();
    if ("Loop".equals(set.get("batchSerializationSettings.method"))
        && !"Bwd".equals(set.get("batchSerializationSettings.transformContext"))) {
      problems.add(
          Problem.error(
              "PopART serialises a batch as a loop only after differentiation",
              "Set batchSerializationSettings.transformContext = \"Bwd\"."));
    }
  }

  /** op/matmul.cpp and transforms/serializematmuls.cpp. */
  private void matMulSerialisation(Op op) {
    Operator operator = op.operator();
    Annotations.MatMulSerialization how =
        op.context().annotations().matMulSerialization().orElse(null);
    if (how == null || operator == null || !operator.is("MatMul")) {
      return;
    }
    List<Integer> ranks = op.reads().stream().map(Tensor::rank).toList();
    if (Collections.min(ranks) < 2 || Collections.max(ranks) > MOST_SERIALISED_AXES) {
      problems.add(
          Culprits.error(
              "PopART serialises only matmuls of operands with two or three axes",
              List.of(op),
              "Clear the serialisation, or reshape the operands."));
      return;
    }
    long length = SerialiseMatMuls.axisLength(op, how);
    if (length % how.factor() != 0) {
      long lower =
          LongStream.iterate(Math.min(length, how.factor()), factor -> factor - 1)
              .filter(factor -> length % factor == 0)
              .findFirst()
              .orElseThrow();
      problems.add(
          Culprits.error(
              "PopART needs the serialisation factor "
                  + how.factor()
                  + " to divide the axis of "
                  + length,
              List.of(op),
              "Use a factor such as " + lower + "."));
    }
  }

  /** ir.cpp, getNumPipelineStages, and transforms/pipeline.cpp. */
  private void pipeline() {
    Set<Integer> stages =
        ir.ops().stream().map(op -> op.placement().stage()).collect(Collectors.toSet());
    IntStream.range(0, stages.size())
        .filter(stage -> !stages.contains(stage))
        .findFirst()
        .ifPresent(
            stage ->
                problems.add(
                    Problem.error(
                        "Pipeline stage " + stage + " has no node, and PopART allows no gap",
                        "Number the stages from 0 without gaps.")));
    Map<Tensor, Integer> homes = new HashMap<>();
    List<Op> apart =
        ir.ops().stream()
            .filter(
                op ->
                    op.reads().stream()
                        .anyMatch(
                            tensor ->
                                tensor.role() == Role.WEIGHT
                                    && homes.computeIfAbsent(tensor, _ -> op.placement().ipu())
                                        != op.placement().ipu()))
            .toList();
    if (!apart.isEmpty()) {
      problems.add(
          Culprits.error(
              "In a pipeline PopART cannot copy a weight to another IPU, as these nodes need",
              apart,
              "Give them a later stage on the IPU of the weight's first reader."));
    }
  }

  private void streams() {
    Stream.concat(
            ir.inputs().values().stream(),
            ir.anchors().keySet().stream().flatMap(name -> Stream.ofNullable(ir.named().get(name))))
        .filter(tensor -> tensor.info().bytes() > LARGE_STREAM_BYTES)
        .distinct()
        .forEach(
            tensor ->
                problems.add(
                    Problem.warning(
                        "'"
                            + tensor.name()
                            + "' is a host stream of "
                            + Units.bytes(tensor.info().bytes())
                            + ", and Poplar has refused streams of that size",
                        "Lower the batch, or return a smaller tensor.")));
  }
}
