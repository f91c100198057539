package dev.tilewright.device.poplar;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.poplar.SharedTensors.Slot;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.Shape;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One PopART session in a child process. Tensors cross in the types that PopART gives them, which
 * are narrower than the model's where those have 64 bits.
 */
public final class PopartProcess implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(PopartProcess.class.getName());
  private static final String MODEL_FILE = "model.onnx";
  private static final Pattern TOTAL_CYCLES =
      Pattern.compile("(?m)^\\s*Total cycles:\\s*(\\d[\\d,]*)");

  private final SessionPlan plan;
  private final Scratch scratch;
  private final Child child;
  private final Map<String, TensorInfo> infos = new HashMap<>();
  private final IdentityHashMap<NdArray, Slot> allocated = new IdentityHashMap<>();

  private PopartProcess(SessionPlan plan, Scratch scratch, Child child) {
    this.plan = plan;
    this.scratch = scratch;
    this.child = child;
  }

  /**
   * Attaches to a device, compiles a model at opset 11 and loads its weights.
   *
   * @throws PoplarException when any of that fails
   */
  public static PopartProcess open(Bridge bridge, Model exported, SessionPlan plan) {
    var scratch = new Scratch();
    Child child = null;
    try {
      // A file rather than bytes, since one message cannot hold more than 2 GiB of weights.
      ModelWriter.write(exported, scratch.path().resolve(MODEL_FILE));
      child = bridge.start(scratch.path());
      child.call(Message.of(Message.Verb.OPEN, MODEL_FILE).with(plan.statements()));
      var process = new PopartProcess(plan, scratch, child);
      process.setRandomSeed(plan.seed());
      return process;
    } catch (RuntimeException failure) {
      if (child != null) {
        child.close();
      }
      scratch.close();
      throw failure;
    }
  }

  /** One micro-batch of a tensor, as PopART has it. */
  public TensorInfo info(String tensor) {
    return infos.computeIfAbsent(
        tensor,
        _ -> {
          List<String> words = child.call(Message.of(Message.Verb.DESCRIBE, tensor));
          return TensorInfo.of(
              SharedTensors.typeNamed(words.getFirst()),
              words.stream().skip(1).mapToLong(Long::parseLong).toArray());
        });
  }

  /** Zeros in PopART's type for an input, in a file that lasts until this is closed. */
  public NdArray allocate(String input, Shape shape) {
    Slot slot =
        new SharedTensors(scratch.path(), List.of(info(input).withShape(shape))).slots().getFirst();
    allocated.put(slot.array(), slot);
    return slot.array();
  }

  /** Whether an array came from {@link #allocate}, and has PopART's type for a tensor. */
  public boolean readsInPlace(String tensor, NdArray values) {
    return allocated.containsKey(values) && values.type() == info(tensor).type();
  }

  /**
   * Runs one step, and returns anchors of the given shapes in the memory that PopART wrote them to.
   */
  public Map<String, NdArray> run(Map<String, NdArray> inputs, Map<String, Shape> anchors) {
    if (!plan.countsCycles()) {
      // Poplar's profile adds runs up until it is reset.
      summary(true);
    }
    return exchange(Message.Verb.RUN, inputs, anchors);
  }

  public Map<String, NdArray> readWeights(Collection<String> names) {
    Map<String, Shape> shapes = new LinkedHashMap<>();
    names.forEach(name -> shapes.put(name, info(name).shape()));
    return exchange(Message.Verb.READ_WEIGHTS, Map.of(), shapes);
  }

  /**
   * Replaces some weights. PopART sends all of them to the device, from copies that training does
   * not update, so the rest are read and written back.
   *
   * @param all the name of every weight and of all optimiser state
   */
  public void writeWeights(Map<String, NdArray> weights, Collection<String> all) {
    Map<String, NdArray> complete =
        readWeights(all.stream().filter(name -> !weights.containsKey(name)).toList());
    complete.putAll(weights);
    exchange(Message.Verb.WRITE_WEIGHTS, complete, Map.of());
  }

  private Map<String, NdArray> exchange(
      Message.Verb verb, Map<String, NdArray> given, Map<String, Shape> wanted) {
    List<TensorInfo> layout = new ArrayList<>();
    given.forEach(
        (name, values) -> {
          if (!readsInPlace(name, values)) {
            layout.add(info(name).withShape(values.shape()));
          }
        });
    wanted.forEach((name, shape) -> layout.add(info(name).withShape(shape)));
    try (var shared = new SharedTensors(scratch.path(), layout)) {
      Iterator<Slot> free = shared.slots().iterator();
      List<List<String>> rows = new ArrayList<>();
      given.forEach(
          (name, values) -> {
            Slot slot =
                readsInPlace(name, values)
                    ? requireNonNull(allocated.get(values))
                    : filled(free.next(), requireFits(name, values));
            rows.add(slot.row(name));
          });
      Map<String, NdArray> results = new LinkedHashMap<>();
      for (String name : wanted.keySet()) {
        Slot slot = free.next();
        rows.add(slot.row(name));
        results.put(name, slot.array());
      }
      child.call(Message.of(verb, given.size()).with(rows));
      return results;
    }
  }

  private static Slot filled(Slot slot, NdArray values) {
    NdArray narrow = values.cast(slot.array().type());
    for (long i = 0;
        values.type().isInteger() && values.type() != narrow.type() && i < values.size();
        i++) {
      if (narrow.getLong(i) != values.getLong(i)) {
        throw new ModelException(
            "An IPU's integers have 32 bits, which cannot hold the input's " + values.getLong(i),
            "");
      }
    }
    slot.array().data().copyFrom(narrow.data());
    return slot;
  }

  private NdArray requireFits(String name, NdArray values) {
    ElementType narrow = info(name).type();
    if (values.type().isInteger() && narrow.bits() < values.type().bits()) {
      long least = narrow.isSignedInteger() ? -(1L << (narrow.bits() - 1)) : 0;
      for (long i = 0; i < values.size(); i++) {
        long value = values.getLong(i);
        if (value < least || value >= least + (1L << narrow.bits())) {
          throw new ModelException(
              "'" + name + "' holds " + value + ", which does not fit the IPU's " + narrow.label(),
              "");
        }
      }
    }
    return values;
  }

  public void setRandomSeed(long seed) {
    child.call(Message.of(Message.Verb.SET_RANDOM_SEED, seed));
  }

  /** The cycles of the latest run: from the chip's counter, or else from Poplar's profile. */
  public long cycleCount() {
    if (plan.countsCycles()) {
      return Long.parseLong(child.call(Message.of(Message.Verb.CYCLE_COUNT)).getFirst());
    }
    Matcher total = TOTAL_CYCLES.matcher(summary(false).orElse(""));
    if (!total.find()) {
      throw new PoplarException(
          PoplarException.Kind.FAILED,
          "Poplar's profile has no cycle count. Set engineOptions.autoReport.all = true.");
    }
    return Long.parseLong(total.group(1).replace(",", ""));
  }

  /**
   * Poplar's reports, the fullest first: a {@code profile.pop} if it wrote one, then its text
   * summary.
   */
  public List<Path> reports() {
    Path summary = scratch.path().resolve("summary.txt");
    Optional<String> text = summary(false);
    String folder =
        plan.maps()
            .getOrDefault("engineOptions", Map.of())
            .getOrDefault(SessionPlan.REPORT_KEY, SessionPlan.REPORT_FOLDER);
    try {
      if (text.isPresent()) {
        Files.writeString(summary, text.get());
      }
    } catch (IOException e) {
      throw ModelException.cannot("write", summary, e);
    }
    Path full =
        scratch
            .path()
            .resolve(folder)
            .resolve(plan.training().isPresent() ? "training" : "inference", "profile.pop");
    List<Path> found = Stream.of(full, summary).filter(Files::isRegularFile).toList();
    if (found.isEmpty()) {
      throw new PoplarException(
          PoplarException.Kind.FAILED,
          "Poplar made no report. Set engineOptions.autoReport.all = true, and leave"
              + " POPART_CACHE_DIR unset, since a cached executable has none.");
    }
    return found;
  }

  /** PopART refuses a summary when profiling is off, or the executable came from its cache. */
  private Optional<String> summary(boolean reset) {
    try {
      return Optional.of(child.call(Message.of(Message.Verb.SUMMARY, reset)).getFirst());
    } catch (PoplarException failure) {
      if (failure.kind() != PoplarException.Kind.FAILED) {
        throw failure;
      }
      LOG.log(System.Logger.Level.DEBUG, "Poplar has no summary", failure);
      return Optional.empty();
    }
  }

  @Override
  public void close() {
    child.close();
    allocated.clear();
    scratch.close();
  }
}
