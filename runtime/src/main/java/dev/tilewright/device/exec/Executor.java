package dev.tilewright.device.exec;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.kernel.KernelException;
import dev.tilewright.device.program.Buffer;
import dev.tilewright.device.program.CollectiveKind;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.program.Move;
import dev.tilewright.device.program.Origin;
import dev.tilewright.device.program.Program;
import dev.tilewright.device.program.Role;
import dev.tilewright.device.program.Step;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.NdArray;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a program step by step, all replicas and tensor-parallel ranks in lockstep. Not thread-safe;
 * interrupting the thread cancels a run.
 */
public final class Executor implements AutoCloseable {

  private final Program program;

  private final Pool pool = new Pool();
  private final Evaluation evaluation = new Evaluation(pool);
  private final List<Replica> replicas;
  private final WholeTensors wholeTensors;
  private final Map<Step, List<Buffer>> lastUses;
  private final Map<Integer, List<Integer>> views = new HashMap<>();

  /** Loads the weights and evaluates the constant subgraphs. */
  public Executor(Program program) {
    this.program = program;
    replicas =
        Stream.generate(() -> new Replica(program)).limit(program.machine().copies()).toList();
    wholeTensors = new WholeTensors(program.machine(), replicas, pool);
    lastUses = Lifetimes.lastUses(program);

    try {
      for (Buffer buffer : program.buffers()) {
        if (buffer.alias() instanceof Buffer.Alias.ViewOf(int owner)) {
          views.computeIfAbsent(owner, _ -> new ArrayList<>()).add(buffer.id());
        }
        Buffer.Initial initial = buffer.initial();
        if (initial != null) {
          load(buffer, initial.data().get());
        }
      }
      program.setup().forEach(step -> leaf((Step.Leaf) step, null));
      program.buffers().stream()
          .filter(buffer -> buffer.role() == Role.CONSTANT)
          .forEach(this::settleConstant);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private void settleConstant(Buffer buffer) {
    replicas.stream()
        .filter(replica -> replica.holds(buffer))
        .forEach(replica -> replica.read(buffer).markConstant());
  }

  /** Multiplies the learning rate of the runs that follow. */
  public void scaleLearningRate(double factor) {
    evaluation.scaleLearningRate(factor);
  }

  /** Sets a persistent buffer everywhere from the whole tensor. */
  public void load(Buffer buffer, NdArray value) {
    checkCancelled();
    wholeTensors.load(buffer, value);
  }

  /** A copy of the whole tensor that a persistent buffer holds. */
  public NdArray read(Buffer buffer) {
    return wholeTensors.read(buffer);
  }

  /** Executes one run. */
  public void run(Host host) {
    evaluation.packWeights(!host.savesMemory());
    // A cancelled run may have left half a sum behind.
    program.buffers().stream()
        .filter(buffer -> buffer.role() == Role.ACCUMULATOR)
        .forEach(
            buffer ->
                replicas.forEach(replica -> replica.write(buffer.id(), pool.zeros(buffer.info()))));
    try {
      execute(program.steps(), host);
    } finally {
      replicas.forEach(replica -> replica.endRun(program));
    }
  }

  private void execute(List<Step> steps, Host host) {
    for (Step step : steps) {
      checkCancelled();
      switch (step) {
        case Step.Leaf leaf -> leaf(leaf, host);
        case Step.Block block -> execute(block.steps(), host);
        case Step.Branch branch ->
            execute(holds(branch.condition()) ? branch.whenTrue() : branch.whenFalse(), host);
        case Step.Repeat repeat -> {
          Buffer condition = repeat.condition();
          for (long i = 0; condition == null ? i < repeat.count() : holds(condition); i++) {
            execute(repeat.steps(), host);
          }
        }
      }
    }
  }

  /**
   * Executes a step of a run or, with no host, of the set-up, which works wherever its operands
   * are.
   */
  private void leaf(Step.Leaf step, @Nullable Host host) {
    if (host != null) {
      checkResidence(step);
    }
    try {
      if (step instanceof Step.Collective collective) {
        Groups.all(program.machine(), collective.group())
            .forEach(members -> collective(collective, members));
      } else {
        for (int r = 0; r < replicas.size(); r++) {
          onReplica(step, r, host);
        }
      }
    } catch (KernelException e) {
      Origin origin = step.origin();
      throw new ModelException(
          Problem.error(
              origin.type() + " '" + origin.label() + "' cannot be run: " + e.getMessage(),
              "",
              Stream.ofNullable(origin.node()).toArray(NodeId[]::new)));
    }
    for (Buffer buffer : lastUses.getOrDefault(step, List.of())) {
      replicas.forEach(replica -> replica.write(buffer.id(), null));
    }
  }

  private void onReplica(Step.Leaf step, int index, @Nullable Host host) {
    Replica replica = replicas.get(index);
    switch (step) {
      case Step.Compute compute ->
          store(step, compute.outputs(), evaluation.compute(compute, replica), replica, host);
      case Step.OnHost onHost ->
          store(step, onHost.outputs(), evaluation.onHost(onHost, replica), replica, host);
      case Step.Copy copy ->
          store(
              step,
              new ArrayList<>(copy.writes()),
              new ArrayList<>(
                  copy.reads().stream().map(source -> replica.read(source).share()).toList()),
              replica,
              null);
      case Step.Transfer transfer ->
          transfer
              .moves()
              .forEach(move -> move(transfer.origin(), move, index, requireNonNull(host)));
      case Step.Stash stash -> replica.stash(stash);
      case Step.Restore restore -> write(replica, restore.value(), replica.restore(restore));
      case Step.Collective _ ->
          throw new IllegalArgumentException("a collective involves all replicas");
    }
  }

  private void store(
      Step.Leaf step,
      List<@Nullable Buffer> outputs,
      List<@Nullable Cell> results,
      Replica replica,
      @Nullable Host observer) {
    // Before the writes, which may take the operands' place.
    for (int i = 0; observer != null && i < outputs.size(); i++) {
      Cell result = results.get(i);
      if (result != null
          && Overflow.happened(
              result.array,
              () -> step.reads().stream().map(input -> replica.read(input).array).toList())) {
        observer.overflowed(step.origin(), requireNonNull(outputs.get(i)).name());
      }
    }
    for (int i = 0; i < outputs.size(); i++) {
      Buffer output = outputs.get(i);
      Cell result = results.get(i);
      if (output != null && result != null) {
        write(replica, output, result);
        if (observer != null) {
          observer.computed(step.origin(), output.name(), result.array);
        }
      }
    }
  }

  private void write(Replica replica, Buffer buffer, Cell cell) {
    if (buffer.alias() instanceof Buffer.Alias.Overwrites(int owner)) {
      replica.write(owner, null);
      views.getOrDefault(owner, List.of()).forEach(view -> replica.write(view, null));
    }
    replica.write(buffer.id(), cell);
  }

  private void move(Origin origin, Move<Buffer> move, int index, Host host) {
    Replica replica = replicas.get(index);
    Buffer onChip = move.onChip();
    // The ranks of a group get the same inputs and have the same anchors.
    int rank = index % program.machine().tensorParallel();
    int stream = index / program.machine().tensorParallel();
    switch (move) {
      case Move.FromHost<Buffer> _ when rank > 0 ->
          write(replica, onChip, replicas.get(index - rank).read(onChip).share());
      case Move.ToHost<Buffer> _ when rank > 0 -> {}
      case Move.FromHost<Buffer> input -> {
        NdArray given = host.next(input.stream(), stream);
        Cell converted = pool.copyOf(given, onChip.info().type());
        if (Overflow.happened(converted.array, () -> List.of(given))) {
          host.overflowed(origin, input.stream());
        }
        write(replica, onChip, converted);
      }
      case Move.ToHost<Buffer> anchor ->
          host.receive(anchor.stream(), stream, replica.read(onChip).array, anchor.microBatches());
      case Move.Load<Buffer> load -> write(replica, onChip, replica.read(load.remote()).share());
      case Move.Store<Buffer> store -> write(replica, store.remote(), replica.read(onChip).share());
    }
  }

  private void collective(Step.Collective step, List<Integer> members) {
    List<NdArray> parts =
        members.stream().map(member -> replicas.get(member).read(step.input()).array).toList();
    Cell whole;
    if (step.kind() == CollectiveKind.ALL_GATHER) {
      whole = pool.allocate(step.output().info());
      Shards.join(parts, whole.array);
    } else {
      whole = replicas.get(members.getFirst()).read(step.input()).share();
      for (NdArray part : parts.subList(1, parts.size())) {
        Cell sum = evaluation.sum(whole.array, part);
        whole.release();
        whole = sum;
      }
    }
    for (int r = 0; r < members.size(); r++) {
      write(
          replicas.get(members.get(r)),
          step.output(),
          step.kind() == CollectiveKind.REDUCE_SCATTER
              ? Shards.cut(pool, whole.array, step.output().info(), r)
              : whole.share());
    }
    whole.release();
  }

  /** Only copies and host steps reach beyond the tiles that they run on. */
  private static void checkResidence(Step.Leaf step) {
    if (step instanceof Step.Copy || step instanceof Step.OnHost) {
      return;
    }
    Home here = step.placement().home();
    for (List<Buffer> buffers : List.of(step.reads(), step.writes())) {
      for (Buffer buffer : buffers) {
        if (!buffer.home().equals(here)
            && (buffer.home() instanceof Home.OnChip || !(step instanceof Step.Transfer))) {
          throw new ExecutionFault(
              "'"
                  + step.origin().label()
                  + "' runs at "
                  + here
                  + ", but '"
                  + buffer.name()
                  + "' is at "
                  + buffer.home());
        }
      }
    }
  }

  private boolean holds(Buffer condition) {
    List<Boolean> answers =
        replicas.stream()
            .map(replica -> replica.read(condition).array.getLong(0) != 0)
            .distinct()
            .toList();
    if (answers.size() > 1) {
      throw new ModelException(
          "The replicas disagree on the condition '" + condition.name() + "'",
          "All replicas must take the same path.");
    }
    return answers.getFirst();
  }

  private static void checkCancelled() {
    if (Thread.currentThread().isInterrupted()) {
      throw new CancellationException("the run was cancelled");
    }
  }

  @Override
  public void close() {
    evaluation.close();
    pool.close();
  }
}
