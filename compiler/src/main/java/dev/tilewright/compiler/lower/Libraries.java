package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.cost.LibraryChoices;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.Vertices;
import java.util.HashMap;
import java.util.Map;

/** The tiles as the settings ask PopLibs to use them, with what is known of costs there. */
final class Libraries {
  private final Settings settings;
  private final LibraryChoices choices;
  private final KnownCosts known;
  private final KnownCosts.OnTiles compute;
  private final KnownCosts.OnTiles io;
  private final Map<Variant, KnownCosts.OnTiles> planners = new HashMap<>();

  private record Variant(boolean convolution, Choices.TileSet tiles) {}

  Libraries(Settings settings, Layouts layouts, KnownCosts known) {
    this.settings = settings;
    this.known = known;
    choices = LibraryChoices.of(settings);
    compute = known.on(layouts.tiles(Choices.TileSet.COMPUTE), choices);
    io = known.on(layouts.tiles(Choices.TileSet.IO), choices);
  }

  LibraryChoices choices() {
    return choices;
  }

  KnownCosts.OnTiles on(Choices.TileSet tiles) {
    return tiles == Choices.TileSet.IO ? io : compute;
  }

  /** An op's tiles, with the faster vertices that the options of its planner allow. */
  KnownCosts.OnTiles forOp(Op op, Conduct conduct) {
    Choices.TileSet set = op.placement().tiles();
    if (!conduct.planned()) {
      return on(set);
    }
    PlanningOptions.Planner planner =
        conduct.convolves() ? PlanningOptions.CONVOLUTION : PlanningOptions.MATMUL;
    return planners.computeIfAbsent(
        new Variant(conduct.convolves(), set),
        _ -> {
          Target tiles = on(set).tiles();
          Vertices faster =
              tiles
                  .vertices()
                  .faster(settings.get(planner.wideLoads()), settings.get(planner.fastReduce()));
          return known.on(tiles.with(faster), choices);
        });
  }
}
