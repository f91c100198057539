package dev.tilewright.app.window.profile;

import dev.tilewright.profiler.analysis.Metric;
import dev.tilewright.profiler.text.Verdicts;
import dev.tilewright.profiler.view.ProfilerState;
import java.util.List;
import javafx.scene.control.Label;
import javafx.scene.control.Tab;
import javafx.scene.control.TableView;

/** Lists a document's profiles. Any of them can be pinned. */
final class HistoryTab extends Tab {

  HistoryTab(ProfileHistory history, ProfilerState state) {
    super("History");
    setId("history-tab");
    var table = new TableView<>(history.entries());
    table.setId("history");
    table.setAccessibleText("Profiles and the edits between them");
    table.setColumnResizePolicy(TableView.CONSTRAINED_RESIZE_POLICY_ALL_COLUMNS);
    table.setPlaceholder(new Label("Each profile of this model is listed here."));
    table.getColumns().add(Cells.text("No.", 44, entry -> String.valueOf(entry.number())));
    table
        .getColumns()
        .add(
            Cells.text(
                "Edits since the one before", 420, entry -> String.join("; ", entry.edits())));
    table
        .getColumns()
        .add(Cells.text("Fit (estimated)", 160, entry -> Verdicts.fit(entry.profile())));
    for (Metric metric : List.of(Metric.TOTAL_CYCLES, Metric.LARGEST_TILE, Metric.SAMPLES)) {
      table
          .getColumns()
          .add(
              Cells.text(
                  metric.label(),
                  160,
                  entry ->
                      metric.text(entry.profile())
                          + history
                              .change(entry, metric)
                              .map(change -> " (" + change + ")")
                              .orElse("")));
    }
    Cells.addLink(
        table, "Compare", "Enter", entry -> state.compareWith(entry.name(), entry.profile()));
    setContent(table);
  }
}
