package dev.tilewright.compiler.ir;

import dev.tilewright.device.program.DataFlow;
import dev.tilewright.device.program.Home;
import dev.tilewright.device.settings.AnchorType;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.TrainingOptions;
import dev.tilewright.onnx.model.Annotations;
import dev.tilewright.onnx.model.Attributes;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.model.Problem;
import dev.tilewright.onnx.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The model while the passes work on it: one flat list of ops, in an order that is always valid to
 * run.
 */
public final class Ir {
  /** Turns a tensor's name into that of its gradient. */
  public static final String GRADIENT_PREFIX = "Gradient___";

  /** Begins the name of a stashed tensor as a later pipeline stage gets it back. */
  public static final String RESTORED_PREFIX = "Restored___";

  private final Settings settings;
  private final Model model;
  private final Set<Problem> warnings = new LinkedHashSet<>();
  private final Set<Problem> ofEstimateOnly = new HashSet<>();

  private final Map<DataFlow.Input, Tensor> inputs = new LinkedHashMap<>();
  private final Map<String, AnchorType> anchors = new LinkedHashMap<>();
  private final Table<Tensor, Home> homes = new Table<>();

  private final List<Op> setup = new ArrayList<>();
  private final List<DataFlow.Input> carried = new ArrayList<>();
  private OpKind.Registry kinds = new OpKind.Registry();
  private Map<Annotations, Annotations> annotations = new ConcurrentHashMap<>();
  private Map<String, ElementType> hostTypes = Map.of();
  private Map<String, Tensor> named = new LinkedHashMap<>();

  /** Whether {@link #named} is also another IR's, and must be copied before it changes. */
  private boolean sharesNames;

  private List<Op> ops = List.of();
  private int tensorParallel = 1;

  public Ir(Model model, Settings settings) {
    this.model = model;
    this.settings = settings;
  }

  /**
   * An IR of its own with the same tensors, for a model and settings that import alike. This one
   * must not have been placed.
   */
  public Ir copy(Model changed, Settings changedSettings, UnaryOperator<Op> carry) {
    Ir copy = new Ir(changed, changedSettings);
    copy.warnings.addAll(warnings);
    copy.ofEstimateOnly.addAll(ofEstimateOnly);
    copy.kinds = kinds;
    copy.annotations = annotations;
    copy.named = named;
    copy.sharesNames = true;
    sharesNames = true;
    copy.inputs.putAll(inputs);
    copy.anchors.putAll(anchors);

    copy.hostTypes = hostTypes;
    setup.stream().map(carry).forEach(copy.setup::add);
    copy.carried.addAll(carried);
    copy.ops = ops.stream().map(carry).toList();
    copy.tensorParallel = tensorParallel;
    return copy;
  }

  public Model model() {
    return model;
  }

  public Settings settings() {
    return settings;
  }

  public List<Op> ops() {
    return ops;
  }

  /** The ops that pass a test, in order. */
  public List<Op> opsWhere(Predicate<Op> test) {
    List<Op> found = new ArrayList<>();
    for (Op op : ops) {
      if (test.test(op)) {
        found.add(op);
      }
    }
    return found;
  }

  public void setOps(List<Op> changed) {
    ops = Collections.unmodifiableList(changed);
  }

  /** The ops that compute constants when a session starts. */
  public List<Op> setup() {
    return Collections.unmodifiableList(setup);
  }

  public void addSetup(Op op) {
    setup.add(op);
  }

  /** The tensors that settings can name: those of the top graph, gradients and optimiser state. */
  public Map<String, Tensor> named() {
    return Collections.unmodifiableMap(named);
  }

  public void name(String name, Tensor tensor) {
    ownNames().put(name, tensor);
  }

  private Map<String, Tensor> ownNames() {
    named = sharesNames ? new LinkedHashMap<>(named) : named;
    sharesNames = false;
    return named;
  }

  /** Each input stream with the tensor that it fills. */
  public Map<DataFlow.Input, Tensor> inputs() {
    return Collections.unmodifiableMap(inputs);
  }

  /** The tensor that a stream fills. The stream is added if it is new. */
  public Tensor stream(DataFlow.Input input) {
    return inputs.computeIfAbsent(input, _ -> Tensor.activation(input.name(), input.info()));
  }

  /** Makes names and input streams follow a pass that has replaced tensors. */
  public void rebind(UnaryOperator<Tensor> replacement) {
    inputs.replaceAll((_, tensor) -> replacement.apply(tensor));
    ownNames().replaceAll((_, tensor) -> replacement.apply(tensor));
  }

  /** What a run returns. */
  public Map<String, AnchorType> anchors() {
    return Collections.unmodifiableMap(anchors);
  }

