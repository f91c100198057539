package dev.tilewright.compiler.decoder;

import dev.tilewright.compiler.Compiler;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.Uncounted;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.tile.MemoryCategory;
import dev.tilewright.onnx.model.ModelException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Answers a {@link Sizing.Request} by profiling. Interrupting the thread cancels it. */
public final class Sizer {
  /** Four racks, the largest system that was sold. */
  static final int MOST_IPUS = 256;

  /** A larger group has more than one box of IPUs to cross for every layer. */
  private static final int LARGEST_GROUP = 16;

  /** What the planners are held to when their usual share of memory does not fit. */
  private static final double TIGHT_PROPORTION = 0.15;

  private static final long USUAL_CONTEXT = 1024;
  private static final long USUAL_PROMPT = 128;

  /** The longest context is found to about this share of itself. */
  private static final int CONTEXT_PRECISION = 32;

  private final Decoder decoder;
  private final Settings base;
  private final Sizing.Request request;
  private final Map<Settings, Sizing.Point> known = new HashMap<>();

  private Sizer(Decoder decoder, Settings given, Sizing.Request request) {
    this.decoder = decoder;
    this.request = request;
    if (given.isTraining()) {
      throw new SettingsException("a decoder is sized for inference; unset loss");
    }
    // Each micro-batch of a pipeline would need a cache of its own.
    base =
        given
            .without(PlacementOptions.PIPELINING.key())
            .without(FlowOptions.BATCHES_PER_STEP.key());
  }

  /** The batch and length that the settings describe, or else usual ones. */
  public static Sizing.Request usualRequest(Decoder decoder, Settings settings) {
    Optional<Decoder.Step> step =
        decoder.stepOf(settings).filter(given -> given.past() + given.tokens() > 1);
    long context =
        Math.max(
            2,
            step.map(given -> given.past() + given.tokens())
                .orElse(Math.min(USUAL_CONTEXT, decoder.positions().orElse(USUAL_CONTEXT))));
    return new Sizing.Request(
        step.map(Decoder.Step::batch).orElse(decoder.fixedBatch().orElse(1)),
        context,
        Math.min(USUAL_PROMPT, context));
  }

  /**
   * Sizes a decoder on the settings' IPUs, or on the fewest that hold it if they name no number.
   *
   * @param early is told the answers before the curve is drawn up
   */
  public static Sizing size(
      Decoder decoder, Settings settings, Sizing.Request request, Consumer<Sizing> early) {
    if (request.batch() != decoder.fixedBatch().orElse(request.batch())) {
      throw new SettingsException(
          "the model was exported for a batch of "
              + decoder.fixedBatch().orElseThrow()
              + " and takes no other");
    }
    if (request.context() > decoder.positions().orElse(Long.MAX_VALUE)) {
      throw new SettingsException(
          "the model knows only "
              + decoder.positions().orElseThrow()
              + " positions, fewer than the context of "
              + request.context());
    }
    return new Sizer(decoder, settings, request).size(early);
  }

  private Sizing size(Consumer<Sizing> early) {
    Optional<Sizing.Point> fewest = fewest();
    Sizing.Point chosen = chosen(fewest);
    List<Sizing.Point> alternatives =
        groupsOf(chosen.ipus() / replicas())
            .filter(group -> group != chosen.tensorParallel())
            .mapToObj(group -> arranged(chosen.ipus(), group))
            .flatMap(Optional::stream)
            .toList();
    Optional<Sizing.Point> fourBit =
        FourBitWeights.of(decoder.model())
            .flatMap(model -> new Sizer(decoder.with(model), base, request).fewest());
    Optional<Sizing.FirstToken> firstToken = firstToken(chosen.settings());
    long longest = longestContext(chosen);
    Function<List<Sizing.Point>, Sizing> with =
        curve ->
            new Sizing(
                request,
                chosen,
                fewest,
                alternatives,
                fourBit,
                firstToken,
                longest,
                longest == decoder.positions().orElse(-1),
                curve);
    early.accept(with.apply(List.of()));
    return with.apply(curve(chosen.settings(), longest));
  }

