package dev.tilewright.profiler;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.target.Targets;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.device.tile.PlanLayout;
import dev.tilewright.device.tile.PlanReport;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import dev.tilewright.device.timing.ProfileBuilder;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A small profile, made from a hand-written program on two toy IPUs with four IO tiles each. */
public final class Profiles {
  public static final NodeId MATMUL = NodeId.fresh();
  public static final NodeId RELU = NodeId.fresh();

  /** A name that would do harm if an export did not treat it as text. */
  public static final String HOSTILE = "<script>\"a,b\"\u001b[2J";

  private Profiles() {}

  /** A MatMul on IPU 0 that is given 100,000 bytes per tile, and then a Relu on IPU 1. */
  public static Profile withTempBytes(long tempBytes) {
    return of(tempBytes, 9_000, HOSTILE);
  }

  /** The same with the MatMul's compute cycles and the Relu's name. */
  public static Profile of(long tempBytes, long cycles, String reluName) {
    var limit = tempBytes > 100_000 ? PlanReport.Limit.RELAXED : PlanReport.Limit.SLACK;
    var problem = new PlanReport.Problem("convolution", 12, List.of());
    PlanReport plan =
        new PlanReport(
            0.16,
            100_000,
            tempBytes,
            limit,
            "AMP on 12 tiles",
            List.of(),
            Optional.of(
                new PlanLayout(
                    "left",
                    "right",
                    "result",
                    2,
                    List.of(new PlanLayout.Split("rows", PlanLayout.Side.ROWS, 48, 12, 4, 1)))),
            problem,
            64);
    Buffer hidden = buffer(0, 0);
    Buffer result = buffer(1, 1);
    List<Step> steps =
        List.of(
            step(MATMUL, "product", "MatMul", hidden, work(cycles, tempBytes, Optional.of(plan))),
            step(RELU, reluName, "Relu", result, work(500, 0, Optional.empty())));
    return ProfileBuilder.of(
            new Program(
                new Machine(Targets.TOY, 2, 1, 4),
                new DataFlow(1, 1, 1, 8, List.of(), List.of()),
                List.of(hidden, result),
                List.of(),
                steps,
                List.of()))
        .profile();
  }

  /** The same figures as a measurement that lacks some parts. */
  public static Profile without(Profile whole, Set<ProfilePart> absent) {
    return new Profile(
        Profile.Source.MEASURED,
        whole.target(),
        whole.run(),
        whole.cycles(),
        whole.memory(),
        whole.ops(),
        whole.steps(),
        whole.program(),
        whole.timeline(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        absent);
  }

  private static Buffer buffer(int id, int ipu) {
    TensorInfo info = TensorInfo.of(ElementType.FLOAT32, 3_000);
    TileMapping mapping = TileMapping.linear(info.elements(), 4, 12, 128);
    Home home = new Home.OnChip(ipu, TileSet.COMPUTE);
    return new Buffer(
        id,
        "t" + id,
        info,
        false,
        Role.ACTIVATION,
        home,
        mapping,
        mapping.bytes(),
        Buffer.Alias.NONE,
        null);
  }

  private static Step step(NodeId id, String name, String type, Buffer output, Work work) {
    return new Step.Compute(
        Operator.standard(type, Attributes.EMPTY),
        List.of(),
        List.of(output),
        new Origin(id, name, type, Pass.FORWARD),
        Placement.FIRST_IPU.at((Home.OnChip) output.home()),
        work);
  }

  private static Work work(long cycles, long tempBytes, Optional<PlanReport> plan) {
    Superstep step =
        new Superstep("step", 100, TileRuns.uniform(12, 400), TileRuns.uniform(12, cycles), 1);
    var scratch = new Work.Allocation(MemoryCategory.MESSAGES, TileRuns.uniform(3, tempBytes));
    return new Work(
        List.of(step),
        Work.Transfer.NONE,
        List.of(scratch),
        List.of(),
        plan.isPresent() ? 4096 : 0,
        plan);
  }
}
