package dev.tilewright.app.window.action;

import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.io.ModelReader;
import dev.tilewright.onnx.io.ModelWriter;
import dev.tilewright.onnx.model.Model;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javafx.scene.input.Clipboard;
import javafx.scene.input.ClipboardContent;
import org.jspecify.annotations.Nullable;

/**
 * Copied nodes, for this window and for other running copies. Weights can be far too large for the
 * system's clipboard, so that holds only the name of a file with the nodes.
 */
final class NodeClipboard {
  private static final String PREFIX = "tilewright-nodes:";

  private final Workbench workbench;
  private @Nullable Model own;
  private String ownText = "";

  NodeClipboard(Workbench workbench) {
    this.workbench = workbench;
  }

  void put(Model fragment) {
    Path folder = workbench.state().folder().resolve("clipboard").toAbsolutePath();
    Path file = folder.resolve(UUID.randomUUID() + ".onnx");
    own = fragment;
    ownText = PREFIX + file;
    var content = new ClipboardContent();
    content.putString(ownText);
    Clipboard.getSystemClipboard().setContent(content);
    workbench
        .tasks()
        .run(
            "Copying",
            () -> {
              try (Stream<Path> earlier = Files.list(Files.createDirectories(folder))) {
                // One that another copy has open may not be deletable yet; the next copy tries
                // again.
                earlier.forEach(stale -> stale.toFile().delete());
              }
              ModelWriter.write(fragment, file);
              return file;
            },
            _ -> {});
  }

  /** Hands over what was copied last, in any copy of Tilewright. */
  void take(Consumer<Model> paste) {
    String text = Objects.requireNonNullElse(Clipboard.getSystemClipboard().getString(), "");
    if (own != null && text.equals(ownText)) {
      paste.accept(own);
    } else if (text.startsWith(PREFIX)) {
      workbench
          .tasks()
          .run(
              "Pasting",
              () ->
                  StoredTensors.map(
                      ModelReader.read(Path.of(text.substring(PREFIX.length()))),
                      weight -> weight.isAvailable() ? weight.storedInline() : weight),
              fragment -> workbench.attempt(() -> paste.accept(fragment)));
    } else {
      throw new IllegalArgumentException(
          "The clipboard holds no nodes. Select some and copy them first.");
    }
  }
}
