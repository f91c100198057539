package dev.tilewright.app.window.dialog;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javafx.geometry.Insets;
import javafx.scene.control.Hyperlink;
import javafx.scene.control.Label;
import javafx.scene.control.Tooltip;
import javafx.scene.image.ImageView;
import javafx.scene.layout.GridPane;
import javafx.scene.layout.HBox;
import javafx.scene.layout.Region;
import javafx.scene.layout.VBox;
import javafx.scene.text.Text;
import javafx.scene.text.TextFlow;
import org.commonmark.ext.gfm.tables.TableBlock;
import org.commonmark.ext.gfm.tables.TableHead;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.node.Code;
import org.commonmark.node.Emphasis;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.IndentedCodeBlock;
import org.commonmark.node.ListBlock;
import org.commonmark.node.Node;
import org.commonmark.node.OrderedList;
import org.commonmark.node.SoftLineBreak;
import org.commonmark.node.StrongEmphasis;
import org.commonmark.parser.Parser;
import org.commonmark.renderer.text.TextContentRenderer;
import org.jspecify.annotations.Nullable;

/** Markdown as text, lists and tables, and with {@link Targets} its pictures and links. */
public final class MarkdownPane extends VBox {
  /** What the addresses in a text stand for. */
  public interface Targets {
    /** The picture's file, if there is one. */
    Optional<Path> picture(String address);

    void follow(String address);
  }

  private final @Nullable Targets targets;
  private final Map<String, String> terms;
  private final Map<String, String> termsUsed = new LinkedHashMap<>();

  /** An emphasised word that is among the terms shows its meaning on hover. */
  public MarkdownPane(List<String> lines, Map<String, String> terms) {
    this(lines, terms, null);
  }

  /** Without targets, pictures are left out and links are plain text. */
  public MarkdownPane(List<String> lines, Map<String, String> terms, @Nullable Targets targets) {
    this.targets = targets;
    this.terms = terms;
    getStyleClass().add("manual");
    Parser parser = Parser.builder().extensions(List.of(TablesExtension.create())).build();
    children(parser.parse(String.join("\n", lines)))
        .forEach(block -> getChildren().add(block(block)));
  }

  /** The terms that the text uses, with their meanings, in the order of the text. */
  public Map<String, String> termsUsed() {
    return Collections.unmodifiableMap(termsUsed);
  }

  private void addTerm(TextFlow flow, String term) {
    termsUsed.put(term, requireNonNull(terms.get(term)));
    addRun(flow, term, "term");
    var meaning = new Tooltip(terms.get(term));
    meaning.setShowDelay(javafx.util.Duration.millis(200));
    meaning.setWrapText(true);
    meaning.setMaxWidth(380);
    Tooltip.install(flow.getChildren().getLast(), meaning);
  }

  private Region block(Node block) {
    return switch (block) {
      case Heading _ -> flow(block, "heading");
      case FencedCodeBlock code -> code(code.getLiteral());
      case IndentedCodeBlock code -> code(code.getLiteral());
      case TableBlock _ -> table(block);
      case ListBlock _ -> list(block);
      default -> flow(block, "plain");
    };
  }

  private static Region code(String text) {
    var label = new Label(text.stripTrailing());
    label.setWrapText(true);
    label.setMinHeight(USE_PREF_SIZE);
    label.getStyleClass().addAll("code", "code-block");
    return label;
  }

  private Region list(Node list) {
    var items = new VBox(4);
    for (Node item : children(list)) {
      var body = new VBox(4);
      children(item).forEach(block -> body.getChildren().add(block(block)));
      var mark =
          new Label(list instanceof OrderedList ? (items.getChildren().size() + 1) + "." : "•");
      mark.setMinWidth(18);
      items.getChildren().add(new HBox(mark, body));
    }
    return items;
  }

  private Region table(Node table) {
    var grid = new GridPane();
    grid.getStyleClass().add("table");
    for (Node part : children(table)) {
      for (Node row : children(part)) {
        int index = grid.getRowCount();
        for (Node cell : children(row)) {
          TextFlow text = flow(cell, part instanceof TableHead ? "strong" : "plain");
          text.setMinWidth(
              Math.min(text.prefWidth(-1) + 8, row.getFirstChild().equals(cell) ? 170 : 70));
          grid.addRow(index, text);
        }
      }
    }
    return grid;
  }

  private TextFlow flow(Node parent, String style) {
    var flow = new TextFlow();
    addRuns(flow, parent, style);
    return flow;
  }

  private void addRuns(TextFlow flow, Node parent, String style) {
    for (Node inline : children(parent)) {
      switch (inline) {
        case org.commonmark.node.Text text -> addRun(flow, text.getLiteral(), style);
        case Code code -> addRun(flow, code.getLiteral(), "code");
        case SoftLineBreak _ -> addRun(flow, " ", style);
        case StrongEmphasis _ -> addRuns(flow, inline, "strong");
        case Emphasis _
            when inline.getFirstChild() instanceof org.commonmark.node.Text word
                && terms.containsKey(word.getLiteral()) ->
            addTerm(flow, word.getLiteral());
        case Image picture -> addPicture(flow, picture);
        case org.commonmark.node.Link link when targets != null -> addLink(flow, link, targets);
        default -> addRuns(flow, inline, style);
      }
    }
  }

  private static String plainText(Node parent) {
    return new TextContentRenderer.Builder().build().render(parent);
  }

  private static String wordsIn(Node parent) {
    return children(parent).stream().map(MarkdownPane::plainText).collect(Collectors.joining());
  }

  private static void addLink(TextFlow flow, org.commonmark.node.Link link, Targets targets) {
    var control = new Hyperlink(wordsIn(link));
    control.setMnemonicParsing(false);
    control.setPadding(Insets.EMPTY);
    control.setTooltip(new Tooltip(link.getDestination()));
    control.setOnAction(_ -> targets.follow(link.getDestination()));
    flow.getChildren().add(control);
  }

  private void addPicture(TextFlow flow, Image picture) {
    if (targets == null) {
      return;
    }
    Optional<javafx.scene.image.Image> loaded =
        targets
            .picture(picture.getDestination())
            .map(file -> new javafx.scene.image.Image(file.toUri().toString()))
            .filter(image -> !image.isError());
    if (loaded.isEmpty()) {
      addRun(
          flow,
          "[The picture " + picture.getDestination() + " is not a PNG, JPEG or GIF file here.]",
          "code");
      return;
    }
    var view = new ImageView(loaded.get());
    view.setPreserveRatio(true);
    view.setAccessibleText(wordsIn(picture));
    view.fitWidthProperty()
        .bind(
            flow.widthProperty()
                .map(width -> Math.clamp(width.doubleValue() - 2, 1, loaded.get().getWidth())));
    flow.setMinWidth(0);
    flow.getChildren().add(view);
  }

  private static void addRun(TextFlow flow, String text, String style) {
    var run = new Text(text);
    run.getStyleClass().add(style);
    flow.getChildren().add(run);
  }

  private static List<Node> children(Node parent) {
    return Stream.iterate(parent.getFirstChild(), Objects::nonNull, Node::getNext).toList();
  }
}
