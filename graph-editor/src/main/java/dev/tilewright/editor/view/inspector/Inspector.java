package dev.tilewright.editor.view.inspector;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import atlantafx.base.theme.Styles;
import dev.tilewright.background.Latest;
import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.view.GraphEdits;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import javafx.beans.binding.Bindings;
import javafx.scene.Scene;
import javafx.scene.control.ScrollPane;
import javafx.scene.layout.VBox;
import org.jspecify.annotations.Nullable;

/** Shows the selection, and lets it be changed. */
public final class Inspector extends ScrollPane implements AutoCloseable {
  /** What the inspector needs in order to change a model. */
  public record Editable(GraphEdits edits, WeightDialogs weights) {}

  private static final int MOST_PROBLEMS = 3;

  private final GraphViewModel graph;
  private final Optional<Editable> editable;
  private final Latest planner = new Latest();
  private final VBox costBox = new VBox();
  private final VBox problemBox = new VBox(4);
  private Optional<NodeCosts> costs = Optional.empty();
  private @Nullable AnnotationFields annotations;
  private Set<NodeId> nodes = Set.of();
  private Set<Part> shownParts = Set.of();

  public Inspector(GraphViewModel graph, Optional<Editable> editable) {
    this.graph = graph;
    this.editable = editable;
    getStyleClass().add("inspector");
    setFitToWidth(true);
    setHbarPolicy(ScrollBarPolicy.NEVER);
    problemBox.managedProperty().bind(Bindings.isNotEmpty(problemBox.getChildren()));
    graph.afterDrawing(this::rebuild);
    graph.problems().addListener((_, _, _) -> fillProblems());
  }

  /** Shows what a profile says about the selection, leaving the fields as they are. */
  public void showCosts(Optional<NodeCosts> known) {
    costs = known;
    fillCosts();
  }

  @Override
  public void close() {
    planner.close();
  }

  private void rebuild() {
    Set<Part> parts = graph.selection().get();
    boolean sameSelection = parts.equals(shownParts);
    Optional<javafx.scene.Node> focused =
        Optional.ofNullable(getScene())
            .map(Scene::getFocusOwner)
            .filter(_ -> sameSelection && isFocusWithin());
    shownParts = parts;
    if (getContent() instanceof InspectorPage old) {
      old.retire();
    }
    var page = new InspectorPage(editable.isPresent());
    fill(new PageSource(page, graph, editable));
    setContent(page);
    fillProblems();
    fillCosts();
    if (!sameSelection) {
      setVvalue(0);
    }
    focused.ifPresent(page::takeOver);
  }

  private void fill(PageSource context) {
    List<Node> selected = graph.selectedNodes();
    nodes = selected.stream().map(Node::id).collect(toSet());
    annotations = null;
    Part part = graph.selectedPart().orElse(null);
    if (part instanceof Part.Tensor(String name)) {
      ValuePages.tensor(context, name);
    } else if (part instanceof Part.Input(String name)) {
      ValuePages.terminal(context, name, true);
    } else if (part instanceof Part.Output(String name)) {
      ValuePages.terminal(context, name, false);
    } else if (selected.isEmpty()) {
      ModelPage.fill(context);
    } else if (part instanceof Part.Op) {
      var page = new NodePage(context, selected.getFirst());
      page.addHeading();
      addShared(context, selected);
      page.addDetails();
    } else {
      Optional<Block> block = Optional.ofNullable(part).flatMap(graph.diagram()::block);
      context.page().title(block.map(Block::title).orElse(Units.counted(selected.size(), "node")));
      block.ifPresent(one -> context.page().note((one.kind() + " " + one.path()).strip()));
      context.page().note(census(selected));
      addShared(context, selected);
    }
  }

  private void addShared(PageSource context, List<Node> selected) {
    context.page().add(problemBox);
    annotations = new AnnotationFields(context, selected);
    context.page().add(costBox);
  }

  private static String census(List<Node> nodes) {
    return nodes.stream()
        .collect(Collectors.groupingBy(Node::opType, TreeMap::new, Collectors.counting()))
        .entrySet()
        .stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .map(entry -> entry.getValue() + "\u00A0" + entry.getKey())
        .collect(joining(", "));
  }

  private void fillProblems() {
    problemBox
        .getChildren()
        .setAll(
            graph.problems().get().stream()
                .filter(problem -> problem.nodes().stream().anyMatch(nodes::contains))
                .limit(MOST_PROBLEMS)
                .map(
                    problem ->
                        InspectorPage.wrapping(
                            problem.toString(), problem.isError() ? Styles.DANGER : Styles.WARNING))
                .toList());
  }

  private void fillCosts() {
    costBox.getChildren().clear();
    planner.cancel();
    AnnotationFields fields = annotations;
    if (fields == null || costs.isEmpty()) {
      return;
    }
    NodeCosts known = costs.get();
    var section = new InspectorPage(false);
    section.getStyleClass().setAll("part");
    section.section(known.heading());
    for (NodeCosts.Fact fact : known.facts(nodes)) {
      if (fact.name().isEmpty()) {
        section.note(fact.value());
      } else {
        section.fact(fact.name(), fact.value());
      }
    }
    costBox.getChildren().add(section);
    fields.showDefault(known.defaultProportion());
    fields
        .plannedNode()
        .ifPresent(
            node ->
                planner.submit(
                    () -> known.tradeOff(node),
                    fields::showTradeOff,
                    _ -> fields.showTradeOff(Optional.empty())));
  }
}
