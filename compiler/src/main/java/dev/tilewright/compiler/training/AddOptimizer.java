package dev.tilewright.compiler.training;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.ir.Emitter;
import dev.tilewright.compiler.ir.Ir;
import dev.tilewright.compiler.ir.Op;
import dev.tilewright.compiler.ir.ScheduleSlot;
import dev.tilewright.compiler.ir.Section;
import dev.tilewright.compiler.ir.Table;
import dev.tilewright.compiler.ir.Tally;
import dev.tilewright.compiler.ir.Tensor;
import dev.tilewright.compiler.place.Strategy;
import dev.tilewright.compiler.streaming.Locations;
import dev.tilewright.compiler.streaming.Shards;
import dev.tilewright.device.program.CollectiveGroup;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Pass;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.SerialisingOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.device.settings.UpdateOptions;
import dev.tilewright.onnx.infer.Term;
import dev.tilewright.onnx.model.Attributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;

/** Decides when each weight is accumulated, reduced and updated, and adds the ops that do it. */
public final class AddOptimizer {
  private final Ir ir;
  private final Strategy strategy;
  private final UpdateSetting setting;
  private final List<Op> given;
  private final boolean delays;
  private final Table<Tensor, Op> firstReaders = new Table<>();

  /** Where each gradient is written, and where each weight is last read. */
  private final Tally<Tensor> ready = new Tally<>(-1);

  private final Map<Integer, Integer> endOfStage = new HashMap<>();
  private final Table<Op, List<Op>> after = new Table<>();
  private final List<Op> afterAccumulation = new ArrayList<>();

  /** An update, and the position of the op that it follows or, with accumulation, mirrors. */
  private record Due(WeightUpdate update, int position) {}

  private AddOptimizer(Ir ir, Strategy strategy, Locations locations, Shards shards) {
    this.ir = ir;
    this.strategy = strategy;
    setting = new UpdateSetting(ir, strategy, locations, shards);
    given = ir.ops();
    delays = delaysUpdates(ir.settings(), strategy);
    for (int i = 0; i < given.size(); i++) {
      Op op = given.get(i);
      for (Tensor tensor : op.reads()) {
        if (tensor.role() == Role.WEIGHT) {
          firstReaders.keepFirst(tensor, op);
          ready.put(tensor, i);
        }
      }
      for (Tensor tensor : op.writes()) {
        ready.put(tensor, i);
      }
      if (i == given.size() - 1 || given.get(i + 1).placement().stage() != op.placement().stage()) {
        endOfStage.put(op.placement().stage(), i);
      }
    }
  }

  public static void run(
      Ir ir, Strategy strategy, Locations locations, Shards shards, Map<Tensor, Tensor> gradients) {
    AddOptimizer pass = new AddOptimizer(ir, strategy, locations, shards);
    List<Due> updates = pass.schedule(gradients);
    if (strategy.accumulates()) {
      GradientParts parts = new GradientParts(ir);
      updates.forEach(due -> pass.accumulate(due, parts));
    }
    pass.update(updates);
    List<Op> ops = new ArrayList<>(2 * pass.given.size());
    for (Op op : pass.given) {
      ops.add(op);
      List<Op> following = pass.after.get(op);
      if (following != null) {
        ops.addAll(following);
      }
    }
    ops.addAll(pass.afterAccumulation);
    ir.setOps(ops);
  }

  /** An update can start once the gradient exists and nothing else needs the old weight. */
  private List<Due> schedule(Map<Tensor, Tensor> gradients) {
    List<Due> updates = new ArrayList<>();
    gradients.forEach(
        (weight, gradient) -> {
          Op reader = firstReaders.get(weight);
          if (reader != null) {
            int position = Math.max(ready.get(weight), ready.get(gradient));
            updates.add(
                new Due(
                    new WeightUpdate(setting, weight, gradient, reader.placement().ipu()),
                    position));
          }
        });
    updates.sort(Comparator.comparingInt(Due::position));
    return updates;
  }

  /** PopART gives updates the lowest priority, unless it can see all that is live. */
  private static boolean delaysUpdates(Settings settings, Strategy strategy) {
    return settings.get(UpdateOptions.DELAY_UPDATES)
        && !strategy.phased()
        && settings.get(SerialisingOptions.BATCH_FACTOR) < 2
        && !settings.get(CodeOptions.EXPLICIT_RECOMPUTATION)
        && !settings.get(FlowOptions.EXPLICIT_MAIN_LOOPS)
        && !(strategy.accumulates() && settings.get(UpdateOptions.ACCUMULATE_EARLY));
  }