  private Sizing.Point chosen(Optional<Sizing.Point> fewest) {
    boolean placed =
        decoder.model().graph().nodes().stream()
            .anyMatch(
                node ->
                    node.annotations().ipu().isPresent()
                        || node.annotations().executionPhase().isPresent());
    Optional<Integer> ipus = base.find(DeviceOptions.IPUS);
    Optional<Integer> group = base.find(PlacementOptions.TENSOR_PARALLEL);
    if (placed
        || base.find(PlacementOptions.VIRTUAL_GRAPH_MODE)
            .filter(mode -> mode != Choices.VirtualGraphMode.AUTO)
            .isPresent()) {
      return decode(base, request.batch(), request.context());
    }
    if (ipus.isPresent()) {
      return fastest(
              ipus.get(),
              group.map(IntStream::of).orElseGet(() -> groupsOf(ipus.get() / replicas())))
          .orElseGet(
              () ->
                  decode(spread(ipus.get(), group.orElse(1)), request.batch(), request.context()));
    }
    return group
        .flatMap(
            size -> fewest(each -> each % size == 0 ? IntStream.of(size) : IntStream.empty(), size))
        .or(() -> fewest)
        .orElseGet(() -> decode(base, request.batch(), request.context()));
  }

  private Optional<Sizing.Point> fewest() {
    return fewest(Sizer::groupsOf, 1);
  }

  /** IPUs are acquired in powers of two. Fewer than the weights alone would fill are not tried. */
  private Optional<Sizing.Point> fewest(IntFunction<IntStream> groups, int least) {
    Sizing.Point alone = decode(spread(replicas(), 1), request.batch(), request.context());
    double needed =
        (double) (alone.weightBytes() + alone.cacheBytes()) / (double) alone.capacityBytes();
    for (int each = least; each * replicas() <= MOST_IPUS; each *= 2) {
      Optional<Sizing.Point> best =
          each < needed ? Optional.empty() : fastest(each * replicas(), groups.apply(each));
      if (best.isPresent()) {
        return best;
      }
    }
    return Optional.empty();
  }

  private Optional<Sizing.Point> fastest(int ipus, IntStream groups) {
    return groups
        .mapToObj(group -> arranged(ipus, group))
        .flatMap(Optional::stream)
        .filter(Sizing.Point::fits)
        .max(Comparator.comparingDouble(Sizing.Point::tokensPerSecond));
  }

  private static IntStream groupsOf(int ipusOfReplica) {
    return IntStream.iterate(
        1, group -> group <= LARGEST_GROUP && ipusOfReplica % group == 0, group -> 2 * group);
  }

  /** Empty where the graph cannot be spread so, as when it has too few ops. */
  private Optional<Sizing.Point> arranged(int ipus, int group) {
    Settings settings = spread(ipus, group);
    try {
      Sizing.Point usual = decode(settings, request.batch(), request.context());
      boolean settled =
          usual.fits() || base.find(PlanningOptions.AVAILABLE_MEMORY_PROPORTION).isPresent();
      return Optional.of(
          settled
              ? usual
              : decode(
                  settings.with(PlanningOptions.AVAILABLE_MEMORY_PROPORTION, TIGHT_PROPORTION),
                  request.batch(),
                  request.context()));
    } catch (SettingsException | ModelException refused) {
      return Optional.empty();
    }
  }

  private Settings spread(int ipus, int group) {
    Settings settings =
        base.without(PlacementOptions.SPLIT_RATIOS.key())
            .without(PhaseOptions.PHASES.key())
            .with(DeviceOptions.IPUS, ipus)
            .with(PlacementOptions.VIRTUAL_GRAPH_MODE, Choices.VirtualGraphMode.AUTO);
    // A call copies its layer's weights, which costs a decoder more than the code that it saves.
    settings = settings.with(CodeOptions.OUTLINING, base.find(CodeOptions.OUTLINING).orElse(false));
    return group == 1
        ? settings.without(PlacementOptions.TENSOR_PARALLEL.key())
        : settings.with(PlacementOptions.TENSOR_PARALLEL, group);
  }

