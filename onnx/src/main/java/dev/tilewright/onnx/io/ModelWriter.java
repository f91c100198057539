package dev.tilewright.onnx.io;

import dev.tilewright.onnx.graph.StoredTensors;
import dev.tilewright.onnx.graph.TopologicalOrder;
import dev.tilewright.onnx.model.DataFile;
import dev.tilewright.onnx.model.ExternalLocation;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.ModelException;
import dev.tilewright.onnx.model.Payload;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Saves models. A save keeps everything that was not edited, puts the nodes in order and streams
 * the weights past the heap. If it fails or is killed, the old model and its data remain, or the
 * new ones do. A failure is a {@link ModelException} that says why.
 */
public final class ModelWriter {
  /** The most that protobuf readers accept, less room for references to grow. */
  private static final long LARGEST_FILE = Integer.MAX_VALUE - (1L << 20);

  private static final long SMALLEST_SPILLED = 1024;
  private static final long SPILL_ALIGNMENT = 4096;

  private ModelWriter() {}

  public static void write(Model model, Path file) {
    write(model, file, List.of());
  }

  /**
   * Saves a model, taking along the external data that it uses. References to data that is absent
   * stay as they are. A model too large for one file keeps its weights in {@code FILE.data}.
   *
   * @param allowedFolders where new data files may be written besides the model's own folder
   */
  public static void write(Model model, Path file, List<Path> allowedFolders) {
    try {
      new Save(
              fitted(TopologicalOrder.sort(model), DataPlan.ownLocation(file), LARGEST_FILE),
              file,
              allowedFolders,
              () -> {})
          .run();
    } catch (IOException e) {
      throw ModelException.cannot("write", file, e);
    }
  }

  /**
   * Saves a private copy that refers to the model's data files without copying them. Read it back
   * with {@link ModelReader#read(Path, DataFolder)} and the folder of the original.
   */
  public static void writeReferring(Model model, Path file) {
    Model referring =
        StoredTensors.map(
            model,
            tensor -> {
              boolean inPlace =
                  tensor.payload() instanceof Payload.External(DataFile data, long offset)
                      && tensor
                          .external()
                          .equals(Optional.of(new ExternalLocation(data.location(), offset)));
              return inPlace ? tensor : tensor.storedInline();
            });
    Drafts.replace(file, ModelEncoder.model(referring)::writeTo);
  }

  /** The bytes of a small model, with all weights that are available inside. */
  public static byte[] toBytes(Model model) {
    EncodedMessage message =
        ModelEncoder.model(
            StoredTensors.map(
                TopologicalOrder.sort(model),
                tensor -> tensor.isAvailable() ? tensor.storedInline() : tensor));
    if (message.size() > LARGEST_FILE) {
      throw new ModelException(
          "The model is too large to hold in memory as one message: " + message.size() + " bytes",
          "Save it to a file.");
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream((int) message.size());
    try {
      message.writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  /** The model, with its larger tensors moved out if it would exceed {@code limit} bytes. */
  static Model fitted(Model model, String location, long limit) {
    if (ModelEncoder.model(model).size() <= limit) {
      return model;
    }
    AtomicLong end = new AtomicLong(StoredTensors.endOf(model, location));
    Model spilled =
        StoredTensors.map(
            model,
            tensor -> {
              if (tensor.external().isPresent() || tensor.info().bytes() < SMALLEST_SPILLED) {
                return tensor;
              }
              long offset = Math.ceilDiv(end.get(), SPILL_ALIGNMENT) * SPILL_ALIGNMENT;
              end.set(offset + tensor.info().bytes());
              return tensor.storedAt(new ExternalLocation(location, offset));
            });
    if (ModelEncoder.model(spilled).size() > limit) {
      throw new ModelException(
          "The model is too large for an ONNX file even without its weights", "");
    }
    return spilled;
  }
}