  private int delayed(int position) {
    return delays
        ? endOfStage.getOrDefault(given.get(position).placement().stage(), position)
        : position;
  }

  private void accumulate(Due due, GradientParts split) {
    WeightUpdate update = due.update;
    List<GradientParts.Part> parts =
        update.takesParts()
            ? split.of(update.gradient())
            : List.of(GradientParts.Part.whole(update.gradient()));
    for (GradientParts.Part part : parts) {
      int position = parts.size() == 1 ? due.position : ready.get(part.value());
      int ipu = parts.size() == 1 ? update.ipu() : given.get(position).placement().ipu();
      // PopART ties the accumulation of a piece to the op that makes it.
      update.accumulate(
          emitter(update, part.sparse() ? position : delayed(position), ipu, Section.MICRO_BATCH),
          part);
    }
  }

  private void update(List<Due> updates) {
    Optional<Double> maxNorm = TrainingOptions.clipNorm(ir.settings());
    if (maxNorm.isPresent() && strategy.pipelined() && !strategy.accumulates()) {
      throw new SettingsException(
          "clipping needs the gradients of all stages at once, so in a pipeline it needs gradient accumulation");
    }
    boolean together =
        maxNorm.isPresent()
            || (strategy.replicas() > 1
                && ir.settings().get(UpdateOptions.GROUP_COLLECTIVES)
                && (strategy.accumulates() || !(strategy.pipelined() || strategy.phased())));
    Function<Due, IntFunction<Emitter>> emitters =
        due ->
            strategy.accumulates()
                ? ipu -> emitter(due.update, due.position, ipu, Section.UPDATE)
                : ipu ->
                    emitter(
                        due.update,
                        together ? given.size() - 1 : delayed(due.position),
                        ipu,
                        Section.MICRO_BATCH);
    Function<Due, Emitter> own = due -> emitters.apply(due).apply(due.update.ipu());
    for (List<Due> group :
        together && !updates.isEmpty()
            ? List.of(updates)
            : updates.stream().map(List::of).toList()) {
      group.forEach(due -> due.update.reduce(emitters.apply(due)));
      Tensor clipping = maxNorm.map(norm -> clipping(group, own, norm)).orElse(null);
      group.forEach(due -> due.update.apply(own.apply(due), clipping));
    }
  }

  /** The factor that brings the joint norm of all gradients down to {@code maxNorm}. */
  private Tensor clipping(List<Due> updates, Function<Due, Emitter> emitters, double maxNorm) {
    Emitter emit = emitters.apply(updates.getLast()).named("GradientNorm___");
    Map<List<CollectiveGroup>, List<Tensor>> bySpread = new LinkedHashMap<>();
    for (Due due : updates) {
      bySpread
          .computeIfAbsent(due.update.spread(), _ -> new ArrayList<>())
          .add(WeightUpdate.squares(emitters.apply(due), due.update.gradient()));
    }
    // Gradients that are divided alike share their collectives.
    List<Tensor> whole = new ArrayList<>(bySpread.getOrDefault(List.of(), List.of()));
    bySpread.forEach(
        (groups, own) -> {
          if (!groups.isEmpty()) {
            whole.add(WeightUpdate.summed(emit, Emitter.tensor(sum(emit, own)), groups));
          }
        });
    Term norm = sum(emit, whole).sqrt();
    Term limit = norm.number(maxNorm / setting.scale());
    return Emitter.tensor(limit.over(norm.apply("Max", limit)));
  }

  private static Term sum(Emitter emit, List<Tensor> parts) {
    return emit.apply("Sum", Attributes.EMPTY, parts.stream().map(emit::term).toList());
  }

  private Emitter emitter(WeightUpdate update, int position, int ipu, Section section) {
    Tensor weight = update.weight();
    Op previous = given.get(position);
    Origin reader = requireNonNull(firstReaders.get(weight)).origin();
    Op.Context context =
        previous
            .context()
            .with(
                new Origin(reader.node(), weight.name(), setting.optimizer().label(), Pass.UPDATE))
            .with(previous.placement().onIpu(ipu).on(setting.locations().of(weight).storageTiles()))
            .with(ScheduleSlot.DEFERRED)
            .with(section)
            .inSlice(Op.WHOLE_BATCH)
            .sharing(null);
    return new Emitter(
        section == Section.UPDATE
            ? afterAccumulation
            : after.keepFirst(previous, new ArrayList<>()),
        context,
        Ir.GRADIENT_PREFIX + weight.name());
  }
}
