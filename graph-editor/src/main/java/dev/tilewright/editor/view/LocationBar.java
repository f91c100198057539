package dev.tilewright.editor.view;

import dev.tilewright.editor.diagram.Block;
import dev.tilewright.editor.diagram.Location;
import dev.tilewright.editor.diagram.Part;
import java.util.List;
import java.util.OptionalInt;
import javafx.geometry.Pos;
import javafx.scene.control.Hyperlink;
import javafx.scene.layout.HBox;
import org.kordamp.ikonli.feather.Feather;
import org.kordamp.ikonli.javafx.FontIcon;

/** Breadcrumbs: the bodies that were entered, then the blocks round the selection. */
final class LocationBar extends HBox {
  private final GraphViewModel model;
  private final String rootTitle;

  LocationBar(GraphViewModel model, String rootTitle) {
    this.model = model;
    this.rootTitle = rootTitle;
    setAlignment(Pos.CENTER_LEFT);
    setMinWidth(0);
    model.shownProperty().subscribe(_ -> fill());
    model.selection().subscribe(this::fill);
  }

  private void fill() {
    getChildren().clear();
    Location location = model.shown().location();
    add(rootTitle, () -> model.go(Location.MAIN));
    for (int i = 0; i < location.steps().size(); i++) {
      Location there = location.upTo(i + 1);
      add(location.steps().get(i).title(), () -> model.go(there));
    }
    model.selectedPart().ifPresent(this::addBlocksAround);
  }

  private void addBlocksAround(Part part) {
    OptionalInt card = model.diagram().cardOf(part);
    for (Block block :
        card.isEmpty() ? List.<Block>of() : model.diagram().blocksAround(card.getAsInt())) {
      add(block.title(), () -> model.reveal(block.part()));
      if (block.part().equals(part)) {
        return;
      }
    }
  }

  private void add(String title, Runnable action) {
    if (!getChildren().isEmpty()) {
      getChildren().add(new FontIcon(Feather.CHEVRON_RIGHT));
    }
    var crumb = new Hyperlink(title);
    crumb.setMnemonicParsing(false);
    crumb.setFocusTraversable(false);
    crumb.setOnAction(_ -> action.run());
    getChildren().add(crumb);
  }
}
