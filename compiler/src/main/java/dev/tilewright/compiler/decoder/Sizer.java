package dev.tilewright.compiler.decoder;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.settings.Choices;
import dev.tilewright.device.settings.CodeOptions;
import dev.tilewright.device.settings.DeviceOptions;
import dev.tilewright.device.settings.FlowOptions;
import dev.tilewright.device.settings.PhaseOptions;
import dev.tilewright.device.settings.PlacementOptions;
import dev.tilewright.device.settings.PlanningOptions;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.ModelException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Answers a {@link Sizing.Request} by profiling, several arrangements at once. Interrupting the
 * thread cancels it.
 */
public final class Sizer {
  /** Four racks, the largest system that was sold. */
  static final int MOST_IPUS = 256;

  /** A larger group has more than one box of IPUs to cross for every layer. */
  private static final int LARGEST_GROUP = 16;

  /** What the planners are held to when their usual share of memory does not fit. */
  private static final double TIGHT_PROPORTION = 0.15;

  /** A gain smaller than this is not worth a line of the answer. */
  private static final double NOTABLE = 1.02;

  private static final long USUAL_CONTEXT = 1024;
  private static final long USUAL_PROMPT = 128;

  /** The longest context is found to about this share of itself. */
  private static final int CONTEXT_PRECISION = 32;

  private final Decoder decoder;
  private final Settings base;
  private final Sizing.Request request;
  private final Trials trials;

  private Sizer(Decoder decoder, Settings given, Sizing.Request request) {
    this.decoder = decoder;
    this.request = request;
    trials = new Trials(decoder);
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
    Optional<Sizing.Point> fewest =
        fewest(1, ipus -> canFit(ipus) ? fastest(ipus, groupsOn(ipus)) : Optional.empty());
    Sizing.Point chosen = chosen(fewest);
    List<Sizing.Point> alternatives =
        arranged(
            chosen.ipus(),
            groupsOn(chosen.ipus()).filter(group -> group != chosen.tensorParallel()));
    Optional<Sizing.Point> withoutOutlining =
        Optional.of(chosen.settings())
            .filter(settings -> settings.find(CodeOptions.OUTLINING).isEmpty())
            .map(settings -> asked(settings.with(CodeOptions.OUTLINING, false)).point())
            .filter(
                point ->
                    point.fits() && point.tokensPerSecond() > NOTABLE * chosen.tokensPerSecond());
    Optional<Sizing.Point> fourBit =
        FourBitWeights.of(decoder.model())
            .map(model -> new Sizer(decoder.with(model), base, request))
            .flatMap(packed -> packed.fewest(1, packed::fastestFromTheTop));
    Optional<Sizing.FirstToken> firstToken = firstToken(chosen.settings());
    long longest = longestContext(chosen);
    Function<List<Sizing.Point>, Sizing> with =
        curve ->
            new Sizing(
                request,
                chosen,
                fewest,
                alternatives,
                withoutOutlining,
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
      return asked(base).point();
    }
    if (ipus.isPresent()) {
      return fastest(ipus.get(), group.map(IntStream::of).orElseGet(() -> groupsOn(ipus.get())))
          .orElseGet(() -> asked(spread(ipus.get(), group.orElse(1))).point());
    }
    return group
        .flatMap(size -> fewest(size, count -> fastest(count, IntStream.of(size))))
        .or(() -> fewest)
        .orElseGet(() -> asked(base).point());
  }

  /** IPUs are acquired in powers of two. Fewer than the weights alone would fill are not tried. */
  private Optional<Sizing.Point> fewest(int least, IntFunction<Optional<Sizing.Point>> bestOn) {
    Sizing.Point alone = asked(spread(replicas(), 1)).point();
    double needed =
        (double) (alone.weightBytes() + alone.cacheBytes()) / (double) alone.capacityBytes();
    for (int each = least; each * replicas() <= MOST_IPUS; each *= 2) {
      Optional<Sizing.Point> best =
          each < needed ? Optional.empty() : bestOn.apply(each * replicas());
      if (best.isPresent()) {
        return best;
      }
    }
    return Optional.empty();
  }

  /** Only the group that comes nearest to fitting is tried under tighter settings. */
  private boolean canFit(int ipus) {
    return IntStream.of(groupsOn(ipus).toArray())
        .parallel()
        .mapToObj(group -> attempt(spread(ipus, group)))
        .flatMap(Optional::stream)
        .filter(trial -> !trial.overfull())
        .max(Comparator.comparingLong(Trials.Trial::spare))
        .flatMap(nearest -> arranged(ipus, nearest.point().tensorParallel()))
        .filter(Sizing.Point::fits)
        .isPresent();
  }

  private Optional<Sizing.Point> fastest(int ipus, IntStream groups) {
    return arranged(ipus, groups).stream()
        .filter(Sizing.Point::fits)
        .max(Comparator.comparingDouble(Sizing.Point::tokensPerSecond));
  }

