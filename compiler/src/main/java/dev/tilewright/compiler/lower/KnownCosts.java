package dev.tilewright.compiler.lower;

import dev.tilewright.compiler.cost.Cost;
import dev.tilewright.compiler.cost.Layout;
import dev.tilewright.compiler.cost.LibraryChoices;
import dev.tilewright.compiler.cost.OpCall;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.OpKind;
import dev.tilewright.compiler.ir.PlanHints;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.tile.Work;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What lowering has worked out, kept from one compilation to the next. Equal questions get the same
 * object for an answer, which is how repeated layers come to share their work. Several threads may
 * share it.
 */
public final class KnownCosts {
  private final Map<OpKind, Conduct> conducts = new ConcurrentHashMap<>();
  private final Map<OpCall, Cost> costs = new ConcurrentHashMap<>();
  private final Map<Chip, OnTiles> byTiles = new ConcurrentHashMap<>();

  private record Chip(Target tiles, LibraryChoices choices) {}

  /** What is known for one set of tiles, under keys that need not name it. */
  static final class OnTiles {
    private final Target tiles;
    private final Map<Situated, Priced> ops = new ConcurrentHashMap<>();
    private final Map<Record, Work> works = new ConcurrentHashMap<>();

    private OnTiles(Target tiles) {
      this.tiles = tiles;
    }

    Target tiles() {
      return tiles;
    }

    @Nullable Priced find(Situated op) {
      return ops.get(op);
    }

    Priced keep(Situated op, Priced price) {
      return Objects.requireNonNullElse(ops.putIfAbsent(op, price), price);
    }

    Work work(Record description, Supplier<Work> build) {
      return known(works, description, _ -> build.get());
    }
  }

  /** A short form of an {@link OpCall}: a kind of op, with the layouts that its inputs have. */
  record Situated(OpKind kind, List<@Nullable Layout> inputs, PlanHints hints, boolean fused) {}

  /** A cost, with a layout for each output that is present. */
  record Priced(Cost cost, List<@Nullable Layout> outputs) {}

  /** How many answers it holds. */
  public int size() {
    return conducts.size()
        + costs.size()
        + byTiles.values().stream().mapToInt(on -> on.ops.size() + on.works.size()).sum();
  }

  Conduct conduct(Op op, OpKind kind) {
    Conduct conduct = conducts.get(kind);
    return conduct != null ? conduct : known(conducts, kind, _ -> Conduct.of(op, kind));
  }

  OnTiles on(Target tiles, LibraryChoices choices) {
    return known(byTiles, new Chip(tiles, choices), _ -> new OnTiles(tiles));
  }

  Cost of(OpCall call, Function<OpCall, Cost> compute) {
    return known(costs, call, compute);
  }

  /** Computes outside any lock, since a plan may take long. */
  private static <K, V> V known(Map<K, V> answers, K question, Function<K, V> compute) {
    V answer = answers.get(question);
    if (answer != null) {
      return answer;
    }
    V computed = compute.apply(question);
    return Objects.requireNonNullElse(answers.putIfAbsent(question, computed), computed);
  }
}
