package dev.tilewright.profiler.measured;

import dev.tilewright.device.profile.CycleSplit;
import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.OpProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.ProgramNode;
import dev.tilewright.device.profile.Span;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.device.target.Target;
import dev.tilewright.device.target.Targets;
import dev.tilewright.device.tile.MemoryCategory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A profile as a reader fills it in. Every part is absent until it is given. */
final class Measurement {
  private static final int MOST_IPUS = 1024;

  final List<String> notes = new ArrayList<>();
  private final Set<ProfilePart> absent = EnumSet.allOf(ProfilePart.class);
  private Target target = Targets.MK2;
  private Profile.Run run = new Profile.Run(1, 1, 0, 1, 1);
  private CycleSplit cycles = CycleSplit.ZERO;
  private MemoryProfile memory =
      new MemoryProfile(
          List.of(),
          List.of(),
          List.of(),
          0,
          Optional.of(new MemoryProfile.Totals(0, Map.of(), 0, 0)));

  void has(ProfilePart... parts) {
    Stream.of(parts).forEach(absent::remove);
  }

  /**
   * Poplar gives the sizes and the clock; the other constants are those of the nearest chip that we
   * know.
   */
  void target(long ipus, long replicas, long tilesPerIpu, long bytesPerTile, long clockHz) {
    if (ipus < 1
        || ipus > MOST_IPUS
        || tilesPerIpu < 1
        || tilesPerIpu > Target.MAX_TILES
        || bytesPerTile < 1
        || clockHz < 1) {
      throw new Malformed(
          "its target has "
              + ipus
              + " IPUs of "
              + tilesPerIpu
              + " tiles, with "
              + bytesPerTile
              + " bytes each, at "
              + clockHz
              + " Hz");
    }
    Target like =
        Stream.of(Targets.MK1, Targets.MK2, Targets.BOW, Targets.C600)
            .min(
                Comparator.<Target>comparingLong(
                        known -> Math.abs(known.bytesPerTile() - bytesPerTile))
                    .thenComparingLong(known -> Math.abs(known.clockHz() - clockHz)))
            .orElseThrow();
    target =
        new Target(
            like.name(),
            like.architecture(),
            (int) tilesPerIpu,
            bytesPerTile,
            clockHz,
            like.workers(),
            like.matrixUnit(),
            like.exchange(),
            like.links(),
            like.memory(),
            like.code(),
            like.rates(),
            like.vertices(),
            false);
    run =
        new Profile.Run(
            (int) ipus, replicas >= 1 && ipus % replicas == 0 ? (int) replicas : 1, 0, 1, 1);
    has(ProfilePart.TARGET);
  }

  void cycles(long total) {
    cycles = new CycleSplit(total, 0, 0, 0, 0);
    has(ProfilePart.CYCLES);
  }

  void cycles(CycleSplit split) {
    cycles = split;
    has(ProfilePart.CYCLES, ProfilePart.CYCLE_SPLIT);
  }

  void memory(MemoryProfile measured) {
    memory = measured;
    has(ProfilePart.MEMORY);
  }

  void hasCategories() {
    has(ProfilePart.CATEGORIES);
    notes.add(
        "Poplar does not tell weights from activations: its variables are shown as activations, and its constants as weights.");
  }

  Profile profile(List<OpProfile> ops, List<StepProfile> steps, List<Span> timeline) {
    if (absent.containsAll(Set.of(ProfilePart.TARGET, ProfilePart.CYCLES, ProfilePart.MEMORY))) {
      throw new Malformed("it has no Target, Memory Usage or Execution figures");
    }
    var program =
        new ProgramNode.Group(
            "Program",
            1,
            IntStream.range(0, steps.size()).<ProgramNode>mapToObj(ProgramNode.Leaf::new).toList());
    return new Profile(
        Profile.Source.MEASURED,
        target,
        run,
        cycles,
        memory,
        ops,
        steps,
        program,
        timeline,
        List.of(),
        List.of(),
        List.of(),
        notes,
        absent);
  }

  /** Our category for one of Poplar's, in the spelling of either libpva or the summary. */
  static Optional<MemoryCategory> categoryOf(String name) {
    String word = name.toLowerCase(Locale.ROOT).replace(" ", "").replaceFirst("s$", "");
    return Optional.ofNullable(
        switch (word) {
          case "stack" -> MemoryCategory.STACK;
          case "controlcode",
              "controlid",
              "controltable",
              "sharedcodestorage",
              "instrumentationresult" ->
              MemoryCategory.CONTROL_CODE;
          case "vertexcode" -> MemoryCategory.VERTEX_CODE;
          case "internalexchangecode",
              "globalexchangecode",
              "hostexchangecode",
              "hostexchangepacketheader",
              "globalexchangepacketheader" ->
              MemoryCategory.EXCHANGE_CODE;
          case "vertexinstance",
              "vertexinstancestate",
              "vertexfielddata",
              "vectorlistdescriptor",
              "copydescriptor",
              "shareddatastorage" ->
              MemoryCategory.VERTEX_STATE;
          case "constant" -> MemoryCategory.WEIGHTS;
          case "variable" -> MemoryCategory.ACTIVATIONS;
          case "message", "hostmessage" -> MemoryCategory.MESSAGES;
          case "rearrangement", "outputedge" -> MemoryCategory.TEMPORARIES;
          default -> null;
        });
  }
}
