package dev.tilewright.app.window.command;

import atlantafx.base.theme.Styles;
import dev.tilewright.editor.text.TextStyle;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import javafx.beans.property.BooleanProperty;
import javafx.beans.property.SimpleBooleanProperty;
import javafx.beans.property.SimpleStringProperty;
import javafx.beans.property.StringProperty;
import javafx.scene.control.Button;
import javafx.scene.control.CheckMenuItem;
import javafx.scene.control.MenuItem;
import javafx.scene.control.Tooltip;
import javafx.scene.input.KeyCombination;
import org.jspecify.annotations.Nullable;
import org.kordamp.ikonli.Ikon;
import org.kordamp.ikonli.javafx.FontIcon;

/** Something the user can ask for. */
public final class Command {
  private final String title;
  private final Runnable action;
  private final BooleanProperty disabled = new SimpleBooleanProperty();
  private final BooleanProperty ticked = new SimpleBooleanProperty();
  private BooleanSupplier available = () -> true;
  private @Nullable BooleanSupplier tick;
  private @Nullable KeyCombination shortcut;
  private @Nullable Ikon icon;
  private Supplier<String> about = () -> "";
  private final StringProperty label = new SimpleStringProperty("");

  public Command(String title, Runnable action) {
    this.title = title;
    this.action = action;
  }

  /** Sets the shortcut, written as in {@code Shortcut+Shift+P}. */
  public Command key(String combination) {
    shortcut = KeyCombination.valueOf(combination);
    return this;
  }

  public Command icon(Ikon icon) {
    this.icon = icon;
    return this;
  }

  /** Makes the command available only while a condition holds. */
  public Command when(BooleanSupplier condition) {
    available = condition;
    return this;
  }

  /** Shows a tick beside the command while a condition holds. */
  public Command ticked(BooleanSupplier condition) {
    tick = condition;
    return this;
  }

  /** Adds to the command's label what it would act on now, as in {@code Undo: Add Relu}. */
  public Command about(Supplier<String> subject) {
    about = subject;
    return this;
  }

  public String title() {
    return title;
  }

  public String shortcutText() {
    return shortcut == null ? "" : shortcut.getDisplayText();
  }

  public boolean isAvailable() {
    return available.getAsBoolean();
  }

  public void run() {
    if (isAvailable()) {
      action.run();
    }
    refresh();
  }

  /** An icon button for a toolbar. Its id is the title in lower case, joined by hyphens. */
  public Button button() {
    var button = icon == null ? new Button(title) : new Button(null, new FontIcon(icon));
    button.getStyleClass().add(Styles.FLAT);
    if (icon != null) {
      button.getStyleClass().add(Styles.BUTTON_ICON);
    }
    button.setId(title.toLowerCase(Locale.ROOT).replace("…", "").replace(' ', '-'));
    button.setAccessibleText(title);
    button.setTooltip(new Tooltip());
    button
        .getTooltip()
        .textProperty()
        .bind(label.map(text -> (text + "  " + shortcutText()).strip()));
    button.setFocusTraversable(false);
    button.disableProperty().bind(disabled);
    button.setOnAction(_ -> run());
    return button;
  }

  /** An entry for a context menu, which shows the command as it is now. */
  public MenuItem contextItem() {
    MenuItem item = new MenuItem(title, icon == null ? null : new FontIcon(icon));
    if (tick != null) {
      var check = new CheckMenuItem(title);
      check.setSelected(tick.getAsBoolean());
      item = check;
    }
    item.setMnemonicParsing(false);
    item.setDisable(!isAvailable());
    item.setOnAction(_ -> run());
    return item;
  }

  MenuItem menuItem() {
    MenuItem item = new MenuItem(title, icon == null ? null : new FontIcon(icon));
    if (tick != null) {
      var check = new CheckMenuItem(title);
      check.selectedProperty().bindBidirectional(ticked);
      item = check;
    }
    item.setMnemonicParsing(false);
    item.textProperty().bind(label);
    item.setAccelerator(shortcut);
    item.disableProperty().bind(disabled);
    item.setOnAction(_ -> run());
    return item;
  }

  void refresh() {
    label.set(about.get().isEmpty() ? title : title + ": " + TextStyle.TITLE.fit(about.get(), 380));
    disabled.set(!isAvailable());
    ticked.set(tick != null && tick.getAsBoolean());
  }
}
