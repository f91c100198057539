package dev.tilewright.onnx.model;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One external data file of a model, shared by the tensors stored in it. It may be absent. */
public final class DataFile {
  private final DataFolder folder;
  private final String location;
  private final boolean isNewCopy;
  private @Nullable FileBytes contents;

  public DataFile(DataFolder folder, String location) {
    this(folder, location, false);
  }

  private DataFile(DataFolder folder, String location, boolean isNewCopy) {
    this.folder = folder;
    this.location = location;
    this.isNewCopy = isNewCopy;
  }

  /** A file that has just been made for the checkpoints to come, and that no model came with. */
  public static DataFile newCopy(DataFolder folder, String location) {
    return new DataFile(folder, location, true);
  }

  public boolean isNewCopy() {
    return isNewCopy;
  }

  public DataFolder folder() {
    return folder;
  }

  /** The location as the model spells it. */
  public String location() {
    return location;
  }

  /** Opens the file if it is there and allowed, and says whether it is open. */
  public boolean tryOpen() {
    try {
      contents();
      return true;
    } catch (ModelException unavailable) {
      return false;
    }
  }

  /** The contents as first opened; fails when the file is missing or not allowed. */
  public synchronized FileBytes contents() {
    if (contents == null) {
      Path file = folder.resolve(location);
      try {
        contents = FileBytes.open(file);
      } catch (IOException e) {
        throw new ModelException(
            "The model keeps its weights in "
                + file
                + ", but it doesn't exist or is not accessible",
            "Put the data file beside the model.",
            e);
      }
    }
    return contents;
  }
}
