package dev.tilewright.app.window.surgery;

import dev.tilewright.app.window.dialog.Picker;
import dev.tilewright.app.window.shell.Editor;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.editor.diagram.Captions;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.onnx.build.LayerKind;
import dev.tilewright.onnx.edit.AddLayer;
import dev.tilewright.onnx.model.Graph;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.ValueInfo;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javafx.scene.control.TextField;
import org.kordamp.ikonli.feather.Feather;

/** Asks for a layer's sizes, and adds it with its weights after the selected tensor. */
public final class LayerSheet {
  private LayerSheet() {}

  static void install(Workbench workbench) {
    workbench
        .commands()
        .add(
            "Model",
            workbench
                .command(
                    "Add layer…",
                    editor ->
                        Picker.show(
                            workbench.sheets(),
                            "Add a layer with its weights",
                            choices(workbench, editor)))
                .key("Shortcut+Shift+K")
                .icon(Feather.LAYERS));
    workbench.onOpen(
        editor ->
            editor
                .edits()
                .setLayerPrompt(
                    (kind, tensor, bare) ->
                        show(workbench, editor, kind, tensor, Optional.of(bare))));
  }

  /** A line of a picker for each kind of layer. */
  public static List<Picker.Choice> choices(Workbench workbench, Editor editor) {
    return Stream.of(LayerKind.values())
        .map(
            kind ->
                new Picker.Choice(
                    kind.label(),
                    kind.operator() + (kind.hasWeights() ? " with initialised weights" : ""),
                    "Layer",
                    () ->
                        workbench.attempt(
                            () ->
                                show(workbench, editor, kind, sourceIn(editor), Optional.empty()))))
        .toList();
  }

  /** The selected tensor, or else the end of the model. */
  private static String sourceIn(Editor editor) {
    Graph graph = editor.document().model().graph();
    return editor
        .edits()
        .selectedTensor()
        .or(() -> graph.outputs().stream().findFirst().map(ValueInfo::name))
        .or(() -> graph.nodes().reversed().stream().findFirst().flatMap(Node::firstOutput))
        .or(() -> graph.requiredInputs().stream().findFirst().map(ValueInfo::name))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "A layer needs something to read. Add an input first."));
  }

  private static void show(
      Workbench workbench, Editor editor, LayerKind kind, String after, Optional<Runnable> bare) {
    Graph graph = editor.document().model().graph();
    var sheet = new EditForm(workbench, editor, kind.label() + " after " + after);
    Optional.ofNullable(editor.document().subject().get())
        .ifPresent(
            subject ->
                sheet
                    .form()
                    .say("Its input is " + Captions.type(subject.shapes().type(after)) + "."));
    Map<String, TextField> sizes = new LinkedHashMap<>();
    kind.sizes()
        .forEach(
            size ->
                sizes.put(size.key(), sheet.text(size.label(), Integer.toString(size.usual()))));
    TextField name =
        sheet.text(
            "Name",
            IntStream.iterate(1, n -> n + 1)
                .mapToObj(n -> kind.key().replace('-', '_') + n)
                .filter(free -> !graph.defines(free))
                .findFirst()
                .orElseThrow());
    bare.ifPresent(add -> sheet.form().alternative("Bare operator", add));
    sheet.show(
        "Add",
        () ->
            new AddLayer(
                kind.key(),
                after,
                name.getText().strip(),
                sizes.entrySet().stream()
                    .collect(
                        Collectors.toMap(
                            Map.Entry::getKey, size -> EditForm.whole(size.getValue())))),
        (edit, result) -> {
          editor.document().accept(edit, result);
          editor
              .graph()
              .revealInNext(
                  result.graph().producer(((AddLayer) edit).output()).stream()
                      .<Part>map(node -> new Part.Op(node.id()))
                      .toList());
        });
  }
}
