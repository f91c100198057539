package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.MemoryProfile;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.text.Verdicts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** Tells what is in a tile's memory, with links that lead from the tile to a node. */
public final class MemoryStory {
  /** How many tensors are worth listing one by one. */
  public static final int MOST_LISTED = 60;

  private MemoryStory() {}

  public static Destination.Tile worstTile(Profile profile) {
    int ipu = profile.memory().fullestIpu();
    return new Destination.Tile(ipu, profile.memory().ipus().get(ipu).bytes().maxTile());
  }

  /** A tile at its peak. Listing its {@code tensors} takes too long for a tooltip. */
  public static Details of(Subject subject, Destination.Tile at, boolean tensors) {
    Profile profile = subject.profile();
    MemoryProfile.Ipu ipu = profile.memory().ipus().get(at.ipu());
    int tile = at.tile();
    long bytes = ipu.bytes().get(tile);
    long excess = profile.hasCapacity() ? bytes - profile.target().bytesPerTile() : 0;
    var story =
        Details.titled(
            "IPU %s, %s %s: %s%s"
                .formatted(
                    at.ipu(),
                    tile >= profile.computeTiles() ? "IO tile" : "tile",
                    tile,
                    Units.bytes(bytes),
                    excess > 0 ? ", " + Units.bytes(excess) + " over" : ""));
    int point = (int) ipu.peakPoint().get(tile) - 1;
    profile
        .memory()
        .peakStep(at.ipu(), tile)
        .ifPresent(
            step -> {
              int op = profile.steps().get(step).op();
              story
                  .about(List.of(op))
                  .link(
                      "Peaks at " + Verdicts.name(profile.ops().get(op)),
                      new Destination.Moment(at, point));
            });
    pinnedBytes(subject, at)
        .ifPresent(before -> story.say(Comparison.sentence(before, bytes, Units::bytes)));
    if (profile.has(ProfilePart.LIVENESS)) {
      story.say(
          Units.bytes(ipu.alwaysLive().get(tile))
              + " always live"
              + (profile.has(ProfilePart.GAPS)
                  ? "; gaps add " + Units.bytes(ipu.gaps().get(tile))
                  : ""));
    }
    if (profile.has(ProfilePart.CATEGORIES)) {
      story.say(
          ipu.byCategory().entrySet().stream()
              .filter(category -> category.getValue().get(tile) > 0)
              .sorted(Comparator.comparingLong(category -> -category.getValue().get(tile)))
              .map(
                  category ->
                      category.getKey().label() + " " + Units.bytes(category.getValue().get(tile)))
              .collect(Collectors.joining(", ")));
    }
    if (tensors && profile.has(ProfilePart.VARIABLES)) {
      story.add(rows(profile, new Liveness(profile, at.ipu(), OptionalInt.of(tile)), point));
    }
    return story.build();
  }

  /** The bytes of the same tile in the pinned profile, if that has such a tile. */
  public static OptionalLong pinnedBytes(Subject subject, Destination.Tile at) {
    Profile before =
        subject.comparing(ProfilePart.TILE_MEMORY).map(Comparison::before).orElse(null);
    return before == null
            || at.ipu() >= before.memory().ipus().size()
            || at.tile() >= before.target().tilesPerIpu()
        ? OptionalLong.empty()
        : OptionalLong.of(before.memory().ipus().get(at.ipu()).bytes().get(at.tile()));
  }

  /** What is held at a point, the largest first. Scratch space leads to the op that needs it. */
  public static List<Details.Row> rows(Profile profile, Liveness liveness, int point) {
    List<Liveness.Holding> held = liveness.holdings(point);
    List<Details.Row> rows = new ArrayList<>();
    for (Liveness.Holding holding : held.subList(0, Math.min(MOST_LISTED, held.size()))) {
      String text = Units.bytes(holding.bytes()) + "  " + holding.name();
      if (holding.variable().isPresent()) {
        rows.add(
            new Details.Row(
                text + (holding.alwaysLive() ? " (always live)" : ""),
                Optional.of(new Destination.Tensor(holding.variable().getAsInt()))));
      } else {
        int op = profile.steps().get(profile.memory().liveness().get(point).step()).op();
        rows.add(
            new Details.Row(
                text + " of " + Verdicts.name(profile.ops().get(op)),
                Optional.of(Destination.op(op))));
      }
    }
    if (held.size() > MOST_LISTED) {
      long rest = held.stream().skip(MOST_LISTED).mapToLong(Liveness.Holding::bytes).sum();
      rows.add(
          new Details.Row(
              Units.bytes(rest)
                  + " in "
                  + Units.counted(held.size() - (long) MOST_LISTED, "smaller tensor"),
              Optional.empty()));
    }
    return rows;
  }

  /** The verdict, with the way to the worst tile. */
  public static Details overview(Subject subject) {
    Profile profile = subject.profile();
    Destination.Tile worst = worstTile(profile);
    var story =
        Details.titled(Verdicts.fit(profile) + ": " + Verdicts.largestTile(profile))
            .link("Worst tile: IPU " + worst.ipu() + ", tile " + worst.tile(), worst);
    subject
        .comparing(ProfilePart.MEMORY)
        .ifPresent(
            pinned ->
                story.say(
                    Comparison.sentence(
                        pinned.before().memory().maxTileBytes(),
                        profile.memory().maxTileBytes(),
                        Units::bytes)));
    Verdicts.overflow(profile).ifPresent(story::say);
    story.say(Units.bytes(profile.memory().totalBytes()) + " on all tiles, each at its own peak");
    if (profile.memory().remoteBytes() > 0) {
      story.say("Streaming memory: " + Units.bytes(profile.memory().remoteBytes()));
    }
    return story.build();
  }
}
