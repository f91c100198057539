package dev.tilewright.profiler.analysis;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.profile.ProgramNode;
import dev.tilewright.device.profile.StepProfile;
import dev.tilewright.onnx.report.Units;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The program's tree with the cycles of each part. Rows are made only as they are opened. */
public final class ProgramOutline {
  private final Subject subject;

  /** A pipeline's cycles share their stages, so each subtree is added up once. */
  private final IdentityHashMap<ProgramNode, Long> lengths = new IdentityHashMap<>();

  /**
   * A step or a group.
   *
   * @param cycles the sum of its steps for one execution; steps that overlap count in full
   * @param pinned the same part of the pinned profile
   */
  public record Row(
      ProgramNode node,
      String label,
      Optional<StepProfile> step,
      long cycles,
      Optional<ProgramNode> pinned,
      Optional<Long> change) {}

  public ProgramOutline(Subject subject) {
    this.subject = subject;
  }

  public Row root() {
    return row(subject.profile().program(), comparison().map(known -> known.before().program()));
  }

  /** Groups are matched with the pinned profile's by their label, in order. */
  public List<Row> children(Row parent) {
    Map<String, Deque<ProgramNode>> pinned = new HashMap<>();
    for (ProgramNode node : parent.pinned().map(ProgramOutline::childrenOf).orElse(List.of())) {
      if (node instanceof ProgramNode.Group group) {
        pinned.computeIfAbsent(group.label(), _ -> new ArrayDeque<>()).add(group);
      }
    }
    List<Row> rows = new ArrayList<>();
    for (ProgramNode node : childrenOf(parent.node())) {
      rows.add(
          row(
              node,
              switch (node) {
                case ProgramNode.Group group ->
                    Optional.ofNullable(pinned.get(group.label())).map(Deque::poll);
                case ProgramNode.Leaf leaf ->
                    comparison()
                        .flatMap(known -> known.counterpartOfStep(leaf.step()))
                        .<ProgramNode>map(ProgramNode.Leaf::new);
              }));
    }
    return rows;
  }

  /** The ops that have a step in this part of the program. */
  public BitSet opsIn(ProgramNode node) {
    BitSet ops = new BitSet();
    Set<ProgramNode> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<ProgramNode> open = new ArrayDeque<>(List.of(node));
    while (!open.isEmpty()) {
      ProgramNode next = open.pop();
      if (next instanceof ProgramNode.Leaf leaf) {
        ops.set(subject.profile().steps().get(leaf.step()).op());
      } else if (seen.add(next)) {
        open.addAll(childrenOf(next));
      }
    }
    return ops;
  }

  private Optional<Comparison> comparison() {
    return subject.comparing(ProfilePart.OPS, ProfilePart.CYCLES);
  }

  private Row row(ProgramNode node, Optional<ProgramNode> pinned) {
    Profile profile = subject.profile();
    long cycles = length(node, profile);
    Optional<Long> change =
        comparison()
            .map(known -> cycles - pinned.map(old -> length(old, known.before())).orElse(0L));
    return switch (node) {
      case ProgramNode.Group group ->
          new Row(
              node,
              group.label() + (group.count() == 1 ? "" : " × " + Units.exact(group.count())),
              Optional.empty(),
              cycles,
              pinned,
              change);
      case ProgramNode.Leaf leaf -> {
        StepProfile step = profile.steps().get(leaf.step());
        yield new Row(node, step.name(), Optional.of(step), cycles, pinned, change);
      }
    };
  }

  private long length(ProgramNode node, Profile profile) {
    return switch (node) {
      case ProgramNode.Leaf leaf -> profile.steps().get(leaf.step()).work().cycles();
      case ProgramNode.Group group -> {
        Long known = lengths.get(group);
        if (known == null) {
          known =
              group.count()
                  * group.children().stream().mapToLong(child -> length(child, profile)).sum();
          lengths.put(group, known);
        }
        yield known;
      }
    };
  }

  private static List<ProgramNode> childrenOf(ProgramNode node) {
    return node instanceof ProgramNode.Group group ? group.children() : List.of();
  }
}
