package dev.tilewright.app.window.decoder;

import dev.tilewright.app.window.dialog.Failures;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Snapshot;
import dev.tilewright.background.Latest;
import dev.tilewright.compiler.decoder.Decoder;
import dev.tilewright.compiler.decoder.Sizer;
import dev.tilewright.compiler.decoder.Sizing;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.report.Units;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import javafx.application.Platform;
import javafx.beans.property.ReadOnlyBooleanProperty;
import javafx.beans.property.ReadOnlyObjectProperty;
import javafx.beans.property.ReadOnlyObjectWrapper;
import javafx.beans.property.ReadOnlyStringProperty;
import javafx.beans.property.ReadOnlyStringWrapper;
import org.jspecify.annotations.Nullable;

/**
 * Sizes the document's decoder in the background, again whenever the document or the request
 * changes.
 */
final class DecoderViewModel implements AutoCloseable {
  private final Document document;
  private final Latest worker = new Latest();
  private final ReadOnlyObjectWrapper<Optional<Sizing>> sizing =
      new ReadOnlyObjectWrapper<>(Optional.empty());
  private final ReadOnlyStringWrapper failure = new ReadOnlyStringWrapper("");
  private Optional<Sizing.Request> asked = Optional.empty();
  private @Nullable Snapshot sized;
  private long round;

  DecoderViewModel(Document document) {
    this.document = document;
  }

  /** The decoder that a snapshot holds; none while its settings are at fault. */
  static Optional<Decoder> decoderIn(Snapshot snapshot) {
    try {
      return Decoder.of(snapshot.model(), snapshot.settings());
    } catch (SettingsException wrongPairs) {
      return Optional.empty();
    }
  }

  ReadOnlyObjectProperty<Optional<Sizing>> sizing() {
    return sizing.getReadOnlyProperty();
  }

  ReadOnlyStringProperty failure() {
    return failure.getReadOnlyProperty();
  }

  ReadOnlyBooleanProperty busy() {
    return worker.busy();
  }

  /** What the user asked for, or else what the settings suggest. */
  Optional<Sizing.Request> request() {
    return asked.or(
        () ->
            decoderIn(document.snapshot())
                .map(decoder -> Sizer.usualRequest(decoder, document.settings())));
  }

  void ask(String batch, String context, String prompt) {
    try {
      asked =
          Optional.of(
              new Sizing.Request(
                  Units.parseWhole(batch), Units.parseWhole(context), Units.parseWhole(prompt)));
      start();
    } catch (IllegalArgumentException | SettingsException wrong) {
      worker.cancel();
      fail(wrong);
    }
  }

  /** Sizes the document unless that has been done. */
  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  void refresh() {
    if (sized != document.snapshot()) {
      start();
    }
  }

  /**
   * Makes the arrangement the document's, with a variant for each kind of step, as one undo step.
   */
  void use() {
    sizing
        .get()
        .ifPresent(
            found -> {
              var variants = new TreeMap<>(document.snapshot().variants());
              variants.putAll(found.variants());
              // The answers are those of the new snapshot too.
              sized = new Snapshot(document.model(), variants, Sizing.DECODE);
              document.commit("Decode on " + found.chosen().arrangement(), sized, List.of());
            });
  }

  private void start() {
    Snapshot snapshot = document.snapshot();
    Optional<Sizing.Request> wanted = asked;
    long mine = ++round;
    sized = snapshot;
    failure.set("");
    sizing.set(Optional.empty());
    worker.submit(
        () -> {
          Decoder decoder =
              Decoder.of(snapshot.model(), snapshot.settings())
                  .orElseThrow(
                      () ->
                          new ModelException(
                              "This model is not a decoder with a cache",
                              "Name the pairs of its cache with carriedState."));
          return Sizer.size(
              decoder,
              snapshot.settings(),
              wanted.orElseGet(() -> Sizer.usualRequest(decoder, snapshot.settings())),
              early ->
                  Platform.runLater(
                      () -> {
                        if (mine == round && worker.isPending()) {
                          sizing.set(Optional.of(early));
                        }
                      }));
        },
        found -> sizing.set(Optional.of(found)),
        this::fail);
  }

  private void fail(Throwable cause) {
    sizing.set(Optional.empty());
    failure.set(
        cause instanceof IllegalArgumentException
            ? String.valueOf(cause.getMessage())
            : Failures.describe(cause));
  }

  @Override
  public void close() {
    worker.close();
  }
}
