package dev.tilewright.app.window.teach;

import static java.util.stream.Collectors.joining;

import dev.tilewright.compiler.plan.Messages;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Step;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.Range;
import dev.tilewright.device.tile.Superstep;
import dev.tilewright.device.tile.TileMapping;
import dev.tilewright.device.tile.TileRuns;
import dev.tilewright.device.tile.Work;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One part of one superstep of a program, or one transfer on or off the chip.
 *
 * @param cycles how long each tile is busy
 * @param repeats how often it happens in a run, with the loops round it
 * @param tensors what the step reads and then what it writes
 */
record Moment(
    Step.Leaf step,
    Kind kind,
    String name,
    TileRuns cycles,
    long repeats,
    List<Tensor> tensors,
    List<Messages.Message> messages) {
  enum Kind {
    TRANSFER("Transfer"),
    SYNC("Sync"),
    EXCHANGE("Exchange"),
    COMPUTE("Compute");

    final String label;

    Kind(String label) {
      this.label = label;
    }
  }

  /** A tensor and where its bytes lie; for a view, those of the tensor that it is a view of. */
  record Tensor(String name, TileMapping mapping) {
    /**
     * What a tile holds, such as {@code rows 0–31, inner terms 64–127; 512 of its 2,048 values}.
     */
    String describe(int tile) {
      return mapping.slice(tile).map(this::describe).orElse("nothing");
    }

    private String describe(TileMapping.Slice slice) {
      if (!(mapping instanceof TileMapping.Blocked blocked)) {
        return "values " + range(slice.block().getFirst());
      }
      String block =
          IntStream.range(0, blocked.axes().size())
              .filter(axis -> blocked.axes().get(axis).extent() > 1)
              .mapToObj(
                  axis -> blocked.axes().get(axis).name() + " " + range(slice.block().get(axis)))
              .collect(joining(", "));
      return blocked.sharers() == 1
          ? block
          : Units.counted(slice.elements().size(), "value") + " of " + block;
    }

    private static String range(Range range) {
      return range.from() + "–" + (range.to() - 1);
    }
  }

  /** The most tiles that can be told apart on a screen. */
  static final int MOST_TILES = 64;

  static final int MOST_MOMENTS = 5000;

  /** The first {@link #MOST_MOMENTS} moments of a program. A loop's body is shown once. */
  static List<Moment> allOf(Program program) {
    var moments = new ArrayList<Moment>();
    add(program, program.steps(), 1, moments);
    return moments;
  }

  /** A sentence on what happens, and on who keeps the others waiting. */
  String describe(int tiles) {
    String length =
        Units.counted(cycles.max(), "cycle")
            + " (estimated)"
            + (repeats > 1 ? ", " + Units.exact(repeats) + " times" : "");
    int waiting = tiles - cycles.countAbove(cycles.max() - 1);
    String slowest =
        waiting == 0
            ? "All tiles take equally long."
            : "Tile "
                + cycles.maxTile()
                + " is among the slowest, and "
                + Units.counted(waiting, "tile")
                + " must wait.";
    return switch (kind) {
      case TRANSFER ->
          Units.bytes(step.work().transfer().bytes())
              + " cross a link to or from this IPU: "
              + length
              + ".";
      case SYNC -> "The tiles meet before they exchange: " + length + ".";
      case EXCHANGE -> "The tiles receive what they need: " + length + ". " + slowest;
      case COMPUTE -> "Each tile works on its own memory: " + length + ". " + slowest;
    };
  }

  private static void add(Program program, List<Step> steps, long repeats, List<Moment> moments) {
    for (Step step : steps) {
      if (moments.size() >= MOST_MOMENTS) {
        return;
      }
      if (step instanceof Step.Leaf leaf) {
        addLeaf(program, leaf, repeats, moments);
      }
      long inner = step instanceof Step.Repeat loop ? repeats * loop.count() : repeats;
      step.bodies().forEach(body -> add(program, body, inner, moments));
    }
  }

  private static void addLeaf(Program program, Step.Leaf step, long repeats, List<Moment> moments) {
    Target target = program.machine().target();
    Work work = step.work();
    List<Tensor> tensors =
        Stream.concat(step.reads().stream(), step.writes().stream())
            .map(buffer -> new Tensor(buffer.name(), storageOf(program, buffer).mapping()))
            .toList();
    if (work.transfer().total() > 0) {
      TileRuns all = TileRuns.uniform(target.tilesPerIpu(), work.transfer().total());
      moments.add(
          new Moment(step, Kind.TRANSFER, step.origin().type(), all, repeats, tensors, List.of()));
    }
    for (Superstep round : work.supersteps()) {
      List<Messages.Message> messages =
          Messages.of(work, round, tensors.stream().map(Tensor::mapping).toList(), target);
      long times = repeats * round.repeats();
      Stream.of(
              new Moment(
                  step,
                  Kind.SYNC,
                  round.name(),
                  TileRuns.uniform(target.tilesPerIpu(), round.sync()),
                  times,
                  tensors,
                  List.of()),
              new Moment(
                  step, Kind.EXCHANGE, round.name(), round.exchange(), times, tensors, messages),
              new Moment(
                  step, Kind.COMPUTE, round.name(), round.compute(), times, tensors, List.of()))
          .filter(moment -> moment.cycles().max() > 0)
          .forEach(moments::add);
    }
  }

  private static Buffer storageOf(Program program, Buffer buffer) {
    Buffer storage = buffer;
    while (storage.mapping().equals(TileMapping.NONE)) {
      switch (storage.alias()) {
        case Buffer.Alias.ViewOf(int other) -> storage = program.buffers().get(other);
        case Buffer.Alias.Overwrites(int other) -> storage = program.buffers().get(other);
        case Buffer.Alias.None _ -> {
          return storage;
        }
      }
    }
    return storage;
  }
}