  /** Speed rises with the size of the group until the collectives win, so it has one peak. */
  private Optional<Sizing.Point> fastestFromTheTop(int ipus) {
    Sizing.Point best = null;
    for (int group = groupsOn(ipus).max().orElse(1); group >= 1; group /= 2) {
      Sizing.Point point = arranged(ipus, group).orElse(null);
      if (point != null && best != null && point.tokensPerSecond() < best.tokensPerSecond()) {
        break;
      }
      best = point != null && point.fits() ? point : best;
    }
    return Optional.ofNullable(best);
  }

  private IntStream groupsOn(int ipus) {
    return IntStream.iterate(
        1, group -> group <= LARGEST_GROUP && ipus / replicas() % group == 0, group -> 2 * group);
  }

  private List<Sizing.Point> arranged(int ipus, IntStream groups) {
    return IntStream.of(groups.toArray())
        .parallel()
        .mapToObj(group -> arranged(ipus, group))
        .flatMap(Optional::stream)
        .toList();
  }

  /**
   * Under the user's settings or, where those do not fit and leave it open, with less memory for
   * plans and then without the copies of weights that calls make.
   */
  private Optional<Sizing.Point> arranged(int ipus, int group) {
    Settings usual = spread(ipus, group);
    Settings tight =
        usual.with(
            PlanningOptions.AVAILABLE_MEMORY_PROPORTION,
            base.find(PlanningOptions.AVAILABLE_MEMORY_PROPORTION).orElse(TIGHT_PROPORTION));
    Settings inline =
        tight.with(CodeOptions.OUTLINING, base.find(CodeOptions.OUTLINING).orElse(false));
    return Stream.of(usual, tight, inline)
        .flatMap(settings -> attempt(settings).stream())
        .filter(trial -> trial.point().fits() || trial.overfull())
        .findFirst()
        .or(() -> attempt(usual))
        .map(Trials.Trial::point);
  }

  /** Empty where the graph cannot be spread so, as when it has too few ops. */
  private Optional<Trials.Trial> attempt(Settings arrangement) {
    try {
      return Optional.of(asked(arrangement));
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
      Profile profile = trials.profile(settings);
      long pieces = Math.ceilDiv(request.prompt(), piece);
      if (profile.fits() || piece == 1) {
        return Optional.of(
                new Sizing.FirstToken((double) pieces * profile.seconds(), pieces, settings))
            .filter(_ -> profile.fits());
      }
    }
  }

  /**
   * The fullest tile fills about evenly as the context grows, so each guess is where a line through
   * the two nearest trials says that it is full.
   */
  private long longestContext(Sizing.Point chosen) {
    LongFunction<Trials.Trial> at =
        context -> trials.decode(chosen.settings(), request.batch(), context);
    long limit = Math.min(decoder.positions().orElse(Long.MAX_VALUE), Sizing.Request.MOST_TOKENS);
    long low = chosen.fits() ? request.context() : 2;
    if (!at.apply(low).point().fits()) {
      return 0;
    }
    long high = request.context();
    while (at.apply(high).point().fits()) {
      if (high == limit) {
        return limit;
      }
      low = high;
      high = Math.min(limit, 8 * high);
    }
    for (int round = 1; high - low > Math.max(1, low / CONTEXT_PRECISION); round++) {
      long step = Math.max(1, low / CONTEXT_PRECISION);
      double spare = (double) at.apply(low).spare();
      // Plans change in jumps, which a line does not foresee, so every third guess halves the
      // range.
      double share = round % 3 == 0 ? 0.5 : spare / (spare - (double) at.apply(high).spare());
      long guess =
          Math.max(low + step, Math.min(high - step, low + (long) (share * (double) (high - low))));
      if (at.apply(guess).point().fits()) {
        low = guess;
      } else {
        high = guess;
      }
    }
    return low;
  }

  private List<Sizing.Point> curve(Settings arrangement, long longest) {
    long limit = decoder.positions().orElse(Sizing.Request.MOST_TOKENS);
    return (decoder.fixedBatch().isPresent()
            ? Stream.of(request.batch())
            : Stream.of(1L, 4L, 16L, request.batch()).distinct().sorted())
        .toList().parallelStream()
            .flatMap(
                batch ->
                    line(
                        arrangement,
                        batch,
                        request.context() / 8,
                        request.context(),
                        batch == request.batch() ? longest : Math.min(limit, 4 * request.context()))
                        .stream())
            .toList();
  }

  /** A batch's line ends at the first length that does not fit. */
  private List<Sizing.Point> line(Settings arrangement, long batch, long... contexts) {
    List<Sizing.Point> points = new ArrayList<>();
    for (long context : LongStream.of(contexts).distinct().sorted().toArray()) {
      if (context >= 2 && points.stream().allMatch(Sizing.Point::fits)) {
        points.add(trials.decode(arrangement, batch, context).point());
      }
    }
    // One point makes no line, so add the length at which the cache is as large as the request's.
    long alike = request.context() * request.batch() / batch;
    if (points.size() == 2
        && points.getFirst().context() < alike
        && alike < points.getLast().context()
        && !points.getLast().fits()) {
      points.add(1, trials.decode(arrangement, batch, alike).point());
      return points.get(1).fits() ? points : points.subList(0, 2);
    }
    return points;
  }

  /** The step of the request. */
  private Trials.Trial asked(Settings arrangement) {
    return trials.decode(arrangement, request.batch(), request.context());
  }
}
