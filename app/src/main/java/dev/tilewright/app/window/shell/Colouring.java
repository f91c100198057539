package dev.tilewright.app.window.shell;

import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Pass;
import dev.tilewright.editor.paint.Overlay;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.chart.ChartTheme;
import dev.tilewright.profiler.text.Verdicts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the graph can be coloured by. Turns a profile into the overlay that the editor is handed.
 */
public enum Colouring {
  OPERATOR("Operator"),
  IPU("IPU"),
  PHASE("Execution phase"),
  STAGE("Pipeline stage"),
  SPLIT("Tensor parallelism"),
  CYCLES("Cycles"),
  MEMORY("Temporary memory"),
  BALANCE("Tile imbalance");

  private final String label;

  Colouring(String label) {
    this.label = label;
  }

  @Override
  public String toString() {
    return label;
  }

  Overlay overlay(@Nullable Profile profile, boolean stale, boolean dark) {
    List<OpProfile> ops =
        profile == null || this == OPERATOR
            ? List.of()
            : (this == CYCLES ? ProfileCosts.ofEveryMicroBatch(profile) : profile.firstReplicaOps())
                .stream()
                    .filter(
                        op ->
                            op.replica() == 0
                                && op.id().isPresent()
                                && !ProfileCosts.isTransfer(op))
                    .toList();
    String source =
        profile == null
            ? " (no profile)"
            : " (" + Verdicts.basis(profile) + (stale ? ", stale)" : ")");
    ChartTheme theme = dark ? ChartTheme.DARK : ChartTheme.LIGHT;
    IntUnaryOperator colours = number -> theme.numbered(number).getRGB() & 0xFFFFFF;
    int group = profile == null ? 1 : profile.tensorParallel();
    return switch (this) {
      case OPERATOR -> Overlay.FAMILIES;
      case IPU ->
          new Overlay.Numbered(
              group == 1 ? "IPU" : "Group",
              Annotations::ipu,
              numbers(ops, op -> OptionalInt.of(op.ipu() / group)),
              colours);
      case SPLIT -> {
        Set<NodeId> split = profile == null ? Set.of() : SplitNodes.in(profile);
        yield new Overlay.Numbered(
            "Split",
            Annotations::tensorParallel,
            numbers(
                ops, op -> OptionalInt.of(op.id().filter(split::contains).isPresent() ? group : 1)),
            number -> colours.applyAsInt(number > 1 ? 1 : 0));
      }
      case PHASE ->
          new Overlay.Numbered(
              "Phase", Annotations::executionPhase, numbers(ops, OpProfile::phase), colours);
      case STAGE ->
          new Overlay.Numbered(
              "Stage", Annotations::pipelineStage, numbers(ops, OpProfile::stage), colours);
      case CYCLES ->
          new Overlay.Heat(
              "Cycles" + source,
              figures(ops, op -> (double) op.cycles().total(), Double::sum),
              true,
              Units::count);
      case MEMORY ->
          new Overlay.Heat(
              "Temporary bytes on a tile" + source,
              figures(ops, op -> (double) ProfileCosts.tempBytes(op), Math::max),
              false,
              bytes -> Units.bytes(Math.round(bytes)));
      case BALANCE ->
          new Overlay.Heat(
              "Tile time spent waiting" + source,
              figures(
                  ops.stream().filter(op -> op.cycles().compute() > 0).toList(),
                  op -> 1 - op.tileBalance(),
                  Math::max),
              false,
              share -> Math.round(100 * share) + "%");
    };
  }

  private static Map<NodeId, Integer> numbers(
      List<OpProfile> ops, Function<OpProfile, OptionalInt> number) {
    var numbers = new HashMap<NodeId, Integer>();
    for (OpProfile op : ops) {
      if (op.pass() == Pass.FORWARD) {
        number.apply(op).ifPresent(n -> numbers.putIfAbsent(op.id().orElseThrow(), n));
      }
    }
    return numbers;
  }

  private static Map<NodeId, Double> figures(
      List<OpProfile> ops, Function<OpProfile, Double> figure, BinaryOperator<Double> merge) {
    return ops.stream().collect(Collectors.toMap(op -> op.id().orElseThrow(), figure, merge));
  }
}
