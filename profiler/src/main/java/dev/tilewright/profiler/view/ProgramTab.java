package dev.tilewright.profiler.view;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.ProgramOutline;
import dev.tilewright.profiler.analysis.ProgramOutline.Row;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.text.Verdicts;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import javafx.collections.ObservableList;
import javafx.scene.control.TreeItem;
import org.jspecify.annotations.Nullable;

/** The program's steps as a tree. */
final class ProgramTab extends TableTab<ProgramTab.Content, Row> {
  private @Nullable Content content;

  record Content(Subject subject, ProgramOutline outline, TreeItem<Row> root) {}

  /** A pipeline's tree is far too large to make whole, so a row fills itself when asked. */
  private static final class Item extends TreeItem<Row> {
    private final ProgramOutline outline;
    private boolean filled;

    Item(Row row, ProgramOutline outline) {
      super(row);
      this.outline = outline;
    }

    @Override
    public boolean isLeaf() {
      return getValue().step().isPresent();
    }

    @Override
    public ObservableList<TreeItem<Row>> getChildren() {
      if (!filled) {
        filled = true;
        super.getChildren()
            .setAll(
                outline.children(getValue()).stream().map(row -> new Item(row, outline)).toList());
      }
      return super.getChildren();
    }
  }

  ProgramTab(ProfilerPane pane) {
    super("Program", pane);
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    return Verdicts.lacking(profile, ProfilePart.OPS);
  }

  @Override
  Function<Subject, Content> prepare(Profile profile) {
    return subject -> {
      var outline = new ProgramOutline(subject);
      TreeItem<Row> root = new Item(outline.root(), outline);
      TreeItem<Row> open = root;
      open.setExpanded(true);
      while (open.getChildren().size() == 1) {
        open = open.getChildren().getFirst();
        open.setExpanded(true);
      }
      return new Content(subject, outline, root);
    };
  }

  @Override
  void fill(Content prepared) {
    content = prepared;
    Profile profile = prepared.subject().profile();
    table.setRoot(null);
    table.getColumns().clear();
    table.getColumns().add(TreeTables.phrase("Step", 260, Row::label));
    table
        .getColumns()
        .add(
            TreeTables.text(
                "Node",
                340,
                row ->
                    row.step()
                        .map(step -> Verdicts.name(profile.ops().get(step.op())))
                        .orElse("")));
    table
        .getColumns()
        .add(
            TreeTables.text(
                "Runs on",
                110,
                row ->
                    row.step()
                        .map(step -> "IPU " + step.ipu() + (step.onIoTiles() ? ", IO tiles" : ""))
                        .orElse("")));
    if (profile.has(ProfilePart.CYCLES)) {
      table
          .getColumns()
          .add(
              TreeTables.figure(
                  "Cycles",
                  120,
                  (Row row) -> Optional.of((double) row.cycles()),
                  cycles -> Units.exact(cycles.longValue())));
    }
    if (prepared.root().getValue().change().isPresent()) {
      table
          .getColumns()
          .add(
              TreeTables.figure(
                  "Δ cycles",
                  120,
                  (Row row) -> row.change().map(Long::doubleValue),
                  change -> Units.signed(change.longValue(), Units::exact)));
    }
    table.getColumns().forEach(column -> column.setSortable(false));
    table.setRoot(prepared.root());
  }

  @Override
  Details tell(Row row) {
    Content shown = requireNonNull(content);
    List<Integer> ops = shown.outline().opsIn(row.node()).stream().boxed().toList();
    var story = Details.titled(row.label()).about(ops);
    row.step().ifPresent(step -> OpStory.terms(step.work()).forEach(story::say));
    return story.add(OpStory.costliest(shown.subject().profile(), ops, 8)).build();
  }

  @Override
  Details tell(BitSet ops) {
    Subject subject = requireNonNull(content).subject();
    return ops.isEmpty()
        ? Details.titled(Units.counted(subject.profile().steps().size(), "step"))
            .say(
                "A group's cycles are the sum of its steps, times its count. Steps on different IPUs or tile sets can overlap, so the run can be shorter than that.")
            .build()
        : OpStory.of(subject, ops.stream().boxed().toList());
  }

  @Override
  Optional<TreeItem<Row>> find(BitSet ops) {
    Content shown = requireNonNull(content);
    TreeItem<Row> item = ops.isEmpty() ? null : shown.root();
    while (item != null && !item.isLeaf()) {
      item =
          item.getChildren().stream()
              .filter(child -> shown.outline().opsIn(child.getValue().node()).intersects(ops))
              .findFirst()
              .orElse(null);
    }
    return Optional.ofNullable(item);
  }
}
