package dev.tilewright.compiler.lower;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.cost.Layout;
import dev.tilewright.compiler.cost.Operand;
import dev.tilewright.compiler.cost.View;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Machine;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.TileMapping;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The layout of each on-chip tensor. A result lies where its op leaves it. A weight or an input has
 * no layout until its first consumer asks for one, and that wish travels back through views and
 * copies.
 */
final class Layouts {
  private final Ir ir;
  private final Target computeTiles;
  private final Target ioTiles;
  private final Table<Tensor, Layout> layouts = new Table<>();
  private final Table<Tensor, Link> links = new Table<>();
  private final Map<Home, Integer> nextFreeTile = new HashMap<>();

  /** A tensor that has the same elements as {@code source}. */
  private record Link(Tensor source, View view) {}

  Layouts(Ir ir, Machine machine) {
    this.ir = ir;
    Target chip = machine.target();
    int io = machine.ioTiles();
    computeTiles = chip.withTiles(chip.tilesPerIpu() - io);
    ioTiles = io == 0 ? computeTiles : chip.withTiles(io);
  }

  /** The tiles of one set, as a target of their own. */
  Target tiles(Choices.TileSet set) {
    return set == Choices.TileSet.IO ? ioTiles : computeTiles;
  }

  Home home(Tensor tensor) {
    return Objects.requireNonNullElse(ir.home(tensor), Home.HOST);
  }

  /** The layout that has been decided for {@code tensor}, if any. */
  @Nullable Layout find(Tensor tensor) {
    Layout known = layouts.get(tensor);
    if (known != null || !links.containsKey(tensor)) {
      return known;
    }
    Deque<View> views = new ArrayDeque<>(4);
    Tensor source = tensor;
    for (Link link = links.get(source); known == null && link != null; link = links.get(source)) {
      views.push(link.view);
      source = link.source;
      known = layouts.get(source);
    }
    while (known != null && !views.isEmpty()) {
      known = views.pop().apply(known);
    }
    return known;
  }

  /** Gives a layout to {@code tensor} and to the tensors that it comes from, if they have none. */
  void decide(Tensor tensor, Layout layout) {
    Tensor current = tensor;
    Layout wanted = layout;
    while (find(current) == null) {
      layouts.put(current, wanted);
      Link link = links.get(current);
      if (link == null) {
        return;
      }
      current = link.source;
      wanted = link.view.inverse().apply(wanted);
    }
  }

  /** Notes that {@code destination} is a view or a copy of {@code source}, and lies as it does. */
  void link(Tensor source, Tensor destination, View view) {
    boolean alike =
        home(source) instanceof Home.OnChip from
            && home(destination) instanceof Home.OnChip to
            && from.tiles() == to.tiles()
            && source.info().elements() == destination.info().elements()
            && Operand.deviceBytes(source.type()) == Operand.deviceBytes(destination.type());
    if (!alike || layouts.containsKey(destination)) {
      return;
    }
    Layout known = find(source);
    if (known != null) {
      layouts.put(destination, view.apply(known));
    } else if (!comesFrom(source, destination)) {
      links.keepFirst(destination, new Link(source, view));
    }
  }

  /** A loop copies its variables round in a circle, which the links must not follow. */
  private boolean comesFrom(Tensor tensor, Tensor origin) {
    Tensor current = tensor;
    while (!current.equals(origin) && links.containsKey(current)) {
      current = requireNonNull(links.get(current)).source;
    }
    return current.equals(origin);
  }

  /**
   * The final layout of an on-chip tensor. One that nobody had a wish for is spread linearly,
   * starting where the last such tensor ended so that small ones do not pile up on the first tiles.
   */
  Layout settle(Tensor tensor) {
    Layout known = find(tensor);
    if (known != null) {
      return known;
    }
    Layout layout = rotated(tensor);
    decide(tensor, layout);
    return layout;
  }

  /**
   * The tiles that hold a tensor. A small weight is brought to its reader through the exchange
   * wherever it lies, so each takes the next free tiles.
   */
  Layout resting(Tensor tensor) {
    Layout layout = settle(tensor);
    if (tensor.role().isPersistent()
        && layout.mapping() instanceof TileMapping.Linear linear
        && linear.firstTile() == 0) {
      TileMapping moved = onNextTiles(linear, home(tensor));
      return moved.equals(linear) ? layout : Layout.of(moved, layout.innerStride());
    }
    return layout;
  }

  private Layout rotated(Tensor tensor) {
    Home home = home(tensor);
    Target target = tilesOf(home);
    TileMapping.Linear linear =
        TileMapping.linear(
            tensor.info().elements(),
            Operand.deviceBytes(tensor.type()),
            target.tilesPerIpu(),
            target.memory().minBytesPerTile());
    return Layout.of(tensor.role().isPersistent() ? linear : onNextTiles(linear, home), 1);
  }

  private TileMapping onNextTiles(TileMapping.Linear linear, Home home) {
    int tiles = tilesOf(home).tilesPerIpu();
    int next = nextFreeTile.getOrDefault(home, 0);
    int first = next + linear.tiles() <= tiles ? next : 0;
    if (linear.tiles() < tiles) {
      nextFreeTile.put(home, first + linear.tiles());
    }
    return linear.startingAt(first);
  }

  private Target tilesOf(Home home) {
    return home instanceof Home.OnChip chip ? tiles(chip.tiles()) : computeTiles;
  }
}
