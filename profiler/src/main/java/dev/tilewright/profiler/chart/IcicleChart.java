package dev.tilewright.profiler.chart;

import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.BlockTree;
import dev.tilewright.profiler.analysis.Destination;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.text.Verdicts;
import java.awt.Color;
import java.awt.Graphics2D;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A {@link BlockTree} as rows of boxes, each as wide as its share and above the boxes of its parts.
 */
public final class IcicleChart implements Chart {
  private static final double MARGIN = 8;
  private static final double LEGEND_HEIGHT = 24;
  private static final double MOST_ROW_HEIGHT = 44;
  private static final double STRIP_HEIGHT = 4;
  private static final double LEAST_SPAN = 1e-5;
  private static final int MOST_LISTED = 10;
  private static final int BRIEF_LETTERS = 3;

  /** The edges are shares of the whole. */
  private record Box(BlockTree block, int row, double from, double to) {}

  private final Subject subject;
  private final BlockTree.Measure measure;
  private final ChartTheme theme;
  private final BlockTree root;
  private final List<ChartTheme.Hue> hues;
  private final Map<List<String>, Long> pinned = new HashMap<>();
  private final List<Box> boxes = new ArrayList<>();
  private BitSet marked = new BitSet();
  private Optional<Box> current = Optional.empty();
  private double start;
  private double span = 1;
  private double plotWidth = 1;
  private double rowHeight = 1;

  public IcicleChart(
      Subject subject,
      BlockTree.Measure measure,
      Map<NodeId, List<String>> drawn,
      ChartTheme theme) {
    this.subject = subject;
    this.measure = measure;
    this.theme = theme;
    hues =
        measure == BlockTree.Measure.CYCLES
            ? List.of(
                ChartTheme.Hue.BLUE,
                ChartTheme.Hue.ORANGE,
                ChartTheme.Hue.PINK,
                ChartTheme.Hue.GREEN)
            : List.of(
                ChartTheme.Hue.BLUE,
                ChartTheme.Hue.PURPLE,
                ChartTheme.Hue.GREEN,
                ChartTheme.Hue.ORANGE);
    root = BlockTree.of(subject.profile(), measure, drawn);
    place(root, 0, 0);
    subject
        .comparing(
            ProfilePart.OPS,
            measure == BlockTree.Measure.CYCLES ? ProfilePart.CYCLE_SPLIT : ProfilePart.VARIABLES)
        .ifPresent(comparison -> remember(BlockTree.of(comparison.before(), measure, drawn)));
  }

  private void remember(BlockTree before) {
    pinned.put(before.path(), before.total());
    before.children().forEach(this::remember);
  }

  /** A block's total, and its change from the pinned profile if it has one. */
  private String amount(BlockTree block) {
    long before = pinned.getOrDefault(block.path(), block.total());
    return measure.format(block.total())
        + (before == block.total()
            ? ""
            : " (" + Units.change((double) before, (double) block.total()) + ")");
  }

  private double place(BlockTree block, int row, double from) {
    double to = from + (double) block.total() / Math.max(1, root.total());
    boxes.add(new Box(block, row, from, to));
    double next = from;
    for (BlockTree child : block.children()) {
      next = place(child, row + 1, next);
    }
    return to;
  }

  @Override
  public void paint(Graphics2D graphics, double width, double height) {
    var pen = new Pen(graphics, theme);
    pen.fill(theme.background(), 0, 0, width + 1, height + 1);
    plotWidth = Math.max(1, width - 2 * MARGIN);
    rowHeight = Math.min(MOST_ROW_HEIGHT, (height - LEGEND_HEIGHT - 2) / root.depth());
    double left = MARGIN;
    for (int kind = 0; kind < hues.size(); kind++) {
      if (root.amounts().get(kind) > 0) {
        left =
            pen.key(
                measure.kinds().get(kind), theme.color(hues.get(kind)), left, LEGEND_HEIGHT / 2);
      }
    }
    boxes.stream()
        .filter(box -> box.to > start && box.from < start + span)
        .forEach(box -> paint(pen, box));
  }

  private void paint(Pen pen, Box box) {
    double left = xOf(box.from);
    double right = xOf(box.to) - 1;
    double top = LEGEND_HEIGHT + box.row * rowHeight;
    double bottom = top + rowHeight - 1;
    BlockTree block = box.block;
    boolean holdsMark = box.row > 0 && block.ops().stream().anyMatch(marked::get);
    Color ground = Pen.blend(theme.grid(), theme.accent(), holdsMark ? 0.45 : 0.06);
    pen.fill(ground, left, top, right, bottom);
    double edge = left;
    for (int kind = 0; kind < hues.size(); kind++) {
      double next = edge + (right - left) * block.amounts().get(kind) / Math.max(1, block.total());
      if (next - edge >= 0.5) {
        pen.fill(theme.color(hues.get(kind)), edge, bottom - STRIP_HEIGHT, next, bottom);
      }
      edge = next;
    }
    String name = block.name();
    String brief =
        name.matches(".*\\d")
            ? name.replaceFirst("^.*?(\\d+)$", "$1")
            : name.length() > BRIEF_LETTERS + 1 ? name.substring(0, BRIEF_LETTERS) + "…" : name;
    pen.caption(
        theme.text(),
        left,
        top,
        right,
        bottom - STRIP_HEIGHT,
        name + "  " + amount(block),
        name,
        brief);
  }

