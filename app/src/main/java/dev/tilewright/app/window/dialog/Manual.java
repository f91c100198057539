package dev.tilewright.app.window.dialog;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import javafx.scene.control.ScrollPane;

/** Shows a page of the manual, which is bundled, so that it needs no network and no browser. */
public final class Manual {
  private Manual() {}

  /** Opens the page made from {@code docs/NAME.md}. */
  public static void show(Sheets sheets, String name) {
    try (InputStream page =
        Manual.class.getResourceAsStream("/dev/tilewright/docs/" + name + ".md")) {
      if (page == null) {
        sheets.warn("This build lacks the page docs/" + name + ".md.");
        return;
      }
      List<String> lines = new String(page.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
      var scroll = new ScrollPane(new MarkdownPane(lines.subList(1, lines.size()), Map.of()));
      scroll.setFitToWidth(true);
      scroll.setFocusTraversable(true);
      scroll.setAccessibleText("The page");
      scroll.setPrefHeight(sheets.root().getHeight() - 230);
      var form = new Form(sheets, lines.getFirst().replaceFirst("^#+ *", ""));
      form.setPrefWidth(Math.min(940, sheets.root().getWidth() - 60));
      form.add(scroll).show();
      scroll.requestFocus();
    } catch (IOException e) {
      sheets.warn(Failures.describe(e));
    }
  }
}
