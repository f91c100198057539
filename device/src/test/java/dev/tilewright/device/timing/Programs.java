package dev.tilewright.device.timing;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Operator;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Placement;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.settings.Choices.TileSet;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.Targets;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Builds small programs by hand, on two toy IPUs with four IO tiles each. */
final class Programs {
  static final Target TARGET = Targets.TOY;
  static final Home.OnChip FIRST = new Home.OnChip(0, TileSet.COMPUTE);
  static final Home.OnChip SECOND = new Home.OnChip(1, TileSet.COMPUTE);
  static final Home.OnChip IO = new Home.OnChip(0, TileSet.IO);

  private final List<Buffer> buffers = new ArrayList<>();
  private int steps;

  /** A buffer of {@code bytes} on the first tile of its set. */
  Buffer buffer(long bytes, Home home, Role role, Buffer.Alias alias) {
    TileMapping mapping =
        alias instanceof Buffer.Alias.ViewOf
            ? TileMapping.NONE
            : TileMapping.linear(bytes, 1, 1, 1);
    TensorInfo info = TensorInfo.of(ElementType.UINT8, bytes);
    int id = buffers.size();
    buffers.add(
        new Buffer(id, "t" + id, info, false, role, home, mapping, mapping.bytes(), alias, null));
    return buffers.getLast();
  }

  Buffer activation(long bytes, Home home) {
    return buffer(bytes, home, Role.ACTIVATION, Buffer.Alias.NONE);
  }

  Step compute(long cycles, Buffer output, Buffer... inputs) {
    Superstep step = new Superstep("loop", 0, TileRuns.ZERO, TileRuns.uniform(2, cycles), 1);
    Work work =
        new Work(List.of(step), Work.Transfer.NONE, List.of(), List.of(), 0, Optional.empty());
    Operator operator = Operator.standard("Relu", Attributes.EMPTY);
    return new Step.Compute(
        operator, List.of(inputs), List.of(output), origin(Pass.FORWARD), at(output), work);
  }

  Step load(long cycles, Buffer... into) {
    List<Move<Buffer>> moves =
        Stream.of(into)
            .<Move<Buffer>>map(buffer -> new Move.FromHost<>("x", buffer, origin(Pass.IO)))
            .toList();
    return new Step.Transfer(moves, origin(Pass.IO), at(into[0]), transfer(cycles));
  }

  Step copy(long cycles, Buffer from, Buffer to) {
    return new Step.Copy(List.of(from), List.of(to), origin(Pass.IO), at(to), transfer(cycles));
  }

  static Step repeat(long count, Step... body) {
    return new Step.Repeat("loop", count, null, List.of(body));
  }

  Profile profile(int microBatches, Step... run) {
    DataFlow flow = new DataFlow(microBatches, 1, 1, 1, List.of(), List.of());
    Machine machine = new Machine(TARGET, 2, 1, 4);
    return ProfileBuilder.of(
            new Program(machine, flow, buffers, List.of(), List.of(run), List.of()))
        .profile();
  }

  private Origin origin(Pass pass) {
    return new Origin(null, "step" + steps++, "Relu", pass);
  }

  private static Placement at(Buffer buffer) {
    return Placement.FIRST_IPU.at((Home.OnChip) buffer.home());
  }

  private static Work transfer(long cycles) {
    return new Work(
        List.of(), new Work.Transfer(0, cycles, 1), List.of(), List.of(), 0, Optional.empty());
  }
}