  private double xOf(double share) {
    return MARGIN + Math.clamp((share - start) / span, 0, 1) * plotWidth;
  }

  private double shareAt(double x) {
    return start + (x - MARGIN) / plotWidth * span;
  }

  @Override
  public Details overview() {
    String what =
        measure == BlockTree.Measure.CYCLES
            ? "One micro-batch: "
            : "Data held when each IPU is fullest: ";
    return parts(
            Details.titled(what + amount(root) + " (" + Verdicts.basis(subject.profile()) + ")"),
            root)
        .build();
  }

  @Override
  public Optional<Details> describe(double x, double y) {
    return boxAt(x, y).map(box -> tell(box.block));
  }

  /** A block with parts also takes the whole width. The boxes above it lead back. */
  @Override
  public Optional<Details> pick(double x, double y) {
    Optional<Box> picked = boxAt(x, y);
    current = picked.filter(box -> box.row > 0);
    picked
        .filter(box -> !box.block.children().isEmpty())
        .ifPresent(
            box -> {
              start = box.from;
              span = box.to - box.from;
            });
    return picked.map(box -> box.row == 0 ? overview() : tell(box.block));
  }

  private Optional<Box> boxAt(double x, double y) {
    int row = (int) Math.floor((y - LEGEND_HEIGHT) / rowHeight);
    double share = shareAt(x);
    return boxes.stream()
        .filter(box -> box.row == row && box.from <= share && share < box.to)
        .findFirst();
  }

  /** Tells about the smallest block that holds all of the marked ops that are drawn. */
  @Override
  public Optional<Details> mark(BitSet ops) {
    marked = ops;
    long count = root.ops().stream().filter(ops::get).count();
    boolean same =
        current
            .filter(
                box ->
                    box.block.ops().size() == count && box.block.ops().stream().allMatch(ops::get))
            .isPresent();
    if (!same) {
      current =
          boxes.stream()
              .filter(
                  box ->
                      count > 0
                          && box.row > 0
                          && box.block.ops().stream().filter(ops::get).count() == count)
              .max(Comparator.comparingInt(Box::row));
    }
    return current.map(box -> tell(box.block));
  }

  /** To the next block of the same level, starting with the outermost ones. */
  @Override
  public Optional<Details> step(boolean forwards) {
    int row = current.map(Box::row).orElse(1);
    List<Box> level = boxes.stream().filter(box -> box.row == row).toList();
    int next = current.map(box -> level.indexOf(box) + (forwards ? 1 : -1)).orElse(0);
    if (next >= 0 && next < level.size()) {
      current = Optional.of(level.get(next));
    }
    return current.map(box -> tell(box.block));
  }

  private Details tell(BlockTree block) {
    return parts(
            Details.titled(block.title())
                .about(block.ops())
                .say(
                    amount(block)
                        + ", "
                        + Units.percent(block.total(), root.total())
                        + " of the whole"),
            block)
        .build();
  }

  private Details.Builder parts(Details.Builder story, BlockTree block) {
    story.say(
        IntStream.range(0, hues.size())
            .filter(kind -> block.amounts().get(kind) > 0)
            .mapToObj(
                kind ->
                    measure.kinds().get(kind)
                        + " "
                        + Units.percent(block.amounts().get(kind), block.total()))
            .collect(Collectors.joining(", ")));
    block.children().stream()
        .sorted(Comparator.comparingLong(BlockTree::total).reversed())
        .limit(MOST_LISTED)
        .forEach(
            child ->
                story.link(
                    Units.percent(child.total(), block.total()) + "  " + child.name(),
                    new Destination.Ops(child.ops())));
    return story;
  }

  @Override
  public void zoom(double factor, double x) {
    double anchor = shareAt(x);
    double next = Math.clamp(span * factor, LEAST_SPAN, 1);
    start = Math.clamp(anchor - (anchor - start) * next / span, 0, 1 - next);
    span = next;
  }

  @Override
  public void pan(double pixels) {
    start = Math.clamp(start + pixels / plotWidth * span, 0, 1 - span);
  }

  @Override
  public void showAll() {
    start = 0;
    span = 1;
  }

  @Override
  public void follow(Chart previous) {
    if (previous instanceof IcicleChart before && before.measure == measure) {
      start = before.start;
      span = before.span;
    }
  }
}