  private int replicas() {
    return base.get(PlacementOptions.REPLICAS);
  }

  /** Pieces are timed as the last, which sees the longest cache. */
  private Optional<Sizing.FirstToken> firstToken(Settings arrangement) {
    for (long piece = decoder.takesPrompts() ? request.prompt() : 1;
        ;
        piece = Math.ceilDiv(piece, 2)) {
      Settings settings =
          decoder.settingsFor(
              new Decoder.Step(
                  request.batch(),
                  piece,
                  Math.max(decoder.takesPrompts() ? 0 : 1, request.prompt() - piece)),
              arrangement);
      Profile profile = profile(settings);
      long pieces = Math.ceilDiv(request.prompt(), piece);
      if (profile.fits() || piece == 1) {
        return Optional.of(
                new Sizing.FirstToken((double) pieces * profile.seconds(), pieces, settings))
            .filter(_ -> profile.fits());
      }
    }
  }

  private long longestContext(Sizing.Point chosen) {
    LongPredicate fits = context -> decode(chosen.settings(), request.batch(), context).fits();
    long limit = Math.min(decoder.positions().orElse(Long.MAX_VALUE), Sizing.Request.MOST_TOKENS);
    long low = chosen.fits() ? request.context() : 2;
    if (!fits.test(low)) {
      return 0;
    }
    long high = chosen.fits() ? low : request.context();
    while (fits.test(high)) {
      if (high == limit) {
        return limit;
      }
      low = high;
      high = Math.min(limit, 4 * high);
    }
    while (high - low > Math.max(1, low / CONTEXT_PRECISION)) {
      long middle = (low + high) / 2;
      if (fits.test(middle)) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** A batch's line ends at the first length that does not fit. */
  private List<Sizing.Point> curve(Settings arrangement, long longest) {
    long limit = decoder.positions().orElse(Sizing.Request.MOST_TOKENS);
    long[] contexts =
        LongStream.of(
                request.context() / 16,
                request.context() / 4,
                request.context(),
                Math.min(limit, 4 * request.context()),
                longest)
            .filter(context -> context >= 2)
            .distinct()
            .sorted()
            .toArray();
    List<Sizing.Point> points = new ArrayList<>();
    for (long batch :
        decoder.fixedBatch().isPresent()
            ? new long[] {request.batch()}
            : LongStream.of(1, 4, 16, request.batch()).distinct().sorted().toArray()) {
      for (long context : contexts) {
        points.add(decode(arrangement, batch, context));
        if (!points.getLast().fits()) {
          break;
        }
      }
    }
    return points;
  }

  private Sizing.Point decode(Settings arrangement, long batch, long context) {
    return known.computeIfAbsent(
        decoder.settingsFor(Decoder.Step.decode(batch, context), arrangement),
        settings -> {
          Profile profile = profile(settings);
          MemoryProfile memory = profile.memory();
          long weights = memory.totalBytes(MemoryCategory.WEIGHTS);
          long cache = memory.totalBytes(MemoryCategory.CARRIED_STATE);
          Profile.Run run = profile.run();
          return new Sizing.Point(
              settings,
              batch,
              context,
              run.ipus(),
              profile.tensorParallel(),
              profile.fits(),
              (double) (batch * run.replicas()) / profile.seconds(),
              profile.cycles(),
              weights,
              cache,
              memory.totalBytes() - weights - cache,
              (long) run.ipus() * profile.target().tilesPerIpu() * profile.target().bytesPerTile());
        });
  }

  private Profile profile(Settings settings) {
    Profile profile = Compiler.compile(decoder.model(), settings).profile();
    if (!profile.uncounted().isEmpty()) {
      Uncounted gap = profile.uncounted().getFirst();
      throw new ModelException(
          "The decoder cannot be sized, because not all of it is counted: "
              + String.join(", ", gap.names()),
          gap.remedy());
    }
    return profile;
  }
}
