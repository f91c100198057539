package dev.tilewright.profiler.view;

import static java.util.Objects.requireNonNull;

import dev.tilewright.device.profile.Profile;
import dev.tilewright.device.profile.ProfilePart;
import dev.tilewright.device.program.Pass;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.profiler.analysis.Details;
import dev.tilewright.profiler.analysis.Grouping;
import dev.tilewright.profiler.analysis.OpColumn;
import dev.tilewright.profiler.analysis.OpGroup;
import dev.tilewright.profiler.analysis.OpStory;
import dev.tilewright.profiler.analysis.OpTree;
import dev.tilewright.profiler.analysis.Subject;
import dev.tilewright.profiler.text.Verdicts;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import javafx.scene.control.ComboBox;
import javafx.scene.control.Label;
import javafx.scene.control.MenuButton;
import javafx.scene.control.MenuItem;
import javafx.scene.control.TextField;
import javafx.scene.control.TreeItem;
import javafx.scene.control.TreeTableColumn;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Priority;
import javafx.scene.layout.Region;
import org.jspecify.annotations.Nullable;

/** Every op with its figures, flat or in groups, to sort and to filter. */
final class OperationsTab extends TableTab<OperationsTab.Content, OpTree> {
  private final ComboBox<Grouping> grouping =
      choice("operations-grouping", "What to group the ops by", List.of(Grouping.values()));
  private final TextField filter = new TextField();
  private final MenuButton sort = new MenuButton("Sort");
  private final Map<String, OpColumn> figures = new LinkedHashMap<>();
  private @Nullable Subject subject;

  record Content(Subject subject, TreeItem<OpTree> root) {}

  OperationsTab(ProfilerPane pane) {
    super("Operations", pane);
  }

  @Override
  List<Region> controls() {
    table.setShowRoot(false);
    table.setPlaceholder(new Label("No op matches the filter."));
    filter.setId("operations-filter");
    filter.setPromptText("Name, type or pass");
    filter.setAccessibleText("Filter the ops");
    filter.textProperty().addListener((_, _, _) -> invalidate());
    HBox.setHgrow(filter, Priority.ALWAYS);
    sort.setId("operations-sort");
    sort.setMinWidth(Region.USE_PREF_SIZE);
    return List.of(grouping, sort, filter);
  }

  /** The greatest come first, and the least when the column is chosen again. */
  private MenuItem sortItem(TreeTableColumn<OpTree, ?> column) {
    var item = new MenuItem(column.getText());
    item.setOnAction(
        _ -> {
          boolean again =
              table.getSortOrder().contains(column)
                  && column.getSortType() == TreeTableColumn.SortType.DESCENDING;
          column.setSortType(
              again ? TreeTableColumn.SortType.ASCENDING : TreeTableColumn.SortType.DESCENDING);
          table.getSortOrder().setAll(List.of(column));
        });
    return item;
  }

  @Override
  Optional<String> obstacle(Profile profile) {
    return Verdicts.lacking(profile, ProfilePart.OPS);
  }

  @Override
  Function<Subject, Content> prepare(Profile profile) {
    Grouping by = grouping.getValue();
    String words = filter.getText();
    return shown ->
        new Content(
            shown,
            item(
                new OpTree(
                    "",
                    OpGroup.of("", List.of(), profile),
                    Optional.empty(),
                    Optional.empty(),
                    OpTree.of(shown, by, words)),
                byCost(profile)));
  }

  /** The order until a column is sorted. What every micro-batch pays comes before a rare update. */
  private static Comparator<OpTree> byCost(Profile profile) {
    BitSet rare = OpGroup.rare(profile);
    return Comparator.comparing((OpTree row) -> row.now().ops().stream().allMatch(rare::get))
        .thenComparingLong(row -> -row.now().cycles().total());
  }

  private static TreeItem<OpTree> item(OpTree row, Comparator<OpTree> order) {
    var item = new TreeItem<>(row);
    if (!row.children().isEmpty()) {
      item.getChildren()
          .setAll(row.children().stream().sorted(order).map(child -> item(child, order)).toList());
      item.setExpanded(row.label().isEmpty() || row.children().size() == 1);
    }
    return item;
  }

  @Override
  void fill(Content content) {
    subject = content.subject();
    List<OpColumn> columns = OpColumn.of(content.subject());
    boolean same =
        !table.getColumns().isEmpty()
            && List.copyOf(figures.keySet()).equals(columns.stream().map(OpColumn::title).toList());
    figures.clear();
    columns.forEach(column -> figures.put(column.title(), column));
    List<TreeTableColumn<OpTree, ?>> order = List.copyOf(table.getSortOrder());
    table.setRoot(null);
    if (!same) {
      addColumns(columns);
      sort.getItems().setAll(table.getColumns().stream().map(this::sortItem).toList());
    }
    table.setRoot(content.root());
    table.getSortOrder().setAll(same ? order : List.of());
  }

  private void addColumns(List<OpColumn> columns) {
    table.getColumns().clear();
    table.getColumns().add(TreeTables.text("Name", 300, OpTree::label));
    table
        .getColumns()
        .add(
            TreeTables.text(
                "Type",
                130,
                row ->
                    row.op()
                        .map(op -> op.type() + (op.pass() == Pass.FORWARD ? "" : ", " + op.pass()))
                        .orElseGet(() -> Units.counted(row.now().ops().size(), "op"))));
    for (OpColumn column : columns) {
      // Looked up afresh, as the columns outlive the profile for which they were made.
      table
          .getColumns()
          .add(
              TreeTables.figure(
                  column.title(),
                  column.title().toLowerCase(Locale.ROOT).endsWith("cycles")
                      ? 88
                      : column.title().length() > 7 ? 76 : 66,
                  (OpTree row) -> figures.getOrDefault(column.title(), column).value().apply(row),
                  column.format()));
    }
  }

  @Override
  Details tell(OpTree row) {
    return OpStory.of(requireNonNull(subject), row.now(), row.pinned());
  }

  @Override
  Details tell(BitSet ops) {
    return ops.isEmpty()
        ? Details.titled("Select an op to read its plan")
            .say(
                "Figures are for one micro-batch. Of peak is the share of the IPU's peak arithmetic, and balance the mean tile's compute time over the slowest's. Memory and code are bytes on the busiest tile.")
            .build()
        : OpStory.of(requireNonNull(subject), ops.stream().boxed().toList());
  }

  @Override
  Optional<TreeItem<OpTree>> find(BitSet ops) {
    TreeItem<OpTree> item = table.getRoot();
    while (item != null && !item.isLeaf()) {
      item =
          item.getChildren().stream()
              .filter(child -> child.getValue().now().ops().stream().anyMatch(ops::get))
              .findFirst()
              .orElse(null);
    }
    return Optional.ofNullable(item).filter(found -> found.getValue().op().isPresent());
  }
}
