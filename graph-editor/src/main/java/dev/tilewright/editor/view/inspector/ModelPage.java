package dev.tilewright.editor.view.inspector;

import static java.util.stream.Collectors.joining;

import atlantafx.base.theme.Styles;
import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.onnx.edit.SetDoc;
import dev.tilewright.onnx.edit.SetMetadata;
import dev.tilewright.onnx.model.Attribute;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Initializer;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ValueInfo;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.scene.layout.VBox;
import org.kordamp.ikonli.feather.Feather;

/** The inspector's page when nothing is selected: the model's figures, interface and metadata. */
final class ModelPage {
  private static final int SHORTEST_SERIES = 8;
  private static final int MOST_LISTED = 16;

  private ModelPage() {}

  static void fill(PageSource context) {
    if (!context.graph().hasPicture()) {
      return;
    }
    InspectorPage page = context.page();
    Model model = context.model();
    Graph graph = context.graph().shown().graph();
    boolean isMain = context.graph().shown().location().steps().isEmpty();
    page.title(graph.name().isEmpty() ? "Graph" : graph.name());
    page.fact(
        "Nodes",
        Units.exact(graph.withNestedGraphs().stream().mapToInt(g -> g.nodes().size()).sum()));
    page.fact("Weights", weights(graph));
    page.fact(
        "Opsets",
        model.opsets().entrySet().stream()
            .map(
                opset ->
                    (opset.getKey().isEmpty() ? "ai.onnx" : opset.getKey())
                        + " "
                        + opset.getValue())
            .collect(joining(", ")));
    page.fact(
        "Format",
        "IR "
            + model.irVersion()
            + (model.producer().isBlank() ? "" : ", from " + model.producer()));
    list(context, "Inputs", graph.requiredInputs(), isMain ? Part.Input::new : Part.Tensor::new);
    list(context, "Outputs", graph.outputs(), isMain ? Part.Output::new : Part.Tensor::new);
    if (isMain && page.isEditable()) {
      addMetadata(context);
    }
  }

  private static String weights(Graph graph) {
    double count = 0;
    double bits = 0;
    for (Graph nested : graph.withNestedGraphs()) {
      Stream<Initializer> constants =
          nested.nodes().stream()
              .filter(node -> node.is("Constant"))
              .flatMap(node -> node.attributes().get("value").stream())
              .flatMap(
                  value ->
                      value instanceof Attribute.Tensor(Initializer tensor)
                          ? Stream.of(tensor)
                          : Stream.empty());
      for (Initializer weight : Stream.concat(nested.initializers().stream(), constants).toList()) {
        double elements = Captions.elements(weight.info());
        count += elements;
        bits += elements * weight.info().type().bits();
      }
    }
    return Units.count(count) + " values, " + Units.bytes(bits / 8);
  }

  private static void list(
      PageSource context, String heading, List<ValueInfo> values, Function<String, Part> part) {
    InspectorPage page = context.page();
    page.section(heading);
    List<List<ValueInfo>> rows = rows(values);
    for (List<ValueInfo> row : rows.subList(0, Math.min(rows.size(), MOST_LISTED))) {
      ValueInfo value = row.getFirst();
      String more =
          row.size() == 1 ? "" : ", and " + (row.size() - 1) + " more to " + row.getLast().name();
      page.add(
          new VBox(
              context.link(value.name(), part.apply(value.name())),
              InspectorPage.wrapping(Captions.type(value.type()) + more, Styles.TEXT_MUTED)));
    }
    page.note(
        values.isEmpty()
            ? "None"
            : rows.size() > MOST_LISTED ? "and " + (rows.size() - MOST_LISTED) + " more" : "");
  }

  private static void addMetadata(PageSource context) {
    InspectorPage page = context.page();
    page.section("Metadata");
    page.row(
        "Description",
        page.text(
            "description",
            context.model().doc(),
            "none",
            text -> context.edits().apply(new SetDoc(text))));
    context.model().metadata().entrySet().stream()
        .limit(4L * MOST_LISTED)
        .forEach(
            entry -> {
              Consumer<Optional<String>> set =
                  value -> context.edits().apply(new SetMetadata(entry.getKey(), value));
              page.row(
                  entry.getKey(),
                  page.text(
                      "metadata-" + Integer.toHexString(entry.getKey().hashCode()),
                      entry.getValue(),
                      "",
                      text -> set.accept(Optional.of(text))),
                  page.iconButton(
                      Feather.X, "Remove " + entry.getKey(), () -> set.accept(Optional.empty())));
            });
    page.row(
        "Add",
        page.text(
            "new-metadata",
            "",
            "key = value",
            text -> {
              int equals = text.indexOf('=');
              if (equals <= 0) {
                throw new IllegalArgumentException("Write the entry as key = value.");
              }
              context
                  .edits()
                  .apply(
                      new SetMetadata(
                          text.substring(0, equals).strip(),
                          Optional.of(text.substring(equals + 1).strip())));
            }));
  }

  /** A long series whose members differ only in a number, as a cache's do, takes one row. */
  private static List<List<ValueInfo>> rows(List<ValueInfo> values) {
    Function<ValueInfo, List<String>> kind =
        value -> List.of(value.name().replaceAll("\\d+", "0"), Captions.type(value.type()));
    Map<List<String>, List<ValueInfo>> series =
        values.stream().collect(Collectors.groupingBy(kind));
    return values.stream()
        .<List<ValueInfo>>mapMulti(
            (value, rows) -> {
              List<ValueInfo> alike = series.getOrDefault(kind.apply(value), List.of());
              if (alike.size() < SHORTEST_SERIES) {
                rows.accept(List.of(value));
              } else if (alike.getFirst().equals(value)) {
                rows.accept(alike);
              }
            })
        .toList();
  }
}
