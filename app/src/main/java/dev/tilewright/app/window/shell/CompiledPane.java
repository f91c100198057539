package dev.tilewright.app.window.shell;

import static java.util.stream.Collectors.toSet;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Profiling;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.Compilation;
import dev.tilewright.compiler.CompiledGraph;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.paint.Overlay;
import dev.tilewright.editor.view.GraphView;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.editor.view.inspector.Inspector;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import javafx.scene.control.Label;
import javafx.scene.control.SplitPane;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.StackPane;
import javafx.util.Subscription;
import org.jspecify.annotations.Nullable;

/** The graph as the compiler left it, with its copies, loads and gradients, beside the source. */
public final class CompiledPane implements AutoCloseable {
  private final SplitPane split;
  private final Profiling profiling;
  private final GraphViewModel source;
  private final StackPane inspectors;
  private final Latest worker = new Latest();
  private @Nullable Shown shown;
  private Map<NodeId, NodeId> sources = Map.of();

  private record Shown(
      GraphViewModel graph, BorderPane pane, Inspector inspector, Subscription subscriptions) {}

  CompiledPane(SplitPane split, Profiling profiling, GraphViewModel source, StackPane inspectors) {
    this.split = split;
    this.profiling = profiling;
    this.source = source;
    this.inspectors = inspectors;
  }

  public boolean isShown() {
    return shown != null;
  }

  /** The compiled graph's selection and picture, while it is shown. */
  public Optional<GraphViewModel> graph() {
    return Optional.ofNullable(shown).map(Shown::graph);
  }

  public void toggle() {
    if (shown == null) {
      open();
    } else {
      hide(shown);
    }
  }

  boolean isBusy() {
    return worker.busy().get() || (shown != null && !shown.graph().isSettled());
  }

  @Override
  public void close() {
    Optional.ofNullable(shown).ifPresent(this::hide);
    worker.close();
  }

  private void open() {
    var graph = new GraphViewModel();
    var inspector = new Inspector(graph, Optional.empty());
    var notice = new Label();
    notice.getStyleClass().add("banner");
    notice.setMaxWidth(Double.MAX_VALUE);
    notice.visibleProperty().bind(notice.textProperty().isNotEmpty());
    notice.managedProperty().bind(notice.visibleProperty());
    var pane =
        new BorderPane(new GraphView(graph, "Compiled graph (read-only)", "The program is empty."));
    pane.setId("compiled-graph");
    pane.setMinWidth(0);
    pane.setBottom(notice);
    graph.palette().bind(source.palette());
    graph.detail().bind(source.detail());
    // Whichever graph was clicked last has the inspector.
    inspector.getStyleClass().add("covering");
    inspector.setVisible(false);
    graph
        .selection()
        .subscribe(parts -> inspector.setVisible(!parts.isEmpty() && pane.isFocusWithin()));
    Subscription subscriptions =
        Subscription.combine(
            source
                .selection()
                .subscribe(
                    (_, _) -> {
                      inspector.setVisible(false);
                      followSource(graph);
                    }),
            source.overlay().subscribe(overlay -> graph.overlay().set(withoutSourceNodes(overlay))),
            profiling.outcome().subscribe(outcome -> convert(outcome, graph, notice)));
    shown = new Shown(graph, pane, inspector, subscriptions);
    inspectors.getChildren().add(inspector);
    Splits.change(split, items -> items.add(pane));
  }

  /** Selects what the source's selection was compiled into. */
  private void followSource(GraphViewModel graph) {
    Set<NodeId> chosen = source.selectedNodes().stream().map(Node::id).collect(toSet());
    List<Part> made =
        sources.entrySet().stream()
            .filter(entry -> chosen.contains(entry.getValue()))
            .map(Map.Entry::getKey)
            .sorted()
            .<Part>map(Part.Op::new)
            .toList();
    graph.selection().set(Set.copyOf(made));
    made.stream().findFirst().ifPresent(graph::scrollTo);
  }

  /** Compiled nodes carry their placement as annotations; heat is known only for source nodes. */
  private static Overlay withoutSourceNodes(Overlay overlay) {
    return overlay instanceof Overlay.Numbered by
        ? new Overlay.Numbered(by.noun(), by.annotated(), Map.of(), by.colours())
        : Overlay.FAMILIES;
  }

  private void convert(Profiling.Outcome outcome, GraphViewModel graph, Label notice) {
    Compilation compilation = outcome.compilation();
    notice.setText(
        !outcome.failed()
            ? ""
            : compilation == null
                ? "The model does not compile."
                : "Stale: the model no longer compiles.");
    if (compilation != null) {
      worker.submit(
          () -> {
            CompiledGraph.View view = CompiledGraph.of(compilation.program());
            return Map.entry(
                view.sources(), GraphViewModel.Subject.of(CompiledBlocks.of(view.model())));
          },
          converted -> {
            sources = converted.getKey();
            graph.show(converted.getValue());
          },
          failure -> notice.setText(Failures.describe(failure)));
    }
  }

  private void hide(Shown gone) {
    shown = null;
    sources = Map.of();
    worker.cancel();
    gone.subscriptions().unsubscribe();
    gone.graph().close();
    gone.inspector().close();
    inspectors.getChildren().remove(gone.inspector());
    Splits.change(split, items -> items.remove(gone.pane()));
  }
}