  public void anchor(String name, AnchorType type) {
    anchors.put(name, type);
  }

  public void unanchor(String name) {
    anchors.remove(name);
  }

  /** The inputs that stay on the device. */
  public List<DataFlow.Input> carried() {
    return List.copyOf(carried);
  }

  /** Ends an input's stream. */
  public void carry(DataFlow.Input input) {
    inputs.remove(input);
    carried.add(input);
  }

  /** The IPUs of a group, of which the ops are one's. */
  public int tensorParallel() {
    return tensorParallel;
  }

  public void setTensorParallel(int count) {
    tensorParallel = count;
  }

  /** A tensor's home, if it has been decided. */
  public @Nullable Home home(Tensor tensor) {
    return homes.get(tensor);
  }

  /** Gives a tensor a home unless it has one, and returns the one that it has. */
  public Home settle(Tensor tensor, Home home) {
    return homes.keepFirst(tensor, home);
  }

  /** One object for equal annotations, so that passes need look at few. */
  public Annotations shared(Annotations own) {
    return annotations.computeIfAbsent(own, _ -> own);
  }

  /** The different annotations that the ops have. */
  @SuppressWarnings("ReferenceEquality") // Neighbours mostly share theirs.
  public Set<Annotations> annotations() {
    Set<Annotations> distinct = new HashSet<>();
    Attributes last = null;
    for (Op op : ops) {
      if (op.context().annotations().attributes() != last) {
        last = op.context().annotations().attributes();
        distinct.add(op.context().annotations());
      }
    }
    return distinct;
  }

  public OpKind kindOf(Op op) {
    return op.kind(kinds);
  }

  /** By name, the tensors that the host sees in another type than the device's. */
  public Map<String, ElementType> hostTypes() {
    return Collections.unmodifiableMap(hostTypes);
  }

  /** Notes the present type of each named tensor as the one that the host goes on seeing. */
  public void keepHostTypes() {
    Map<String, ElementType> types = new HashMap<>(hostTypes);
    named.forEach((name, tensor) -> types.put(name, tensor.type()));
    hostTypes = types;
  }

  public List<Problem> warnings() {
    return List.copyOf(warnings);
  }

  public void warn(String message, String remedy, NodeId... nodes) {
    warnings.add(Problem.warning(message, remedy, nodes));
  }

  /** A warning that says nothing about what PopART would do with the model. */
  public void warnOfEstimate(String message, String remedy, NodeId... nodes) {
    warn(message, remedy, nodes);
    ofEstimateOnly.add(Problem.warning(message, remedy, nodes));
  }

  /** The warnings that concern PopART too. */
  public List<Problem> warningsForExport() {
    return warnings.stream().filter(warning -> !ofEstimateOnly.contains(warning)).toList();
  }

  /** The tensor to minimise, in training. */
  public Optional<Tensor> loss() {
    return settings.find(TrainingOptions.LOSS).map(named::get);
  }

  /**
   * The tensors that must exist whole: the loss, and those that are anchored or have an anchored
   * gradient.
   */
  public Set<Tensor> wanted() {
    Set<Tensor> wanted = new LinkedHashSet<>();
    for (String name : anchors.keySet()) {
      Tensor tensor = named.getOrDefault(name, named.get(withoutPrefix(name)));
      if (tensor != null) {
        wanted.add(tensor);
      }
    }
    loss().ifPresent(wanted::add);
    return wanted;
  }

  /** The tensor of the model that an anchor is the gradient or the restored form of, or else is. */
  public static String withoutPrefix(String name) {
    return Stream.of(GRADIENT_PREFIX, RESTORED_PREFIX)
        .filter(name::startsWith)
        .findFirst()
        .map(prefix -> name.substring(prefix.length()))
        .orElse(name);
  }

  /** The last op that writes each tensor. */
  public Table<Tensor, Op> producers() {
    Table<Tensor, Op> producers = new Table<>();
    for (Op op : ops) {
      for (Tensor tensor : op.writes()) {
        producers.put(tensor, op);
      }
    }
    return producers;
  }

  /** The index of the last op that reads each tensor; -1 for one that is never read. */
  public Tally<Tensor> lastReads() {
    Tally<Tensor> last = new Tally<>(-1);
    for (int i = 0; i < ops.size(); i++) {
      for (Tensor tensor : ops.get(i).reads()) {
        last.put(tensor, i);
      }
    }
    return last;
  }

  /** How many ops read each tensor. */
  public Tally<Tensor> readerCounts() {
    Tally<Tensor> counts = new Tally<>(0);
    for (Op op : ops) {
      for (Tensor tensor : op.reads()) {
        counts.increment(tensor);
      }
    }
    return counts;
  }
}
